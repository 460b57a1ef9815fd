package harness

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"

	"hsync/checks/client"
	"hsync/internal/textual"
)

// matchTimeout stops a pattern that backtracks without end.
const matchTimeout = 250 * time.Millisecond

// matcher is a hook's matcher as the client reads it: everything, a list of exact names, or a JavaScript regex.
type matcher struct {
	all     bool
	names   []string
	pattern *regexp2.Regexp
	err     error
	renamed map[string]string
}

// foreignGroup finds (?i), (?P<name>, (?#, (?> and the like, which regexp2 takes and JavaScript refuses.
var foreignGroup = textual.Lazy(`(?:^|[^\\])\(\?(?:[a-z-]+\)|[P#>'(])`)

// plainEscapes covers the escapes that mean something to regexp2 and are plain letters to JavaScript.
var plainEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\A`, "A", `\z`, "z", `\Z`, "Z", `\G`, "G", `\p`, "p", `\P`, "P", `\a`, "a", `\e`, "e")
})

func compileMatcher(text string, schema *client.Schema) matcher {
	m := matcher{renamed: schema.RenamedTools}
	switch {
	case text == "" || text == "*":
		m.all = true
	case isNameList(text, schema):
		for _, name := range strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ',' }) {
			m.names = append(m.names, strings.TrimSpace(name))
		}
	case foreignGroup().MatchString(text):
		m.err = errors.New("JavaScript has no such (? group")
	default:
		if m.pattern, m.err = regexp2.Compile(plainEscapes().Replace(text), regexp2.ECMAScript); m.err == nil {
			m.pattern.MatchTimeout = matchTimeout
		}
	}
	return m
}

func isNameList(text string, schema *client.Schema) bool {
	allowed := "_|0123456789"
	if schema.Does(client.MatcherCommas) {
		allowed += ", "
	}
	if schema.Does(client.MatcherHyphens) {
		allowed += "-"
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return (r > 'z' || !isLetter(byte(r))) && !strings.ContainsRune(allowed, r) })
}

func (m matcher) accepts(name string) bool {
	if m.pattern != nil {
		matched, err := m.pattern.MatchString(name)
		return matched && err == nil
	}
	return m.all || slices.Contains(m.names, name)
}

// Matches reports whether the hook's matcher accepts a tool, or whatever else its event tests. It does not consider If.
func (h *Hook) Matches(tool string) bool {
	m := h.matcher()
	if h.event != nil && h.event.Matcher == "none" || m.accepts(tool) {
		return true
	}
	for old, current := range m.renamed {
		if current == tool && m.accepts(old) {
			return true
		}
	}
	return false
}

// MatcherNames lists the exact names that the matcher consists of. It is empty for a regex and for "everything".
func (h *Hook) MatcherNames() []string { return h.matcher().names }

// MatcherError says why the matcher is not a JavaScript regex, in which case it matches nothing.
func (h *Hook) MatcherError() error { return h.matcher().err }
