package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/edit"
	"hsync/checks/facts"
)

// oneHook is settings with one command hook.
func oneHook(event, matcher, command string) string {
	group := map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command}}}
	if matcher != "" {
		group["matcher"] = matcher
	}
	text, _ := json.MarshalIndent(map[string]any{"hooks": map[string]any{event: []any{group}}}, "", "  ")
	return string(text) + "\n"
}

type fixReport struct {
	Fixed, Rejected, Remaining []edit.Repair
	Next                       []edit.NextStep
}

func planOfFix(h *host, flags ...string) fixReport {
	h.t.Helper()
	return decoded[fixReport](h.run(0, append([]string{"fix", "--dry-run", "--json"}, flags...)...))
}

func idsOfRepairs(repairs []edit.Repair) string {
	var ids []string
	for _, repair := range repairs {
		ids = append(ids, repair.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

const blocksDotEnv = "#!/bin/bash\nif grep -q '[.]env'; then\n  echo Blocked >&2\n  exit 2\nfi\nexit 0\n"

func TestAFaultThatARepairUncoversIsNotHeldAgainstIt(t *testing.T) {
	needsUnixTools(t)
	const guard = `bash "$HOME/.claude/hooks/a.sh"`
	for name, c := range map[string]struct {
		harness                    files
		fixed, rejected, remaining string
	}{
		"the script behind a home is missing": {
			files{"settings.json": oneHook("Stop", "", "bash /Users/pat/.claude/hooks/a.sh"), "hooks/b.sh": "true\n"}, "path.foreign-home", "", "hook.script-missing",
		},
		"a hook that starts to refuse lacks a program": {
			files{"settings.json": oneHook("PreToolUse", "Write", guard), "hooks/a.sh": "if no-such-reader | grep -q secret; then\n  echo Blocked >&2\n  exit 1\nfi\n"},
			"protocol.wrong-exit", "", "program.missing",
		},
		"a guard that never fired would block everything": {
			files{"settings.json": oneHook("PreToolUse", "write", guard), "hooks/a.sh": "if true; then\n"}, "", "hook.dead-matcher", "shell.syntax",
		},
		"a guard that never fired loses nothing": {
			files{
				"settings.json": `{"hooks": {"PreToolUse": [{"matcher": "write", "hooks": [{"type": "command", "command": "bash ~/.claude/hooks/a.sh"},
					{"type": "command", "command": "bash ~/.claude/hooks/b.sh"}]}]}}`,
				"hooks/a.sh": blocksDotEnv, "hooks/b.sh": blocksDotEnv,
			}, "hook.dead-matcher", "", "",
		},
		"the hook of a misspelt event has a fault": {
			files{"settings.json": oneHook("stop", "", guard), "hooks/a.sh": "bash \"$HOME/.claude/hooks/gone.sh\"\n"}, "hook.unknown-event", "", "hook.script-missing",
		},
		"the guard of a misspelt event would block everything": {
			files{"settings.json": oneHook("preToolUse", "Write", guard), "hooks/a.sh": "if true; then\n"}, "", "hook.unknown-event", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := planOfFix(newHost(t, "mac", c.harness))
			if idsOfRepairs(plan.Fixed) != c.fixed || idsOfRepairs(plan.Rejected) != c.rejected || idsOfRepairs(plan.Remaining) != c.remaining {
				t.Errorf("got %+v", plan)
			}
		})
	}
}

func TestReportsCountTheRepairsThatFixMakes(t *testing.T) {
	t.Parallel()
	// One repair is refused, as the names would clash, and another uncovers a third.
	mac := newHost(t, "mac", nameless.with(files{
		"agents/other.md":   "---\nname: scout\ndescription: Looks too.\n---\n",
		"settings.json":     oneHook("stop", "", `bash "$HOME/.claude/hooks/a.sh"`),
		"hooks/a.sh":        "#!/bin/bash\r\nif true; then\r\n  true\r\nfi\r\n",
		"skills/a/SKILL.md": skill("Adds."),
	}))
	plan := planOfFix(mac)
	var want []string
	for _, repair := range plan.Fixed {
		want = append(want, repair.Finding)
	}
	slices.Sort(want)
	if idsOfRepairs(plan.Fixed) != "hook.unknown-event shell.crlf" || len(plan.Rejected) != 1 {
		t.Fatalf("got %+v", plan)
	}
	if got := decoded[struct{ Fixable []string }](mac.run(1, "parity", "--json")).Fixable; !slices.Equal(got, want) {
		t.Errorf("parity counts %q, and fix makes %q", got, want)
	}
	mac.run(0, "fix", "--yes").says("2 repairs")
	mac.run(1, "parity").omits("hsync fix")
}

func TestFixRunsNoCodeOfTheHarnessUnlessItIsLive(t *testing.T) {
	t.Parallel()
	needs(t, "bash")
	// The sandbox would hide a mark, so its cache is looked for too.
	mark := filepath.Join(t.TempDir(), "ran")
	touch := fmt.Sprintf("echo >> '%s'\n", filepath.ToSlash(mark))
	mac := newHost(t, "mac", nameless.with(files{
		"settings.json": oneHook("PreToolUse", "Write", `bash "$HOME/.claude/hooks/a.sh"`),
		"hooks/a.sh":    "#!/bin/bash\n" + touch + "\"$HOME/.claude/bin/jq\" --version\n" + strings.TrimPrefix(blocksDotEnv, "#!/bin/bash\n"),
		"bin/jq":        "#!/bin/sh\n" + touch,
	}))
	must(t, os.Chmod(mac.path("bin/jq"), 0o755))
	ranLive := func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(contents(t, mac.state()))), func(name string) bool { return strings.Contains(name, "live") })
	}
	mac.try("parity")
	mac.run(0, "fix", "--yes").says("1 repair")
	if _, err := os.Stat(mark); err == nil || ranLive() {
		t.Error("a hook was run")
	}
	mac.run(0, "undo", "--yes")
	if mac.run(0, "fix", "--live", "--yes"); runtime.GOOS == "linux" && !ranLive() {
		t.Error("--live ran nothing")
	}
}

func TestLiveFixKeepsOnlyTheChangesOfDecisionThatAreMeant(t *testing.T) {
	t.Parallel()
	needs(t, "bash")
	if runtime.GOOS == "windows" {
		t.Skip("Git Bash reads CRLF, and no guard runs there without confinement")
	}
	const command = `bash "$HOME/.claude/hooks/a.sh"`
	for name, c := range map[string]struct {
		event, script, fixed, why string
	}{
		"a guard starts to block":             {"PreToolUse", strings.Replace(blocksDotEnv, "exit 2", "exit 1", 1), "protocol.wrong-exit", ""},
		"a guard stops blocking everything":   {"PreToolUse", strings.ReplaceAll(blocksDotEnv, "\n", "\r\n"), "shell.crlf", ""},
		"a guard would block everything":      {"preToolUse", "#!/bin/bash\nif ! grep -q 'never there'; then\n  echo Blocked >&2\n  exit 2\nfi\n", "", "blocks every harmless probe"},
		"a guard that reads itself goes soft": {"PreToolUse", "#!/bin/bash\ngrep -q '> nu[l]' \"$0\" || exit 0\necho > nul\n" + strings.TrimPrefix(blocksDotEnv, "#!/bin/bash\n"), "", "now allows it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mac := newHost(t, "mac", nameless.with(files{"settings.json": oneHook(c.event, "Write", command), "hooks/a.sh": c.script}))
			plan := planOfFix(mac, "--live")
			if idsOfRepairs(plan.Fixed) != strings.TrimSpace("agent.no-name "+c.fixed) {
				t.Fatalf("got %+v", plan)
			}
			if c.why != "" && (len(plan.Rejected) != 1 || !strings.Contains(plan.Rejected[0].Hint, c.why)) {
				t.Errorf("rejected: %+v", plan.Rejected)
			}
		})
	}
}

func TestThePlanIsShortAndItsGroupsCanBeChosen(t *testing.T) {
	t.Parallel()
	harness := files{"skills/a/skill.md": skill("Adds.")}
	for i := range 60 {
		harness[fmt.Sprintf("agents/a%d.md", i)] = nameless["agents/scout.md"]
	}
	mac := newHost(t, "mac", harness)
	if plan := mac.run(0, "fix", "--dry-run").says("61 repairs", "(60)", "agent.no-name").omits("name: a59").stdout; strings.Count(plan, "\n") > 10 {
		t.Errorf("the plan is\n%s", plan)
	}
	mac.run(0, "fix", "--dry-run", "--diff").says("name: a59")
	mac.run(2, "fix", "--skip", "agent.no-nam", "--yes").says("agent.no-nam")
	mac.run(0, "fix", "--dry-run", "--only", "agent.no-name,hook.timeout-ms").says("60 repairs")
	mac.run(0, "fix", "--skip", "agent.no-name", "--yes").says("1 repair ")
	if mac.read("agents/a0.md") != harness["agents/a0.md"] || mac.read("skills/a/SKILL.md") != skill("Adds.") {
		t.Error("it did not keep to the choice")
	}
}

func TestWhatIsLeftGetsANextStep(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the commands are those for Linux")
	}
	const settings = `{"hooks": {"Stop": [{"hooks": [
{"type": "command", "command": "bash \"$HOME/.claude/hooks/theme.sh\""},
{"type": "command", "command": "gitleaks detect"}, {"type": "command", "command": "shfmt -l ."},
{"type": "command", "command": "bash \"$HOME/.claude/hooks/gone.sh\""}]}]}}`
	mac := newHost(t, "mac", files{"settings.json": settings, "hooks/theme.sh": "#!/bin/bash\nset -e\nname=$(sw_vers -productName)\necho \"$name\" > \"$HOME/name\"\n"})
	mac.env = append(mac.env, "PATH="+onlyBash(t))
	steps := map[string]edit.NextStep{}
	for _, step := range planOfFix(mac).Next {
		steps[string(step.Kind)+" "+step.Command+step.Path] = step
	}
	const only = "hsync only hook/theme --os macos"
	brief := strings.Join(steps["edit settings.json"].Brief, "\n")
	if len(steps) != 3 || steps["install sudo apt install shfmt"].OS != facts.Linux || len(steps["only "+only].Findings) != 1 ||
		!strings.Contains(brief, "gone.sh") || !strings.Contains(brief, "gitleaks") {
		t.Fatalf("got %+v", steps)
	}
	mac.run(0, "fix").says("To mend by hand: 4 failures", only, "sudo apt install shfmt", "/harness-doctor")
	mac.run(0, append(strings.Fields(only)[1:], "--yes")...)
	mac.run(0, "fix", "--verbose").omits("program.other-system")
}

// onlyBash is a folder for PATH with no other program.
func onlyBash(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.Symlink("/bin/bash", filepath.Join(dir, "bash")))
	return dir
}
