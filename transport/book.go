package transport

import (
	"context"
	"maps"
	"net"
	"slices"
	"time"
)

const (
	maxAddrs = 8
	// bookTimeout is short because the book holds only hints, which are not worth a caller's wait.
	bookTimeout = 500 * time.Millisecond
)

// book says where each peer may be, and when it was last seen.
type book map[HostID]contact

type contact struct {
	Addrs []string  `cbor:"addrs"` // the one that last worked, then the rest, newest first
	Seen  time.Time `cbor:"seen"`
}

// LastSeen is when a host last answered or called this one, or zero if it never has.
func (f *Fleet) LastSeen(id HostID) time.Time {
	saved := f.contact(id).Seen
	f.mu.Lock()
	defer f.mu.Unlock()
	if seen, ok := f.seen[id]; ok && seen.After(saved) {
		return seen
	}
	return saved
}

func (f *Fleet) contact(id HostID) contact {
	b, _ := f.book.load()
	return b[id]
}

// saw notes a sign of life in memory only, so that an idle fleet leaves the disk alone.
func (f *Fleet) saw(id HostID) {
	if id == f.id {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen[id] = time.Now().Round(0)
}

func (f *Fleet) saveSeen() {
	f.editBook(context.Background(), func(b book) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for id, seen := range f.seen {
			if seen.After(b[id].Seen) {
				b[id] = contact{b[id].Addrs, seen}
			}
		}
	})
}

// reached puts first the address at which a host has just proved its key.
func (f *Fleet) reached(ctx context.Context, id HostID, addr string) {
	if id == f.id {
		return
	}
	f.saw(id)
	if c := f.contact(id); slices.Index(c.Addrs, addr) == 0 && !c.Seen.IsZero() {
		return
	}
	f.editBook(ctx, func(b book) {
		others := slices.DeleteFunc(slices.Clone(b[id].Addrs), func(a string) bool { return a == addr })
		b[id] = contact{capped(append([]string{addr}, others...)), time.Now()}
	})
}

// learn adds addresses to try, behind the one that last worked. It reports whether any was new.
func (f *Fleet) learn(ctx context.Context, hints map[HostID][]string) bool {
	roster := f.Roster()
	return f.editBook(ctx, func(b book) {
		for id, addrs := range hints {
			if id != f.id && roster.has(id) {
				b[id] = contact{withHints(b[id].Addrs, addrs), b[id].Seen}
			}
		}
	})
}

func withHints(known, hints []string) []string {
	var fresh []string
	for _, addr := range hints[:min(len(hints), maxAddrs-1)] {
		_, _, err := net.SplitHostPort(addr)
		if err == nil && addr == printable(addr) && !slices.Contains(known, addr) && !slices.Contains(fresh, addr) {
			fresh = append(fresh, addr)
		}
	}
	return capped(slices.Insert(slices.Clone(known), min(1, len(known)), fresh...))
}

func capped(addrs []string) []string { return addrs[:min(len(addrs), maxAddrs)] }

// editBook tries the edit on a copy first, so that the usual case of no change takes no lock.
func (f *Fleet) editBook(ctx context.Context, edit func(book)) (changed bool) {
	before, _ := f.book.load()
	trial := book{}
	maps.Copy(trial, before)
	edit(trial)
	if maps.EqualFunc(before, trial, func(a, b contact) bool { return slices.Equal(a.Addrs, b.Addrs) && a.Seen.Equal(b.Seen) }) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, bookTimeout)
	defer cancel()
	return f.book.update(ctx, func(b *book) error {
		if *b == nil {
			*b = book{}
		}
		edit(*b)
		return nil
	}) == nil
}
