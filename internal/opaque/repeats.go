package opaque

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// This file finds a password where it is given again with nothing to mark it, as in `login admin WORD`.

// shortestRepeat keeps a short password from being found in every command.
const shortestRepeat = 6

// repeats finds in text each password that n's settings, or its MCP entry, have somewhere.
func repeats(n *jsondoc.Node, text string) (spans []Span) {
	if len(text) < shortestRepeat || !IsVariable(n) && !mayTakeArguments(n) {
		return nil
	}
	for _, password := range passwordsNear(n) {
		for at := 0; strings.Contains(text[at:], password); {
			start := at + strings.Index(text[at:], password)
			at = start + len(password)
			if isArgumentAt(text, start, at) && (start > 0 || n.Key() != "command") {
				spans = append(spans, Span{start, at})
			}
		}
	}
	return spans
}

// mayTakeArguments leaves out the settings that choose among names, such as a model, a matcher or a type.
func mayTakeArguments(n *jsondoc.Node) bool {
	return strings.ContainsAny(n.Text(), " =") || n.Parent().Key() == "args"
}

// isArgumentAt is false for part of a longer word, of a path or of an address.
func isArgumentAt(text string, start, end int) bool {
	return (start == 0 || strings.IndexByte(" \t\n\"'=:,", text[start-1]) >= 0) &&
		(end == len(text) || strings.IndexByte(" \t\r\n\"'\\:,;&|)@*", text[end]) >= 0)
}

// passwordsUnder has the passwords of each document that is in use, as every one of its values asks for them.
var passwordsUnder sync.Map

func passwordsNear(n *jsondoc.Node) []string {
	for n.Parent() != nil && n.Parent().Key() != "mcpServers" {
		n = n.Parent()
	}
	key := weak.Make(n)
	if known, ok := passwordsUnder.Load(key); ok {
		return known.([]string) //nolint:errcheck // It holds nothing else.
	}
	passwords := findPasswords(n)
	passwordsUnder.Store(key, passwords)
	runtime.AddCleanup(n, func(key weak.Pointer[jsondoc.Node]) { passwordsUnder.Delete(key) }, key)
	return passwords
}

func findPasswords(root *jsondoc.Node) (passwords []string) {
	for n := range root.All() {
		text := Text(n)
		spans := byItself(n, text)
		// A key is often a word for "none", as in ANTHROPIC_AUTH_TOKEN=ollama, and that word has other uses.
		if len(spans) > 0 && IsVariable(n) && !isPasswordName(n.Key()) {
			spans = InLine(text)
		}
		for _, span := range spans {
			if value := strings.TrimSpace(text[span.Start:span.End]); len(value) >= shortestRepeat && !secret.IsStockWord(value) {
				passwords = append(passwords, strings.Clone(value))
			}
		}
	}
	return lists.Distinct(passwords)
}

func isPasswordName(name string) bool {
	return slices.ContainsFunc(secret.Words(name), func(word string) bool {
		return strings.Contains(word, "pass") || textual.Among(word, "pw pwd pin secret")
	})
}
