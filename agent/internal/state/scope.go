package state

import (
	"fmt"
	"slices"

	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Scope is what the [[only]] tables mean for this host.
type Scope struct {
	Host  string
	Home  string
	OS    facts.OS
	Rules *policy.Policy
	// Pending is an hsync.toml that has not been accepted. What it keeps from other hosts stays here at once.
	Pending *policy.Policy
}

// Scope goes by the given policy alone.
func (p *Policy) Scope(rules *policy.Policy) Scope {
	return Scope{Host: p.state.Member.Name(), Home: p.state.Home, OS: p.state.System(), Rules: rules, Pending: rules}
}

// OwnScope also heeds the hsync.toml that the owner is working with.
func (p *Policy) OwnScope(inForce *policy.Policy) Scope {
	scope := p.Scope(inForce)
	if working, err := p.Working(); err == nil {
		scope.Pending = working
	}
	return scope
}

// Key changes whenever an answer of the scope may.
func (s Scope) Key() string {
	return fmt.Sprintf("%q %q %s %s", s.Host, s.OS, s.Rules.OnlyKey(), s.Pending.OnlyKey())
}

// ID names the tables in force, and is the same on every host that has them.
func (s Scope) ID() snapshots.ID { return snapshots.Sum([]byte(s.Rules.OnlyKey())) }

// Excludes reports a path that belongs to other hosts.
func (s Scope) Excludes(path string) bool { return !s.Rules.Belongs(path, s.Host, s.OS) }

// Sharing says how far this host's file at a path may travel.
func (s Scope) Sharing(path string) store.Sharing {
	switch audience := s.Rules.AudienceOf(path); {
	case !audience.IsEveryone() && s.Excludes(path):
		return store.Foreign
	case audience.IsOneHost() || s.Pending.AudienceOf(path).Narrows(audience):
		return store.Local
	case !audience.IsEveryone():
		return store.Limited
	}
	return store.Everywhere
}

// ProposedSharing is Sharing for a folder or a revision, in which every host judges its own part.
func (s Scope) ProposedSharing(path string) store.Sharing { return min(s.Sharing(path), store.Limited) }

// HostKeys lists the settings that stay here.
func (s Scope) HostKeys() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Rules.HostKeys(), s.Pending.HostKeys()))))
}

// Part is what this host has of the settings.
func (s Scope) Part() portable.Part { return s.Rules.PartOf(s.Host, s.OS, s.Pending) }

// Unaccepted reports whether the hsync.toml being worked with keeps anything from a host that the policy in force does not.
func (s Scope) Unaccepted() bool { return len(policy.Confines(s.Rules, s.Pending)) > 0 }

// Wanted is what this host needs of a tree that it is to judge, compare with or hold.
func (s Scope) Wanted() store.Wanted { return store.Wanted{Skips: s.Excludes} }

// Kept is what this host needs of a tree that it keeps for later, and may pass on to any host.
func (s Scope) Kept() store.Wanted {
	return store.Wanted{Past: true, Skips: func(path string) bool { return !s.Rules.AudienceOf(path).IsEveryone() }}
}

// Pattern is the one under [[only]] that covers a path.
func (s Scope) Pattern(path string) string {
	if pattern := s.Rules.OnlyPattern(path); pattern != "" {
		return pattern
	}
	return s.Pending.OnlyPattern(path)
}
