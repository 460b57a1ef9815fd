package permissions

import (
	"slices"
	"strings"

	"hsync/internal/jsondoc"
)

// Entries reads a list of rules or names, written as one or as text with commas or spaces outside parentheses.
func Entries(value *jsondoc.Node) (entries []string) {
	for _, item := range slices.Concat([]*jsondoc.Node{value}, value.Items()) {
		depth := 0
		entries = append(entries, strings.FieldsFunc(item.Text(), func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth--
			}
			return depth <= 0 && strings.ContainsRune(" \t\r\n,\"'[]", r)
		})...)
	}
	return entries
}
