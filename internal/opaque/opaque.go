// Package opaque says which parts of a structured value, such as a setting or an MCP entry, are not known to be plain.
//
// Text is plain when it reads as words, numbers, paths and punctuation, and stands in no place that is meant for a
// credential. Everything else is opaque, whether or not it is a secret. Hosts must agree on this, so a change here needs
// a new version in package portable.
package opaque

import (
	"cmp"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// Marker stands for an opaque part in settings that travel, and in those of a host that lacks it.
const Marker = "{{hsync:secret}}"

// Span is an opaque part of a text, by byte offsets.
type Span struct{ Start, End int }

// InLine lists the opaque parts of a command line, an address or a rule, in order and without overlaps.
func InLine(text string) []Span { return merged(inLine(text, nil)) }

// rule matches a permission rule, whose brackets and final :* are no part of any value.
var rule = textual.Lazy(`(?s)^[A-Z][a-z]+(?:[A-Z][a-z]+)?\((.+?)(?::\*)?\)$`)

// inLine takes the words of the command that come before text, if text is one argument.
func inLine(text string, before []string) []Span {
	if before != nil {
		return search(text, before)
	}
	return plainLines.search(text)
}

func search(text string, before []string) []Span {
	if m := rule().FindStringSubmatchIndex(text); m != nil {
		spans := search(text[m[2]:m[3]], nil)
		for i := range spans {
			spans[i] = Span{spans[i].Start + m[2], spans[i].End + m[2]}
		}
		return spans
	}
	spans := slices.Concat(assigned(text), flagged(text, before), logins(text), unreadable(text))
	for _, match := range secret.Find([]byte(text)) {
		spans = append(spans, Span{match.Start, match.End})
	}
	return spans
}

// In lists the opaque parts of the scalar n. text is its Text, in which the home folder may have been respelt.
func In(n *jsondoc.Node, text string) []Span {
	spans, repeated := byItself(n, text), repeats(n, text)
	if len(repeated) > 0 && IsVariable(n) {
		return []Span{{0, len(text)}}
	}
	return merged(append(spans, repeated...))
}

// byItself is In without regard to the rest of the document.
func byItself(n *jsondoc.Node, text string) []Span {
	if text == "" {
		return nil
	}
	if isNamedSecret(n, text) {
		return []Span{{0, len(text)}}
	}
	if n.Kind() != jsondoc.String || isIdentifier(n, text) {
		return nil
	}
	if IsVariable(n) && InVariable(n.Key(), text) {
		return []Span{{0, len(text)}}
	}
	before := argumentsBefore(n)
	spans := inLine(text, before)
	switch {
	case before != nil:
		spans = append(spans, inArgument(text, before)...)
	case n.Key() == "url":
		spans = append(spans, user(text)...)
	case PrintsCredential(n):
		spans = append(spans, printed(text)...)
	}
	return merged(spans)
}

// InVariable reports whether the value of an environment variable or a header is opaque.
func InVariable(name, value string) bool {
	return holdsSecret(name, value) || len(inLine(value, nil)) > 0 || isOddValue(value)
}

// Text is a string's value or a number's spelling, and empty for any other kind.
func Text(n *jsondoc.Node) string {
	if n.Kind() == jsondoc.Number {
		return jsondoc.Compact(n.Value())
	}
	return n.Text()
}

// Values lists the opaque texts under root, which is a settings file or any part of one, or an MCP entry.
func Values(root *jsondoc.Node) []string {
	var values []string
	for n := range root.All() {
		for _, span := range ValueSpans(n) {
			values = append(values, Text(n)[span.Start:span.End])
		}
	}
	return lists.Distinct(values)
}

// ValueSpans says where Values finds them in the Text of one node. A variable gives its whole value and also each
// part that made it opaque.
func ValueSpans(n *jsondoc.Node) []Span {
	text := Text(n)
	spans := byItself(n, text)
	if len(spans) > 0 && IsVariable(n) {
		spans = append(spans, InLine(text)...)
	}
	return spans
}

// Replace puts marker in the place of each span.
func Replace(text string, spans []Span, marker string) string {
	matches := lists.Map(spans, func(span Span) secret.Match { return secret.Match{Start: span.Start, End: span.End} })
	return secret.Replace(text, matches, marker)
}

// Hide gives a command line, an address or a rule as it may be shown.
func Hide(text string) string { return Replace(text, InLine(text), secret.Redacted) }

// Shown gives a scalar as it may be shown. It reads the same on a host that has the value and on one that lacks it.
func Shown(n *jsondoc.Node) string {
	return strings.ReplaceAll(Replace(Text(n), In(n, Text(n)), Marker), Marker, secret.Redacted)
}

// IsVariable reports an environment variable or a header. Such a value is plain or opaque as a whole.
func IsVariable(n *jsondoc.Node) bool {
	return n.Parent().Kind() == jsondoc.Object && textual.Among(n.Parent().Key(), "env headers")
}

// PrintsCredential reports a command whose output the client signs in with.
func PrintsCredential(n *jsondoc.Node) bool {
	return textual.Among(n.Key(), "apiKeyHelper awsCredentialExport proxyAuthHelper") || strings.HasSuffix(strings.ToLower(n.Key()), "headershelper")
}

func isNamedSecret(n *jsondoc.Node, text string) bool {
	name := n.Key()
	if n.Parent().Kind() == jsondoc.Array {
		name = n.Parent().Key()
	}
	// These are keyed by names such as rotate-secret.
	if textual.Among(n.Parent().Key(), "skillOverrides enabledPlugins") {
		return false
	}
	return holdsSecret(name, text)
}

// isIdentifier reports the places where the client documents a value that looks random and names something.
func isIdentifier(n *jsondoc.Node, text string) bool {
	key := n.Key()
	if n.Parent().Kind() == jsondoc.Array {
		key = n.Parent().Key()
	}
	inSource := n.Parent().Key() == "source"
	return key == "forceLoginOrgUUID" || inSource && textual.Among(key, "sha ref repo") && commitOrRepository().MatchString(text)
}

var commitOrRepository = textual.Lazy(`^(?:[0-9a-f]{7,40}|[\w-]+/[\w.-]+)$`)

// argumentsBefore gives the program and the earlier arguments, or nil if n is no argument.
func argumentsBefore(n *jsondoc.Node) []string {
	list := n.Parent()
	if list.Kind() != jsondoc.Array || !textual.Among(list.Key(), "args argv command serverCommand") {
		return nil
	}
	items := list.Items()
	earlier := lists.Map(items[:slices.Index(items, n)], (*jsondoc.Node).Text)
	return append([]string{list.Parent().Get("command").Text()}, earlier...)
}

func merged(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var out []Span
	for _, span := range spans {
		if last := len(out) - 1; last >= 0 && span.Start <= out[last].End {
			out[last].End = max(out[last].End, span.End)
		} else {
			out = append(out, span)
		}
	}
	return out
}
