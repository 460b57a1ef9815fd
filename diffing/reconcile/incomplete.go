package reconcile

import (
	"path"
	"slices"
	"strings"

	"hsync/diffing"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// Incomplete is a file that its host cannot send, and the changes that wait for it.
type Incomplete struct {
	Host, Path string
	// Holds are the other files of a new skill, and the deletions of what the file may replace.
	Holds []string
}

// Blocked is a change that one host cannot take, since what lies in its place there does not travel.
type Blocked struct {
	Host, Path string
	// Holds are the deletions that wait with it on that host.
	Holds []string
}

// unsent lists the paths that a host would send if it could.
func (h *host) unsent() (paths []string) {
	for name := range h.files {
		if why := h.Tree.Get(name).Unknown; why != "" && why != "ignored" && !h.isForeign(name) {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

func (h *host) isForeign(name string) bool { return h.Foreign != nil && h.Foreign(name) }

func (h *host) sendsInPart() bool { return h.Role != ReceiveOnly && len(h.unsent()) > 0 }

// holdIncomplete holds what must not land without the files that a host cannot send.
func (s *syncing) holdIncomplete(t ties, h *host) {
	for _, name := range h.unsent() {
		held := s.replacedBy(t, h, name)
		// Half a skill is of no use without its SKILL.md, nor beside the whole one that it is to replace.
		newSkill := inSkill(name) && !s.hasComponent(component(name))
		if newSkill && absent(s.next.Get(name)) && (len(held) > 0 || path.Base(name) == "SKILL.md") {
			for _, m := range t.moves {
				if m.component == component(name) {
					held = append(held, m.Part)
				}
			}
		}
		if held = s.addReplaced(t, held); len(held) > 0 {
			s.held.add(held...)
			s.incomplete = append(s.incomplete, Incomplete{Host: h.Name, Path: name, Holds: pathsOf(held)})
		}
	}
}

func (s *syncing) hasComponent(unit string) bool {
	for name := range s.agreed.Paths() {
		if path.Base(name) == "SKILL.md" && component(name) == unit {
			return true
		}
	}
	return false
}

// withReplaced lists all that waits with a part.
func (s *syncing) withReplaced(t ties, first Part) []Part {
	return slices.DeleteFunc(s.addReplaced(t, append(t.waiting(first), first)), first.covers)
}

// addReplaced adds to some held parts the deletions that any new file among them stands in for.
func (s *syncing) addReplaced(t ties, held []Part) []Part {
	for i := 0; i < len(held); i++ {
		for _, h := range s.hosts {
			if f := h.files[held[i].Path]; h.Role == ReceiveOnly || !held[i].IsFile() || !f.edited() || !absent(f.Base) {
				continue
			}
			for _, part := range s.replacedBy(t, h, held[i].Path) {
				if !slices.Contains(held, part) {
					held = append(held, part)
				}
			}
		}
	}
	slices.SortFunc(held, Part.compare)
	return slices.Compact(held)
}

// replacedBy lists a host's deletions that cannot land without one of its files, and what waits with them.
func (s *syncing) replacedBy(t ties, h *host, name string) (held []Part) {
	arrivals := h.arrivals()
	for _, m := range t.moves {
		if !absent(m.to) || !m.IsFile() {
			continue
		}
		f := h.files[m.Path]
		if !f.edited() || !absent(f.version) || s.Archived[m.Path] || slices.Contains(held, m.Part) {
			continue
		}
		movedTo := arrivals[f.Base.ID]
		if slices.Contains(movedTo, name) || len(movedTo) == 0 && s.mayReplace(h, name, m.Path) {
			held = slices.Concat(held, t.waiting(m.Part), []Part{m.Part})
		}
	}
	return held
}

// arrivals are a host's new files, by content.
func (h *host) arrivals() map[snapshots.ID][]string {
	if h.arrived != nil {
		return h.arrived
	}
	h.arrived = map[snapshots.ID][]string{}
	for name, f := range h.files {
		if f.edited() && absent(f.Base) && !isEmpty(f.version) {
			h.arrived[f.version.ID] = append(h.arrived[f.version.ID], name)
		}
	}
	return h.arrived
}

// mayReplace is a guess, as the content is withheld or was changed in the move. The owner can overrule it.
func (s *syncing) mayReplace(h *host, name, deleted string) bool {
	switch {
	case s.AllowDeletes:
		return false
	case slices.Contains(h.Replaces[name], deleted):
		return true
	case !absent(s.agreed.Get(name)): // The other hosts keep their old version, and with it what that needs.
		text, _ := s.get(s.agreed.Get(name).ID)
		return mentions(text, path.Base(deleted)) && (!inSkill(deleted) || component(deleted) == component(name))
	case !absent(h.files[name].version): // The content shows what it is.
		return stem(name) == stem(deleted) || diffing.Resembles(s.textOf(h.files[name].version), s.textOf(h.files[deleted].Base))
	case slices.Contains(h.Position.Unsent, name): // It was there before, and must not hold every deletion for good.
		return path.Base(name) == path.Base(deleted) && path.Base(name) != "SKILL.md"
	}
	return alike(name, deleted, h.Tree)
}

// alike reports whether a new file is of the same sort as one that is missing from a tree.
func alike(name, deleted string, left snapshots.Tree) bool {
	if stem(name) == stem(deleted) || component(name) == component(deleted) {
		return true
	}
	if inSkill(deleted) {
		if left.Has(deleted[:len(component(deleted))] + "/SKILL.md") {
			return false
		}
	}
	return topFolder(name) == topFolder(deleted) || realpath.IsScript(name) && realpath.IsScript(deleted)
}

func topFolder(name string) string { return name[:max(strings.IndexByte(name, '/'), 0)] }

// settledUnsent is what a host remembers as having been unsent already.
func (s *syncing) settledUnsent(h *host) []string {
	unsent := slices.DeleteFunc(h.unsent(), func(name string) bool {
		return !slices.Contains(h.Position.Unsent, name) &&
			slices.ContainsFunc(s.incomplete, func(i Incomplete) bool { return i.Host == h.Name && i.Path == name })
	})
	if len(unsent) == 0 {
		return nil
	}
	return unsent
}

// hidden lists the new versions that a host cannot be given, as it cannot say what it has in their place.
func (s *syncing) hidden(h *host) (paths []string) {
	if h.Role == SendOnly {
		return nil
	}
	for _, name := range s.paths {
		f, next := s.fileOf(h, name), s.next.Get(name)
		if f.apart && !s.held.whole(name) && !absent(next) && next.ID != f.Base.ID && !h.isForeign(name) && h.Tree.Get(name).Unknown != "ignored" {
			paths = append(paths, name)
		}
	}
	return paths
}

// block notes what a host cannot take, and keeps it from taking the deletions that those files make up for.
func (s *syncing) block(h *host, paths []string, takes map[string]snapshots.Entry) {
	slices.Sort(paths)
	for _, name := range slices.Compact(paths) {
		blocked := Blocked{Host: h.Name, Path: name}
		if absent(s.fileOf(h, name).Base) {
			blocked.Holds = s.replacedOn(h, name, takes)
		}
		for _, held := range blocked.Holds {
			delete(takes, held)
		}
		s.blocked = append(s.blocked, blocked)
	}
}

func (s *syncing) replacedOn(h *host, name string, takes map[string]snapshots.Entry) (deletions []string) {
	units := map[string]bool{}
	for deleted, entry := range takes {
		own := h.Tree.Get(deleted)
		if absent(entry) && !absent(own) && !s.Archived[deleted] &&
			(own.ID == s.next.Get(name).ID || !s.AllowDeletes && alike(name, deleted, s.next)) {
			units[component(deleted)] = true
		}
	}
	for deleted, entry := range takes {
		if absent(entry) && !absent(h.Tree.Get(deleted)) && units[component(deleted)] {
			deletions = append(deletions, deleted)
		}
	}
	slices.Sort(deletions)
	return deletions
}
