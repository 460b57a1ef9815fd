package transport

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"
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

func (c contact) equal(other contact) bool {
	return slices.Equal(c.Addrs, other.Addrs) && c.Seen.Equal(other.Seen)
}

// likeliest is empty if no address is known.
func (c contact) likeliest() string {
	if len(c.Addrs) == 0 {
		return ""
	}
	return c.Addrs[0]
}

// addressBook is the book on disk, and the signs of life that are not saved yet.
type addressBook struct {
	self HostID
	file file[book]

	mu   sync.Mutex
	seen map[HostID]time.Time
}

// LastSeen is when a host last answered or called this one, or zero if it never has.
func (f *Fleet) LastSeen(id HostID) time.Time {
	saved := f.book.contact(id).Seen
	f.book.mu.Lock()
	defer f.book.mu.Unlock()
	if seen := f.book.seen[id]; seen.After(saved) {
		return seen
	}
	return saved
}

func (a *addressBook) contact(id HostID) contact {
	b, _ := a.file.load()
	return b[id]
}

// saw notes a sign of life in memory only, so that an idle fleet leaves the disk alone.
func (a *addressBook) saw(id HostID) { a.sawAt(id, time.Now()) }

func (a *addressBook) sawAt(id HostID, when time.Time) {
	if id == a.self {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if when.After(a.seen[id]) {
		a.seen[id] = when.Round(0)
	}
}

func (a *addressBook) saveSeen() {
	a.edit(context.Background(), func(b book) {
		a.mu.Lock()
		defer a.mu.Unlock()
		for id, seen := range a.seen {
			if seen.After(b[id].Seen) {
				b[id] = contact{b[id].Addrs, seen}
			}
		}
	})
}

// reached puts first the address at which a host has just proved its key.
func (a *addressBook) reached(ctx context.Context, id HostID, addr string) {
	if id == a.self {
		return
	}
	a.saw(id)
	if c := a.contact(id); slices.Index(c.Addrs, addr) == 0 && !c.Seen.IsZero() {
		return
	}
	a.edit(ctx, func(b book) {
		others := slices.DeleteFunc(slices.Clone(b[id].Addrs), func(other string) bool { return other == addr })
		b[id] = contact{capped(append([]string{addr}, others...)), time.Now()}
	})
}

// learn adds addresses to try, behind the one that last worked. It reports whether any was new.
func (a *addressBook) learn(ctx context.Context, roster Roster, hints map[HostID][]string) bool {
	return a.edit(ctx, func(b book) {
		for id, addrs := range hints {
			if id != a.self && roster.has(id) {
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

// edit tries the change on a copy first, so that the usual case of no change takes no lock.
func (a *addressBook) edit(ctx context.Context, change func(book)) (changed bool) {
	before, _ := a.file.load()
	trial := book{}
	maps.Copy(trial, before)
	change(trial)
	if maps.EqualFunc(before, trial, contact.equal) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, bookTimeout)
	defer cancel()
	return editMap(ctx, &a.file, change) == nil
}
