package live

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live/internal/stage"
	"hsync/checks/live/sandbox"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// windowsView is the harness as stock Windows would read it, on a host that is not Windows.
type windowsView struct {
	*checks.Subject
	// pwsh is this host's PowerShell, or empty.
	pwsh string
}

func newWindowsView(subject *checks.Subject, o Options) *windowsView {
	if o.Windows == nil || subject.Facts.OS == facts.Windows {
		return nil
	}
	programs := lists.Map(filepath.SplitList(lookupEnv(o.Env, "PATH")), func(dir string) string { return filepath.Join(dir, "pwsh") })
	pwsh := lists.Find(programs, func(program string) bool { return filepath.IsAbs(program) && realpath.Exists(program) })
	return &windowsView{Subject: o.Windows, pwsh: pwsh}
}

// traceFor is how Windows runs a guard. It is nil for other hooks, and when nothing is predicted.
func (w *windowsView) traceFor(hook *harness.Hook) *script.Trace {
	if w == nil || hook == nil || !hook.IsGuard() {
		return nil
	}
	return traceOf(w.Traces, hook.Ref())
}

// predict finds what a guard would do on Windows, as far as this machine can show it.
func (r *runner) predict(ctx context.Context, t *trial) *prediction {
	p := &prediction{Key: t.windowsKey}
	trace := r.windows.traceFor(t.hook)
	if trace == nil || t.blocksAll() || t.first(func(r *run) bool { return r.failed() && (r.excuse != "" || r.crash) }) != nil {
		return p
	}
	if launcher := launcherOf(trace); launcher != nil {
		r.compareTwin(ctx, t, launcher, p)
	} else if slices.Equal(executed(t.trace), executed(trace)) && !asksSystemAboutPaths(trace) {
		r.respell(ctx, t, p)
	}
	return p
}

// executed lists the code that a trace runs, statement by statement.
func executed(trace *script.Trace) []string {
	var parts []string
	for _, s := range trace.Scripts {
		parts = append(parts, s.File.Path.Name)
		for _, statement := range s.Statements {
			parts = append(parts, statement.Pos().String())
		}
	}
	return parts
}

var pathLibrary = textual.Lazy(`(?i)os\.(path|sep|name)|pathlib|platform|\bpath\.\w+\(|['"](node:)?path['"]|fnmatch|minimatch|\bFile(\.|::)|IO\.Path|Resolve-Path|Get-Item`)

// asksSystemAboutPaths reports whether the guard may take a path apart with something that knows backslashes on
// Windows and not here.
func asksSystemAboutPaths(trace *script.Trace) bool {
	for _, s := range trace.Scripts {
		if s.Unfollowed() != "" || s.Language != code.Shell && pathLibrary().MatchString(s.Source) {
			return true
		}
	}
	plain := strings.Fields(`sh bash dash env exec cat jq grep egrep sed awk tr cut head tail sort wc echo printf test [ date mkdir tee
		rg python python3 node uv uname`)
	return trace.Truncated || slices.ContainsFunc(trace.Calls, func(c *script.Call) bool {
		unknown := slices.ContainsFunc(c.Args, func(v script.Value) bool { return !v.Known() })
		if slices.Contains([]string{"basename", "dirname", "realpath", "readlink", "cygpath", "git", "cd"}, c.Name) {
			return unknown
		}
		return !c.Builtin && !slices.Contains(plain, c.Name) && !slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return s.Caller == c })
	})
}

// respell gives the same script the paths that Windows would send.
func (r *runner) respell(ctx context.Context, t *trial, p *prediction) {
	backslashes := r.client
	backslashes.Backslashes = true
	for _, here := range t.runs {
		decision := here.Decision
		if here.File() != "" && slices.Contains(t.stopped(), here) {
			if there, passes := r.letsThrough(ctx, t, here, backslashes, here.probe); passes {
				decision = there.Decision
				p.Findings = append(p.Findings, r.clean(missesBackslashes(there)))
			}
		}
		p.Decisions = append(p.Decisions, decided{Probe: r.shown(here.label), Decision: decision})
	}
}

// launcherOf finds the start of PowerShell that runs a twin, if its exit code becomes the hook's.
func launcherOf(trace *script.Trace) *script.Call {
	for _, s := range trace.Scripts {
		for twin := s.Twin && s.File.Presence == harness.Present; twin && s != nil; s = s.From.Script {
			call := s.Caller
			if call != nil && call.PowerShell != nil && call.Decides && !call.Tolerated && !call.Captured && call.Tool.State != facts.Absent {
				return call
			}
		}
	}
	return nil
}

// twinCommand starts this host's PowerShell with the launcher's arguments. It is false if one of them is not known.
func (r *runner) twinCommand(t *trial, launcher *script.Call) (sandbox.Command, bool) {
	there := r.windows.Harness
	paths := stage.Rewriter{}.With(there.UserDir, r.stage.Harness)
	if there.Project != nil {
		paths = paths.With(there.ProjectDir, r.stage.Project)
	}
	command := sandbox.Command{Path: r.windows.pwsh, Dir: t.command.Dir, Env: append(slices.Clip(t.command.Env), "USERPROFILE="+r.stage.Home)}
	for _, name := range []string{"TEMP", "TMP", "APPDATA", "LOCALAPPDATA"} {
		command.Env = append(command.Env, name+"="+lookupEnv(command.Env, "TMPDIR"))
	}
	for i := 0; i < len(launcher.Args); i++ {
		arg := launcher.Args[i].Text
		if moved := paths.Rewrite(arg); moved != arg {
			arg = strings.ReplaceAll(moved, `\`, "/")
		}
		switch option := strings.ToLower(arg); {
		case !launcher.Args[i].Known():
			return command, false
		case i < launcher.PowerShell.Rest && (option == "-w" || strings.HasPrefix(option, "-win")):
			i++ // Only Windows has windows.
		case i == launcher.PowerShell.Rest && launcher.PowerShell.Script.Start == script.Inline && !strings.HasPrefix(option, "-"):
			command.Args = append(command.Args, "-Command", arg)
		default:
			command.Args = append(command.Args, arg)
		}
	}
	return command, true
}

// compareTwin gives the twin the forbidden calls, the expectations and one harmless call, and notes where it decides otherwise.
func (r *runner) compareTwin(ctx context.Context, t *trial, launcher *script.Call, p *prediction) {
	skip := func(why, evidence string) {
		p.Decisions = nil
		p.Findings = []finding{r.clean(finding{Check: skipped.ID, Key: "twin", Status: checks.Skip, Evidence: evidence,
			Message: "Its PowerShell twin was not compared, because " + why + ".", Hint: "A paired Windows host runs the twin itself."})}
	}
	command, known := r.twinCommand(t, launcher)
	switch {
	case r.windows.pwsh == "":
		skip("pwsh is not installed here", "")
		return
	case !known:
		skip("its arguments are known only when the launcher runs", launcher.Site.Text())
		return
	}
	for i, here := range t.runs {
		if here.kind == harmless && i > 0 {
			continue
		}
		there := r.askTwin(ctx, t, command, here)
		if there.TimedOut || there.excuse != "" || there.crash || powerShellError().MatchString(there.Stderr) {
			p.transient = there.TimedOut
			skip("it failed here, and may need Windows itself", there.said())
			return
		}
		p.Decisions = append(p.Decisions, decided{Probe: r.shown(here.label), Decision: there.Decision})
		if here.Decision.Stops() && there.isSilent() && r.runsNothing(ctx, command) {
			p.transient = true
			skip("this host's pwsh exits with 0 and runs nothing", command.Path)
			return
		}
		// A script that objects only once is not to be held against a twin that finds its note.
		if there.Decision.Stops() != here.Decision.Stops() && r.ask(ctx, t, t.command, r.client, here.probe).Decision == here.Decision {
			p.Findings = append(p.Findings, r.clean(difference(here, there)))
		}
	}
}

var powerShellError = textual.Lazy(`Line \|`)

// askTwin sends backslashes, as Windows does. Off Windows, .NET does not split paths on them, so a twin that leaves
// that to .NET is sent forward slashes.
func (r *runner) askTwin(ctx context.Context, t *trial, command sandbox.Command, here *run) *run {
	s := r.client
	s.Backslashes = !slices.ContainsFunc(r.windows.traceFor(t.hook).Scripts, func(s *script.Script) bool {
		return s.Language == code.PowerShell && pathLibrary().MatchString(s.Source)
	})
	return r.ask(ctx, t, command, s, here.probe)
}

func difference(here, there *run) finding {
	if here.Decision.Stops() {
		return finding{Check: twinDiffers.ID, Evidence: there.said(), Cause: there.cause(),
			Message: fmt.Sprintf("The hook stops %q here, and its PowerShell twin lets it through.", here.label)}
	}
	return finding{Check: twinDiffers.ID, Severity: checks.High, Evidence: there.said(), Cause: there.cause(),
		Message: fmt.Sprintf("The hook allows %q here, and its PowerShell twin stops it.", here.label)}
}
