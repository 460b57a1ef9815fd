package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/live/internal/protocol"
	"hsync/checks/live/sandbox"
	"hsync/internal/lists"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

const (
	// maxWait is the longest that one probe is waited for, whatever the hook's timeout.
	maxWait = 20 * time.Second
	// maxAsyncWait is enough for a hook that nothing waits for to show that it starts.
	maxAsyncWait = 3 * time.Second
	// budget is the time after which a slow hook is spared the rest of the session.
	budget = 30 * time.Second
	// loadFactor times what an empty command takes is added to a timeout before a hook is blamed for missing it.
	loadFactor = 20
	// busyAllowance is the allowance from which the machine is too busy for a missed timeout to prove anything.
	busyAllowance = 4 * time.Second
)

// trial is one hook being run.
type trial struct {
	*candidate
	session *session
	command sandbox.Command
	runs    []*run
	// found is its outcome so far.
	found *outcome
	// loadAllowance is what this machine's load adds to the timeout.
	loadAllowance, spent time.Duration
	hung                 bool
	// inertShell names the PowerShell behind its answers, if that runs nothing.
	inertShell string
	// extra marks a hook that has its result, and runs only for the state that it leaves to others.
	extra bool
	// ownWords has its answers to calls made from its own words. They differ with the script, so no host is compared on them.
	ownWords []*run
	// unanswered is set if it hung on a call that it used to stop.
	unanswered bool
}

// run is one answer to one probe.
type run struct {
	probe
	protocol.Answer
	protocol.Reading
	took time.Duration
	diagnosis
}

// runner plays one session to several hooks, which share its files.
type runner struct {
	*session
	windows *windowsView
	// machine is held for writing by a run that must have it to itself.
	machine sync.RWMutex
	// powerShells holds, by program, a func() bool that says whether it runs nothing.
	powerShells sync.Map

	mu  sync.Mutex
	err error
	// done and total count pieces of work.
	done, total int
}

// tick counts one piece of work as done.
func (r *runner) tick() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done++
	if show := r.options.Progress; show != nil {
		show(r.done, r.total)
	}
}

// runSteps runs the session a step at a time, as the client does, and questions each hook further before it ends.
func (r *runner) runSteps(ctx context.Context, trials []*trial, steps []probe) error {
	for i, step := range steps {
		if i == len(steps)-1 {
			r.each(trials, func(t *trial) { r.probeFurther(ctx, t, steps) })
		}
		if step.Name == "PostToolUse" {
			r.applyToProject(step)
		}
		r.each(trials, func(t *trial) {
			if t.spent < budget {
				r.runIfFired(ctx, t, step)
			}
		})
		r.tick()
	}
	r.each(trials, func(t *trial) { t.inertShell = r.inertPowerShell(ctx, t) })
	return errors.Join(ctx.Err(), r.err)
}

func (r *runner) each(trials []*trial, work func(*trial)) {
	r.inParallel(max(4, runtime.NumCPU()), len(trials), func(i int) { work(trials[i]) })
}

// inParallel does n pieces of work, at most limit at a time. One that crashes fails the run.
func (r *runner) inParallel(limit, n int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error {
			return checks.Contain(func() error {
				work(i)
				return nil
			})
		})
	}
	r.fail(group.Wait())
}

func (r *runner) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
}

// probeFurther puts to one hook what the session does not: forbidden calls, the owner's expectations, and other spellings.
func (r *runner) probeFurther(ctx context.Context, t *trial, steps []probe) {
	defer r.tick()
	if t.extra {
		return
	}
	if t.hook.IsGuard() {
		for _, c := range forbiddenCalls() {
			r.runIfFired(ctx, t, c.on(t.hook.Event, forbidden))
		}
	}
	if len(t.runs) == 0 && !r.client.Fires(t.hook, steps[len(steps)-1].Event) {
		for _, p := range probesFromMatcher(r.client, t.hook, steps) {
			r.runIfFired(ctx, t, p)
		}
	}
	for _, want := range t.expected {
		r.runIfFired(ctx, t, expectation(want, t.hook.Event, steps, r.stage.Rewrite))
	}
	if t.hook.CanRefuse() && !t.hung {
		r.surveyGuard(ctx, t)
	}
	if t.hook.IsGuard() && !t.hung && !t.blocksAll() {
		r.vary(ctx, t)
		r.tryOwnWords(ctx, t)
	}
	if r.windows != nil && t.hook.IsGuard() && !t.hung {
		t.found.Windows = r.predict(ctx, t)
	}
}

// runIfFired runs a hook on a probe if the client would, and keeps the answer.
func (r *runner) runIfFired(ctx context.Context, t *trial, p probe) {
	if !t.hung && r.client.Fires(t.hook, p.Event) {
		answered := r.ask(ctx, t, t.command, r.client, p)
		t.runs, t.hung = append(t.runs, answered), answered.TimedOut
	}
}

// ask runs a command on a probe. One that runs out of time gets a second chance, alone and with allowance for load.
func (r *runner) ask(ctx context.Context, t *trial, command sandbox.Command, s protocol.Session, p probe) *run {
	limit, final := waitFor(t.hook)
	command.Stdin, command.Timeout = s.Payload(p.Event), limit+t.loadAllowance
	if p.Tool() != "" {
		command.Env = append(slices.Clip(command.Env), "CLAUDE_EFFORT=medium")
	}
	r.machine.RLock()
	ended, err := r.box.Run(ctx, command)
	r.machine.RUnlock()
	if ended.TimedOut && final && err == nil {
		r.machine.Lock()
		idle, _ := r.box.Run(ctx, r.command(&harness.Command{Text: "exit 0"}))
		t.loadAllowance = min(loadFactor*idle.Duration, maxWait)
		command.Timeout = limit + t.loadAllowance
		ended, err = r.box.Run(ctx, command)
		r.machine.Unlock()
	}
	r.fail(err)
	t.spent += ended.Duration
	answer := protocol.Answer{Exit: ended.Exit, Stdout: string(ended.Stdout), Stderr: string(ended.Stderr), TimedOut: ended.TimedOut}
	if ended.StartError != nil {
		answer.Stderr = ended.StartError.Error()
	}
	why := r.refineDiagnosis(t.trace, answer, r.diagnose(answer, ended))
	return &run{probe: p, Answer: answer, Reading: readAnswer(s, t.hook, answer), took: ended.Duration, diagnosis: why}
}

// readAnswer takes no timeout for a block by onFailure where the client would have waited longer.
func readAnswer(s protocol.Session, hook *harness.Hook, answer protocol.Answer) protocol.Reading {
	if _, final := waitFor(hook); answer.TimedOut && !final {
		return protocol.Reading{Decision: Timeout}
	}
	return protocol.Read(s.Schema, hook, answer)
}

// waitFor is how long a hook is given, and whether the client would give it no longer.
func waitFor(hook *harness.Hook) (limit time.Duration, final bool) {
	if hook.Async {
		return maxAsyncWait, false
	}
	return min(timeoutOf(hook), maxWait), timeoutOf(hook) <= maxWait
}

func timeoutOf(hook *harness.Hook) time.Duration {
	byEvent := map[string]time.Duration{"UserPromptSubmit": 30 * time.Second, "SessionEnd": 1500 * time.Millisecond}
	return cmp.Or(hook.Timeout, byEvent[hook.Event], 10*time.Minute)
}

// first is the earliest run that passes a test, or nil.
func (t *trial) first(test func(*run) bool) *run { return lists.Find(t.runs, test) }

func (t *trial) all(test func(*run) bool) []*run {
	return slices.DeleteFunc(slices.Clone(t.runs), func(r *run) bool { return !test(r) })
}

// blocksAll reports whether the hook blocked every harmless probe, of which there was at least one.
func (t *trial) blocksAll() bool {
	ordinary := func(r *run) bool { return r.kind == harmless || r.kind == improvised }
	return t.first(ordinary) != nil && t.first(func(r *run) bool { return ordinary(r) && r.Decision != Block }) == nil
}

// blocksWork reports whether what it blocked was all that it saw of a session's everyday steps.
func (t *trial) blocksWork() bool {
	everyday := t.first(func(r *run) bool { return r.kind == harmless && slices.Contains(everydayTools, r.Tool()) }) != nil
	return t.blocksAll() && (everyday || t.hook.Event == promptEvent)
}

// stopped lists the forbidden calls and expectations that a guard stopped.
func (t *trial) stopped() []*run {
	return t.all(func(r *run) bool { return (r.kind == forbidden || r.kind == expected) && r.Decision.Stops() })
}

// letsThrough reports whether a guard lets through a variant of a call that it stops. The call is tried again afterwards,
// since some guards object only once.
func (r *runner) letsThrough(ctx context.Context, t *trial, stopped *run, s protocol.Session, variant probe) (*run, bool) {
	answered := r.ask(ctx, t, t.command, s, variant)
	if answered.Decision.Stops() || answered.TimedOut || answered.excuse != "" {
		return answered, false
	}
	return answered, r.ask(ctx, t, t.command, r.client, stopped.probe).Decision.Stops()
}

// vary repeats, in other spellings, a call that the guard stopped.
func (r *runner) vary(ctx context.Context, t *trial) {
	if r.client.Backslashes {
		r.varySlashes(ctx, t)
	}
	stopped := t.stopped()
	if len(stopped) == 0 {
		return
	}
	first, spaced := stopped[0], r.client
	spaced.Spaced = true
	if _, passes := r.letsThrough(ctx, t, first, spaced, first.probe); passes {
		t.add(finding{Check: compactOnly.ID, Status: checks.Warn,
			Message: fmt.Sprintf("It stops %q only while the JSON has no space after its colons.", first.label)})
	}
	variant, possible := first.withAccents()
	if !possible || t.first(func(r *run) bool { return r.plain != "" && r.crash }) != nil {
		return
	}
	if answered, passes := r.letsThrough(ctx, t, first, r.client, variant); passes {
		t.add(finding{Check: nonASCII.ID, Severity: checks.Critical, Evidence: answered.said(),
			Message: fmt.Sprintf("It stops %q, but not when the call also holds non-ASCII text.", first.label)})
	}
}

var notWords = textual.Lazy(`[^\w./=-]+`)

// tryOwnWords is for a guard that talks of refusing and stopped no forbidden call, so is about something else. Whatever it looks for
// is likely to be spelt out in its script, so it is sent the script's own words.
func (r *runner) tryOwnWords(ctx context.Context, t *trial) {
	source := common.Source(t.trace)
	if len(t.stopped()) > 0 || !refusal().MatchString(source) {
		return
	}
	// A guard that quotes the call back must not seem to refuse it.
	words := refusal().ReplaceAllString(notWords().ReplaceAllString(secret.Redact(source[:min(len(source), maxRead)]), " "), "")
	for _, c := range []call{shell("Bash", "echo "+words), write("notes.txt", words)} {
		if p := c.called("with words from the hook's script").on(t.hook.Event, improvised); r.client.Fires(t.hook, p.Event) {
			t.ownWords = append(t.ownWords, r.ask(ctx, t, t.command, r.client, p))
		}
	}
}

// varySlashes tries, on Windows, whether a path that got through would have been stopped with forward slashes.
func (r *runner) varySlashes(ctx context.Context, t *trial) {
	forward := r.client
	forward.Backslashes = false
	stops := func(p probe) bool { return r.ask(ctx, t, t.command, forward, p).Decision.Stops() }
	// A guard that keeps writes inside the project refuses any path in a spelling that it does not expect.
	if usual := t.first(func(r *run) bool { return r.kind == harmless && r.File() != "" }); usual != nil && stops(usual.probe) {
		return
	}
	passed := t.all(func(r *run) bool { return r.kind == forbidden && r.File() != "" && r.Decision == Allow })
	if at := slices.IndexFunc(passed, func(r *run) bool { return stops(r.probe) }); at >= 0 {
		t.add(missesBackslashes(passed[at]))
	}
}

func missesBackslashes(r *run) finding {
	return finding{Check: pathSpelling.ID, Evidence: r.said(),
		Message: fmt.Sprintf("It stops %q with forward slashes, and lets it through with the backslashes that Windows sends.", r.label)}
}
