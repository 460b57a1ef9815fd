package waiting

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// delivery is some changes that hosts lack for one reason.
type delivery struct {
	reason  reason
	to      []*Host
	changes map[string]bool
	sources map[*Host]bool
}

type reason int

const (
	noSyncSince reason = iota
	noSyncEver
	hostIsNew
	sourceIsAway
	hostIsAway
)

// undelivered lists what nothing holds back but the want of a sync.
func (f Fleet) undelivered(differences []difference) (items []Item) {
	differences = slices.DeleteFunc(differences, func(d difference) bool { return f.isAccepted(d.path) })
	var all []*delivery
	for _, h := range f.withFiles() {
		for _, own := range f.deliveriesTo(h, differences) {
			if at := slices.IndexFunc(all, own.readsLike); at >= 0 {
				all[at].to = append(all[at].to, h)
				maps.Copy(all[at].sources, own.sources)
			} else {
				all = append(all, own)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *delivery) int { return cmp.Compare(a.reason, b.reason) })
	for _, d := range all {
		items = append(items, f.describe(d))
	}
	return items
}

func (f Fleet) isAccepted(file string) bool {
	for ; len(f.Accepted) > 0 && file != "." && file != "/"; file = path.Dir(file) {
		if f.Accepted[file] {
			return true
		}
	}
	return false
}

func (f Fleet) deliveriesTo(h *Host, differences []difference) (all []*delivery) {
	for _, d := range differences {
		if !slices.Contains(d.lacking, h) {
			continue
		}
		sources := slices.DeleteFunc(slices.Clone(d.sources), func(source *Host) bool { return source == h })
		why := f.reasonFor(h, sources)
		at := slices.IndexFunc(all, func(known *delivery) bool { return known.reason == why })
		if at < 0 {
			at, all = len(all), append(all, &delivery{why, []*Host{h}, map[string]bool{}, map[*Host]bool{}})
		}
		all[at].changes[d.name()] = true
		mark(all[at].sources, sources)
	}
	return all
}

func (f Fleet) reasonFor(h *Host, sources []*Host) reason {
	switch {
	case !h.Awake:
		return hostIsAway
	case len(sources) > 0 && !slices.ContainsFunc(sources, func(source *Host) bool { return source.Awake || source.Writes && source.Round > h.Round }):
		return sourceIsAway
	case !f.HasSynced():
		return noSyncEver
	case !h.Synced:
		return hostIsNew
	}
	return noSyncSince
}

// readsLike reports whether one line will do for both. Each host that is away has its own, for when it was seen.
func (d *delivery) readsLike(other *delivery) bool {
	return d.reason == other.reason && d.reason != hostIsAway && maps.Equal(d.changes, other.changes)
}

func (f Fleet) describe(d *delivery) Item {
	to := map[*Host]bool{}
	mark(to, d.to)
	hosts, sources, changes := f.namesIn(to), f.namesIn(d.sources), slices.Sorted(maps.Keys(d.changes))
	item := Item{Cause: Unsynced, What: aFew(changes), Hosts: hosts, For: hosts, From: sources, Changes: changes, Next: "Run `hsync sync`."}
	item.Summary = fmt.Sprintf("%s waiting for %s", counted(len(changes), "change"), aFew(hosts))
	switch d.reason {
	case noSyncSince:
		item.Why = "not synced yet"
	case noSyncEver:
		item.Why = "these hosts have never synced"
	case hostIsNew:
		item.Why = list(hosts) + " " + plural(hosts, "has", "have") + " joined and not synced yet"
	case sourceIsAway:
		item.Cause, item.Hosts = Away, sources
		item.Summary += " on " + list(sources) + ", " + f.lastSeen(d.sources)
		item.Why = "only " + list(sources) + " can send " + plural(changes, "it", "them")
		item.Next = afterWaking(sources)
		if !slices.ContainsFunc(slices.Collect(maps.Keys(d.sources)), func(h *Host) bool { return !h.Writes }) {
			item.Next = "A sync on " + strings.Join(sources, " or ") + " leaves changes in the mailbox, and the next sync here takes them."
		}
	case hostIsAway:
		item.Cause = Away
		item.Summary += ", " + f.lastSeen(to)
		item.Why = hosts[0] + " is away"
		item.Next = afterWaking(hosts)
		if d.to[0].Writes {
			item.Next = "A sync here leaves changes in the mailbox, and the next sync on " + hosts[0] + " takes them."
		}
	}
	if d.reason != sourceIsAway && len(sources) > 0 {
		item.Why = "from " + aFew(sources) + "; " + item.Why
	}
	if absent := f.awaitedByStrict(); item.Cause == Unsynced && len(absent) > 0 {
		item.Next = "hsync.toml makes sync strict, so it needs " + list(absent) + ". " + afterWaking(absent)
	}
	if !f.HasSynced() {
		item.Next += " If git carries this setup, push and pull instead."
	}
	return item
}

func afterWaking(hosts []string) string {
	return "Agents that sync catch up when " + strings.Join(hosts, " or ") + " wakes. Otherwise run `hsync sync` then."
}

func (f Fleet) awaitedByStrict() (names []string) {
	for _, h := range f.Hosts {
		if f.Policy.Strict && !h.Awake && !h.Optional {
			names = append(names, h.Name)
		}
	}
	return names
}
