package secret

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// class is a set of kinds of byte.
type class uint8

const (
	lower class = 1 << iota
	upper
	digit
	dash  // - and _
	slash // + and /, as in base64
	dot
	blank
	quote

	alnum = lower | upper | digit
	word  = alnum | dash
	token = word | slash | dot
)

var classes = func() (table [256]class) {
	for i, members := range [...]string{
		"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "-_", "+/", ".", " \t", "\"'`\\",
	} {
		for _, c := range []byte(members) {
			table[c] = 1 << i
		}
	}
	return table
}()

func is(c byte, set class) bool { return classes[c]&set != 0 }

// forward is the end of the run of set that starts at i.
func forward(data []byte, i int, set class) int {
	for i < len(data) && is(data[i], set) {
		i++
	}
	return i
}

// back is the start of the run of set that ends at i.
func back(data []byte, i int, set class) int {
	for i > 0 && is(data[i-1], set) {
		i--
	}
	return i
}

// until is the offset of the first of stops at or after i, looking no further than limit bytes.
func until(data []byte, i int, stops string, limit int) int {
	end := min(len(data), i+limit)
	if n := bytes.IndexAny(data[i:end], stops); n >= 0 {
		return i + n
	}
	return end
}

func classesIn(text []byte) (seen class) {
	for _, c := range text {
		seen |= classes[c]
	}
	return seen
}

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}

func hasSuffix(data []byte, suffix string) bool {
	return len(data) >= len(suffix) && string(data[len(data)-len(suffix):]) == suffix
}

// oneOf reports whether w is in a list of words that each have a space on both sides.
func oneOf(w, list string) bool { return strings.Contains(list, " "+w+" ") }

// looksRandom tells generated text from words and identifiers by how often it switches between
// lower case, upper case and digits.
func looksRandom(text []byte) bool {
	switches, length, capitals := 0, 0, 0
	var previous class
	for _, c := range text {
		current := classes[c] & alnum
		if current != 0 {
			length++
			if previous != 0 && previous != current && (previous != upper || current != lower) {
				switches++
			}
		}
		if current == upper {
			capitals++
		}
		previous = current
	}
	switch {
	case switches < 4:
		return false
	case classesIn(text)&digit == 0:
		return length >= 32 && capitals*4 > length && switches*8 > length
	case length < 32:
		return switches*4 >= length
	}
	return switches*6 >= length
}

var placeholderWords = []string{
	"xxxx", "example", "your", "placeholder", "dummy", "fake", "sample", "redacted", "changeme", "replace", "insert",
	"secret", "token", "passw", "-here", "_here", "test-", "test_", "...", "***",
}

// isPlaceholder reports text that a person made up: it says so, or mostly repeats or counts.
func isPlaceholder(text []byte) bool {
	folded := strings.ToLower(string(text))
	for _, w := range placeholderWords {
		// Random text spells a short word now and then, but seldom in one case.
		if i := strings.Index(folded, w); i >= 0 && classesIn(text[min(i+1, len(text)):min(i+len(w), len(text))])&alnum != lower|upper {
			return true
		}
	}
	steps := 0
	for i := 1; i < len(folded); i++ {
		if folded[i]-folded[i-1] <= 1 {
			steps++
		}
	}
	return steps*2 > len(folded)
}

// isGenerated is the test for a value that only its surroundings mark as a secret.
func isGenerated(text []byte) bool {
	if !looksRandom(text) || isPlaceholder(text) {
		return false
	}
	// Sample manifests hold such words as "password" in base64.
	if decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(string(text), "=")); err == nil &&
		utf8.Valid(decoded) && isPlaceholder(decoded) {
		return false
	}
	folded := strings.ToLower(string(text))
	for _, doodle := range [...]string{"abc123", "123456", "abcdef", "a1b2c3", "1a2b3c", "550e8400-e29b", "123e4567-e89b"} {
		if strings.Contains(folded, doodle) {
			return false
		}
	}
	return true
}
