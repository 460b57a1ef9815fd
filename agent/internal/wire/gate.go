package wire

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"hsync/checks"
	"hsync/checks/ask"
	"hsync/checks/facts"
	"hsync/checks/live"
	"hsync/snapshots"
	"hsync/snapshots/store"
	"hsync/transport"
)

// Change is a tree, and enough about how it arrives for a host to work out what would land there.
type Change struct {
	Tree snapshots.ID `cbor:"tree"`
	// Project is set when the tree is a workspace's, to be judged on top of each host's own harness.
	Project bool `cbor:"project,omitempty"`
	// Whole means that files the tree lacks go away. Otherwise only Removed do, as when git delivers.
	Whole   bool     `cbor:"whole,omitempty"`
	Removed []string `cbor:"removed,omitempty"`
	// Links has the target of each link that git tracks, for a host whose git would write that instead.
	Links map[string]string `cbor:"links,omitempty"`
	// Spared has globs for the files that the proposer is not meant to have, so that lacking them removes nothing.
	Spared []string `cbor:"spared,omitempty"`
	// Proposer does the same for settings.
	Proposer *Proposer `cbor:"proposer,omitempty"`
	// Installed lists the files that a host is not sent and takes to be there: what each clone of a project builds or
	// installs, and what git or a copier brings although it belongs to other hosts.
	Installed []string `cbor:"installed,omitempty"`
	// Written has settings as git or a copier would deliver them, with secret values masked.
	// Settings that are not listed are localised instead.
	Written map[string][]byte `cbor:"written,omitempty"`
	// KeepEqual lets a host keep its own settings where they already equal the tree's.
	KeepEqual bool `cbor:"keepEqual,omitempty"`
	// Local is a salted hash of the proposer's files that Tree leaves out.
	Local snapshots.ID `cbor:"local,omitzero"`
	// Moves is set for a sync. Tree is then the agreed one, and each host judges where its own move would leave it.
	Moves map[transport.HostID]Move `cbor:"moves,omitempty"`
	// Unseen lists changed paths whose content cannot be sent, each with a keyed hash if it could be read.
	// Only a host that already holds the same can judge.
	Unseen map[string][]byte `cbor:"unseen,omitempty"`

	// sent is how the change arrived, and understood what this release made of that.
	sent, understood []byte
}

// Proposal asks every host one question.
type Proposal struct {
	Nonce  string       `cbor:"nonce"`
	Roster string       `cbor:"roster"`
	Policy snapshots.ID `cbor:"policy"`
	// FailOn applies where it is stricter than the policy's.
	FailOn checks.Severity `cbor:"failOn,omitempty"`
	// Change is nil when each host is asked about its own harness.
	Change *Change `cbor:"change,omitempty"`
	// Compare asks which failures were there before: in Base, or without one in the host's own harness.
	Compare bool `cbor:"compare,omitempty"`
	// NoWorse also excuses, in a sync, the failures that a host had at set-up.
	NoWorse bool `cbor:"noWorse,omitempty"`
	// A project's guards are held to those of Base too.
	Base *Change `cbor:"base,omitempty"`
	// AllowWeaker is set when the owner accepts that guards may stop less.
	AllowWeaker bool `cbor:"allowWeaker,omitempty"`
	// Advisory marks work in progress, which passing does not accept.
	Advisory bool `cbor:"advisory,omitempty"`
	// Watched marks an agent's own sync, for which a host may trust its watch.
	Watched bool `cbor:"watched,omitempty"`
}

// Subject names what is judged, apart from when it was asked. It covers the change as it was sent.
func (p Proposal) Subject() snapshots.ID {
	return Hash(Proposal{FailOn: p.FailOn, Change: p.Change})
}

// TreesFor lists those that a host is asked to judge.
func (p Proposal) TreesFor(host transport.HostID) (trees []snapshots.ID) {
	for _, change := range []*Change{p.Change, p.Base} {
		if change != nil {
			trees = append(trees, cmp.Or(change.Moves[host].To, change.Tree))
		}
	}
	return trees
}

// JudgeRequest is a proposal with the objects that the host asked for in its last Answer.
type JudgeRequest struct {
	Format   int            `cbor:"format"`
	Proposal Proposal       `cbor:"proposal"`
	Objects  []store.Object `cbor:"objects,omitempty"`
	// OS is the asker's system.
	OS facts.OS `cbor:"os,omitempty"`
	// Own tells a command's own agent that the change is the harness that it holds.
	Own bool `cbor:"own,omitempty"`
}

// Answer is a verdict, or what stands in its way.
type Answer struct {
	// OS goes with Need. Details go with Verdict, and are the results that it only outlines and the asker may see.
	OS      facts.OS        `cbor:"os,omitempty"`
	Details []checks.Result `cbor:"details,omitempty"`
	// Disagrees means that the two hosts hold different rosters or policies, and must catch up first.
	Disagrees bool              `cbor:"disagrees,omitempty"`
	Need      []snapshots.ID    `cbor:"need,omitempty"`
	Verdict   *transport.Signed `cbor:"verdict,omitempty"`
	// Outdated means that the host has been edited since it made its offer for a sync.
	Outdated bool     `cbor:"outdated,omitempty"`
	Refusals Refusals `cbor:"refusals,omitempty"`
}

// Refusal is a part of a change that keeps a host from giving a verdict: a path that it will not write, or a hook that it
// cannot judge.
type Refusal struct {
	Path string `cbor:"path,omitempty"`
	Hook string `cbor:"hook,omitempty"`
	Why  string `cbor:"why"`
	Next string `cbor:"next,omitempty"`
	// Unneeded is set for a file that nothing on the host would name.
	Unneeded bool `cbor:"unneeded,omitempty"`
}

// Refusals is an error if there are any.
type Refusals []Refusal

func (r Refusals) Error() string { return strings.TrimSpace(r[0].Why + " " + r[0].Next) }

// Err is nil for none.
func (r Refusals) Err() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

// Status is what a host says of a proposal.
type Status string

// The statuses. Anything but Green and Red counts as Missing.
const (
	Green   Status = "green"
	Red     Status = "red"
	Missing Status = "missing"
)

// Liveness says whether a host ran the hooks that it judged.
type Liveness string

// A host runs them unless it declined at set-up, or only simulates a system.
const (
	Ran       Liveness = "ran"
	Declined  Liveness = "declined"
	Simulated Liveness = "simulated"
)

// Question is what ties a verdict to one asking of one proposal.
type Question struct {
	Subject snapshots.ID `cbor:"subject"`
	Policy  snapshots.ID `cbor:"policy"`
	Roster  string       `cbor:"roster"`
	Nonce   string       `cbor:"nonce"`
}

// Verdict is what a host signs.
type Verdict struct {
	Format   int          `cbor:"format"`
	Question Question     `cbor:"question"`
	Tree     snapshots.ID `cbor:"tree"`
	// Facts and Local are hashes of the host's facts and of its local layer, the latter salted.
	Facts snapshots.ID `cbor:"facts"`
	Local snapshots.ID `cbor:"local"`
	Hsync string       `cbor:"hsync"`
	Time  time.Time    `cbor:"time"`

	OS        facts.OS        `cbor:"os"`
	Simulated bool            `cbor:"simulated,omitempty"`
	Status    Status          `cbor:"status"`
	FailOn    checks.Severity `cbor:"failOn"`
	Results   []checks.Result `cbor:"results,omitempty"`
	// Live says whether hooks were run, Confinement in what, and Behaviour what they decided.
	Live        Liveness         `cbor:"live"`
	Confinement string           `cbor:"confinement,omitempty"`
	Behaviour   []live.Behaviour `cbor:"behaviour,omitempty"`
	// Judge says whether the host's client or the tables judged what loads.
	Judge ask.Judge `cbor:"judge,omitzero"`
	// BehaviourBefore is set along with Existing.
	BehaviourBefore []live.Behaviour `cbor:"behaviourBefore,omitempty"`
	// Existing lists the failures that were there before, when the proposal asked.
	Existing []string `cbor:"existing,omitempty"`
	// Guards names what the host will remember its guards to stop if the gate passes. It is zero if that is no news.
	Guards snapshots.ID `cbor:"guards,omitempty"`
	// Doubts are guards that may have got weaker, on a host that cannot run them.
	Doubts []checks.Result `cbor:"doubts,omitempty"`
	// Unjudged lists the guards that were neither read to their end nor run. A simulated host lists in Unproved those
	// that the change alters, and its verdict stands only if another host has run them.
	Unjudged []string `cbor:"unjudged,omitempty"`
	Unproved []string `cbor:"unproved,omitempty"`
}

// Receipt is the verdicts on one proposal. The proposer signs it, and each verdict keeps its own signature.
type Receipt struct {
	Format   int                `cbor:"format"`
	Question Question           `cbor:"question"`
	Tree     snapshots.ID       `cbor:"tree"`
	Source   string             `cbor:"source"`
	Time     time.Time          `cbor:"time"`
	Verdicts []transport.Signed `cbor:"verdicts"`
}

// Question is what every verdict on this proposal must name.
func (p Proposal) Question() Question {
	return Question{Subject: p.Subject(), Policy: p.Policy, Roster: p.Roster, Nonce: p.Nonce}
}

// knownFields is a Change without the methods below.
type knownFields Change

// UnmarshalCBOR keeps the bytes beside the fields. Verdicts sign the hash of a change, so a host must name it, store it
// and pass it on with the fields that it does not know.
func (c *Change) UnmarshalCBOR(data []byte) error {
	var known knownFields
	if err := Decode(data, &known); err != nil {
		return err
	}
	*c = Change(known)
	c.sent, c.understood = bytes.Clone(data), Encode(known)
	return nil
}

// MarshalCBOR gives the bytes that arrived, unless the change has been altered since.
func (c Change) MarshalCBOR() ([]byte, error) {
	known := Encode(knownFields(c))
	if bytes.Equal(known, c.understood) {
		return c.sent, nil
	}
	return known, nil
}
