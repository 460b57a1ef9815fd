package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"hsync/agent/internal/wire"
	"hsync/checks/policy"
	"hsync/internal/durable"
	"hsync/snapshots"
)

const policyFile = "policy.cbor"

type heldPolicy struct {
	Accepted wire.Policy `cbor:"accepted"`
	// Superseded names an hsync.toml that Accepted replaces. An agent never writes to the harness, so the file
	// stays behind when a peer passes on a later policy.
	Superseded snapshots.ID `cbor:"superseded"`
}

// InForce is the policy last accepted, as it travels and as it reads. Before init it is the default one.
func (m *Machine) InForce() (wire.Policy, *policy.Policy, error) {
	held, err := Load[heldPolicy](m.Path(policyFile))
	if err != nil {
		return wire.Policy{}, nil, err
	}
	rules, err := policy.Parse(held.Accepted.Text)
	if err != nil {
		err = fmt.Errorf("the policy accepted on %s may need a newer hsync here: %w", held.Accepted.By, err)
	}
	return held.Accepted, rules, err
}

// WorkingText is the policy that the owner is working with: hsync.toml, unless a peer has passed on a later one.
func (m *Machine) WorkingText() ([]byte, error) {
	text, err := PolicyText(os.DirFS(m.HarnessDir))
	if err != nil {
		return nil, err
	}
	held, err := Load[heldPolicy](m.Path(policyFile))
	if held.Superseded == snapshots.Sum(text) {
		return held.Accepted.Text, err
	}
	return text, err
}

// Working parses WorkingText.
func (m *Machine) Working() (*policy.Policy, error) {
	text, err := m.WorkingText()
	if err != nil {
		return nil, err
	}
	return policy.Parse(text)
}

// PolicyText reads a harness's hsync.toml, which need not exist.
func PolicyText(harness fs.FS) ([]byte, error) {
	text, err := ReadRegular(harness, policy.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// Accept puts text in force at the owner's word.
func (m *Machine) Accept(ctx context.Context, by string, text []byte) error {
	if _, err := policy.Parse(text); err != nil {
		return err
	}
	return m.advance(ctx, func(current wire.Policy) wire.Policy {
		return wire.Policy{Number: current.Number + 1, Text: text, By: by, Time: time.Now()}
	})
}

// Adopt takes a peer's policy if it is the later one.
func (m *Machine) Adopt(ctx context.Context, offered wire.Policy) error {
	if held, err := Load[heldPolicy](m.Path(policyFile)); err != nil || !offered.After(held.Accepted) {
		return err
	}
	return m.advance(ctx, func(wire.Policy) wire.Policy { return offered })
}

// YieldPolicy gives up this host's own policy, so that it takes that of the fleet it is joining.
func (m *Machine) YieldPolicy() error {
	text, _ := PolicyText(os.DirFS(m.HarnessDir)) // The doctor reports an unreadable file.
	return Save(m.Path(policyFile), heldPolicy{Superseded: snapshots.Sum(text)})
}

func (m *Machine) advance(ctx context.Context, next func(current wire.Policy) wire.Policy) error {
	unlock, err := durable.Lock(ctx, m.Path("policy.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	held, err := Load[heldPolicy](m.Path(policyFile))
	if err != nil {
		return err
	}
	later := next(held.Accepted)
	if !later.After(held.Accepted) {
		return nil
	}
	// A file with edits of its own is not superseded: the owner is still working on it.
	if text, err := PolicyText(os.DirFS(m.HarnessDir)); err == nil && bytes.Equal(text, held.Accepted.Text) {
		held.Superseded = snapshots.Sum(text)
	}
	held.Accepted = later
	return Save(m.Path(policyFile), held)
}
