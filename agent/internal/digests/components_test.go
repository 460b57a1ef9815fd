package digests

import (
	"fmt"
	"slices"
	"testing"

	"hsync/checks/harness"
	"hsync/parity"
	"hsync/snapshots"
)

func TestANewComponentChangesFewBytes(t *testing.T) {
	var components []parity.Component
	for i := range 5001 {
		components = append(components, parity.Component{Kind: harness.SkillKind, Name: fmt.Sprintf("skill-%04d", i), Loads: true})
	}
	held := map[snapshots.ID][]byte{}
	keep := func(list []parity.Component) (root snapshots.ID, added int) {
		root, objects := encodeComponents(list)
		for _, object := range objects {
			if held[snapshots.Sum(object)] == nil {
				held[snapshots.Sum(object)], added = object, added+len(object)
			}
		}
		return root, added
	}
	_, whole := keep(components[1:])
	root, added := keep(components)
	if added > whole/50 {
		t.Errorf("one more component changed %d of %d bytes", added, whole)
	}
	read, err := decodeComponents(root, func(id snapshots.ID) ([]byte, error) { return held[id], nil })
	if err != nil || !slices.Equal(read, components) {
		t.Errorf("read back %d components, error %v", len(read), err)
	}
}
