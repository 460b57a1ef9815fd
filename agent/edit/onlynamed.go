package edit

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
)

// chosenMark stands for the selection in a trial policy. No host can have that name.
const chosenMark = "?"

// addNamed has the files that travel only because the selection names them go where it goes.
func (s *selection) addNamed(ws *workspace.Workspace) error {
	named, err := s.namedAlone(ws)
	if err != nil {
		return err
	}
	last, before := len(s.groups)-1, s.audiences(s.rules)
	for _, name := range named {
		item := policy.Item{List: policy.Paths, Name: policy.Literal(name)}
		if strings.HasSuffix(name, "/") {
			item.Name += "**"
		}
		isCovered := slices.ContainsFunc(s.items(), func(other policy.Item) bool {
			return other.List == policy.Paths && policy.Paths.Covers(other.Name, item.Name)
		})
		if !isCovered && !slices.Contains(s.shared, name) && s.has(name) && s.mayMove(item, before) {
			s.groups[last] = append(s.groups[last], item)
		}
	}
	return nil
}

// namedAlone lists, in order, what the selection names and nothing does that belongs elsewhere.
func (s *selection) namedAlone(ws *workspace.Workspace) ([]string, error) {
	trial := *s
	trial.audience = policy.Audience{Hosts: []string{chosenMark}}
	text, err := trial.amend(s.text)
	if err != nil {
		return nil, err
	}
	marked, err := policy.Parse(text)
	if err != nil {
		return nil, err
	}
	// A file that others name too goes along if it still reaches all their hosts, and only hosts that then need it.
	alike := slices.DeleteFunc(s.audiences(s.rules), func(old policy.Audience) bool { return !old.Within(s.audience) })
	alike = slices.DeleteFunc(append(alike, s.audience), policy.Audience.IsEveryone)
	isAlike := func(by workspace.Namer) bool { return by.IsComponent && slices.ContainsFunc(alike, by.Audience.Equal) }
	isAlikeOrChosen := func(by workspace.Namer) bool { return isAlike(by) || slices.Contains(by.Audience.Hosts, chosenMark) }
	byOthers, othersErr := ws.NamedWithout(s.harnesses, marked, isAlikeOrChosen)
	named, namedErr := ws.NamedWithout(s.harnesses, marked, isAlike)
	return slices.DeleteFunc(named, func(name string) bool {
		return slices.ContainsFunc(byOthers, func(other string) bool {
			return other == name || strings.HasSuffix(name, "/") && strings.HasPrefix(other, name)
		})
	}), cmp.Or(othersErr, namedErr)
}

// has reports whether some host has a file or a folder.
func (s *selection) has(name string) bool {
	for _, systems := range s.harnesses {
		if _, err := fs.Stat(systems[0].Harness.User, strings.TrimSuffix(name, "/")); err == nil {
			return true
		}
	}
	return false
}

// mayMove leaves alone what the owner has given a place of its own.
func (s *selection) mayMove(item policy.Item, before []policy.Audience) bool {
	isPlaced := false
	for _, placed := range s.rules.Placements() {
		switch {
		case placed.List != policy.Paths:
		case policy.Paths.Covers(item.Name, placed.Item) && slices.ContainsFunc(before, placed.Equal):
			isPlaced = true
		case policy.Paths.Covers(item.Name, placed.Item), policy.Paths.Covers(placed.Item, item.Name):
			return false
		}
	}
	return isPlaced || !s.audience.IsEveryone()
}

// unseenNamed lists the paths that may have been placed with the selection, if this host cannot read what that names.
func (s *selection) unseenNamed() (paths []string) {
	self := s.hosts[0]
	before := slices.DeleteFunc(s.audiences(s.rules), func(old policy.Audience) bool {
		return old.Includes(self.Name, self.Facts.OS) || s.audience.Within(old)
	})
	allowlist := s.own.Rules
	allowlist.Reached = nil
	for _, placed := range s.rules.Placements() {
		name, isFolder := strings.CutSuffix(placed.Item, "/**")
		isLeft := placed.List == policy.Paths && !slices.Contains(s.items(), policy.Item{List: placed.List, Name: placed.Item})
		if isLeft && slices.ContainsFunc(before, placed.Equal) && !allowlist.Travels(name, isFolder) {
			paths = append(paths, name)
		}
	}
	return paths
}
