package claudehook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/fleet"
	"hsync/agent/internal/health"
	"hsync/agent/internal/state"
	"hsync/agent/internal/waiting"
	"hsync/internal/output"
	"hsync/internal/textual"
)

func namesWhere(hosts []health.Host, holds func(health.Host) bool) string {
	const shown = 3
	var names []string
	for _, host := range hosts {
		if holds(host) {
			names = append(names, host.Name)
		}
	}
	if len(names) > shown {
		return fmt.Sprint(len(names), " hosts")
	}
	return strings.Join(names, ", ")
}

// brief keeps a text that has names from the harness to one short line. It redacts first, as a secret that is cut is
// no longer recognised.
func brief(text string, limit int) string {
	return textual.Cut(strings.Join(strings.FieldsFunc(output.Text(text), output.DrivesTerminal), " "), limit)
}

// fleetSummary is for the status line. Green needs a running agent, a current digest from every required host, and
// nothing waiting.
func fleetSummary(f health.Fleet) string {
	const longest = 72
	verdict := fleetVerdict(f.Hosts)
	if len(f.Waiting) == 0 {
		return "fleet " + verdict
	}
	waits := brief(f.Waiting[0].Summary, longest)
	if more := len(f.Waiting) - 1; more > 0 {
		waits += fmt.Sprintf(" (+%d)", more)
	}
	if verdict == "green" {
		return "fleet: " + waits
	}
	return "fleet " + verdict + " · " + waits
}

func fleetVerdict(hosts []health.Host) string {
	red := namesWhere(hosts, func(h health.Host) bool { return h.Failures > 0 && (h.Current || !h.Optional) })
	silent := namesWhere(hosts, func(h health.Host) bool { return !h.Current && !h.Optional })
	switch {
	case red != "":
		return "red: " + red
	case namesWhere(hosts, func(h health.Host) bool { return h.Current }) == "":
		return "unknown"
	case silent != "":
		return "unknown: " + silent
	}
	return "green"
}

func (h *Hooks) atSessionStart(ctx context.Context) (string, error) {
	f := health.Note(h.State.Path(state.HealthNote)).Read()
	if f.Hosts == nil {
		var err error
		if f, err = h.healthAlone(ctx); err != nil {
			return "", err
		}
	}
	return sessionLine(f), nil
}

func sessionLine(f health.Fleet) string {
	faults, waits := faultSentences(f.Hosts), waitSentences(f)
	var explains []string
	if faults != nil {
		explains = append(explains, "/harness-doctor explains it")
	}
	if waits != nil {
		explains = append(explains, "`hsync status` lists what waits")
	}
	if explains == nil {
		return ""
	}
	return fmt.Sprintf("hsync: %s Tell the user once; %s.", strings.Join(slices.Concat(faults, waits), " "), strings.Join(explains, ", and "))
}

func faultSentences(hosts []health.Host) (sentences []string) {
	var said []string
	if names := namesWhere(hosts, func(h health.Host) bool { return h.Failures > 0 && h.Current }); names != "" {
		said = append(said, "red on "+names)
	}
	if names := namesWhere(hosts, func(h health.Host) bool { return h.Failures > 0 && !h.Current && !h.Optional }); names != "" {
		said = append(said, "red when last heard on "+names)
	}
	if said != nil {
		sentences = append(sentences, fmt.Sprintf("this Claude Code setup is %s.", strings.Join(said, ", and ")))
	}
	for _, host := range hosts {
		if host.Update != "" && (host.Current || !host.Optional) {
			sentences = append(sentences, host.Update)
		}
	}
	return sentences
}

// waitSentences does not urge a sync on a fleet that has done without. That hears only of hosts that are awake and differ.
func waitSentences(f health.Fleet) (sentences []string) {
	const shown, longest = 3, 240
	waits := slices.DeleteFunc(slices.Clone(f.Waiting), func(wait health.Wait) bool {
		return wait.Cause == waiting.Unheard || !f.Synced && wait.Cause != waiting.Unsynced
	})
	for i, wait := range waits {
		if i == shown {
			return append(sentences, fmt.Sprintf("%d more not shown.", len(waits)-shown))
		}
		sentences = append(sentences, strings.TrimSuffix(brief(wait.Summary, longest), ".")+".")
		if f.Synced && wait.Next != "" {
			sentences = append(sentences, "For the user to do: "+brief(wait.Next, longest))
		}
	}
	return sentences
}

// healthAlone is for when no agent runs: it judges this host, and takes the others' last digests. Those may be from
// before the last sync, so it says nothing of what they have yet to get.
func (h *Hooks) healthAlone(ctx context.Context) (health.Fleet, error) {
	rules, err := h.State.Policy.Effective()
	if err != nil {
		return health.Fleet{}, err
	}
	own := fleet.Heard{Self: true}
	own.Host.Name = h.State.Member.Name()
	if paired, _ := h.State.Member.Paired(); paired {
		own.Host = h.State.Member.Self()
	}
	if own.Digest, err = h.Survey.Digests.Own(ctx, rules); err != nil {
		return health.Fleet{}, err
	}
	f := h.Survey.Health(append([]fleet.Heard{own}, h.Survey.LastHeard()...), rules)
	f.Waiting = slices.DeleteFunc(f.Waiting, func(wait health.Wait) bool { return wait.Cause == waiting.Away || wait.Cause == waiting.Unsynced })
	return f, nil
}
