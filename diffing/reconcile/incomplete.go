package reconcile

import (
	"path"
	"slices"
	"strings"

	"hsync/snapshots"
)

// incompleteSkills lists the skills whose SKILL.md is unknown on a host that sends, and that no other host supplies.
func (s *syncing) incompleteSkills() (skills []Incomplete) {
	for _, name := range s.paths {
		if path.Base(name) != "SKILL.md" || component(name) != strings.ToLower(path.Dir(name)) ||
			!absent(s.agreed[name]) || !absent(s.next[name]) {
			continue
		}
		for _, h := range s.hosts {
			if h.Role != ReceiveOnly && h.Tree[name].Unknown != "" {
				skills = append(skills, Incomplete{Host: h.Name, Path: name})
			}
		}
	}
	return skills
}

// holdSkill holds an incomplete skill's files, and the components that its host moved them from.
func (s *syncing) holdSkill(skill Incomplete, moves []move) {
	h := s.hosts[slices.IndexFunc(s.hosts, func(h *host) bool { return h.Name == skill.Host })]
	unit, arrived := component(skill.Path), map[snapshots.ID]bool{}
	for _, m := range moves {
		if m.component != unit {
			continue
		}
		skill.Holds = append(skill.Holds, m.path)
		if f := h.files[m.path]; f.edited() && absent(f.Base) && !isEmpty(f.version) {
			arrived[f.version.ID] = true
		}
	}
	for _, m := range moves {
		f := h.files[m.path]
		if f.edited() && absent(f.version) && arrived[f.Base.ID] && !s.Archived[m.path] && !slices.Contains(skill.Holds, m.path) {
			skill.Holds = append(skill.Holds, s.waiting(m.path, s.versions, moves)...)
		}
	}
	if len(skill.Holds) == 0 {
		return
	}
	slices.Sort(skill.Holds)
	skill.Holds = slices.Compact(skill.Holds)
	for _, name := range skill.Holds {
		s.held[name] = true
	}
	s.incomplete = append(s.incomplete, skill)
}
