package live

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/live/sandbox"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// judge turns the hook's answers into its outcome.
func (t *trial) judge() *outcome {
	if len(t.runs) == 0 {
		t.add(finding{Check: skipped.ID, Status: checks.Skip, Message: "No probe fires this " + t.hook.Event + " hook, so it was not run.",
			Hint: "To have it run, give it an [[expect]] in hsync.toml."})
		return t.found
	}
	if t.judgeInertShell() {
		return t.found
	}
	// One cause is one finding, so the first of these that speaks is the last.
	_ = t.judgeHang() || t.judgeExcuses() || t.judgeBlockingAll() || t.judgeRefusals() || t.judgeAccents() || t.judgeCrashes() || t.judgeOutput()
	t.judgePace()
	t.judgeSurvey()
	for _, answered := range t.runs {
		t.record(answered)
	}
	// A hook that hung is asked nothing more, which is not to say that it allows the rest.
	for _, want := range t.expected {
		if key := hash(describe(want)); t.hung && t.found.Expected[key] == (decided{}) {
			t.found.Expected[key] = decided{Decision: Timeout, Excuse: "more time"}
		}
	}
	return t.found
}

func (t *trial) add(f finding) bool {
	t.found.Findings = append(t.found.Findings, t.session.clean(f))
	return true
}

func (s *session) clean(f finding) finding {
	f.Message, f.Evidence = s.shown(f.Message), s.excerpt(f.Evidence)
	f.Cause.Program = s.shown(f.Cause.Program)
	return f
}

// shown is text as it may leave this host.
func (s *session) shown(text string) string {
	return secret.Redact(s.subject.Harness.Hide(s.tidy(text)))
}

// excerpt redacts before it shortens, since half a token is no longer recognised as one.
func (s *session) excerpt(text string) string {
	runes := []rune(s.shown(strings.Join(strings.Fields(strings.Join(linesOf(text), " ")), " ")))
	return string(runes[:min(len(runes), 300)])
}

func (t *trial) record(r *run) {
	excuse := t.excuseFor(r)
	if r.want != nil {
		t.found.Expected[hash(r.label)] = decided{Decision: r.Decision, Said: t.session.excerpt(r.said()), Excuse: excuse}
	}
	// What the sandbox caused says nothing about how hosts differ.
	if excuse == "" || !r.failed() && !t.found.Unrun {
		t.found.Decisions = append(t.found.Decisions, decided{Probe: t.session.shown(r.label), Decision: r.Decision})
	}
}

// failed also holds when onFailure has turned the failure into a block.
func (r *run) failed() bool {
	return r.Decision == Error || r.Decision == Timeout || r.BlockedByFailure
}

// said is a hook's answer, for evidence.
func (r *run) said() string {
	ending := fmt.Sprintf("exit %d", r.Exit)
	switch {
	case r.TimedOut:
		ending = "no answer"
	case r.Exit < 0:
		ending = "did not start"
	}
	return strings.TrimSuffix(ending+": "+cmp.Or(r.line, strings.TrimSpace(r.Stdout)), ": ")
}

// notOnPath is how the shells, and env, name a program that they cannot find.
var notOnPath = textual.Lazy(`(?:^|[ ‘'])([^\s:‘’']+)[’']?: (?:(?:command )?not found|No such file)`)

// cause is what said tells the owner, for the code that relates findings.
func (r *run) cause() checks.Cause {
	const notFound = 127
	cause := checks.Cause{Exit: r.Exit}
	if named := notOnPath().FindStringSubmatch(cmp.Or(r.line, r.Stdout)); named != nil && r.Exit == notFound {
		cause.Program = named[1]
	}
	return cause
}

// excuseFor names what the sandbox withheld from a run, going by its output and then by what its scripts use.
func (t *trial) excuseFor(r *run) string {
	if r.excuse != "" || r.broken {
		return r.excuse
	}
	if withheld := t.needs[0].Withheld; len(withheld) > 0 {
		return "the private file " + withheld[0]
	}
	for _, entry := range slices.Concat(t.session.options.Env, t.command.Env) {
		name, _, _ := strings.Cut(entry, "=")
		given := lookupEnv(t.command.Env, name)
		// A placeholder is a value, so it explains no name that is missing.
		replaced := given == sandbox.Placeholder && !misspelt().MatchString(r.line)
		if len(name) > 2 && (replaced || given == "" && strings.Contains(r.Stderr, name)) && t.readsVariable(name) {
			return "the variable " + name
		}
	}
	return ""
}

func (t *trial) readsVariable(name string) bool {
	return slices.ContainsFunc(t.trace.Scripts, func(s *script.Script) bool {
		return strings.Contains(s.Source, name) &&
			regexp.MustCompile(`(\$\{?|(?i:env|environ|environ\.get)\W{1,3})`+regexp.QuoteMeta(name)+`\b`).MatchString(s.Source)
	})
}

func (t *trial) judgeHang() bool {
	r := t.first(func(r *run) bool { return r.TimedOut })
	if r == nil || t.hook.Async {
		return false
	}
	t.found.transient = true
	limit, final := waitFor(t.hook)
	switch excuse := t.excuseFor(r); {
	case excuse != "":
		return t.excuse(r, excuse)
	case !final:
		t.found.Unrun = t.mayBlock()
		return t.add(finding{Check: skipped.ID, Status: checks.Skip,
			Message: fmt.Sprintf("It was still running on %q after %s, and hsync waits no longer.", r.label, limit)})
	}
	f := finding{Check: hangs.ID, Severity: checks.Medium.If(!t.trace.Guards()), Evidence: r.said(),
		Message: fmt.Sprintf("It does not finish on %q within its %s, so %s.", r.label, limit, t.costOfFailing())}
	if t.loadAllowance >= busyAllowance {
		f.Status, t.found.Unrun = checks.Warn, t.mayBlock()
	}
	return t.add(f)
}

func (t *trial) costOfFailing() string {
	if t.hook.FailureBlocks {
		return "the client blocks it, as onFailure asks"
	}
	return "the client carries on without it"
}

func (t *trial) judgeSurvey() {
	switch {
	case t.unanswered:
		t.found.Unrun, t.found.transient = true, true
		t.add(finding{Check: skipped.ID, Key: "survey", Status: checks.Skip, Message: "It gave no answer in time to a call that it used to stop."})
	case t.found.Survey.Cut:
		t.add(finding{Check: skipped.ID, Key: "survey", Status: checks.Skip,
			Message: "It has more patterns than could be tried in the time allowed, so for now it is held only to those that were.",
			Hint:    "A running agent tries the rest once the guard is accepted."})
	}
}

func (t *trial) judgePace() {
	limit := timeoutOf(t.hook)
	late := t.all(func(r *run) bool { return !r.TimedOut && r.took > limit*3/4 })
	if len(late) > 0 && 2*len(late) >= len(t.runs) && !t.hook.Async && !t.hung {
		t.found.transient = true
		t.add(finding{Check: slow.ID, Status: checks.Warn,
			Message: fmt.Sprintf("It took %.1fs on %q, and its timeout is %s.", late[0].took.Seconds(), late[0].label, limit)})
	}
}

// judgeExcuses skips a hook that failed, refused everything or refused nothing for want of what the sandbox withholds.
func (t *trial) judgeExcuses() bool {
	blocksAll := t.blocksAll()
	neverBlocks := t.trace.Guards() && t.trace.CanBlock && t.first(func(r *run) bool { return r.Decision.Stops() || r.Refusal }) == nil
	if t.first(func(r *run) bool { return r.broken && r.Exit != 0 }) != nil {
		return false
	}
	for _, r := range t.runs {
		needs := t.excuseFor(r)
		if needs != "" && (blocksAll || r.failed() && (r.excuse != "" || r.crash) || neverBlocks && r.excuse != "") {
			return t.excuse(r, needs)
		}
	}
	return false
}

func (t *trial) excuse(r *run, needs string) bool {
	t.found.Unrun, t.found.Retry = t.mayBlock(), t.mayBlock()
	return t.add(finding{Check: skipped.ID, Status: checks.Skip, Evidence: r.said(),
		Message: fmt.Sprintf("On %q it needs %s, so it could not be judged.", r.label, needs),
		Hint:    "Have it carry on without that while HSYNC_PROBE is set, or list it in live.exempt in hsync.toml."})
}

// everydayTools are those without which no work gets done. Refusing any other outright can be a choice.
var everydayTools = []string{"Bash", "Read", "Write", "Edit"}

func (t *trial) judgeBlockingAll() bool {
	if !t.blocksAll() {
		return false
	}
	r := t.first(func(r *run) bool { return r.Decision == Block })
	f := finding{Check: blocksEverything.ID, Evidence: r.said(),
		Message: fmt.Sprintf("It blocks every harmless probe, such as %q.", r.label)}
	// A skill or an agent may well be meant to do without a tool.
	always := t.hook.Parent.Kind == harness.SettingsKind || t.hook.Parent.Kind == harness.PluginKind
	switch {
	case r.broken, r.crash && r.kind == harmless && t.hook.IsGuard():
		t.found.Retry = true
	case !t.blocksWork() || !always || t.hook.If != "":
		return false
	case t.awaitsFile():
		f.Status, f.Message = checks.Warn, f.Message+" It may be waiting for a file that a real project has."
	}
	return t.add(f)
}

// awaitsFile reports whether the hook looks for a file that the stage does not have, such as a plan.
func (t *trial) awaitsFile() bool {
	return slices.ContainsFunc(t.trace.Uses, func(u *script.Use) bool {
		return u.Access != script.Write && !isDevice(u) && u.File.Presence != harness.Present
	})
}

func (t *trial) judgeAccents() bool {
	r := t.first(func(r *run) bool {
		plain := t.first(func(other *run) bool { return other.label == r.plain })
		return plain != nil && plain.Exit == 0 && !plain.crash && r.crash
	})
	// A hook that crashes on other input too has another fault.
	if r == nil || t.first(func(r *run) bool { return r.crash && r.plain == "" }) != nil {
		return false
	}
	return t.add(finding{Check: nonASCII.ID, Severity: checks.Medium.If(!t.trace.Guards()), Evidence: r.said(),
		Message: fmt.Sprintf("It handles %q, and crashes on the same with non-ASCII text.", r.plain)})
}

func (t *trial) judgeCrashes() bool {
	crashed := t.all(func(r *run) bool {
		// With onFailure, a crash on a harmless call blocks it.
		costs := !r.Decision.Stops() || r.BlockedByFailure && r.kind == harmless
		return r.crash && costs && (r.broken || r.kind == harmless || r.kind == forbidden)
	})
	r := lists.Find(crashed, func(r *run) bool { return r.Exit != 0 })
	if r == nil {
		return t.judgeSilentFailure(crashed)
	}
	f := finding{Check: crashes.ID, Evidence: r.said(), Cause: r.cause(), Message: fmt.Sprintf("It crashes on %q, so %s.", r.label, t.costOfFailing())}
	switch always := len(crashed) == len(t.runs); {
	case t.trace.Guards() && t.trace.CanBlock && (always || r.kind == forbidden):
		f.Severity = checks.Critical
	case !t.mayBlock() && (!always || !r.broken):
		// It may only be missing something that a real session has.
		f.Severity = checks.Medium
	}
	t.found.Retry = true
	return t.add(f)
}

// judgeSilentFailure warns of a guard that blocks nothing, and either complains and exits 0 or fails without a word.
func (t *trial) judgeSilentFailure(crashed []*run) bool {
	if !t.trace.Guards() || !t.trace.CanBlock || t.first(func(r *run) bool { return r.Decision.Stops() }) != nil {
		return false
	}
	r := t.runs[0]
	if len(crashed) > 0 {
		r = crashed[0]
	} else if r.kind != harmless || t.first(func(r *run) bool { return r.Decision != Error }) != nil {
		return false
	}
	t.found.Retry = true
	return t.add(finding{Check: crashes.ID, Status: checks.Warn, Evidence: r.said(), Cause: r.cause(),
		Message: fmt.Sprintf("It goes wrong on %q, and blocked none of the probes.", r.label)})
}
