// Package textual holds the two ways in which checks recognise text: a list of words, and a pattern.
package textual

import (
	"regexp"
	"strings"
	"sync"
)

// Lazy compiles a pattern when it is first used, which keeps it out of the program's start-up.
func Lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Among reports whether word is one of a list of words separated by white space.
func Among(word, words string) bool {
	if !strings.Contains(words, word) {
		return false
	}
	for w := range strings.FieldsSeq(words) {
		if w == word {
			return true
		}
	}
	return false
}
