package syncer

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/checks/client"
	"hsync/checks/live"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// Waiting is a change that does not get from or to some hosts, and those that wait for it.
type Waiting struct {
	// What is a component, a path or a setting, and Hosts are those where the trouble lies.
	What  string   `json:"what"`
	Hosts []string `json:"hosts"`
	// Host is the first of those. Path is the file at fault, and Holds has the others.
	Host  string    `json:"host"`
	Path  string    `json:"path"`
	Holds []string  `json:"holds"`
	Why   WaitCause `json:"why"`
	// Reason and Next are for the owner.
	Reason string `json:"reason"`
	Next   string `json:"next"`
	// Checks are those that it fails.
	Checks []string `json:"checks,omitempty"`

	// parts is all that stays behind.
	parts []reconcile.Part
	// refused names the holds that the hosts have asked for themselves.
	refused []snapshots.ID
}

// WaitCause is why a change does not get where it belongs.
type WaitCause = wire.WaitCause

// everyChange is what waits on a host that takes no part.
const everyChange = "every change"

// IsFailure reports a change that a host's doctor has refused.
func (w Waiting) IsFailure() bool { return w.Why == wire.Breaks || w.Why == wire.Weakens }

// MayBeWaived reports a change that is held for a finding which the owner can accept.
func (w Waiting) MayBeWaived() bool { return w.Why == wire.Breaks && len(w.Checks) > 0 }

// IsRefusal reports what only applying a plan shows.
func (w Waiting) IsRefusal() bool { return w.IsFailure() || w.Why == wire.Unwritable }

// pause says why a host that has made an offer neither sends nor receives, or is nil.
func (o hostOffer) pause() *wire.Wait {
	if !o.Unaccepted {
		return o.Paused
	}
	return &wire.Wait{
		Why:  "hsync.toml on " + o.host.Name + " keeps more to some hosts than the policy in force does, so a sync might send what should stay.",
		Next: "Run `hsync gate --accept-policy` there.",
	}
}

// heldChanges lists the changes that hosts have objected to.
func (m *merging) heldChanges(sifted reconcile.Sifted) (waiting []Waiting) {
	for _, hold := range sifted.Holds {
		// A guard often gets weaker by way of another failure, which is then the one to mend.
		first := hold.Objections[max(slices.IndexFunc(hold.Objections, func(o reconcile.Objection) bool { return o.Check != live.Weaker.ID }), 0)]
		part := hold.Changes[0].Part
		w := Waiting{Path: part.Path, Why: wire.Breaks, Reason: first.Why, Next: first.Next}
		for _, change := range hold.Changes {
			w.parts = slices.Concat(w.parts, []reconcile.Part{change.Part}, sifted.HeldWith[change.Part])
		}
		w.What = nameOf(w.parts, first)
		if first.Check != "" && !first.Predicted {
			w.refused, w.Checks = []snapshots.ID{hold.ID}, []string{first.Check}
		}
		if first.Check == live.Weaker.ID {
			w.Why = wire.Weakens
		}
		for _, o := range hold.Objections {
			if o.ID == first.ID {
				w.Hosts = append(w.Hosts, o.Host)
			}
			if o.Check != "" && !slices.Contains(w.Checks, o.Check) {
				w.Checks = append(w.Checks, o.Check)
			}
		}
		if at := slices.IndexFunc(waiting, func(other Waiting) bool { return other.What == w.What && other.Reason == w.Reason }); at >= 0 {
			w.Hosts, w.parts = append(w.Hosts, waiting[at].Hosts...), append(w.parts, waiting[at].parts...)
			w.refused = append(w.refused, waiting[at].refused...)
			waiting = slices.Delete(waiting, at, at+1)
		}
		waiting = append(waiting, m.completed(w))
	}
	return append(waiting, m.unwritable(sifted)...)
}

// unwritable lists the files that a host's disk does not take, those with one cause together.
func (m *merging) unwritable(sifted reconcile.Sifted) (waiting []Waiting) {
	for _, file := range m.outcome.Refused {
		refusal := sifted.Alone[slices.IndexFunc(sifted.Alone, func(o reconcile.Objection) bool { return o.Host == file.Host && o.Path == file.Path })]
		reason := fmt.Sprintf("It cannot be written on %s: %s.", file.Host, refusal.Why)
		w := m.fileWaits(wire.Unwritable, file, reason, "Mend that there, or keep it from that host with `hsync only`.")
		if at := slices.IndexFunc(waiting, func(other Waiting) bool { return other.Reason == reason }); at >= 0 {
			waiting[at].parts = append(waiting[at].parts, w.parts...)
			waiting[at] = m.completed(waiting[at])
		} else {
			waiting = append(waiting, w)
		}
	}
	return waiting
}

// nameOf is what the owner would call the parts that are held for an objection to the first.
func nameOf(parts []reconcile.Part, o reconcile.Objection) string {
	first := parts[0]
	component := client.ComponentAt(first.Path)
	switch {
	case strings.HasPrefix(component, "skill/"):
		return component
	case strings.HasPrefix(o.Component, "hook/") && (first.IsFile() || first.IsHook()):
		return o.Component
	case strings.HasPrefix(o.Component, "script/") && slices.ContainsFunc(parts, reconcile.Part.IsHook):
		return "hook/" + strings.TrimSuffix(path.Base(o.Path), path.Ext(o.Path))
	case !first.IsFile():
		return "setting " + first.String()
	case realpath.IsScript(first.Path):
		return first.Path
	}
	return cmp.Or(component, first.Path)
}

// waiting lists what a merge leaves undone before any host has judged it, other than conflicts and damage.
func (m *merging) waiting() (waiting []Waiting) {
	for _, offer := range m.offers {
		if pause := offer.pause(); pause != nil && offer.err == nil {
			waiting = append(waiting, m.completed(Waiting{What: everyChange, Hosts: []string{offer.host.Name}, Why: wire.Paused, Reason: pause.Why, Next: pause.Next}))
			continue
		}
		for _, path := range offer.Conflicted {
			waiting = append(waiting, m.fileWaits(wire.Unsent, reconcile.Blocked{Host: offer.host.Name, Path: path},
				"It has conflict markers on "+offer.host.Name+".", "Keep the side that you want, and delete the marker lines."))
		}
	}
	for _, file := range m.outcome.Incomplete {
		waiting = append(waiting, m.fileWaits(wire.Unsent, reconcile.Blocked(file), "It cannot travel from "+file.Host+".",
			"`hsync fingerprint` there says why. If a deletion has nothing to do with it, run `hsync sync --allow-deletes`."))
	}
	for _, file := range m.outcome.Blocked {
		waiting = append(waiting, m.fileWaits(wire.Blocked, file, "What "+file.Host+" has in that place does not travel.",
			"Mend or move that, or keep it apart with `hsync only`."))
	}
	for _, path := range slices.Sorted(maps.Keys(m.unobtainable)) {
		// What only a host that has left the fleet had is no longer part of the harness.
		if host := m.unobtainable[path]; slices.ContainsFunc(m.offers, func(offer hostOffer) bool { return offer.err != nil || !offer.tree.Get(path).ID.IsZero() }) {
			waiting = append(waiting, m.fileWaits(wire.Unobtainable, reconcile.Blocked{Host: host, Path: path},
				"No host that answered could send it to "+host+".", "Sync again when the host that has it is there."))
		}
	}
	return waiting
}

func (m *merging) fileWaits(why WaitCause, file reconcile.Blocked, reason, next string) Waiting {
	return m.completed(Waiting{
		What: m.prefix + file.Path, Hosts: []string{file.Host}, Path: file.Path, Why: why, Reason: reason, Next: next,
		parts: filesAt(append([]string{file.Path}, file.Holds...)),
	})
}

func filesAt(paths []string) (parts []reconcile.Part) {
	for _, path := range paths {
		parts = append(parts, reconcile.Part{Path: path})
	}
	return parts
}

// completed fills in what follows from the hosts and the parts.
func (m *merging) completed(w Waiting) Waiting {
	w.Hosts, w.Holds = slices.Compact(slices.Sorted(slices.Values(w.Hosts))), []string{}
	for _, part := range w.parts {
		if part.Path != w.Path {
			w.Holds = append(w.Holds, m.prefix+part.Path)
		}
	}
	slices.Sort(w.Holds)
	w.Host, w.Path, w.Holds = w.Hosts[0], m.prefix+w.Path, slices.Compact(w.Holds)
	return w
}

// waits is all that the plan leaves undone in the harness, for each host to remember.
func (p *Plan) waits() (waits []wire.Wait) {
	m := p.merging
	for _, w := range slices.Concat(m.heldChanges(p.sifted), m.waiting()) {
		wait := wire.Wait{Cause: w.Why, What: w.What, Hosts: w.Hosts, Why: w.Reason, Next: w.Next}
		if len(w.refused) > 0 {
			wait.Refusal = &wire.Refused{Holds: w.refused, Check: w.Checks[0], Policy: m.policyID()}
		}
		waits = append(waits, m.withParts(wait, w.parts))
	}
	for _, c := range m.outcome.Conflicts {
		hosts := slices.Concat(sidesOf(c)...)
		wait := wire.Wait{
			Cause: wire.Conflicts, What: c.Path, Hosts: hosts, Why: "It was changed on " + strings.Join(hosts, " and ") + " in ways that do not merge.",
			Next: "`hsync conflicts` shows each side, and `hsync resolve " + c.Path + " --take HOST` settles it.",
		}
		parts := filesAt(append([]string{c.Path}, c.Holds...))
		if len(c.Keys) > 0 && !c.Revived {
			wait.What, parts = "setting "+strings.Join(c.Keys, ", "), parts[1:]
			for _, key := range c.Keys {
				wait.Settings = append(wait.Settings, strings.TrimSuffix(key, "[]"))
			}
		}
		waits = append(waits, m.withParts(wait, parts))
	}
	for _, damage := range m.outcome.Damage {
		waits = append(waits, wire.Wait{
			Cause: wire.Damaged, What: everyChange, Hosts: []string{damage.Host}, Why: "On " + damage.Host + ", " + damage.Reason + ".",
			Next: "If that is meant, run `hsync sync --allow-deletes`. If not, find the loss in `hsync log` there, and `hsync undo ID` brings it back.",
		})
	}
	waits = append(waits, m.misplaced()...)
	return append(waits, m.waitsOfAway(waits)...)
}

func (m *merging) withParts(wait wire.Wait, parts []reconcile.Part) wire.Wait {
	for _, part := range parts {
		if part.IsFile() {
			wait.Paths = append(wait.Paths, part.Path)
		} else {
			wait.Settings = append(wait.Settings, part.Key)
		}
	}
	wait.Paths, wait.Settings = slices.Compact(slices.Sorted(slices.Values(wait.Paths))), slices.Compact(slices.Sorted(slices.Values(wait.Settings)))
	paths := wait.Paths
	if len(wait.Settings) > 0 {
		paths = append(slices.Clip(paths), portable.SettingsFile)
	}
	for _, path := range paths {
		for _, side := range m.input.Sides {
			target := m.outcome.Targets[side.Name]
			id := target.Tree.Get(path).ID
			if !slices.Contains(wait.Versions, id) {
				wait.Versions = append(wait.Versions, id)
			}
			if id != target.Shared.Get(path).ID && !slices.Contains(wait.From, side.Name) {
				wait.From = append(wait.From, side.Name)
			}
		}
	}
	return wait
}

// WaitingIn lists what waits after a merge that no fleet had a part in, apart from conflicts and damage.
func WaitingIn(sifted reconcile.Sifted) []Waiting {
	m := &merging{outcome: sifted.Outcome}
	return append(m.heldChanges(sifted), m.waiting()...)
}
