package portable

import (
	"bytes"
	"slices"
	"strings"

	"hsync/internal/charset"
	"hsync/internal/jsondoc"
)

// Part is what one host has of the settings that are not the same for all. The zero Part is all of them.
type Part struct {
	// Overrides are dotted keys for which this host keeps its own value, while the others share one.
	Overrides []string
	// Place may be nil. Key changes whenever its answers may.
	Place func(Piece) Belonging `cbor:"-"`
	Key   string
}

// IsWhole reports whether the host is sure to have the settings as they are shared.
func (p Part) IsWhole() bool { return p.Place == nil && len(p.Overrides) == 0 }

// Proposed is the Part for a folder or a revision, in which every host judges its own. Only what is this host's alone
// stays out of it.
func (p Part) Proposed() Part {
	if p.Place == nil {
		return Part{}
	}
	return Part{Key: "proposed " + p.Key, Place: func(piece Piece) Belonging {
		if p.Place(piece) == Alone {
			return Alone
		}
		return Common
	}}
}

// Piece is a hook's handler in portable form, or the setting that enables a plugin.
type Piece struct {
	Event, Matcher string
	Handler        *jsondoc.Node
	Plugin         string
}

// Belonging is what a piece is to one host.
type Belonging int

// The kinds of belonging.
const (
	// Common is a piece that this host shares with others.
	Common Belonging = iota
	// Alone is one that is this host's alone, and never leaves it.
	Alone
	// Foreign is one that belongs to other hosts. It is neither written here nor sent from here.
	Foreign
)

// ownKeys lists the keys whose values stay on this host.
func (r Rules) ownKeys() []string { return slices.Concat(r.HostKeys, r.Part.Overrides) }

// allPieces lists the handlers and the plugins of some settings.
func allPieces(root *jsondoc.Node) (pieces []*jsondoc.Node) {
	for _, event := range root.Get("hooks").Members() {
		for _, group := range event.Items() {
			pieces = append(pieces, group.Get("hooks").Items()...)
		}
	}
	return append(pieces, root.Get("enabledPlugins").Members()...)
}

func isPlugin(piece *jsondoc.Node) bool { return piece.Parent().Kind() == jsondoc.Object }

func groupOf(handler *jsondoc.Node) *jsondoc.Node { return handler.Parent().Parent() }

// PieceAt describes a handler or a member of enabledPlugins. Every host gets the same for the same piece.
func (r Rules) PieceAt(n *jsondoc.Node) Piece {
	if isPlugin(n) {
		return Piece{Plugin: n.Key()}
	}
	group := groupOf(n)
	handler := jsondoc.Compact(r.portablePiece(n))
	return Piece{Event: group.Parent().Key(), Matcher: group.Get("matcher").Text(), Handler: jsondoc.RootOf([]byte(handler))}
}

// portablePiece leaves alone the home token of one that is portable already.
func (r Rules) portablePiece(n *jsondoc.Node) any {
	for inner := range n.All() {
		if hasToken(inner.Text()) {
			return n.Value()
		}
	}
	return host{home: newHome(r), shared: r.Shared}.portableValue(n)
}

// pieces lists those that belong to this host in one of some ways.
func (r Rules) pieces(doc *jsondoc.Doc, kinds ...Belonging) []*jsondoc.Node {
	if r.Part.Place == nil {
		return nil
	}
	return slices.DeleteFunc(allPieces(doc.Root()), func(n *jsondoc.Node) bool {
		return !slices.Contains(kinds, r.Part.Place(r.PieceAt(n)))
	})
}

// enclosing has some pieces, and each group, list and object that is there only to hold them.
func enclosing(pieces []*jsondoc.Node) map[*jsondoc.Node]bool {
	all := map[*jsondoc.Node]bool{}
	for _, n := range pieces {
		all[n] = true
		for up := n.Parent(); up.Parent() != nil; up = up.Parent() {
			children := append(up.Members(), up.Items()...)
			if isGroup(up) && up.Parent().Kind() == jsondoc.Array {
				children = []*jsondoc.Node{up.Get("hooks")}
			}
			if slices.ContainsFunc(children, func(child *jsondoc.Node) bool { return !all[child] }) {
				break
			}
			all[up] = true
		}
	}
	return all
}

// outermost is the largest part of settings that holds a piece and is among some.
func outermost(n *jsondoc.Node, among map[*jsondoc.Node]bool) *jsondoc.Node {
	for among[n.Parent()] {
		n = n.Parent()
	}
	return n
}

// cut takes the chosen pieces out of settings, with whatever held nothing else. The rest keeps its layout.
func cut(data []byte, choose func(*jsondoc.Doc) []*jsondoc.Node) ([]byte, error) {
	for {
		doc, err := parseSettings(data)
		if err != nil {
			return nil, err
		}
		pieces := choose(doc)
		if len(pieces) == 0 {
			return data, nil
		}
		splice, err := doc.Delete(outermost(pieces[0], enclosing(pieces)))
		if err != nil {
			return nil, err
		}
		data = jsondoc.Apply(data, splice)
	}
}

// WithoutForeign gives settings with the pieces of other hosts blanked out, so that every line keeps its number. It is
// nil if there are none.
func (r Rules) WithoutForeign(data []byte) []byte {
	data = charset.Decode(data)
	for blanked := []byte(nil); ; blanked = data {
		doc, err := parseSettings(data)
		if err != nil {
			return nil
		}
		pieces := r.pieces(doc, Foreign)
		if len(pieces) == 0 {
			return blanked
		}
		splice, err := doc.Delete(outermost(pieces[0], enclosing(pieces)))
		if err != nil {
			return nil
		}
		lines := bytes.Repeat([]byte("\n"), bytes.Count(data[splice.Start:splice.End], []byte("\n")))
		data = slices.Concat(data[:splice.Start], lines, data[splice.End:])
	}
}

func hasToken(text string) bool { return strings.Contains(text, HomeToken) }
