package portable

import (
	"slices"

	"hsync/internal/jsondoc"
)

// withoutHostKeys takes out of settings the members that each host keeps for itself.
func (r Rules) withoutHostKeys(data []byte) ([]byte, error) {
	for {
		doc, err := parseSettings(data)
		if err != nil {
			return nil, err
		}
		members := r.hostMembers(doc)
		if len(members) == 0 {
			return data, nil
		}
		splice, err := doc.Delete(members[0])
		if err != nil {
			return nil, err
		}
		data = jsondoc.Apply(data, splice)
	}
}

// withHostKeysOf gives settings the per-host members that own has.
func (r Rules) withHostKeysOf(own *jsondoc.Doc, data []byte) []byte {
	for _, member := range r.hostMembers(own) {
		doc, err := parseSettings(data)
		if err != nil {
			break
		}
		if splice, err := doc.Set(member.Path(), member.Value()); err == nil {
			data = jsondoc.Apply(data, splice)
		}
	}
	return data
}

func (r Rules) hostMembers(doc *jsondoc.Doc) []*jsondoc.Node {
	var members []*jsondoc.Node
	for n := range doc.Root().All() {
		if !n.Overridden() && slices.Contains(r.HostKeys, dotted(n)) {
			members = append(members, n)
		}
	}
	return members
}
