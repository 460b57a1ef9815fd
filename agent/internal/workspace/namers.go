package workspace

import (
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/needs"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/realpath"
)

// Namer is a component or a file that names a path.
type Namer struct {
	Audience policy.Audience
	// IsComponent is false for a file that travels only because it is named itself.
	IsComponent bool
}

// namers says where the things that name paths belong under one policy.
type namers struct {
	policy  *policy.Policy
	rules   portable.Rules
	systems []*checks.Subject
	known   map[string]Namer
}

func (w *Workspace) namersIn(systems []*checks.Subject, rules *policy.Policy) namers {
	return namers{rules, w.State.Rules(rules, false), systems, map[string]Namer{}}
}

func (n namers) of(by string) Namer {
	namer, known := n.known[by]
	if !known {
		namer = n.find(by)
		n.known[by] = namer
	}
	return namer
}

func (n namers) find(by string) Namer {
	// A path may start as a server's name does.
	if kind, _, _ := strings.Cut(by, "/"); kind == string(harness.MCPKind) || kind == string(harness.PluginKind) {
		if audience := n.policy.AudienceOfNames(policy.NamesOf(by)); !audience.IsEveryone() {
			return Namer{audience, true}
		}
	}
	for _, system := range n.systems {
		for _, trace := range system.Traces {
			if command := trace.Command; command.Owner.Ref() == by {
				return Namer{n.audienceOf(command), true}
			}
		}
	}
	return Namer{n.policy.AudienceOf(by), n.rules.Travels(by, false)}
}

func (n namers) audienceOf(command *harness.Command) policy.Audience {
	if piece, inSettings := PieceOf(n.rules, command.Hook); inSettings {
		return n.policy.AudienceOfPiece(piece)
	}
	if file := command.Location.Path; file.Root == harness.UserRoot {
		return n.policy.AudienceOf(file.Name)
	}
	return policy.Audience{}
}

// confines reports a path that belongs on more hosts than what names it.
func (n namers) confines(by, path string) bool {
	limit := n.of(by).Audience
	if limit.IsEveryone() {
		return false
	}
	audience := n.policy.AudienceOf(path)
	return !audience.IsOneHost() && !audience.Within(limit)
}

// findWithin finds what a harness needs, with nothing sent further than what names it.
func (w *Workspace) findWithin(scope state.Scope, query needs.Query) needs.Found {
	if len(scope.Rules.Placements())+len(scope.Pending.Placements()) == 0 {
		return needs.Find(query)
	}
	inForce, pending := w.namersIn(query.Systems, scope.Rules), w.namersIn(query.Systems, scope.Pending)
	query.Confines = func(by, path string) bool { return inForce.confines(by, path) || pending.confines(by, path) }
	found := needs.Find(query)
	// No other host misses what is named on this one alone.
	found.Behind = slices.DeleteFunc(found.Behind, func(left needs.Behind) bool { return !isShared(scope, pending.of(left.By).Audience) })
	return found
}

// isShared reports whether something belongs on this host and may on others.
func isShared(scope state.Scope, audience policy.Audience) bool {
	return audience.Includes(scope.Host, scope.OS) && !audience.IsOneHost()
}

// NamedWithout lists, in order, what some harnesses name outside the allowlist once some namers are left out. A folder
// ends in a slash.
func (w *Workspace) NamedWithout(harnesses [][]*checks.Subject, rules *policy.Policy, leavesOut func(Namer) bool) (named []string, err error) {
	allowlist := w.State.Rules(rules, false)
	err = checks.Contain(func() error {
		for _, systems := range harnesses {
			namers := w.namersIn(systems, rules)
			found := needs.Find(needs.Query{
				Systems: systems, Rules: allowlist, Root: w.root(), Entries: w.entries(),
				Sources:  needs.SourcesIn(systems[0].Harness, w.root().Name),
				Confines: func(by, _ string) bool { return leavesOut(namers.of(by)) },
			})
			named = append(named, unlisted(allowlist, found.Reached)...)
		}
		return nil
	})
	slices.Sort(named)
	return slices.Compact(named), err
}

// IsConfined reports a file that would go to more hosts than anything that names it.
func (c Capture) IsConfined(path string) bool {
	return slices.ContainsFunc(c.needed.Confined, func(name string) bool { return realpath.InFolder(path, name) })
}
