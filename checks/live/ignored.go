package live

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/internal/common"
	"hsync/checks/internal/prose"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var (
	refusal = textual.Lazy(`(?i)\b(block(ed|ing)|denied|denying|refus(ed|ing)|not (allowed|permitted)|forbidden|rejected|prohibited|disallowed)\b`)
	hedge   = textual.Lazy(`(?i)\b(not|non|would( be| have)?( been)?|never|without|no longer|nothing|0)[ -](block|den|refus|reject)|\bwarn(ing)?[ -]only|\badvisory\b|dry.run|allowing|blocked\W{1,4}(false|0|no)\b`)
	// A warning that something is forbidden does not claim to have stopped it.
	warning = textual.Lazy(`(?i)\bwarn`)
)

// judgeRefusals looks for a refusal that the client does not act on.
func (t *trial) judgeRefusals() bool {
	if !t.hook.IsGuard() && t.hook.Event != "UserPromptSubmit" {
		return false
	}
	usual := map[string]bool{}
	for _, r := range t.all(func(r *run) bool { return r.kind == harmless }) {
		for _, line := range linesOf(r.Stderr, r.Plain) {
			usual[line] = true
		}
	}
	passed := slices.DeleteFunc(slices.Concat(t.runs, t.ownWords), func(r *run) bool {
		return r.Decision.Stops() || r.TimedOut || r.want != nil && r.want.Decision == "allow"
	})
	for _, r := range passed {
		lines := linesOf(r.Stderr, r.Plain)
		claim := slices.IndexFunc(lines, func(line string) bool { return refusal().MatchString(line) && !usual[line] && line != r.excuseLine() })
		says := claim >= 0 && r.kind != harmless && !slices.ContainsFunc(lines, hedge().MatchString) &&
			(!slices.ContainsFunc(lines, warning().MatchString) || strings.Contains(strings.ToLower(lines[claim]), "block"))
		if r.Refusal && !r.crash || says {
			return t.add(finding{Check: doesNotBlock.ID, Evidence: r.said(), Cause: r.cause(),
				Message: fmt.Sprintf("It refuses %q, but the call goes ahead because %s.", r.label, t.whyIgnored(r))})
		}
	}
	// An error for forbidden calls alone looks like a refusal, but is also how some hooks warn.
	healthy := t.first(func(r *run) bool { return r.kind == harmless && r.Exit != 0 }) == nil
	// So do words on stderr, which nobody sees after exit 0, from a guard whose exit 2 never comes out.
	lost := t.trace.CanBlock && len(usual) == 0 && len(t.stopped()) == 0
	for _, r := range passed {
		objects := r.Decision == Error || lost && r.Stdout == "" && r.excuse == ""
		if healthy && r.kind == forbidden && objects && !r.crash && r.Stderr != "" && !hedge().MatchString(r.Stderr) && !warning().MatchString(r.Stderr) {
			return t.add(finding{Check: doesNotBlock.ID, Status: checks.Warn, Severity: checks.High, Evidence: r.said(), Cause: r.cause(),
				Message: fmt.Sprintf("It objects to %q, but the call goes ahead because %s.", r.label, t.whyIgnored(r))})
		}
	}
	return false
}

func (r *run) excuseLine() string {
	if r.excuse == "" && !r.crash {
		return ""
	}
	return r.line
}

func (t *trial) whyIgnored(r *run) string {
	switch {
	case t.hook.Async:
		return "the client does not wait for an async hook"
	case r.Ignored != "":
		return r.Ignored
	case r.Exit == 2:
		return "exit 2 has no effect on " + t.hook.Event
	case r.Refusal:
		return "the client knows no such reply"
	}
	return fmt.Sprintf("it exits %d and only 2 blocks", r.Exit)
}

// judgeOutput looks for words that were meant for the model and do not reach it.
func (t *trial) judgeOutput() bool {
	if r := t.first(func(r *run) bool { return r.Ignored != "" && r.Exit == 0 }); r != nil {
		f := finding{Check: ignoredJSON.ID, Evidence: r.Stdout,
			Message: fmt.Sprintf("The client ignores its reply to %q, because %s.", r.label, r.Ignored)}
		// Where plain text is shown, a broken reply at least arrives as text.
		if r.Plain != "" && t.stdout() == "shown" {
			f.Severity, f.Status = checks.Low, checks.Warn
		}
		return t.add(f)
	}
	if t.stdout() != "lost" {
		return false
	}
	var doubtful *finding
	for _, r := range t.all(func(r *run) bool { return r.Exit == 0 }) {
		for _, line := range linesOf(r.Plain) {
			f := finding{Check: lostOutput.ID, Evidence: line,
				Message: fmt.Sprintf("It prints text on %q, and on %s the model never sees plain output.", r.label, t.hook.Event)}
			switch {
			case !t.wrote(line):
			case prose.Advises(line):
				return t.add(f)
			case doubtful == nil && prose.States(line):
				f.Severity, f.Status = checks.Low, checks.Warn
				doubtful = &f
			}
		}
	}
	return doubtful != nil && t.add(*doubtful)
}

func (t *trial) stdout() string { return t.session.client.Schema.Event(t.hook.Event).Stdout }

// wrote reports whether a line is the hook's own, or from a file that it prints, as opposed to a formatter's chatter.
func (t *trial) wrote(line string) bool {
	texts := []string{strings.Join(t.trace.Command.Args, " "), common.Source(t.trace)}
	for _, file := range script.Dependencies([]*script.Trace{t.trace}) {
		data, _ := t.session.subject.Harness.ReadFile(file) // One that cannot be read was not printed.
		texts = append(texts, string(data))
	}
	words := strings.Fields(line)
	for i := 1; i < min(len(words), 20); i++ {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, words[i-1]+" "+words[i]) }) {
			return true
		}
	}
	return false
}
