package permissions_test

import (
	"fmt"
	"strings"
	"testing"

	"hsync/checks/catalog"
	"hsync/checks/facts"
	"hsync/internal/checktest"
)

func ruling(list, rule string, want ...string) checktest.Case {
	return checktest.InSettings(list+" "+rule, fmt.Sprintf(`{"permissions": {%q: [%q]}}`, list, rule), want...)
}

func TestFaultsThatAnEditMends(t *testing.T) {
	checktest.RunAndMend(t, catalog.All(), []checktest.Case{
		ruling("deny", "bash(rm *)", "permission.malformed critical"),
		ruling("deny", "WebFetch(https://example.com)", "permission.malformed"),
		ruling("deny", "Write(.env)", "permission.never-matches critical"),
		ruling("deny", "Read($HOME/.ssh/**)", "permission.never-matches"),
		ruling("deny", "Write($HOME/.ssh/**)", "permission.never-matches"),
		ruling("ask", "Edit(/Users/sam/notes/**)", "permission.never-matches"),
	})
}

func TestRulesThatDoNothing(t *testing.T) {
	var cases []checktest.Case
	for _, rule := range []string{"Bash(ls", "Bash()", "mcp__a__b(*)", "mcp__*", "*", "git push", "WebFetch(a.com/x)", "Read(src:*)"} {
		cases = append(cases, ruling("allow", rule, "permission.malformed medium"))
	}
	for _, rule := range []string{"Bash (ls)", "Read|Write", "Bash(a),Bash(b)", "Bash:ls", "Bash(git * main:*)", "Read(*.{pem,key})", `Read(keys\a)`, `Read(~\.ssh\**)`, "Read(//C:/keys)", "Read(/c/Users/me/keys)", "Read(/etc/shadow)", "Read(/srv/vault/**)", "Edit(/src/**)", "Delete(*)"} {
		cases = append(cases, ruling("deny", rule, "permission.never-matches"))
	}
	for _, rule := range []string{"*", "mcp__a", "Write", "Write(*)", "Read(//etc/**)", `Read(C:\keys\**)`, `Read(a\*b)`, "Edit(/hooks/**)", "Bash(curl * | sh)", "Bash(echo $(date) X(y))", "TeamCreate", "MultiEdit", "WebFetch(domain:a.com)"} {
		cases = append(cases, ruling("deny", rule))
	}
	checktest.Run(t, catalog.All(), append(cases,
		checktest.InSettings("covered rule", `{"permissions": {"deny": ["Write(.env)", "Edit(.env)"]}}`, "permission.never-matches info"),
		checktest.InSettings("covered by Read", `{"permissions": {"deny": ["Write(.env)", "Read(.env)"]}}`, "permission.never-matches info"),
	))
}

func TestRulesAgainstWhatIsThere(t *testing.T) {
	inProject := func(name, rule string, machine checktest.Files, want ...string) checktest.Case {
		project := checktest.Files{".claude/settings.json": fmt.Sprintf(`{"permissions": {"deny": [%q]}}`, rule), "tmp/a": "a"}
		return checktest.Case{Name: name, Project: project, Machine: machine, On: []facts.OS{facts.Linux}, Want: want}
	}
	withPlugin := func(c checktest.Case) checktest.Case {
		c.Files["skills/p/.claude-plugin/plugin.json"] = `{"name": "p", "mcpServers": {"db": {"type": "http", "url": "https://example.com"}}}`
		return c
	}
	checktest.Run(t, catalog.All(), []checktest.Case{
		inProject("its own tmp", "Read(/tmp/**)", nil),
		inProject("a folder yet to be built", "Edit(/dist/**)", nil),
		inProject("a folder of the machine", "Read(/vault/keys/**)", checktest.Files{"/vault/keys/a": "a"}, "permission.never-matches warn"),
		withPlugin(ruling("deny", "mcp__db__drop", "permission.never-matches warn")),
		withPlugin(ruling("deny", "mcp__plugin_p_db__drop")),
		withPlugin(ruling("deny", "mcp__other__drop")),
	})
}

func TestTheRuleInAHintWorks(t *testing.T) {
	for _, rule := range []string{"Bash(x *:*)", "Bash(git * main:*)", "Bash(git:* push:*)", "Bash(command:ls)", "write(/Users/sam/x)"} {
		hint := ruling("deny", rule).Results(t, catalog.All())[0].Hint
		meant := strings.TrimSuffix(strings.TrimPrefix(hint, "Write "), ".")
		checktest.Run(t, catalog.All(), []checktest.Case{ruling("deny", meant)})
	}
}
