package common

import (
	"strings"

	"hsync/checks/harness"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// These find what a shell would expand in a value.
var (
	// AnyVariable leaves out a $ in the middle of a word, as a password may have.
	AnyVariable  = textual.Lazy(`\$\{[A-Za-z_][^{}]*\}|(?:^|[\s:;=])(?:\$[A-Z][A-Z_]+[0-9]*(?:$|[/\\:;\s])|\$\(\w|\$env:\w|%[A-Z][A-Z_]{2,}%)`)
	BareVariable = textual.Lazy(`(?:^|[\s:;=])(?:\$[A-Z][A-Z_]+[0-9]*(?:$|[/\\:;\s])|\$\(\w|%[A-Z][A-Z_]{2,}%)`)
	LeadingTilde = textual.Lazy(`(?:^|[:;=])~[/\\]`)
	// ReadByShell names the variables whose value is expanded later, by whatever uses it.
	ReadByShell = textual.Lazy(`^(?:PS[0-4]|BASH_ENV|ENV|VISUAL)$|(?:COMMAND|CMD|EDITOR|PAGER|TEMPLATE|FORMAT|PROMPT)$`)
)

// WorkOf tells one entry from the next by what it runs.
func WorkOf(n *jsondoc.Node) string {
	for ; n != nil; n = n.Parent() {
		for _, holder := range []*jsondoc.Node{n, n.Get("hooks", "0")} {
			if work := holder.Get("command").Text() + holder.Get("prompt").Text() + holder.Get("url").Text(); work != "" {
				// The folders may differ from host to host.
				return work[strings.LastIndexAny(work, `/\`)+1:]
			}
		}
	}
	return ""
}

// IsParked reports whether a key was renamed to switch it off, since JSON has no comments.
func IsParked(key string) bool {
	return strings.IndexAny(key, "_/#$") == 0 || strings.Contains(strings.ToLower(key), "disabled")
}

func IsFalse(n *jsondoc.Node) bool { return n.Kind() == jsondoc.Bool && !n.Bool() }

func IsEmpty(n *jsondoc.Node) bool {
	return len(n.Items())+len(n.Members()) == 0 && n.Text() == "" && n.Kind() != jsondoc.Bool && n.Kind() != jsondoc.Number
}

// LineOf is where a value of a component stands.
func LineOf(c *harness.Component, n *jsondoc.Node) harness.Location {
	return harness.Location{Path: c.Location.Path, Line: n.Line()}
}

// SubjectOf opens a sentence about a value.
func SubjectOf(n *jsondoc.Node) string {
	switch {
	case n.Parent() == nil:
		return "The file"
	case n.Parent().Kind() == jsondoc.Array:
		return "An entry of " + n.Name()
	}
	return "The value of " + n.Name()
}

var placeholder = textual.Lazy(`(?i)(?:^|[/_-])(?:my|your|some|example|sample|foo|bar|xxx|name|path/to)(?:[/_.-]|$)|/(?:script|hook|file|x)\.\w+$`)

// IsPlaceholder reports whether a path was made up for an example.
func IsPlaceholder(name string) bool { return placeholder().MatchString(name) }
