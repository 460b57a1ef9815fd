package portable

import (
	"fmt"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
	"hsync/internal/secret"
)

// Mask gives settings as they are written, less the host keys and with SecretMarker for each secret.
func (r Rules) Mask(data []byte) ([]byte, error) {
	data, err := r.withoutHostKeys(data)
	if err != nil {
		return nil, err
	}
	doc, err := parseSettings(data)
	if err != nil {
		return nil, err
	}
	masked := rewrite(doc, data, func(n *jsondoc.Node) (any, bool) {
		text, secrets := mask(n, scalarText(n))
		return text, len(secrets) > 0
	})
	if err := refuseSecrets("", masked); err != nil {
		return nil, fmt.Errorf("cannot mask the %w", err)
	}
	return masked, nil
}

// Unmask puts this host's secrets and host keys into masked settings. A marker stays where it has none.
func (r Rules) Unmask(masked, own []byte) []byte {
	doc, err := parseSettings(masked)
	ownDoc, ownErr := parseSettings(own)
	if err != nil || ownErr != nil {
		return masked
	}
	vault := newVault(ownDoc, asWritten, func(n *jsondoc.Node) (string, []string) { return mask(n, scalarText(n)) })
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

// mask puts SecretMarker in place of each secret in the text of n, and returns them in order.
func mask(n *jsondoc.Node, text string) (masked string, secrets []string) {
	if text == "" {
		return "", nil
	}
	if isSecretSlot(n) && secret.IsSecretValue(nameOf(n), text) {
		return SecretMarker, []string{text}
	}
	at := 0
	for _, m := range secret.Suspects(text) {
		masked += text[at:m.Start] + SecretMarker
		secrets = append(secrets, text[m.Start:m.End])
		at = m.End
	}
	return masked + text[at:], secrets
}

// isSecretSlot reports a place where a secret is the whole value rather than part of it.
func isSecretSlot(n *jsondoc.Node) bool {
	switch n.Parent().Key() {
	case "env", "headers":
		return true
	case "skillOverrides", "enabledPlugins": // keyed by names such as rotate-secret
		return false
	}
	return !isCommand(n) && secret.IsSecretValue(nameOf(n), "any")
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
