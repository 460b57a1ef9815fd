package repocheck

import (
	"fmt"
	"slices"

	"hsync/checks/facts"
	"hsync/checks/harness"
)

// marks has the systems that each component of a part is marked as meant for, by its ref. None means all.
type marks map[string][]facts.OS

// marksAtBase is nil for a part that the base lacks, and while the base itself is examined.
func (c *checker) marksAtBase(part Part) marks {
	for _, e := range c.earlier {
		if e.Kind == part.Kind && e.Dir == part.Dir {
			return e.marks
		}
	}
	return nil
}

// takeMarks notes the marks, and takes back those that keep a component from a system on which the base ran it. Such a
// mark loosens as an [[only]] table does.
func (e *exam) takeMarks(inventory *harness.Inventory) {
	for _, component := range inventory.Components {
		ref := component.Ref()
		was, existed := e.baseMarks[ref]
		isLeftOut := func(system facts.OS) bool {
			return !component.IsMeantFor(system) && (len(was) == 0 || slices.Contains(was, system))
		}
		if existed && slices.ContainsFunc(facts.Systems(), isLeftOut) {
			e.narrowed = append(e.narrowed, fmt.Sprintf("%q is now marked for %v only", ref, component.Platforms))
			component.Platforms = slices.Concat(was, component.Platforms)
			if len(was) == 0 {
				component.Platforms = nil
			}
		}
		e.marks[ref] = component.Platforms
	}
}
