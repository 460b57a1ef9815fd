package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
)

// section is a table with fixed keys.
type section struct {
	name, where string
	keys        []string
}

var sections = []section{
	{"", "at the top of the file, before any table", []string{"version", "fail_on", "files", "routes", "waiver", "share", "only", "override", "sync", "live", "expect"}},
	{"files", "under [files]", []string{"include", "ignore", "not_secret"}},
	{"waiver", "under [[waiver]]", []string{"id", "path", "finding", "severity", "reason", "expires"}},
	{"share", "under [[share]]", []string{"key", "sha256", "path"}},
	{"only", "under [[only]]", []string{"os", "host", "except", "paths", "components", "keys"}},
	{"override", "under [[override]]", []string{"host", "keys"}},
	{"sync", "under [sync]", []string{"strict"}},
	{"live", "under [live]", []string{"require", "exempt", "allow", "stores", "mcp"}},
	{"expect", "under [[expect]]", []string{"hook", "event", "tool", "input", "decision"}},
}

// homeOf says where a key belongs, or nothing if it is no key of the format.
func homeOf(key string) string {
	for _, s := range sections {
		if slices.Contains(s.keys, key) {
			return s.where
		}
	}
	return ""
}

// table reads typed values from one TOML table. A fault goes to the document, and the value read is then zero.
type table struct {
	doc    *document
	name   string
	at     address
	values map[string]any
}

// fail blames a key's line, or the table's own when the key is not there.
func (t table) fail(key, format string, args ...any) {
	t.doc.fail(t.at.child(key), fmt.Sprintf(format, args...))
}

func (t table) has(key string) bool {
	_, given := t.values[key]
	return given
}

// allow refuses any key that the table's section does not have.
func (t table) allow() {
	known := sections[slices.IndexFunc(sections, func(s section) bool { return s.name == t.name })].keys
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(known, key) {
			t.fail(key, "unknown key %s: %s", quote(key), suggest(key, known))
			return
		}
	}
}

func suggest(key string, known []string) string {
	typed := strings.ToLower(shorten(key))
	distance := func(known string) int { return levenshtein.ComputeDistance(typed, known) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	switch home := homeOf(key); {
	case home != "" && distance(nearest) > 1:
		return "it belongs " + home
	case distance(nearest) <= max(2, len(nearest)/2):
		return "did you mean " + nearest + "?"
	}
	return "the keys here are " + strings.Join(known, ", ")
}

func (t table) text(key string) string {
	text, ok := t.values[key].(string)
	if !ok && t.has(key) {
		t.fail(key, "%s must be text in quotes", quote(key))
	}
	return text
}

func (t table) flag(key string) bool {
	set, ok := t.values[key].(bool)
	if !ok && t.has(key) {
		t.fail(key, "%s must be true or false, without quotes", key)
	}
	return set
}

// list reads a list of strings, or a single one.
func (t table) list(key string) []string {
	items, ok := t.values[key].([]any)
	if !ok && t.has(key) {
		items = []any{t.values[key]}
	}
	var texts []string
	for _, item := range items {
		text, _ := item.(string)
		if strings.TrimSpace(text) == "" {
			t.fail(key, `%s must be a list of names in quotes, such as ["a", "b"], with none empty`, key)
		}
		texts = append(texts, text)
	}
	return texts
}

func (t table) globs(key string) []string {
	globs := t.list(key)
	for i, glob := range globs {
		globs[i] = t.glob(key, glob)
	}
	return globs
}

func (t table) glob(key, glob string) string {
	if err := CheckGlob(glob); err != nil {
		t.fail(key, "%v", err)
	}
	return NormalGlob(glob)
}

// CheckGlob refuses a pattern that could never match a path.
func CheckGlob(glob string) error {
	switch {
	case strings.Contains(glob, `\`):
		return fmt.Errorf("%s has a backslash: write paths with forward slashes on every system", quote(glob))
	case strings.HasPrefix(glob, "/"), strings.HasPrefix(glob, "~/"), strings.Index(glob, ":/") == 1,
		slices.Contains(strings.Split(glob, "/"), ".."):
		return fmt.Errorf(`%s must be relative to the harness folder and stay inside it, such as "hooks/*.sh"`, quote(glob))
	case strings.HasPrefix(glob, "!"):
		return fmt.Errorf("%s: a pattern cannot be negated", quote(glob))
	case !doublestar.ValidatePattern(glob):
		return fmt.Errorf("%s is not a valid pattern: check its brackets and braces", quote(glob))
	}
	return nil
}

// NormalGlob spells a folder as everything in it.
func NormalGlob(glob string) string {
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return strings.TrimPrefix(glob, "./")
}

func (t table) date(key string) time.Time {
	var written string
	switch value := t.values[key].(type) {
	case nil:
		return time.Time{}
	case toml.LocalDate:
		written = value.String()
	case string:
		written = value
	}
	day, err := time.Parse(time.DateOnly, written)
	// The zero time stands for no expiry, so no date may come out as it.
	if err != nil || !day.After(time.Time{}) {
		t.fail(key, "%s must be a date, written year-month-day such as 2027-03-31", key)
	}
	return day
}

func (t table) table(key string) table {
	values, ok := t.values[key].(map[string]any)
	if !ok && t.has(key) {
		t.fail(key, "%s must be a table: write [%s] on a line of its own", key, key)
	}
	return table{doc: t.doc, name: key, at: t.at.child(key), values: values}
}

func (t table) tables(key string) []table {
	items, ok := t.values[key].([]any)
	var tables []table
	for i, item := range items {
		values, isTable := item.(map[string]any)
		ok = ok && isTable
		tables = append(tables, table{doc: t.doc, name: key, at: t.at.child(key).item(i), values: values})
	}
	if !ok && t.has(key) {
		t.fail(key, "start each %s with [[%s]], in double brackets", key, key)
	}
	return tables
}
