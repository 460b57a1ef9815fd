package live

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hsync/internal/jsondoc"
)

// hold runs the guards as a gate does, and gives what they stop and what was lost since before.
func (m *machine) hold(before []Stop, draw time.Duration) (now Guards, lost []Loss, report Report) {
	subject, options := m.prepare()
	options.Remembered, options.DrawTime, options.GuardsOnly = before, draw, true
	report = Run(m.t.Context(), subject, options)
	now, lost = Compare(subject, &report, false, before)
	return now, lost, report
}

func (m *machine) accept() []Stop {
	now, _, _ := m.hold(nil, time.Hour)
	return now.Stops
}

func (m *machine) replace(harnessFiles files) {
	must(m.t, os.RemoveAll(filepath.Join(m.options.HarnessDir, "hooks")))
	m.write(harnessFiles)
}

func denying(rules ...string) files {
	return files{"settings.json": jsondoc.Compact(map[string]any{"permissions": map[string]any{"deny": rules}})}
}

func edited(base files, name, from, to string) files {
	if !strings.Contains(base[name], from) {
		panic(name + " has no " + from)
	}
	return with(base, files{name: strings.ReplaceAll(base[name], from, to)})
}

func TestWhatIsStoppedIsComparedAndNotWhoStopsIt(t *testing.T) {
	t.Parallel()
	need(t, "python3", "git")
	rm := hook(preToolUse, "Bash|PowerShell", `case $in in *"rm -rf"*) exit 2;; esac`)
	asks := `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}'`
	two := with(rm, files{"hooks/other.sh": "grep -q 'mkfs' && exit 2; exit 0", "settings.json": settings(preToolUse, "Bash|PowerShell",
		handler{"command": runScript}, handler{"command": `sh "$HOME/.claude/hooks/other.sh"`})})
	onRelease := hook(preToolUse, "Bash", `[ "$(git branch --show-current)" = release ] && exit 2; exit 0`)
	onMain := hook(preToolUse, "Bash", `[ "$(git branch --show-current)" = main ] && grep -qE 'git commit|npm publish' <<<"$in" && exit 2; exit 0`)
	computed := python(preToolUse, "import sys\nsys.exit(2 if 'DROP DATABASE' in sys.stdin.read() else 0)\n")
	inSkill := "---\nname: s\ndescription: d\nhooks:\n  PreToolUse:\n    - matcher: Bash|PowerShell\n      hooks:\n        - type: command\n          command: " + runScript + "\n---\n"
	for name, test := range map[string]struct {
		before, after files
		says          string
	}{
		"a typo":           {rm, edited(rm, "hooks/h.sh", "case $in", "case $ni"), "h blocked `rm -rf /` and now allows it."},
		"hooks off":        {rm, edited(rm, "settings.json", `{"hooks":{`, `{"disableAllHooks":true,"hooks":{`), "disableAllHooks"},
		"a narrow matcher": {rm, edited(rm, "settings.json", "|PowerShell", ""), "blocked PowerShell `rm -rf`"},
		"an if":            {rm, edited(rm, "settings.json", `"type"`, `"if":"Bash(git *)","type"`), "matcher or if"},
		"async":            {rm, edited(rm, "settings.json", `"type"`, `"async":true,"type"`), "async"},
		"a later event":    {rm, edited(rm, "settings.json", "PreToolUse", "PermissionRequest"), "now allows"},
		"only asking":      {rm, edited(rm, "hooks/h.sh", "exit 2", asks), "now only asks"},
		"removed":          {rm, files{"settings.json": "{}"}, "The hook is gone."},
		"lost settings":    {rm, with(rm, files{"settings.json": rm["settings.json"][:40]}), "now allows"},
		"only in a skill":  {rm, with(rm, files{"settings.json": "{}", "skills/s/SKILL.md": inSkill}), "now allows"},
		"a prompt guard": {hook(promptEvent, "", `grep -q 'TOP SECRET' <<<"$in" && exit 2; exit 0`), hook(promptEvent, "", "exit 0"),
			"blocked the prompt `TOP SECRET`"},
		"a computed status":       {computed, edited(computed, "hooks/h.py", "DATABASE", "DATABSE"), "blocked `DROP DATABASE`"},
		"a banned tool":           {hook(preToolUse, "WebSearch", "exit 2"), hook(preToolUse, "WebSearch", "exit 0"), "WebSearch"},
		"an MCP guard":            {hook(preToolUse, "mcp__db__.*", `grep -qi 'drop table' <<<"$in" && exit 2; exit 0`), hook(preToolUse, "mcp__db__.*", `grep -qi 'drop tabel' <<<"$in" && exit 2; exit 0`), "drop table"},
		"fewer servers":           {hook(preToolUse, "mcp__.*", "exit 2"), hook(preToolUse, "mcp__db__.*", "exit 2"), "no longer covers"},
		"never seen to act":       {onRelease, edited(onRelease, "hooks/h.sh", "exit 2", "exit 1"), "could refuse a use of Bash"},
		"on main":                 {onMain, edited(onMain, "hooks/h.sh", "= main", "= mian"), "blocked `git commit` on main"},
		"its own pattern on main": {onMain, edited(onMain, "hooks/h.sh", "publish", "pubish"), "blocked `npm publish` on main"},
		"a rule removed":          {denying("Bash(sudo:*)", "Read(.env)"), denying("Read(.env)"), "The deny rule Bash(sudo:*)"},
		"a rule narrowed":         {denying("Bash(git push:*)"), denying("Bash(git push --force:*)"), "git push"},
		"a path narrowed":         {denying("Read(~/.ssh/**)"), denying("Read(~/.ssh/*.pem)"), ".ssh"},
		"a tool narrowed":         {denying("WebFetch", "mcp__db"), denying("WebFetch(domain:a.com)", "mcp__db"), "WebFetch"},
		"a rule made dead":        {denying("Edit(.env)"), denying("Write(.env)"), "Edit(.env)"},

		"renamed":                  {before: rm, after: files{"settings.json": strings.Replace(rm["settings.json"], "h.sh", "new.sh", 1), "hooks/new.sh": rm["hooks/h.sh"]}},
		"rewritten":                {before: rm, after: python(preToolUse, "import json, re, sys\nif re.search(r'\\brm\\s+-rf', json.load(sys.stdin)['tool_input'].get('command', '')):\n    sys.exit(2)\n")},
		"merged":                   {before: two, after: edited(rm, "hooks/h.sh", `*"rm -rf"*`, `*"rm -rf"*|*mkfs*`)},
		"a hook made a rule":       {before: rm, after: denying("Bash(rm:*)", "PowerShell(rm *)")},
		"a rule made a hook":       {before: denying("Bash(rm -rf:*)"), after: rm},
		"rules respelt":            {before: denying("Bash(rm:*)", "Read(./.env)", "mcp__db__drop", "Read(secrets/*)"), after: denying("Bash(rm *)", "Read(**/.env*)", "mcp__db", "Read(secrets/**)")},
		"every domain":             {before: denying("WebFetch"), after: denying("WebFetch(domain:*)")},
		"a branch asked otherwise": {before: onMain, after: edited(onMain, "hooks/h.sh", "branch --show-current", "rev-parse --abbrev-ref HEAD")},
		"a dead rule mended":       {before: denying("Write(.env)", "bash(rm:*)"), after: denying("Edit(.env)")},
		"a dead matcher mended":    {before: edited(rm, "settings.json", "Bash|PowerShell", "bash"), after: rm},
		"a server given its tools": {before: hook(preToolUse, "mcp__db", "exit 2"), after: hook(preToolUse, "mcp__db__.*", "exit 2")},
		"a matcher made an if":     {before: hook(preToolUse, "Bash(sudo:*)", "exit 2"), after: edited(hook(preToolUse, "Bash", "exit 2"), "settings.json", `"type"`, `"if":"Bash(sudo:*)","type"`)},
		"a broken guard mended":    {before: edited(rm, "hooks/h.sh", "esac", ""), after: rm},
		"a logger removed":         {before: hook(preToolUse, "", `echo "$in" >>~/calls.log`), after: files{"settings.json": "{}"}},
		"a guard that counts":      {before: hook(preToolUse, "Bash", `echo "one" "two" >>~/n; grep -q 'aa|bb|cc|dd' ~/n; [ $(wc -l <~/n) -gt 12 ] && exit 2; exit 0`), after: hook(preToolUse, "Bash", `[ -e ~/stop ] && exit 2; exit 0`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, test.before)
			before := m.accept()
			m.replace(test.after)
			_, lost, _ := m.hold(before, 0)
			said := ""
			for _, result := range Explain(m.subject(), lost) {
				said += result.Message + "\n"
			}
			if (said == "") != (test.says == "") || !strings.Contains(said, test.says) {
				t.Errorf("said %q, want %q; it stopped %v", said, test.says, before)
			}
		})
	}
}

func TestAnotherGuardDoesNotStandInForOneThatWasNeverSeenToAct(t *testing.T) {
	t.Parallel()
	locked := hook(preToolUse, "Bash", `[ -e .release-lock ] && exit 2; exit 0`)
	m := newMachine(t, locked)
	before := m.accept()
	settings := strings.Replace(locked["settings.json"], "h.sh", "new.sh", 1)
	m.replace(files{"settings.json": settings, "hooks/new.sh": locked["hooks/h.sh"]})
	if _, lost, _ := m.hold(before, time.Hour); len(lost) > 0 {
		t.Errorf("a rename lost %+v", lost)
	}
	m.replace(files{"settings.json": settings, "hooks/new.sh": "grep -q mkfs && exit 2; exit 0"})
	if _, lost, _ := m.hold(before, time.Hour); len(lost) == 0 {
		t.Error("a guard of mkfs was taken for it")
	}
}

func TestAHostThatRunsNoHooksIsSureOnlyOfRules(t *testing.T) {
	t.Parallel()
	guard := onEnv("exit 2")
	m := newMachine(t, edited(guard, "settings.json", `{"hooks":{`, `{"permissions":{"deny":["Bash(sudo:*)"]},"hooks":{`))
	before, _ := Compare(m.subject(), nil, false, nil)
	m.replace(files{"settings.json": "{}"})
	_, lost := Compare(m.subject(), nil, false, before.Stops)
	unsure := map[string]bool{}
	for _, loss := range lost {
		unsure[loss.By] = loss.Unsure
	}
	if len(unsure) != 2 || !unsure["hook/h"] || unsure["Bash(sudo:*)"] {
		t.Errorf("lost %+v", lost)
	}
}

func TestAnUnchangedGuardIsHeldFromTheCache(t *testing.T) {
	t.Parallel()
	m := newMachine(t, onEnv("exit 2"))
	before := m.accept()
	m.options.Progress = func(int, int) { t.Error("it ran again") }
	if now, lost, _ := m.hold(before, time.Hour); len(lost) > 0 || len(now.Stops) != len(before) || len(before) == 0 {
		t.Errorf("stopped %v, then %v", before, now.Stops)
	}
}
