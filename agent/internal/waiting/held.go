package waiting

import (
	"slices"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/diffing"
)

// stillStanding keeps those of the last sync's waits whose reason is still there.
func (f Fleet) stillStanding(differences []difference) []wire.Wait {
	return slices.DeleteFunc(slices.Clone(f.Left), func(wait wire.Wait) bool {
		saidAfresh := slices.ContainsFunc(f.Present, func(present wire.Wait) bool {
			return present.Cause == wait.Cause && present.What == wait.What && slices.Equal(present.Hosts, wait.Hosts)
		})
		return saidAfresh || !f.stands(wait, within(wait, differences))
	})
}

func (f Fleet) stands(wait wire.Wait, differences []difference) bool {
	named := func(h *Host) bool { return len(wait.Hosts) == 0 || slices.Contains(wait.Hosts, h.Name) }
	if wait.Cause == wire.Unsent || wait.Cause == wire.Blocked {
		hides := func(h *Host) bool {
			return named(h) && (h.Tree.Hides(wait.What) || slices.ContainsFunc(wait.Paths, h.Tree.Hides))
		}
		if hidden := slices.ContainsFunc(f.withFiles(), hides); hidden || wait.Cause == wire.Unsent {
			return hidden
		}
	}
	if slices.ContainsFunc(differences, func(d difference) bool { return editedSince(wait, d) }) {
		return false
	}
	return slices.ContainsFunc(differences, func(d difference) bool {
		// Damage is in a host's own edits, so it ends when those are taken back.
		return slices.ContainsFunc(d.edited, named) || wait.Cause != wire.Damaged && slices.ContainsFunc(d.lacking, named)
	})
}

// editedSince reports whether some host now offers a file that the sync did not see.
func editedSince(wait wire.Wait, d difference) bool {
	if !slices.Contains(wait.Paths, d.path) || len(wait.Versions) == 0 {
		return false
	}
	return slices.ContainsFunc(d.edited, func(h *Host) bool {
		id := h.Tree.Get(d.path).ID
		return h.sends() && !id.IsZero() && !slices.Contains(wait.Versions, id)
	})
}

// within keeps the differences that a wait is about.
func within(wait wire.Wait, differences []difference) (kept []difference) {
	if isWholeHost(wait) {
		return differences
	}
	covered := newCoverage()
	covered.add(wait)
	for _, d := range differences {
		if covered.has(d) {
			kept = append(kept, d)
		}
	}
	return kept
}

func isWholeHost(wait wire.Wait) bool {
	return (wait.Cause == wire.Damaged || wait.Cause == wire.Paused) && len(wait.Paths)+len(wait.Settings) == 0
}

func (f Fleet) itemOf(wait wire.Wait, differences []difference) Item {
	hosts := append([]string{}, wait.Hosts...)
	item := Item{Cause: wait.Cause, What: wait.What, Hosts: hosts, For: hosts, Why: wait.Why, Next: wait.Next, Held: true}
	switch {
	case isWholeHost(wait):
		item.Summary = "sync with " + list(hosts) + " held: " + wait.Why
	case len(wait.Paths)+len(wait.Settings) == 0:
		item.Summary = wait.What + " waiting for " + list(hosts) + ": " + wait.Why
		item.Held = false
	default:
		item.Summary = wait.What + " held: " + wait.Why
		lacking := map[*Host]bool{}
		for _, d := range within(wait, differences) {
			mark(lacking, d.lacking)
		}
		if len(lacking) > 0 {
			item.For = f.namesIn(lacking)
		}
	}
	return item
}

// coverage is what some waits are about, so that none of it is counted again.
type coverage struct {
	hosts, paths map[string]bool
	settings     []diffing.Setting
}

func newCoverage() *coverage { return &coverage{hosts: map[string]bool{}, paths: map[string]bool{}} }

func (c *coverage) add(wait wire.Wait) {
	if isWholeHost(wait) {
		mark(c.hosts, wait.Hosts)
	}
	mark(c.paths, wait.Paths)
	for _, key := range wait.Settings {
		c.settings = append(c.settings, diffing.Setting{Key: strings.TrimSuffix(key, "[]")})
	}
}

func (c *coverage) has(d difference) bool {
	return c.paths[d.path] || d.setting.Key != "" && slices.ContainsFunc(c.settings, func(held diffing.Setting) bool {
		return held.Covers(d.setting) || d.setting.Covers(held)
	})
}

func mark[T comparable](set map[T]bool, members []T) {
	for _, member := range members {
		set[member] = true
	}
}
