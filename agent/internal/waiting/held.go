package waiting

import (
	"slices"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/diffing"
	"hsync/internal/textual"
	"hsync/snapshots"
)

// hold is a wait, and the differences that it accounts for.
type hold struct {
	wire.Wait
	differences []difference
}

// holds has the waits whose reason is still there.
func (f Fleet) holds(differences []difference) (all []hold) {
	for _, wait := range f.Present {
		all = append(all, hold{Wait: wait})
	}
	for _, wait := range f.Left {
		saidAfresh := slices.ContainsFunc(f.Present, func(present wire.Wait) bool {
			return present.Cause == wait.Cause && present.What == wait.What && slices.Equal(present.Hosts, wait.Hosts)
		})
		if h, stands := f.holdOf(wait, differences); stands && !saidAfresh {
			all = append(all, h)
		}
	}
	return all
}

func (f Fleet) holdOf(wait wire.Wait, differences []difference) (h hold, stands bool) {
	h.Wait = wait
	if wait.Cause == wire.Misplaced {
		return h, true
	}
	if h.isWholeHost() {
		return h, slices.ContainsFunc(differences, h.involves)
	}
	paths := map[string]bool{}
	mark(paths, wait.Paths)
	var since []difference
	for _, d := range differences {
		switch {
		case !paths[d.path] && !h.namesKey(d.setting):
		case h.editedSince(d):
			since = append(since, d)
		default:
			h.differences = append(h.differences, d)
		}
	}
	if wait.Cause == wire.Unsent || wait.Cause == wire.Blocked {
		hides := func(host *Host) bool { return h.isAt(host) && host.Tree.Hides(wait.What) }
		if hidden := slices.ContainsFunc(f.withFiles(), hides); hidden || wait.Cause == wire.Unsent {
			return h, hidden
		}
	}
	// A new entry of a list, beside one that is still held, is a change of its own.
	altersHeld := func(d difference) bool {
		return d.setting.Entry == "" || !slices.ContainsFunc(h.differences, func(held difference) bool { return held.setting.Key == d.setting.Key })
	}
	return h, !slices.ContainsFunc(since, altersHeld) && slices.ContainsFunc(h.differences, h.involves)
}

func (h hold) isWholeHost() bool { return h.Cause == wire.Paused || h.What == everything }

func (h hold) isAt(host *Host) bool { return len(h.Hosts) == 0 || slices.Contains(h.Hosts, host.Name) }

func (h hold) namesKey(setting diffing.Setting) bool {
	return setting.Key != "" && slices.ContainsFunc(h.Settings, func(key string) bool {
		held := diffing.Setting{Key: strings.TrimSuffix(key, "[]")}
		return held.Covers(setting) || setting.Covers(held)
	})
}

// involves reports whether a host where the trouble lies has still to send or get something. Damage is in a host's own
// losses, so it ends when those are back.
func (h hold) involves(d difference) bool {
	if h.Cause == wire.Damaged {
		return slices.ContainsFunc(d.edited, func(host *Host) bool { return h.isAt(host) && d.isGoneOn(host) })
	}
	return slices.ContainsFunc(d.edited, h.isAt) || slices.ContainsFunc(d.lacking, h.isAt)
}

// editedSince reports whether some host now offers what the sync did not see.
func (h hold) editedSince(d difference) bool {
	return len(h.Versions) > 0 && slices.ContainsFunc(d.edited, func(host *Host) bool {
		now := host.Tree.Get(d.path).ID
		if !host.sends() || slices.Contains(h.Versions, now) {
			return false
		}
		return d.settings == nil || !slices.ContainsFunc(h.Versions, func(then snapshots.ID) bool { return d.settings.agree(now, then, d.setting) })
	})
}

func (f Fleet) itemOf(h hold) Item {
	hosts := append([]string{}, h.Hosts...)
	item := Item{Cause: h.Cause, What: h.What, Hosts: hosts, For: hosts, Why: asClause(h.Why), Next: h.Next, Held: true}
	lacking, edited := map[*Host]bool{}, map[*Host]bool{}
	for _, d := range h.differences {
		mark(lacking, d.lacking)
		mark(edited, d.edited)
	}
	item.From = f.namesIn(edited)
	if len(h.Paths) > 1 {
		item.Paths = h.Paths
	}
	if len(lacking) > 0 {
		item.For = f.namesIn(lacking)
	}
	switch {
	case h.Cause == wire.Misplaced:
		item.Summary, item.Held = h.What+" belongs elsewhere, and stays on "+aFew(hosts)+": "+item.Why, false
	case h.isWholeHost() && mentionsAny(item.Why, hosts):
		item.Summary = "sync held: " + item.Why
	case h.isWholeHost():
		item.Summary = "sync with " + list(hosts) + " held: " + item.Why
	case len(h.Paths)+len(h.Settings) == 0 && h.Cause != wire.Conflicts && h.Cause != wire.Damaged:
		item.Summary, item.Held = h.What+" waiting for "+aFew(hosts)+": "+item.Why, false
	case h.Cause != wire.Conflicts && !mentionsAny(item.Why, hosts):
		item.Summary = h.What + " held by " + aFew(hosts) + ": " + item.Why
	default:
		item.Summary = h.What + " held: " + item.Why
	}
	return item
}

// asClause fits a sentence in after a colon. A first word that may be a name keeps its case.
func asClause(sentence string) string {
	if first, rest, _ := strings.Cut(sentence, " "); textual.Among(first, "A An It Its No On The This What") {
		sentence = strings.ToLower(first) + " " + rest
	}
	return strings.TrimSuffix(sentence, ".")
}

func mentionsAny(text string, names []string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool { return slices.Contains(names, strings.Trim(word, ".,:;()")) })
}

// coverage is what some holds account for, so that none of it is counted again.
type coverage struct {
	hosts, paths map[string]bool
	parts        map[part]bool
}

func coverageOf(holds []hold) coverage {
	c := coverage{map[string]bool{}, map[string]bool{}, map[part]bool{}}
	for _, h := range holds {
		if h.isWholeHost() {
			mark(c.hosts, h.Hosts)
		}
		mark(c.paths, h.Paths)
		for _, d := range h.differences {
			c.parts[d.part] = true
		}
	}
	return c
}

func mark[T comparable](set map[T]bool, members []T) {
	for _, member := range members {
		set[member] = true
	}
}
