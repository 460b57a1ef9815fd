package state

import (
	"bytes"
	"context"
	"os"
	"slices"

	"hsync/agent/internal/wire"
	"hsync/checks/policy"
	"hsync/diffing"
	"hsync/internal/charset"
	"hsync/snapshots"
)

// Tighten puts the edits to hsync.toml in force, if they loosen nothing, and reports whether it has. synced is the
// file as this host last synced it. A file that is gone or blank may be an accident, and is no edit.
func (p *Policy) Tighten(ctx context.Context, synced []byte) (tightened bool, err error) {
	text, unread := PolicyText(os.DirFS(p.state.HarnessDir))
	saved, lost := p.load()
	if unread != nil || lost != nil || len(bytes.TrimSpace(charset.Decode(text))) == 0 || saved.Superseded == snapshots.Sum(text) {
		return false, lost
	}
	if bytes.Equal(text, saved.Accepted.Text) {
		return false, p.noteFile(ctx, saved, func(saved *savedPolicy) { saved.Seen = saved.Accepted.ID() })
	}
	// A sync may bring a file that a command has since replaced on a host that is now away.
	if bytes.Equal(text, synced) && slices.Contains(saved.Accepted.Texts(), snapshots.Sum(text)) && len(compare(policy.Confines, saved.Accepted.Text, text)) > 0 {
		return false, p.noteFile(ctx, saved, func(saved *savedPolicy) { saved.Superseded = snapshots.Sum(text) })
	}
	// The file may lack what was put in force elsewhere, and must not take that back.
	next, merges := text, true
	if saved.Seen != saved.Accepted.ID() && !bytes.Equal(synced, saved.Accepted.Text) {
		next, merges = diffing.MergeText(policy.FileName, synced, text, saved.Accepted.Text)
	}
	if !merges || bytes.Equal(next, saved.Accepted.Text) || len(compare(policy.Loosens, saved.Accepted.Text, next)) > 0 {
		return false, nil
	}
	if !p.MayLift(saved.Accepted.Text, next) || inheritsLift(saved.Accepted.Text, synced, next) {
		return false, nil
	}
	err = p.advance(ctx, func(current wire.Policy) (wire.Policy, error) {
		if tightened = current.ID() == saved.Accepted.ID(); tightened {
			return current.Then(p.state.Member.Name(), next, nil), nil
		}
		return current, nil
	})
	return tightened, err
}

// MayLift reports whether this host belongs wherever the next text gives something to more hosts. One that a table
// excludes cannot let itself in.
func (p *Policy) MayLift(accepted, next []byte) bool {
	old, items := lifted(accepted, next)
	return !slices.ContainsFunc(items, func(item policy.Item) bool {
		isPlaced := item.List == policy.Paths || item.List == policy.Components
		return isPlaced && !old.AudienceOfItem(item).Includes(p.state.Member.Name(), p.state.System())
	})
}

// inheritsLift reports whether the next text lacks a table that the synced file lacked already. That is no edit made
// here, and the host that made it has not put it in force.
func inheritsLift(accepted, synced, next []byte) bool {
	_, inherited := lifted(accepted, synced)
	_, items := lifted(accepted, next)
	return slices.ContainsFunc(items, func(item policy.Item) bool { return slices.Contains(inherited, item) })
}

// lifted gives nothing for a text that is no policy, which never comes into force.
func lifted(accepted, next []byte) (*policy.Policy, []policy.Item) {
	old, oldErr := policy.Parse(accepted)
	rules, err := policy.Parse(next)
	if oldErr != nil || err != nil {
		return nil, nil
	}
	return old, policy.Lifted(old, rules)
}

// compare gives the reason why a text is no policy as the one difference.
func compare(differences func(old, next *policy.Policy) []string, old, next []byte) []string {
	before, err := policy.Parse(old)
	if err != nil {
		return []string{err.Error()}
	}
	after, err := policy.Parse(next)
	if err != nil {
		return []string{err.Error()}
	}
	return differences(before, after)
}

// noteFile changes what is known of hsync.toml, unless the policy in force is no longer the one that was read.
func (p *Policy) noteFile(ctx context.Context, read savedPolicy, note func(*savedPolicy)) error {
	noted := read
	if note(&noted); noted.Seen == read.Seen && noted.Superseded == read.Superseded {
		return nil
	}
	unlock, err := p.state.Lock(ctx, policyLock)
	if err != nil {
		return err
	}
	defer unlock()
	saved, err := p.load()
	if err != nil || saved.Accepted.ID() != read.Accepted.ID() {
		return err
	}
	note(&saved)
	return Save(p.state.Path(PolicyFile), saved)
}

// Awaiting says, a line each, what hsync.toml asks for that is not in force.
func (p *Policy) Awaiting() []string {
	accepted, _, _ := p.InForce()
	working, _ := p.WorkingText()
	if !p.Unaccepted() {
		return nil
	}
	loosens := compare(policy.Loosens, accepted.Text, working)
	return slices.Compact(append(loosens, compare(policy.Releases, accepted.Text, working)...))
}
