package hookio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var startsClient = hookCheck(checks.Check{
	ID: "protocol.recursion", Severity: checks.High,
	Title: "Hook starts a session that runs the hook again",
	Cause: "A session that a hook starts with claude -p loads the same hooks. It starts, takes a prompt, stops and ends like any " +
		"other, so the hook starts another, and each is paid for. stop_hook_active is false in each of them.",
	Hint: `Start it with --settings '{"disableAllHooks":true}', or set a variable of your own for it and exit at once when that is set.`,
}, findRecursion)

// inEverySession has the events that any session with -p fires, each with the word that its matcher then sees.
var inEverySession = map[string]string{"SessionStart": "startup", "UserPromptSubmit": "", "Stop": "", "SessionEnd": "other"}

func findRecursion(h hook) {
	word, fires := inEverySession[h.event.Name]
	// The hooks of a skill or an agent are not on in a new session.
	loads := h.config.Parent.Kind == harness.SettingsKind || h.config.Parent.Kind == harness.PluginKind
	if !fires || !loads || !h.config.Matches(word) {
		return
	}
	for _, call := range h.Calls {
		if !startsSession(call) || h.leavesHooksOut(call) || h.knowsItsChild(call) || h.usesUpItsCause(call) {
			continue
		}
		always := h.always(call.Site)
		// The new session has another prompt, which the hook may well pass over.
		if !always && h.event.Name == "UserPromptSubmit" && !call.Checked {
			continue
		}
		h.advise(call.Site, checks.Finding{
			Status:  checks.WarnIf(!always),
			Message: fmt.Sprintf("The hook starts claude, whose own %s runs the hook again, and nothing tells it that it is inside itself.", h.event.Name),
		})
	}
}

func startsSession(call *script.Call) bool {
	name := strings.TrimSuffix(common.BareName(call), ".cmd")
	fetched := textual.Among(name, "npx bunx") && hasArgument(call, "@anthropic-ai/claude-code")
	if call.Probe || name != "claude" && !fetched {
		return false
	}
	// With no terminal, a prompt alone does what -p does.
	prompted := len(call.Args) > 0 && strings.Contains(call.Args[0].Text, " ") || len(call.Args) == 0 && call.Fed
	return prompted || slices.ContainsFunc(call.Args, func(arg script.Value) bool { return textual.Among(arg.Text, "-p --print") })
}

func hasArgument(call *script.Call, prefixes ...string) bool {
	return slices.ContainsFunc(call.Args, func(arg script.Value) bool { return textual.StartsWith(arg.Text, prefixes...) })
}

// leavesHooksOut reports whether the new session may be told to do without this hook.
func (h hook) leavesHooksOut(call *script.Call) bool {
	// A project's hooks stay behind when the session starts in another folder.
	moves := h.config.Scope != harness.UserScope && h.config.Scope != harness.PluginScope && h.says("cd ", "cwd=", "cwd:", "Set-Location")
	return moves || h.says("--bare", "--safe-mode", "--restricted", "--setting-sources", "disableAllHooks") || hasArgument(call, "--settings") ||
		slices.ContainsFunc([]string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE", "HOME"}, func(name string) bool { return h.givesVariable(call, name) })
}

var (
	testedVariable = textual.Lazy(`(?:-[nzv]|\[\[?|\btest|\bcase|\(\() +"?x?\$?\{?([A-Z_][A-Z0-9_]+)|\$\{([A-Z_][A-Z0-9_]+):-`)
	// otherSigns tell a child by its lock, its short transcript, how it was started, or a variable whose name is computed.
	otherSigns = textual.Lazy(`(?i)\bf?lock|[._]lock|lockfile|pgrep|pidfile|cooldown|debounce|throttle|CLAUDE_CODE_ENTRYPOINT|SESSION_ATTENDED|` +
		`(?:environ\.get\(|getenv\(|process\.env\[)\w| in os\.environ|\breason\b.*\bother\b|prompt_input_exit`)
	measures = textual.Lazy(`-(?:lt|le|gt|ge) |(?:\)|length|ount) *[<>]=? *\w`)
)

// knowsItsChild reports whether the hook has a way to tell that it runs in the session which it started.
func (h hook) knowsItsChild(call *script.Call) bool {
	if h.matches(otherSigns()) || h.says("transcript") && h.matches(measures()) || h.keepsMarker() {
		return true
	}
	return slices.ContainsFunc(h.testedVariables(), func(name string) bool { return name != "PATH" && h.givesVariable(call, name) })
}

// usesUpItsCause reports whether the hook asks git for changes and then stages or commits them before it starts the
// session, whose run of the hook then finds none.
func (h hook) usesUpItsCause(start *script.Call) bool {
	asked, unstaged := false, false
	for _, call := range h.Calls[:slices.Index(h.Calls, start)] {
		switch {
		case call.Name != "git":
		case hasArgument(call, "diff") && hasArgument(call, "--quiet", "--exit-code"):
			asked = true
			unstaged = unstaged || !hasArgument(call, "--cached", "--staged", "HEAD")
		case asked && hasArgument(call, "commit"), unstaged && hasArgument(call, "add"):
			return true
		}
	}
	return false
}

func (h hook) testedVariables() (names []string) {
	for _, s := range h.Scripts {
		for _, match := range testedVariable().FindAllStringSubmatch(s.Source, -1) {
			names = append(names, match[1]+match[2])
		}
		for i := 0; s.Code != nil && i < len(s.Code.Tokens); i++ {
			if name := s.Code.EnvironmentName(s.Code.Tokens, i); name != "" && strings.Count(common.Source(h.Trace), name) > 1 {
				names = append(names, name)
			}
		}
	}
	return names
}

// givesVariable reports whether the hook itself puts a variable in the environment of a call.
func (h hook) givesVariable(call *script.Call, name string) bool {
	value, exported := call.Env(name)
	if inherited, set := h.Command.Env[name]; exported && (!set || inherited != value.Text) {
		return true
	}
	// A trace does not follow the environment that code builds.
	given := regexp.MustCompile(`(?:\b` + regexp.QuoteMeta(name) + `["'\]]*\s*(?::|=[^=])|(?:setdefault|putenv)\(["']` + regexp.QuoteMeta(name) + `)`)
	return slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Code != nil && given.MatchString(s.Source) })
}

// keepsMarker reports whether the hook tests for a file that it makes.
func (h hook) keepsMarker() bool {
	makesLock := slices.ContainsFunc(h.Calls, func(call *script.Call) bool {
		return call.Name == "mkdir" && call.Tolerated && !hasArgument(call, "-p")
	})
	return makesLock || slices.ContainsFunc(h.Uses, func(test *script.Use) bool {
		return test.Access == script.Test && slices.ContainsFunc(h.Uses, func(write *script.Use) bool {
			return write.Access == script.Write && write.File.Name.Text == test.File.Name.Text
		})
	})
}
