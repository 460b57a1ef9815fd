package portable

import (
	"slices"
	"strings"

	"hsync/diffing"
	"hsync/internal/jsondoc"
)

// A host has no say in a key that it overrides, or in a piece that is foreign to it. Those are apart. All settings in
// this file are portable, unless they are called own.

// apart lists what a host has no say in.
func (r Rules) apart(doc *jsondoc.Doc, kinds ...Belonging) (keys, pieces []*jsondoc.Node) {
	keys = Rules{HostKeys: r.Part.Overrides}.hostMembers(doc)
	return keys, r.pieces(doc, kinds...)
}

// Concerning gives settings without what is apart on this host. Anything else comes back as it is.
func (r Rules) Concerning(settings []byte) []byte { return r.without(settings, Foreign) }

func (r Rules) without(settings []byte, kinds ...Belonging) []byte {
	doc, err := parseSettings(settings)
	if r.Part.IsWhole() || err != nil {
		return settings
	}
	keys, pieces := r.apart(doc, kinds...)
	if len(keys)+len(pieces) == 0 {
		return settings
	}
	return jsondoc.Canonical(valueWithout(doc.Root(), enclosing(append(keys, pieces...))))
}

func valueWithout(n *jsondoc.Node, gone map[*jsondoc.Node]bool) any {
	switch n.Kind() {
	case jsondoc.Object:
		object := map[string]any{}
		for _, member := range n.Members() {
			if !gone[member] {
				object[member.Key()] = valueWithout(member, gone)
			}
		}
		return object
	case jsondoc.Array:
		items := []any{}
		for _, item := range n.Items() {
			if !gone[item] {
				items = append(items, valueWithout(item, gone))
			}
		}
		return items
	}
	return n.Value()
}

// Complete gives what a host holds as it would be if the host had everything: with what is apart as it is in shared.
// So what the host rightly lacks reads as no deletion.
func (r Rules) Complete(held, shared []byte) []byte { return r.complete(held, shared, Foreign) }

// Echo is how a host holds settings that it has just been given. Unlike Complete it counts in a piece that has now
// become the host's alone, which thereby leaves the shared settings with the next sync.
func (r Rules) Echo(held, given []byte) []byte { return r.complete(held, given, Foreign, Alone) }

func (r Rules) complete(held, shared []byte, kinds ...Belonging) []byte {
	doc, err := parseSettings(shared)
	if r.Part.IsWhole() || err != nil {
		return held
	}
	keys, pieces := r.apart(doc, kinds...)
	if len(keys)+len(pieces) == 0 {
		return held
	}
	edits, err := diffing.SettingChanges(r.without(shared, kinds...), held)
	switch {
	case err != nil:
		return held
	case len(edits) == 0:
		return shared
	}
	whole := objectOf(held)
	putBack(whole, pieces)
	for _, n := range keys {
		objectAt(whole, n.Parent().Path()...)[n.Key()] = n.Value()
	}
	return jsondoc.Canonical(whole)
}

// Rejoin is for a host that gets a say again in what was apart under an earlier Part. It makes the base from which the
// host's edits are measured say what the host has there, so that it takes what is shared and pushes nothing.
func (r Rules) Rejoin(earlier Part, base, held []byte) []byte {
	was := r
	was.Part = earlier
	doc, err := parseSettings(base)
	if err != nil || doc.Root() == nil {
		return base
	}
	keys := slices.DeleteFunc(slices.Clone(earlier.Overrides), func(key string) bool { return slices.Contains(r.Part.Overrides, key) })
	still := r.pieces(doc, Foreign)
	gone := slices.DeleteFunc(was.pieces(doc, Foreign), func(n *jsondoc.Node) bool { return slices.Contains(still, n) })
	if len(keys)+len(gone) == 0 {
		return base
	}
	overridden := Rules{HostKeys: keys}
	rejoined, _ := valueWithout(doc.Root(), enclosing(append(gone, overridden.hostMembers(doc)...))).(map[string]any)
	if own, err := parseSettings(held); err == nil {
		for _, n := range overridden.hostMembers(own) {
			objectAt(rejoined, n.Parent().Path()...)[n.Key()] = n.Value()
		}
	}
	return jsondoc.Canonical(rejoined)
}

// Leftover is a piece in a host's own settings that belongs to other hosts.
type Leftover struct {
	Piece
	// Settings has it alone.
	Settings []byte
	// Shared is set if it is just as in the shared settings, and holds no value that only this host may have.
	Shared bool
}

// Leftovers lists the foreign pieces of a host's own settings.
func (r Rules) Leftovers(own, shared []byte) (leftovers []Leftover) {
	doc, err := parseSettings(own)
	if err != nil {
		return nil
	}
	for _, n := range r.pieces(doc, Foreign) {
		leftovers = append(leftovers, Leftover{r.PieceAt(n), r.alone(n), r.isIn(n, shared) && !r.holdsSecret(n)})
	}
	return leftovers
}

// alone gives portable settings that have one piece and nothing else.
func (r Rules) alone(n *jsondoc.Node) []byte {
	if isPlugin(n) {
		return jsondoc.Canonical(map[string]any{"enabledPlugins": map[string]any{n.Key(): r.portablePiece(n)}})
	}
	group := termsOf(groupOf(n).Value())
	group["hooks"] = []any{r.portablePiece(n)}
	return jsondoc.Canonical(map[string]any{"hooks": map[string]any{groupOf(n).Parent().Key(): []any{group}}})
}

func (r Rules) isIn(n *jsondoc.Node, settings []byte) bool {
	piece := r.alone(n)
	return slices.ContainsFunc(allPieces(jsondoc.RootOf(settings)), func(other *jsondoc.Node) bool { return slices.Equal(r.alone(other), piece) })
}

func (r Rules) holdsSecret(piece *jsondoc.Node) bool {
	return slices.ContainsFunc(inForce(piece), func(n *jsondoc.Node) bool {
		_, secrets := newHost(r).portableText(n)
		return slices.ContainsFunc(secrets, func(value string) bool { return !strings.Contains(value, SecretMarker) })
	})
}

// Has reports whether settings have the piece that other settings have alone.
func (r Rules) Has(settings, piece []byte) bool {
	return slices.ContainsFunc(allPieces(jsondoc.RootOf(piece)), func(n *jsondoc.Node) bool { return r.isIn(n, settings) })
}

// PieceIn describes the piece that some settings have alone.
func (r Rules) PieceIn(settings []byte) (piece Piece) {
	for _, n := range allPieces(jsondoc.RootOf(settings)) {
		piece = r.PieceAt(n)
	}
	return piece
}

// Withdraw takes out of a host's own settings the Leftovers that are given. One that has been edited since stays.
func (r Rules) Withdraw(own []byte, pieces [][]byte) ([]byte, error) {
	return cut(own, func(doc *jsondoc.Doc) []*jsondoc.Node {
		return slices.DeleteFunc(r.pieces(doc, Foreign), func(n *jsondoc.Node) bool {
			return r.holdsSecret(n) || !slices.ContainsFunc(pieces, func(piece []byte) bool { return r.isIn(n, piece) })
		})
	})
}

// OwnPieces lists the pieces of a host's own settings that never leave it.
func (r Rules) OwnPieces(doc *jsondoc.Doc) []*jsondoc.Node { return r.pieces(doc, Alone, Foreign) }

// PiecesWhere gives the chosen pieces of some settings, each alone.
func (r Rules) PiecesWhere(settings []byte, chosen func(Piece) bool) (pieces [][]byte) {
	for _, n := range allPieces(jsondoc.RootOf(settings)) {
		if chosen(r.PieceAt(n)) {
			pieces = append(pieces, r.alone(n))
		}
	}
	return pieces
}
