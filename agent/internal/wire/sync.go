package wire

import (
	"hsync/checks/facts"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// OfferRequest asks a host what it would bring to a sync.
type OfferRequest struct {
	// Watched lets it answer from its last scan.
	Watched bool `cbor:"watched,omitempty"`
}

// Offer is what one host brings to a sync.
type Offer struct {
	Format   int                `cbor:"format"`
	OS       facts.OS           `cbor:"os"`
	Tree     snapshots.ID       `cbor:"tree"`
	Position reconcile.Position `cbor:"position"`
	// PositionID is the host's own hash of Position, which covers fields that the planner may not know. Offers that
	// earlier releases saved have none.
	PositionID snapshots.ID `cbor:"positionID,omitzero"`
	// Idle lists the files of Tree that lie outside the allowlist and that no component runs any more.
	Idle []string `cbor:"idle,omitempty"`
	// IdleUnknown is set when it has lost the tree that it last synced, and so cannot list them.
	IdleUnknown bool `cbor:"idleUnknown,omitempty"`
	// Replaces has, for a file that is withheld, the deleted ones that it resembles.
	Replaces map[string][]string `cbor:"replaces,omitempty"`
	// Roles are those that it knows of.
	Roles map[transport.HostID]reconcile.Role `cbor:"roles,omitempty"`
	// Shared stands for its roster, policy and records.
	Shared snapshots.ID `cbor:"shared,omitzero"`
	// Unaccepted is set when its hsync.toml keeps other things to one host than the policy in force does.
	Unaccepted bool `cbor:"unaccepted,omitempty"`
	// Copier names a program that already manages the harness, and CopierFolder the top of what it manages.
	Copier       string `cbor:"copier,omitempty"`
	CopierFolder string `cbor:"copierFolder,omitempty"`
	// Conflicted lists the files that it withholds for their conflict markers.
	Conflicted []string `cbor:"conflicted,omitempty"`
	// Paused is set while the host neither sends nor receives, and says why.
	Paused *Wait `cbor:"paused,omitempty"`
	// Part is about its policy, and what it has that belongs to other hosts.
	Part Part `cbor:"part,omitzero"`
}

// Move takes one host from the tree that it offered to the one that it should hold.
type Move struct {
	From snapshots.ID `cbor:"from"`
	To   snapshots.ID `cbor:"to"`
	// Before is From without the changes that the host sends. It is zero if no failure is to be excused.
	Before snapshots.ID `cbor:"before,omitzero"`
	// Shared is To without the host's own changes that are held. It is zero if there are none.
	Shared snapshots.ID `cbor:"shared,omitzero"`
	// Was is the hash of the position that it offered. A host that has moved on since refuses.
	Was      snapshots.ID       `cbor:"was"`
	Position reconcile.Position `cbor:"position"`
	// Fetch says from which hosts it gets the content that the planner of the sync may not hold.
	Fetch map[transport.HostID][]snapshots.ID `cbor:"fetch,omitempty"`
	// Withdraws is what it gives up besides, which neither tree shows.
	Withdraws Withdrawal `cbor:"withdraws,omitzero"`
}

// Commit tells a host to make its move.
type Commit struct {
	Format int    `cbor:"format"`
	By     string `cbor:"by"`
	// Command is the same in all the commits of one sync, so that one undo takes them back.
	Command string `cbor:"command"`
	// Change has the agreed tree and every host's move, and Round is that tree's place in the chain.
	Change Change          `cbor:"change"`
	Round  reconcile.Round `cbor:"round"`
	// Receipt holds the verdicts on Change. A sync that writes no file has none.
	Receipt []byte `cbor:"receipt,omitempty"`
	NoWorse bool   `cbor:"noWorse,omitempty"`
	// AllowWeaker is as the gate was asked.
	AllowWeaker bool `cbor:"allowWeaker,omitempty"`
	// Attended is set when the owner will read what the hosts answer.
	Attended bool `cbor:"attended,omitempty"`
	// Waiting is what the sync leaves undone.
	Waiting []Wait `cbor:"waiting,omitempty"`
	// Memory makes this the commit of a folder of memory, named as its receiver names it, instead of the harness.
	Memory string `cbor:"memory,omitempty"`
}

// Landed is a host's answer to a Commit.
type Landed struct {
	// Holds is the tree of its move, once it has made that and read the files back. Nothing else means success.
	Holds snapshots.ID `cbor:"holds"`
	// Need lists objects to send before the commit is tried again.
	Need []snapshots.ID `cbor:"need,omitempty"`
	// OS goes with Need.
	OS facts.OS `cbor:"os,omitempty"`
	// Outdated means that the move no longer fits: nothing was written, and planning again will help. Why is for the owner.
	Outdated bool   `cbor:"outdated,omitempty"`
	Why      string `cbor:"why,omitempty"`
	// Refusals go with Outdated, when a plan without those paths would land.
	Refusals Refusals `cbor:"refusals,omitempty"`
	// Lacking names the secrets that the new settings use and this host does not have.
	Lacking []string `cbor:"lacking,omitempty"`
	// Kept names the host's own secrets that the new settings would have replaced or removed.
	Kept []string `cbor:"kept,omitempty"`
	// Warnings are given until a sync is attended.
	Warnings []string `cbor:"warnings,omitempty"`
}

// CommitRequest is a commit with the objects that the host asked for.
type CommitRequest struct {
	Commit  Commit         `cbor:"commit"`
	Objects []store.Object `cbor:"objects,omitempty"`
}

// Place is where a host keeps, or would keep, one folder of memory.
type Place struct {
	// Folder is projects/SLUG/memory, agent-memory/NAME or auto-memory. A host that is asked for a place without one
	// works it out from Path or Tail.
	Folder string `cbor:"folder,omitempty"`
	// Remote is the project's git remote, as host/owner/name.
	Remote string `cbor:"remote,omitempty"`
	// Path is the project's folder, from ~, if that is known. Tail is the same in a slug's spelling, which it always is.
	// A project outside the home folder has neither.
	Path string `cbor:"path,omitempty"`
	Tail string `cbor:"tail,omitempty"`
	// Used is set when the folder exists.
	Used bool `cbor:"used,omitempty"`
}

// MemoryOffer is what a host brings to the sync of one folder. With a Problem it has nothing else.
type MemoryOffer struct {
	Offer   Offer  `cbor:"offer"`
	Folder  string `cbor:"folder,omitempty"`
	Problem string `cbor:"problem,omitempty"`
	// Copied is set when the Problem is only that another program carries the folder.
	Copied bool `cbor:"copied,omitempty"`
}
