package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// holding is what is known of one host's files.
type holding struct {
	host string
	// round numbers its last sync, which agreed on base.
	round      uint64
	base, tree snapshots.Tree
	marks      map[string]reconcile.Mark
}

// hasHad reports whether the host holds a version, or an edit of it.
func (h holding) hasHad(path string, id snapshots.ID) bool {
	synced := h.base.Get(path)
	if mark, marked := h.marks[path]; marked {
		synced = mark.Base
	}
	return h.tree.Get(path).ID == id || synced.ID == id
}

// requireLatest refuses until the version that was last synced is on a host where it is to belong. Nothing travels
// from any other, so it would never arrive.
func (a *Amender) requireLatest(ctx context.Context, s *selection, what string) error {
	if s.lacksLatest(a.holdings(s)) == "" {
		return nil
	}
	a.askHosts(ctx)
	if host := s.lacksLatest(a.holdings(s)); host != "" {
		return reports.Refusal(fmt.Sprintf("the latest version of %s must reach %s first: run `hsync sync` while %[2]s is awake, and then this again", what, host))
	}
	return nil
}

// askHosts brings the digests up to date. A host that does not answer is judged by its last.
func (a *Amender) askHosts(ctx context.Context) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var asking sync.WaitGroup
	for _, host := range a.State.Member.Others() {
		asking.Go(func() {
			if entry, err := a.Comparer.Digests.Ask(ctx, host.ID, wire.DigestRequest{Fresh: true}); err == nil {
				_ = a.Comparer.Digests.Fetch(ctx, host.ID, entry.Digest)
			}
		})
	}
	asking.Wait()
}

// holdings has this host first, and leaves out those whose files are not known.
func (a *Amender) holdings(s *selection) []holding {
	book := a.Comparer.Digests
	position, _ := syncing.NewLedger(a.Workspace).Position() // Without it this host has never synced.
	own := holding{host: s.hosts[0].Name, tree: s.own.Tree, marks: position.Marks}
	own.round, own.base = book.Base(wire.Digest{Round: position.Head})
	all := []holding{own}
	for _, host := range a.State.Member.Others() {
		digest := book.Last(host.ID).Digest
		if digest.Tree.IsZero() {
			continue
		}
		digest = book.WithLanding(host.ID, digest)
		h := holding{host: host.Name, marks: digest.Standing.Marks}
		h.round, h.base = book.Base(digest)
		h.tree, _ = a.State.Objects.ReadTree(digest.Tree) // Its last sync then says what it has.
		if digest.Round.IsZero() || !h.base.IsZero() {
			all = append(all, h)
		}
	}
	return all
}

// lacksLatest names a host where a selected file is to belong, if none of those is known to have its latest version.
func (s *selection) lacksLatest(holdings []holding) string {
	takers := s.hostsIn(s.audience)
	latest := slices.MaxFunc(holdings, func(a, b holding) int { return cmp.Compare(a.round, b.round) }).base
	for _, file := range s.files {
		before, id := s.rules.AudienceOf(file), latest.Get(file).ID
		holders := s.hostsIn(before)
		staying := slices.DeleteFunc(slices.Clone(takers), func(host string) bool { return !slices.Contains(holders, host) })
		mayHave := func(host string) bool {
			at := slices.IndexFunc(holdings, func(h holding) bool { return h.host == host })
			return at < 0 || holdings[at].hasHad(file, id)
		}
		if !id.IsZero() && len(staying) > 0 && len(staying) < len(holders) && !slices.ContainsFunc(staying, mayHave) {
			return staying[0]
		}
	}
	return ""
}
