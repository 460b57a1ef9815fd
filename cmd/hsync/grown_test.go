package main

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"strings"
	"testing"

	"hsync/checks"
)

// lintArgs make claude-code-lint check, with no cache, the .claude of the folder it runs in.
var lintArgs = []string{"check-all", "--no-cache", "--no-config", "--format", "json"}

// grownHarness is a healthy harness of about count files, the same every time. Its proportions and
// sizes follow public harnesses: mostly skills and their resources, with documents of 1 to 15 KiB.
func grownHarness(count int) files {
	g := grower{rand.New(rand.NewSource(1)), files{}}
	g.files["CLAUDE.md"] = g.document()
	g.hooks(min(max(count/22, 4), 48))
	for i := range count / 12 {
		name := g.name(i)
		g.files["agents/"+name+".md"] = "---\nname: " + name + "\ndescription: " + g.description() +
			"\ntools: [Read, Grep, Glob, Bash]\nmodel: " + g.pick("sonnet haiku inherit") + "\n---\n\n" + g.document()
	}
	for i := range count / 12 {
		g.files["commands/do-"+g.name(i)+".md"] = "---\ndescription: " + g.sentence() +
			"\nargument-hint: \"[path]\"\n---\n\nWork on $ARGUMENTS.\n\n" + g.document()
	}
	for i := range count / 25 {
		g.files["rules/"+g.name(i)+".md"] = "---\npaths:\n  - \"src/" + g.pick(nouns) + "/**/*." + g.pick("ts py go") + "\"\n---\n\n" + g.document()
	}
	for i := 0; len(g.files) < count; i++ {
		g.skill(g.name(i))
	}
	return g.files
}

type grower struct {
	*rand.Rand
	files files
}

const (
	nouns = "branch release schema request module ticket report query index handler fixture package config migration " +
		"endpoint changelog dependency benchmark session token cache queue layout draft key account pipeline"
	verbs      = "review check update describe compare split rename measure trace record explain sort verify summarise list"
	adjectives = "stale public failing nested current smallest shared optional slow generated missing final remote"
	joints     = "before after with without for against inside beside"
)

func (g grower) pick(words string) string {
	all := strings.Fields(words)
	return all[g.Intn(len(all))]
}

func (g grower) name(i int) string { return fmt.Sprintf("%s-%s-%d", g.pick(nouns), g.pick(verbs), i) }

func (g grower) thing() string {
	switch g.Intn(14) {
	case 0:
		return "`src/" + g.pick(nouns) + "/" + g.pick(nouns) + "." + g.pick("ts py go json") + "`"
	case 1:
		return "`" + g.pick(verbs) + "_" + g.pick(nouns) + "()`"
	case 2:
		return "the [" + g.pick(nouns) + " guide](https://example.com/docs/" + g.pick(nouns) + ")"
	case 3:
		return "**every " + g.pick(nouns) + "**"
	}
	return g.pick("the each a this") + " " + g.pick(adjectives) + " " + g.pick(nouns)
}

func (g grower) sentence() string {
	text := g.pick(verbs) + " " + g.thing() + " " + g.pick(joints) + " " + g.thing()
	if g.Intn(3) == 0 {
		text += g.pick(", ; \u2014") + " then " + g.pick(verbs) + " " + g.thing()
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

func (g grower) description() string {
	return fmt.Sprintf("Helps to %s a %s %s. Use when the user asks to %s the %s.", g.pick(verbs), g.pick(adjectives), g.pick(nouns), g.pick(verbs), g.pick(nouns))
}

func (g grower) several(most int, part func() string) string {
	var text strings.Builder
	for range 2 + g.Intn(most-1) {
		text.WriteString(part())
	}
	return text.String()
}

func (g grower) block() string {
	switch g.Intn(9) {
	case 0:
		return "```bash\n" + g.several(4, func() string {
			return g.pick("git npm make docker") + " " + g.pick(verbs) + " --" + g.pick(nouns) + "=" + g.pick(adjectives) + " ./" + g.pick(nouns) + "\n"
		}) + "```\n"
	case 1:
		return "```typescript\n" + g.several(3, g.nodeFunction) + "```\n"
	case 2:
		return "| Name | Meaning |\n|---|---|\n" + g.several(5, func() string { return "| `" + g.pick(nouns) + "` | " + g.sentence() + " |\n" })
	case 3, 4, 5:
		return g.several(6, func() string { return "- " + g.sentence() + "\n" })
	}
	return strings.TrimSpace(g.several(5, func() string { return g.sentence() + " " })) + "\n"
}

func (g grower) document() string {
	text := "# How to " + g.pick(verbs) + " a " + g.pick(nouns) + "\n"
	for size := 900 + min(int(g.ExpFloat64()*2800), 14_000); len(text) < size; {
		text += "\n## The " + g.pick(adjectives) + " " + g.pick(nouns) + "\n" + g.several(3, func() string { return "\n" + g.block() })
	}
	return text
}

func (g grower) skill(name string) {
	dir, links := "skills/"+name+"/", ""
	for i := range g.Intn(5) {
		file := "references/" + g.name(i) + ".md"
		g.files[dir+file] = g.document()
		links += "- Read [" + file + "](" + file + ") first.\n"
	}
	if g.Intn(3) == 0 {
		g.files[dir+"scripts/report.py"] = g.python()
		links += "- Run `uv run ${CLAUDE_SKILL_DIR}/scripts/report.py`.\n"
	}
	if g.Intn(6) == 0 {
		g.files[dir+"scripts/check.sh"] = g.shell()
		links += "- Run `bash ${CLAUDE_SKILL_DIR}/scripts/check.sh`.\n"
	}
	if g.Intn(6) == 0 {
		g.files[dir+"assets/template.json"] = "{\n" + g.several(20, func() string { return fmt.Sprintf("  %q: %q,\n", g.name(g.Intn(999)), g.sentence()) }) + "  \"version\": 1\n}\n"
	}
	g.files[dir+"SKILL.md"] = "---\nname: " + name + "\ndescription: " + g.description() + "\n---\n\n" + g.document() + "\n" + links
}

// hooks writes settings.json and the scripts it names. All but Node's go through the dispatcher and have a twin.
func (g grower) hooks(count int) {
	g.files["hooks/go.sh"] = dispatcher
	events := map[string][]any{}
	for i := range count {
		name := g.name(i)
		command := `bash "$HOME/.claude/hooks/go.sh" ` + name
		switch i % 4 {
		case 0:
			g.files["hooks/"+name+".py"] = g.python()
			g.files["hooks/"+name+".sh"] = "#!/usr/bin/env bash\nexec python3 \"$(dirname \"$0\")/" + name + ".py\"\n"
			g.files["hooks/"+name+".ps1"] = "& py \"$PSScriptRoot/" + name + ".py\"\nexit $LASTEXITCODE\n"
		case 1:
			g.files["hooks/"+name+".js"], command = g.node(), `node "$HOME/.claude/hooks/`+name+`.js"`
		default:
			g.files["hooks/"+name+".sh"], g.files["hooks/"+name+".ps1"] = g.shell(), g.powerShell()
		}
		event := g.pick("PreToolUse PreToolUse PostToolUse PostToolUse SessionStart UserPromptSubmit Notification SessionEnd")
		group := map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": 10}}}
		if strings.HasSuffix(event, "ToolUse") {
			group["matcher"] = g.pick("Bash|PowerShell Edit|Write Read WebFetch")
		}
		events[event] = append(events[event], group)
	}
	var allow []string
	for _, verb := range strings.Fields(verbs) {
		allow = append(allow, "Bash(npm run "+verb+":*)", "Bash(make "+verb+":*)", "WebFetch(domain:"+verb+".example.com)")
	}
	text, _ := json.MarshalIndent(map[string]any{
		"hooks": events, "model": "sonnet", "env": map[string]string{"BASH_DEFAULT_TIMEOUT_MS": "120000"},
		"permissions": map[string]any{"allow": allow, "deny": []string{"Read(./.env)", "Read(./secrets/**)"}},
	}, "", "  ")
	g.files["settings.json"] = string(text) + "\n"
}

// function fills in a function's comment, name and the word it looks for.
func (g grower) function(template string) string {
	return fmt.Sprintf(template, g.description(), fmt.Sprintf("%s_%s_%d", g.pick(verbs), g.pick(nouns), g.Intn(999)), g.pick(nouns))
}

func (g grower) nodeFunction() string {
	return g.function("// %s\nfunction %s(event) {\n  const text = String(event.cwd || '');\n" +
		"  return text.split(' ').filter((word) => word.includes('%s')).length;\n}\n\n")
}

func (g grower) node() string {
	return "#!/usr/bin/env node\nconst fs = require('fs');\n\n" + g.several(14, g.nodeFunction) +
		"const event = JSON.parse(fs.readFileSync(0, 'utf8'));\nif (!event.session_id) {\n  console.error('no session');\n}\n"
}

func (g grower) python() string {
	return "#!/usr/bin/env python3\nimport json\nimport re\nimport sys\n\n\n" + g.several(14, func() string {
		return g.function("# %s\ndef %s(event):\n    text = str(event.get(\"cwd\", \"\"))\n    found = re.findall(r\"%s-\\d+\", text)\n" +
			"    return sorted(set(found))\n\n\n")
	}) + "if __name__ == \"__main__\":\n    event = json.load(sys.stdin.buffer)\n    if not event.get(\"session_id\"):\n        print(\"no session\", file=sys.stderr)\n"
}

func (g grower) shell() string {
	return "#!/usr/bin/env bash\nset -euo pipefail\ninput=$(cat)\n\n" + g.several(8, func() string {
		return g.function("# %s\n%[2]s() {\n  local count\n  count=$(printf '%%s\\n' \"$1\" | grep -c '%[3]s' || true)\n" +
			"  if [ \"$count\" -gt 3 ]; then\n    echo \"many of %[3]s\" >&2\n  fi\n}\n%[2]s \"$input\"\n\n")
	}) + "exit 0\n"
}

func (g grower) powerShell() string {
	return "$ErrorActionPreference = 'Stop'\n" +
		"$text = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::UTF8).ReadToEnd()\n\n" + g.several(8, func() string {
		return g.function("# %s\nfunction %[2]s($text) {\n  if (($text -split '%[3]s').Count -gt 4) {\n" +
			"    [Console]::Error.WriteLine('many of %[3]s')\n  }\n}\n%[2]s $text\n\n")
	}) + "exit 0\n"
}

func TestGrownHarnessIsHealthy(t *testing.T) {
	for _, program := range []string{"bash", "python3", "node"} {
		needs(t, program)
	}
	h := newHost(t, "mac", grownHarness(100))
	if found := findings(decoded[struct{ Results []checks.Result }](h.run(0, "doctor", "--target", "all", "--json")).Results); len(found) > 0 {
		t.Errorf("the doctor finds %v, where claude-code-lint is timed with %v", found, lintArgs)
	}
}
