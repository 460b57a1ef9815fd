package wire

import (
	"bytes"
	"crypto/rand"
	"slices"
	"time"

	"hsync/checks/policy"
	"hsync/snapshots"
)

// Policy is an hsync.toml that the owner accepted.
type Policy struct {
	Text []byte `cbor:"text"`
	// History lists the owner's acts that led to it. It is empty before init.
	History []Act `cbor:"history"`
}

// Act is one acceptance of a whole file, or of some waivers.
type Act struct {
	ID   string    `cbor:"id"`
	By   string    `cbor:"by"`
	Time time.Time `cbor:"time"`
	// Waived names findings, and is empty when a whole file was accepted.
	Waived []string `cbor:"waived,omitempty"`
	// Moved has what it gave to other hosts than before.
	Moved []policy.Item `cbor:"moved,omitempty"`
	// From and To name the texts before and after it. Earlier releases noted neither.
	From snapshots.ID `cbor:"from,omitzero"`
	To   snapshots.ID `cbor:"to,omitzero"`
}

// ID names the policy's text.
func (p Policy) ID() snapshots.ID { return snapshots.Sum(p.Text) }

// Then is the policy after one more act.
func (p Policy) Then(by string, text []byte, waived []string) Policy {
	act := Act{ID: rand.Text(), By: by, Time: time.Now(), Waived: waived, From: p.ID(), To: snapshots.Sum(text)}
	old, oldErr := policy.Parse(p.Text)
	if next, err := policy.Parse(text); oldErr == nil && err == nil {
		act.Moved = policy.Moved(old, next)
	}
	return Policy{Text: text, History: append(slices.Clone(p.History), act)}
}

// Texts names those that are known to have been in force.
func (p Policy) Texts() []snapshots.ID {
	texts := []snapshots.ID{p.ID()}
	for _, act := range p.History {
		if !act.To.IsZero() {
			texts = append(texts, act.From, act.To)
		}
	}
	return texts
}

// Merge gives the policy that two hosts settle on, whichever of them asks and whatever their clocks say. When each
// has acted without the other, one text wins and gains what the other has waived and placed meanwhile.
func (p Policy) Merge(other Policy) Policy {
	winner, loser := p, other
	if other.beats(p) {
		winner, loser = other, p
	}
	missed := loser.actsUnknownTo(winner)
	merged := Policy{Text: winner.Text, History: slices.Concat(winner.History, missed)}
	if lost, err := policy.Parse(loser.Text); err == nil && len(missed) > 0 {
		added := slices.DeleteFunc(lost.Waivers, func(waiver policy.Waiver) bool {
			return !slices.ContainsFunc(missed, func(act Act) bool { return slices.Contains(act.Waived, waiver.Finding) })
		})
		if text, err := policy.AddWaivers(winner.Text, added); err == nil {
			merged.Text = text
		}
		if text, err := policy.Place(merged.Text, placedBy(missed, lost)); err == nil {
			merged.Text = text
		}
	}
	return merged
}

// placedBy says where a policy has the things that some of its acts moved.
func placedBy(acts []Act, rules *policy.Policy) (placements []policy.Placement) {
	for _, act := range acts {
		for _, item := range act.Moved {
			placements = append(placements, rules.PlacementOf(item))
		}
	}
	return placements
}

// beats prefers a whole file, since that is how a waiver is taken back.
func (p Policy) beats(other Policy) bool {
	if mine, theirs := p.news(other), other.news(p); mine != theirs {
		return mine > theirs
	}
	return bytes.Compare(p.Text, other.Text) > 0
}

// news is 2 if p has accepted a file that other has not heard of, 1 if only waivers, and otherwise 0.
func (p Policy) news(other Policy) int {
	acts := p.actsUnknownTo(other)
	if slices.ContainsFunc(acts, func(act Act) bool { return len(act.Waived) == 0 }) {
		return 2
	}
	return min(len(acts), 1)
}

func (p Policy) actsUnknownTo(other Policy) []Act {
	known := map[string]bool{}
	for _, act := range other.History {
		known[act.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(p.History), func(act Act) bool { return known[act.ID] })
}
