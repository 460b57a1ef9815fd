package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/policy"
	"hsync/snapshots"
)

// Policy is the owner's hsync.toml: the one in force, and the one being worked with.
type Policy struct {
	state *State
	// The files are read at each use, so that an agent follows the commands. Only the parsing is saved.
	inForce, working parsedPolicy
}

// parsedPolicy is the last text that was parsed in one role, and what came of it.
type parsedPolicy struct {
	mu    sync.Mutex
	text  []byte
	rules *policy.Policy
}

// parse gives each caller a copy, in which it may set any field. The lists that the copies share are read-only.
func (p *parsedPolicy) parse(text []byte) (*policy.Policy, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rules == nil || !bytes.Equal(p.text, text) {
		rules, err := policy.Parse(text)
		if err != nil {
			return nil, err
		}
		// With no room to spare, an append copies.
		rules.Include, rules.Ignore, rules.NotSecret = slices.Clip(rules.Include), slices.Clip(rules.Ignore), slices.Clip(rules.NotSecret)
		rules.Shared, rules.Waivers = slices.Clip(rules.Shared), slices.Clip(rules.Waivers)
		p.text, p.rules = bytes.Clone(text), rules
	}
	return new(*p.rules), nil
}

type savedPolicy struct {
	Accepted wire.Policy `cbor:"accepted"`
	// Superseded names an hsync.toml that Accepted replaces. An agent never writes to the harness, so the file
	// stays behind when a peer passes on a later policy.
	Superseded snapshots.ID `cbor:"superseded"`
	// Seen names the last text in force that hsync.toml here was seen to hold. Edits since were made to that.
	Seen snapshots.ID `cbor:"seen,omitzero"`
}

// ErrPolicyLost means that a host that was set up no longer knows its policy. The default one may allow more.
var ErrPolicyLost = errors.New("is lost or damaged. Any other host sends it again once its agent runs. " +
	"If there is none, `hsync gate --accept-policy` puts hsync.toml in force")

func (p *Policy) load() (savedPolicy, error) {
	saved, found, err := load[savedPolicy](p.state.Path(PolicyFile))
	if errors.Is(err, ErrDamaged) || !found && p.state.WasSetUp() {
		err = fmt.Errorf("the policy in force, %s, %w", p.state.Path(PolicyFile), ErrPolicyLost)
	}
	return saved, err
}

// InForce is the policy last accepted, as it travels and as it reads. Before init it is the default one.
func (p *Policy) InForce() (wire.Policy, *policy.Policy, error) {
	saved, err := p.load()
	if err != nil {
		return wire.Policy{}, nil, err
	}
	rules, err := p.inForce.parse(saved.Accepted.Text)
	if err != nil {
		err = fmt.Errorf("the policy in force may need a newer hsync on this host: %w", err)
	}
	return saved.Accepted, rules, err
}

// WorkingText is the policy that the owner is working with: hsync.toml, unless a peer has passed on a later one.
func (p *Policy) WorkingText() ([]byte, error) {
	text, err := PolicyText(os.DirFS(p.state.HarnessDir))
	if err != nil {
		return nil, err
	}
	saved, err := p.load()
	switch {
	case errors.Is(err, ErrPolicyLost): // The file is all there is to work with.
		return text, nil
	case saved.Superseded == snapshots.Sum(text):
		return saved.Accepted.Text, err
	}
	return text, err
}

// Working parses WorkingText.
func (p *Policy) Working() (*policy.Policy, error) {
	text, err := p.WorkingText()
	if err != nil {
		return nil, err
	}
	return p.working.parse(text)
}

// PolicyText reads a harness's hsync.toml, which need not exist.
func PolicyText(harness fs.FS) ([]byte, error) {
	text, err := ReadRegular(harness, policy.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// Accept puts text in force.
func (p *Policy) Accept(ctx context.Context, by string, text []byte) error {
	return p.advance(ctx, func(current wire.Policy) (wire.Policy, error) {
		_, err := policy.Parse(text)
		return current.Then(by, text, nil), err
	})
}

// AcceptWaivers adds to the policy in force, not to the file's, which may hold edits that were never accepted.
func (p *Policy) AcceptWaivers(ctx context.Context, by string, waivers []policy.Waiver) error {
	if _, err := p.load(); err != nil {
		return err
	}
	var findings []string
	for _, waiver := range waivers {
		findings = append(findings, waiver.Finding)
	}
	return p.advance(ctx, func(current wire.Policy) (wire.Policy, error) {
		text, err := policy.AddWaivers(current.Text, waivers)
		return current.Then(by, text, findings), err
	})
}

// Adopt takes what is new in a peer's policy.
func (p *Policy) Adopt(ctx context.Context, offered wire.Policy) error {
	return p.advance(ctx, func(current wire.Policy) (wire.Policy, error) { return current.Merge(offered), nil })
}

// YieldPolicy gives up this host's own policy, so that it takes that of the fleet it is joining.
func (p *Policy) YieldPolicy() error { return Save(p.state.Path(PolicyFile), savedPolicy{}) }

func (p *Policy) advance(ctx context.Context, next func(current wire.Policy) (wire.Policy, error)) error {
	defer p.state.AfterPolicy(ctx)
	unlock, err := p.state.Lock(ctx, policyLock)
	if err != nil {
		return err
	}
	defer unlock()
	// One that is lost counts as none here, so that a peer's or the owner's replaces it.
	saved, err := p.load()
	if err != nil && !errors.Is(err, ErrPolicyLost) {
		return err
	}
	later, err := next(saved.Accepted)
	if err != nil || later.ID() == saved.Accepted.ID() && len(later.History) == len(saved.Accepted.History) {
		return err
	}
	// A file with edits of its own is not superseded: the owner is still working on it.
	switch text, err := PolicyText(os.DirFS(p.state.HarnessDir)); {
	case err != nil:
	case bytes.Equal(text, later.Text):
		saved.Superseded, saved.Seen = snapshots.ID{}, later.ID()
	case bytes.Equal(text, saved.Accepted.Text):
		saved.Superseded = snapshots.Sum(text)
	}
	saved.Accepted = later
	return Save(p.state.Path(PolicyFile), saved)
}

// Effective decides what a tree holds: the policy in force, so that paired hosts agree, or before init the file's.
// A malformed hsync.toml is an error either way.
func (p *Policy) Effective() (*policy.Policy, error) {
	if err := p.state.RequireHarness(); err != nil {
		return nil, err
	}
	working, err := p.Working()
	if err != nil {
		return nil, err
	}
	accepted, inForce, err := p.InForce()
	if len(accepted.History) == 0 {
		return working, err
	}
	return inForce, err
}

// Lenient is for repairs, which must work when hsync.toml is what is broken.
func (p *Policy) Lenient() *policy.Policy {
	if accepted, inForce, err := p.InForce(); err == nil && len(accepted.History) > 0 {
		return inForce
	}
	if working, err := p.Working(); err == nil {
		return working
	}
	return &policy.Policy{FailOn: checks.High}
}

// Unaccepted reports whether hsync.toml has edits that are not in force.
func (p *Policy) Unaccepted() bool {
	accepted, _, _ := p.InForce()
	working, err := p.WorkingText()
	return err == nil && len(accepted.History) > 0 && !bytes.Equal(accepted.Text, working)
}
