// Package waiting answers "is everything everywhere?" from what each host last said. It reads no disk, clock or network.
//
// Status, the review page and the hooks all show the result of [List], so they say the same.
package waiting

import (
	"slices"
	"time"

	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// Host is what is known of one host.
type Host struct {
	Name            string
	OS              facts.OS
	Role            reconcile.Role
	Awake, Optional bool
	Seen            time.Time
	// Writes is set if a letter from it has come through the mailbox, and LetterProblem if a later one may not have.
	Writes        bool
	LetterProblem string
	// Reported is false for a host never heard from. Tree is zero then, and until its files have arrived.
	Reported bool
	Tree     snapshots.Tree
	Results  []checks.Result
	// Synced is set if it has ever taken part in a sync. Base is the tree of its last, and Round that one's number.
	// Both are zero if that is not at hand.
	Synced bool
	Base   snapshots.Tree
	Round  uint64
	wire.Standing
	// Concerning, which may be nil, gives settings without those in which the host has no say.
	Concerning func(settings []byte) []byte
}

// Fleet is all that the answer follows from.
type Fleet struct {
	Hosts   []Host
	Policy  *policy.Policy
	Travels portable.Rules
	// Get gives the content of settings.
	Get func(snapshots.ID) ([]byte, error)
	// Accepted has the files and folders whose difference the owner has waived.
	Accepted map[string]bool
	// Left is what the last sync left undone, which may have been mended since. Present is known to hold now.
	Left, Present []wire.Wait
	Now           time.Time
	HasMailbox    bool
}

// Item is something that has not got everywhere that it belongs.
type Item struct {
	// Summary is the line that every view shows, such as "3 changes waiting for pc, last seen Tuesday".
	Summary string         `json:"summary"`
	Cause   wire.WaitCause `json:"cause"`
	What    string         `json:"what"`
	// Hosts are those where the trouble lies, and For those that go without it meanwhile.
	Hosts []string `json:"hosts"`
	For   []string `json:"for"`
	// From are those that have it, where that is known.
	From []string `json:"from,omitempty"`
	Why  string   `json:"why"`
	Next string   `json:"next"`
	// Changes names in full what is only still to be delivered. Summary then has neither What nor Why.
	Changes []string `json:"changes,omitempty"`
	// Paths are the files that are held as one, where there are several.
	Paths []string `json:"paths,omitempty"`
	// Held is set when it stays behind until the owner acts.
	Held bool `json:"held,omitempty"`
}

// The causes that no sync reports.
const (
	// Unsynced is a change that a sync would deliver now, and Away one that waits for a host to wake.
	Unsynced wire.WaitCause = "unsynced"
	Away     wire.WaitCause = "away"
	// Unheard is a host of whose files nothing is known, or not the latest that it has written.
	Unheard wire.WaitCause = "unheard"
	// Lacking is a value in settings that stayed on another host.
	Lacking wire.WaitCause = "lacking"
	// Asked is a gate that stays open for a host that is away, and NoMailbox a mailbox that cannot be used.
	Asked     wire.WaitCause = "asked"
	NoMailbox wire.WaitCause = "mailbox"
)

// everything is the What of a whole host.
const everything = "every change"

// List gives what waits, with what needs the owner first. It is empty, and not nil, when nothing does.
func List(f Fleet) []Item {
	items := []Item{}
	f.Hosts = slices.Clone(f.Hosts)
	hosts := f.withFiles()
	for _, h := range hosts {
		h.withholdConflicted()
	}
	differences := f.compare(hosts)
	holds := f.holds(differences)
	for _, h := range holds {
		items = append(items, f.itemOf(h))
	}
	covered := coverageOf(holds)
	if len(covered.hosts) > 0 {
		hosts = slices.DeleteFunc(hosts, func(h *Host) bool { return covered.hosts[h.Name] })
		differences = f.compare(hosts)
	}
	differences = slices.DeleteFunc(differences, func(d difference) bool { return covered.parts[d.part] })
	items = append(items, f.withheld(hosts, covered)...)
	items = append(items, lackingValues(hosts)...)
	items = append(items, f.undelivered(differences)...)
	return append(items, f.unheard()...)
}

// HasSynced reports whether any host has. A fleet that has not may be kept alike by git alone.
func (f Fleet) HasSynced() bool {
	return slices.ContainsFunc(f.Hosts, func(h Host) bool { return h.Synced })
}

func (f Fleet) withFiles() (hosts []*Host) {
	for i := range f.Hosts {
		if !f.Hosts[i].Tree.IsZero() {
			hosts = append(hosts, &f.Hosts[i])
		}
	}
	return hosts
}

// unheard lists the hosts of which nothing can be said, since silence must not read as "everywhere".
func (f Fleet) unheard() (items []Item) {
	for _, h := range f.Hosts {
		late := !h.Awake && h.LetterProblem != ""
		if !h.Tree.IsZero() && !late {
			continue
		}
		item := Item{Cause: Unheard, What: everything, Hosts: []string{h.Name}, For: []string{h.Name}}
		item.Why = "it has never reported"
		item.Next = "Bring " + h.Name + " within reach, with its agent running."
		switch {
		case late:
			item.Why = h.LetterProblem
			item.Next = "If that lasts, run `hsync mailbox exchange` here, and then on " + h.Name + "."
		case h.Reported:
			item.Why = "its list of files has not arrived"
			item.Next = "Run `hsync status` again while " + h.Name + " is awake."
		case f.HasMailbox:
			item.Next += " Or have it write to the same mailbox, with `hsync mailbox exchange` there."
		}
		item.Summary = "no word of what " + h.Name + " has: " + item.Why
		items = append(items, item)
	}
	return items
}

func (h *Host) sends() bool    { return h.Role != reconcile.ReceiveOnly }
func (h *Host) receives() bool { return h.Role != reconcile.SendOnly }
