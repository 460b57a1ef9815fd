package intent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/diffing/reconcile"
)

// Waits says what each host's client lacks, once for hosts that lack the same.
func (f Fleet) Waits() (waits []wire.Wait) {
	add := func(host Host, wait wire.Wait) {
		at := slices.IndexFunc(waits, func(other wire.Wait) bool {
			return other.What == wait.What && other.Why == wait.Why && other.Next == wait.Next
		})
		if at < 0 {
			at, waits = len(waits), append(waits, wait)
		}
		waits[at].Hosts = append(waits[at].Hosts, host.Name)
	}
	for _, host := range f.Hosts {
		if host.Unreadable != "" {
			add(host, wire.Wait{
				Cause: wire.Uninstalled, What: "plugins and MCP servers", Why: "they cannot be compared, as " + host.Unreadable,
				Next: "Mend that file on " + host.Name + ".",
			})
		}
		for _, wait := range f.stranded(host) {
			add(host, wait)
		}
		for _, step := range f.Steps(host) {
			if !step.Lone {
				add(host, waitFor(host, step))
			}
		}
	}
	return waits
}

// stranded lists the servers that a host should have, and that are only on hosts from which they do not travel.
func (f Fleet) stranded(host Host) (waits []wire.Wait) {
	if host.Role == reconcile.SendOnly || host.Unreadable != "" {
		return nil
	}
	for _, ref := range f.components() {
		if kind, _ := split(ref); kind != serverKind || !f.isFor(host, ref) || host.Held[ref].Revision.ID != 0 {
			continue
		}
		at := slices.IndexFunc(f.Hosts, func(other Host) bool {
			return present(other.Held[ref].Revision) && !f.isFor(other, ref) && other.Role != reconcile.ReceiveOnly
		})
		if at >= 0 && len(f.heads(ref)) == 0 {
			holder := f.Hosts[at].Name
			waits = append(waits, wire.Wait{
				Cause: wire.Uninstalled, What: ref, Why: "it is only on " + holder + ", where it does not belong",
				Next: fmt.Sprintf("To hand it over, give it to %s too with `hsync only`, run `hsync sync --install`, and narrow it again. Or remove it there.", holder),
			})
		}
	}
	return waits
}

func waitFor(host Host, step Step) wire.Wait {
	wait := wire.Wait{Cause: wire.Uninstalled, What: step.Component, Next: "Run `hsync sync --install`."}
	switch step.Action {
	case wire.Add:
		wait.Why = "it is not installed"
	case wire.Replace:
		wait.Why = "it was changed on another host"
		if alike(step.Want, host.Held[step.Component].Revision) {
			wait.Why = "its entry is not complete"
		}
	case wire.Update:
		wait.Why = "another host has version " + step.Version
	case wire.Remove:
		wait.Why = "it is still installed"
	case wire.Resolve, wire.Confirm:
		wait.Cause = wire.Conflicts
		wait.Why, wait.Next = askOwner(step)
	}
	wait.Why = cmp.Or(step.Trouble.Why, wait.Why)
	if step.Trouble.Command != "" {
		wait.Next = strings.TrimSuffix(fmt.Sprintf("Run `%s` on %s: %s", step.Trouble.Command, host.Name, step.Trouble.Note), ": ") + "."
	}
	wait.Next = cmp.Or(step.Trouble.Next, wait.Next)
	return wait
}

// askOwner words a step that waits for a decision.
func askOwner(step Step) (why, next string) {
	resolve := "`hsync resolve " + step.Component + " --take HOST`"
	if step.Action == wire.Confirm {
		why = "it went with most of the servers on " + strings.Join(step.Sides[0].Named(), ", ")
		return why, "If that is meant, run `hsync sync --install --allow-deletes`. If not, run " + resolve + " with a host that has it."
	}
	var sides []string
	for _, side := range step.Sides {
		hosts := strings.Join(side.Named(), ", ")
		if present(side.Revision) {
			sides = append(sides, "edited on "+hosts)
		} else {
			sides = append(sides, "removed on "+hosts)
		}
	}
	slices.Sort(sides)
	return "it was " + strings.Join(sides, " and "), "Choose with " + resolve + "."
}
