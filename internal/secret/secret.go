// Package secret finds credentials in files and hides them in text.
//
// Find withholds files, so it reports only what is very likely real. Suspects, Redact and
// IsSecretValue guard what is shown or sent, so they also take anything under a secret-sounding name.
package secret

import (
	"bytes"
	"cmp"
	"slices"
)

// Redacted stands where Redact removed something.
const Redacted = "[redacted]"

// Match is one secret. Start and End are offsets in the bytes searched.
type Match struct {
	// Kind is a noun phrase without an article, such as "GitHub token".
	Kind       string
	Line       int
	Start, End int
}

// Find lists the secrets in a file, in order and without overlaps.
func Find(data []byte) []Match {
	low, wide := lowByte(data)
	if !wide {
		return scan(data, false)
	}
	// Secrets are ASCII, so one byte per code unit loses nothing and keeps offsets simple.
	narrow := make([]byte, len(data)/2)
	for i := range narrow {
		if narrow[i] = data[2*i+low]; data[2*i+1-low] != 0 {
			narrow[i] = '?'
		}
	}
	matches := scan(narrow, false)
	for i := range matches {
		matches[i].Start *= 2
		matches[i].End *= 2
	}
	// A tool that appends to a UTF-16 file may write plain bytes.
	if len(matches) == 0 {
		return scan(data, false)
	}
	return matches
}

// lowByte reports whether data starts as UTF-16 does, and which byte of each pair is the low one.
func lowByte(data []byte) (low int, wide bool) {
	switch {
	case len(data) < 4:
		return 0, false
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0 && data[3] == 0:
		return 0, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0 && data[2] == 0:
		return 1, true
	}
	return 0, false
}

// Suspects lists what Redact would hide.
func Suspects(text string) []Match { return scan([]byte(text), true) }

// Redact replaces everything that might be a secret with Redacted.
func Redact(text string) string {
	suspects := Suspects(text)
	if len(suspects) == 0 {
		return text
	}
	var out []byte
	at := 0
	for _, m := range suspects {
		out = append(append(out, text[at:m.Start]...), Redacted...)
		at = m.End
	}
	return string(out) + text[at:]
}

// IsSecretValue reports whether an environment variable, header or flag holds a secret, rather than
// a reference to one or an ordinary setting.
func IsSecretValue(name, value string) bool {
	return soundsSecret(name) && isLiteral(name, value) || len(Suspects(value)) > 0
}

type scanner struct {
	data []byte
	// wary takes doubtful values too.
	wary    bool
	matches []Match
}

func (s *scanner) add(kind string, start, end int) {
	s.matches = append(s.matches, Match{Kind: kind, Start: start, End: end})
}

// each calls visit with the offset of every occurrence of literal.
func (s *scanner) each(literal string, visit func(at int)) {
	for at := 0; ; at += len(literal) {
		i := bytes.Index(s.data[at:], []byte(literal))
		if i < 0 {
			return
		}
		at += i
		visit(at)
	}
}

func scan(data []byte, wary bool) []Match {
	s := scanner{data: data, wary: wary}
	s.longRuns()
	s.each("PRIVATE KEY", s.privateKey)
	s.each("://", s.urlPassword)
	s.passwords()
	if wary {
		s.namedValues()
	}
	slices.SortStableFunc(s.matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Match
	line, at := 1, 0
	for _, m := range s.matches {
		if last := len(merged) - 1; last >= 0 && m.Start < merged[last].End {
			merged[last].End = max(merged[last].End, m.End)
			continue
		}
		line += bytes.Count(data[at:m.Start], []byte{'\n'})
		m.Line, at = line, m.Start
		merged = append(merged, m)
	}
	return merged
}
