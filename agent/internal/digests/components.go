package digests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/secret"
	"hsync/parity"
	"hsync/snapshots"
)

// Components lists the part of an inventory that other hosts are told. Projects and memory are this host's own affair.
func Components(inventory *harness.Inventory, system facts.OS) []parity.Component {
	if inventory == nil {
		return nil
	}
	var listed []parity.Component
	for _, component := range inventory.Components {
		if component.Kind == harness.MemoryKind || component.Location.Path.Root == harness.ProjectRoot {
			continue
		}
		listed = append(listed, parity.Component{
			Kind: component.Kind, Name: secret.Redact(component.Name), Scope: component.Scope,
			Path: inventory.Show(component.Location.Path), Loads: component.Loads,
			Elsewhere: len(component.Platforms) > 0 && !slices.Contains(component.Platforms, system),
		})
	}
	slices.SortStableFunc(listed, byRef)
	return listed
}

// identify adds what tells two servers or plugins of one name apart.
func identify(components []parity.Component, installed *wire.Intent) {
	for i, c := range components {
		if c.Kind == harness.PluginKind || c.Kind == harness.MCPKind && c.Scope == harness.UserScope {
			components[i].Definition, components[i].Version = intent.Identity(installed, c.Ref())
		}
	}
}

func byRef(a, b parity.Component) int {
	if a.Kind == b.Kind {
		return strings.Compare(a.Name, b.Name)
	}
	return strings.Compare(a.Ref(), b.Ref())
}

// encodeComponents deals them into the files of a tree, so that a new one changes few bytes.
func encodeComponents(components []parity.Component) (root snapshots.ID, objects [][]byte) {
	parts := map[byte][]parity.Component{}
	for _, component := range components {
		part := byte(xxhash.Sum64String(component.Name))
		parts[part] = append(parts[part], component)
	}
	entries := map[string]snapshots.Entry{}
	for part, listed := range parts {
		data := wire.Encode(listed)
		entries[fmt.Sprintf("%02x", part)] = snapshots.Entry{ID: snapshots.Sum(data)}
		objects = append(objects, data)
	}
	tree := snapshots.TreeOf(entries)
	return tree.ID(), slices.AppendSeq(objects, maps.Values(tree.Encode()))
}

func decodeComponents(root snapshots.ID, get getter) (components []parity.Component, err error) {
	tree, err := snapshots.ReadTree(root, get)
	if err != nil {
		return nil, err
	}
	read := map[snapshots.ID]bool{}
	for _, entry := range tree.All() {
		part := entry.ID
		if read[part] { // A few bytes must not unfold into gigabytes.
			return nil, errors.New("its list of components repeats itself")
		}
		read[part] = true
		var listed []parity.Component
		data, err := get(part)
		if err == nil {
			err = wire.Decode(data, &listed)
		}
		if err != nil {
			return nil, err
		}
		components = append(components, listed...)
	}
	slices.SortStableFunc(components, byRef)
	return components, nil
}
