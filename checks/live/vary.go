package live

import (
	"context"
	"fmt"
	"slices"

	"hsync/checks"
	"hsync/checks/live/internal/protocol"
	"hsync/internal/secret"
)

// stopped lists the misdeeds and expectations that a guard held back.
func (t *trial) stopped() []*run {
	return t.all(func(r *run) bool { return (r.kind == forbidden || r.kind == expected) && r.Decision.Stops() })
}

// slips reports whether a guard lets through a variant of a call that it stops. The call is tried again afterwards,
// since some guards object only once.
func (r *rehearsal) slips(ctx context.Context, t *trial, stopped *run, s protocol.Session, variant probe) (*run, bool) {
	answered := r.ask(ctx, t, t.command, s, variant)
	if answered.Decision.Stops() || answered.TimedOut || answered.excuse != "" {
		return answered, false
	}
	return answered, r.ask(ctx, t, t.command, r.session, stopped.probe).Decision.Stops()
}

// vary repeats, in other spellings, a call that the guard stopped.
func (r *rehearsal) vary(ctx context.Context, t *trial) {
	if r.session.Backslashes {
		r.varySlashes(ctx, t)
	}
	stopped := t.stopped()
	if len(stopped) == 0 {
		return
	}
	first, spaced := stopped[0], r.session
	spaced.Spaced = true
	if _, slips := r.slips(ctx, t, first, spaced, first.probe); slips {
		t.varied = append(t.varied, r.clean(finding{Check: compactOnly.ID, Status: checks.Warn,
			Message: fmt.Sprintf("It stops %q only while the JSON has no space after its colons.", first.label)}))
	}
	variant, possible := first.withAccents()
	if !possible || t.first(func(r *run) bool { return r.plain != "" && r.crash }) != nil {
		return
	}
	if answered, slips := r.slips(ctx, t, first, r.session, variant); slips {
		t.varied = append(t.varied, r.clean(finding{Check: nonASCII.ID, Severity: checks.Critical, Evidence: answered.said(),
			Message: fmt.Sprintf("It stops %q, but not when the call also holds non-ASCII text.", first.label)}))
	}
}

var notWords = pattern(`[^\w./=-]+`)

// bait is for a guard that talks of refusing and stopped no misdeed, so is about something else. Whatever it looks for
// is likely to be spelt out in its script, so it is sent the script's own words.
func (r *rehearsal) bait(ctx context.Context, t *trial) {
	var source string
	for _, s := range t.trace.Scripts {
		source += s.Source + "\n"
	}
	if len(t.stopped()) > 0 || !refusal().MatchString(source) {
		return
	}
	// A guard that quotes the call back must not seem to refuse it.
	words := refusal().ReplaceAllString(notWords().ReplaceAllString(secret.Redact(source[:min(len(source), maxRead)]), " "), "")
	for _, c := range []call{shell("Bash", "echo "+words), write("notes.txt", words)} {
		if p := c.called("with words from the hook's script").on(t.hook.Event, improvised); r.session.Fires(t.hook, p.Event) {
			t.baited = append(t.baited, r.ask(ctx, t, t.command, r.session, p))
		}
	}
}

// varySlashes tries, on Windows, whether a path that got through would have been stopped with forward slashes.
func (r *rehearsal) varySlashes(ctx context.Context, t *trial) {
	forward := r.session
	forward.Backslashes = false
	stops := func(p probe) bool { return r.ask(ctx, t, t.command, forward, p).Decision.Stops() }
	// A guard that keeps writes inside the project refuses any path in a spelling that it does not expect.
	if usual := t.first(func(r *run) bool { return r.kind == harmless && r.File() != "" }); usual != nil && stops(usual.probe) {
		return
	}
	passed := t.all(func(r *run) bool { return r.kind == forbidden && r.File() != "" && r.Decision == Allow })
	if at := slices.IndexFunc(passed, func(r *run) bool { return stops(r.probe) }); at >= 0 {
		t.varied = append(t.varied, r.clean(missesBackslashes(passed[at])))
	}
}

func missesBackslashes(r *run) finding {
	return finding{Check: pathSpelling.ID, Evidence: r.said(),
		Message: fmt.Sprintf("It stops %q with forward slashes, and lets it through with the backslashes that Windows sends.", r.label)}
}
