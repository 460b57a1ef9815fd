package portable

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
	"hsync/internal/secret"
)

// Convert gives the form in which a file travels, or else the reason to withhold it. A reason
// starts with "secret: ", "unparsed: " or "ignored: " and never quotes a secret.
func (r Rules) Convert(path string, data []byte) (portable []byte, withhold string) {
	if anyCovers(r.Withheld, path) {
		return nil, "ignored: hsync.toml ignores it, and that has not been accepted yet"
	}
	if !IsSettings(path) {
		if found := r.unshared(path, data); len(found) > 0 && !anyCovers(r.NotSecret, path) {
			return nil, fmt.Sprintf("secret: %s on line %d", found[0].Kind, found[0].Line)
		}
		return data, ""
	}
	doc, err := parseSettings(data)
	if err != nil {
		return nil, "unparsed: " + err.Error()
	}
	if doc.Root() == nil { // A redirect empties a file before it writes.
		return nil, "unparsed: the file is blank; write {} for no settings"
	}
	if err := refuseSecretKeys(doc); err != nil {
		return nil, "secret: " + err.Error()
	}
	h := newHost(r)
	h.aside = enclosing(r.pieces(doc, Alone, Foreign))
	return jsondoc.Canonical(h.portableObject(doc.Root())), ""
}

// refuseSecretKeys is needed because only values are masked.
func refuseSecretKeys(doc *jsondoc.Doc) error {
	for n := range doc.Root().All() {
		if found := secret.Find([]byte(n.Key())); len(found) > 0 {
			return errors.New(found[0].Kind + " that cannot be masked")
		}
	}
	return nil
}

func parseSettings(data []byte) (*jsondoc.Doc, error) {
	doc, err := jsondoc.Parse(data)
	if err == nil && doc.Root() != nil && doc.Root().Kind() != jsondoc.Object {
		return nil, errors.New("the top value is not an object")
	}
	return doc, err
}

// host converts settings between one host's form and the portable one.
type host struct {
	home
	keys   []string
	shared []Share
	// aside has the pieces that are left out of the portable form, and whatever holds nothing else.
	aside map[*jsondoc.Node]bool
}

func newHost(r Rules) host { return host{home: newHome(r), keys: r.ownKeys(), shared: r.Shared} }

// Value gives any part of settings, or of the client's state file, in portable form.
func (r Rules) Value(n *jsondoc.Node) any { return newHost(r).portableValue(n) }

func (h host) portableValue(n *jsondoc.Node) any {
	switch n.Kind() {
	case jsondoc.Object:
		return h.portableObject(n)
	case jsondoc.Array:
		items := []any{}
		for _, item := range n.Items() {
			if !h.aside[item] {
				items = append(items, h.portableValue(item))
			}
		}
		return items
	}
	if text, secrets := h.portableText(n); n.Kind() == jsondoc.String || len(secrets) > 0 {
		return text
	}
	return n.Value()
}

func (h host) portableObject(n *jsondoc.Node) map[string]any {
	members := n.Members()
	// Two spellings of one path become one key; sorting keeps file order out of which wins.
	slices.SortFunc(members, func(a, b *jsondoc.Node) int { return strings.Compare(a.Key(), b.Key()) })
	object := map[string]any{}
	for _, m := range members {
		if !h.staysHere(m) {
			object[h.portableKey(m.Key())] = h.portableValue(m)
		}
	}
	return object
}

func (h host) portableKey(key string) string { return h.tokenise(key, false) }

// portableText tokenises before it masks, so what counts as a secret never depends on the home folder.
func (h host) portableText(n *jsondoc.Node) (text string, secrets []string) {
	return h.mask(n, h.tokenise(opaque.Text(n), isCommand(n)))
}

// staysHere reports a host key, or an object that is there only to hold some: a host with
// env.PATH alone must equal a host with no env.
func (h host) staysHere(member *jsondoc.Node) bool {
	if h.aside[member] || len(h.keys) == 0 {
		return h.aside[member]
	}
	key := dotted(member)
	return slices.Contains(h.keys, key) ||
		member.Kind() == jsondoc.Object &&
			slices.ContainsFunc(h.keys, func(k string) bool { return strings.HasPrefix(k, key+".") }) &&
			!slices.ContainsFunc(member.Members(), func(m *jsondoc.Node) bool { return !h.staysHere(m) })
}

func dotted(n *jsondoc.Node) string { return strings.Join(n.Path(), ".") }

// isCommand reports whether a shell reads the string.
func isCommand(n *jsondoc.Node) bool {
	switch n.Key() {
	case "command":
		return n.Parent().Get("args") == nil && n.Parent().Parent().Key() != "mcpServers"
	case "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "headersHelper",
		"customHeadersHelper", "proxyAuthHelper":
		return true
	}
	return false
}
