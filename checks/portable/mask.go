package portable

import (
	"fmt"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
)

// Mask gives settings as they are written, less what Convert leaves out and with SecretMarker for each secret.
func (r Rules) Mask(data []byte) ([]byte, error) {
	doc, err := parseSettings(data)
	if err != nil {
		return nil, err
	}
	if pieces := r.pieces(doc, Alone, Foreign); len(pieces) > 0 {
		// Masking comes first, as a piece may be what marks a password that the rest repeats.
		masked := newHost(r).maskAll(doc, data)
		rest, err := cut(masked, func(doc *jsondoc.Doc) []*jsondoc.Node { return r.pieces(doc, Alone, Foreign) })
		if err != nil {
			return nil, err
		}
		return r.Mask(rest)
	}
	if members := r.hostMembers(doc); len(members) > 0 {
		splice, err := doc.Delete(members[0])
		if err != nil {
			return nil, err
		}
		return r.Mask(jsondoc.Apply(data, splice))
	}
	if err := refuseSecretKeys(doc); err != nil {
		return nil, fmt.Errorf("a key holds a secret: %w", err)
	}
	return newHost(r).maskAll(doc, data), nil
}

// Restate gives portable settings that were stored under other rules, or by another release, as these rules would
// have them. Anything else comes back as it is.
func (r Rules) Restate(stored []byte) []byte {
	doc, err := parseSettings(stored)
	if err != nil {
		return stored
	}
	return newHost(r).maskAll(doc, stored)
}

func (h host) maskAll(doc *jsondoc.Doc, data []byte) []byte {
	return rewrite(doc, data, func(n *jsondoc.Node) (any, bool) {
		text, secrets := h.maskAsWritten(n)
		return text, len(secrets) > 0
	})
}

func (h host) maskAsWritten(n *jsondoc.Node) (string, []string) { return h.mask(n, opaque.Text(n)) }

// Unmask puts this host's secrets, keys and pieces into masked settings. A marker stays where it has no secret.
func (r Rules) Unmask(masked, own []byte) []byte {
	// A copy replaces this host's own version of a piece that it has too.
	if doc, err := parseSettings(masked); err == nil {
		copied := r.pieces(doc, Alone)
		if rest, err := cut(own, func(doc *jsondoc.Doc) []*jsondoc.Node { return r.versionsOf(copied, r.pieces(doc, Alone)) }); err == nil {
			own = rest
		}
	}
	data, err := r.aroundPieces(masked, own, func(masked, own []byte) ([]byte, error) { return r.unmask(masked, own), nil })
	if err != nil {
		return masked
	}
	return data
}

func (r Rules) unmask(masked, own []byte) []byte {
	doc, err := parseSettings(masked)
	ownDoc, ownErr := parseSettings(own)
	if err != nil || ownErr != nil {
		return masked
	}
	vault := newVault(ownDoc, doc, asWritten, newHost(r).maskAsWritten)
	return r.withHostKeysOf(ownDoc, rewrite(doc, masked, func(n *jsondoc.Node) (any, bool) {
		if n.Overridden() || !strings.Contains(n.Text(), SecretMarker) {
			return nil, false
		}
		if same := vault.same(n); same != nil {
			return same.Value(), true
		}
		return vault.fill(n, n.Text())
	}))
}

// rewrite replaces the scalars for which change gives a new value, overridden ones included.
func rewrite(doc *jsondoc.Doc, data []byte, change func(*jsondoc.Node) (any, bool)) []byte {
	var splices []jsondoc.Splice
	for n := range doc.Root().All() {
		if value, ok := change(n); ok {
			splice, _ := doc.Replace(n, value) // a scalar always encodes
			splices = append(splices, splice)
		}
	}
	return jsondoc.Apply(data, splices...)
}

// mask puts SecretMarker in place of each opaque part of the text of n that is not shared, and returns them in order.
func (h host) mask(n *jsondoc.Node, text string) (masked string, secrets []string) {
	spans := slices.DeleteFunc(opaque.In(n, text), func(span opaque.Span) bool { return h.isShared(n, text[span.Start:span.End]) })
	for _, span := range spans {
		secrets = append(secrets, text[span.Start:span.End])
	}
	return opaque.Replace(text, spans, SecretMarker), secrets
}

// nameOf is a member's key. An element goes by the flag before it, or else by its list.
func nameOf(n *jsondoc.Node) string {
	list := n.Parent()
	if list.Kind() != jsondoc.Array {
		return n.Key()
	}
	if list.Key() != "args" || strings.HasPrefix(n.Text(), "--") {
		return list.Key()
	}
	items := list.Items()
	if i := slices.Index(items, n); i > 0 && strings.HasPrefix(items[i-1].Text(), "--") && !strings.Contains(items[i-1].Text(), "=") {
		return items[i-1].Text()
	}
	return list.Key()
}

// Shown gives a file as a plan may print it, with the secrets of settings masked. hidden is set when nothing of it
// should be printed.
func (r Rules) Shown(path string, data []byte) (shown []byte, hidden bool) {
	switch {
	case len(data) == 0:
		return nil, false
	case IsSettings(path) || strings.HasSuffix(path, "settings.local.json"):
		masked, err := r.Mask(data)
		return masked, err != nil
	case strings.HasSuffix(path, ".mcp.json"):
		// The redactor knows its values only if it parses.
		if _, err := jsondoc.Parse(data); err != nil {
			return nil, true
		}
	}
	return data, isPrivateFile(strings.ToLower(path[strings.LastIndex(path, "/")+1:])) || len(r.unshared(path, data)) > 0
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
	keys := r.ownKeys()
	for n := range doc.Root().All() {
		if !n.Overridden() && slices.Contains(keys, dotted(n)) {
			members = append(members, n)
		}
	}
	return members
}
