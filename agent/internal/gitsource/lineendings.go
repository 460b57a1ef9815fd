package gitsource

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// lineEndings gives files the line endings that .gitattributes gives every clone, and none that one clone's settings
// gave them. Unlike checkout it does not ask git, which would write scratch files and run filters.
type lineEndings struct {
	tree  tree
	rules sync.Map // []attributeRule, by the id of a .gitattributes file
}

// attributeRule is one line of .gitattributes.
type attributeRule struct {
	pattern    string
	attributes []string
}

// textKind is what the attributes say of a file.
type textKind struct {
	// text is "text", "text=auto", "-text" or empty.
	text string
	// eol is "crlf", "lf" or empty.
	eol string
}

var lf, crlf = []byte("\n"), []byte("\r\n")

func (l *lineEndings) size(n *node) (int64, error) {
	size, err := l.tree.size(n.id)
	if err != nil || size > maxFileSize {
		return size, err
	}
	kind, err := l.kindOf(n.path)
	if err != nil || kind.eol != "crlf" && !l.isNormalised(n, kind) {
		return size, err
	}
	data, err := l.read(n)
	return int64(len(data)), err
}

func (l *lineEndings) read(n *node) ([]byte, error) {
	data, err := l.tree.blob(n.id)
	if err != nil {
		return nil, err
	}
	kind, err := l.kindOf(n.path)
	if err != nil || kind.text == "-text" || kind.text != "text" && bytes.IndexByte(data, 0) >= 0 {
		return data, err
	}
	if l.isNormalised(n, kind) && bytes.Contains(data, crlf) {
		staged, err := l.tree.store.(*workTree).staged(n.path)
		if err != nil {
			return nil, err
		}
		// Unless told that it is text, git leaves alone a file that was committed with CRLF.
		if kind.text == "text" || !bytes.Contains(staged, crlf) {
			data = bytes.ReplaceAll(data, crlf, lf)
		}
	}
	if kind.eol == "crlf" {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, crlf, lf), lf, crlf)
	}
	return data, nil
}

// isNormalised reports whether git would take CRLF out of a file in staging it.
func (l *lineEndings) isNormalised(n *node, kind textKind) bool {
	work, isWork := l.tree.store.(*workTree)
	return isWork && work.known != nil && strings.HasPrefix(n.id, diskPrefix) && (work.normalises || kind != textKind{})
}

func (l *lineEndings) kindOf(file string) (kind textKind, err error) {
	found, err := l.tree.governing(file, ".gitattributes")
	if err != nil {
		return kind, err
	}
	outerFirst := func(a, b string) int { return len(a) - len(b) }
	for _, name := range slices.SortedFunc(maps.Keys(found), outerFirst) {
		rules, err := l.rulesIn(found[name].id)
		if err != nil {
			return kind, err
		}
		below := strings.TrimPrefix(file, strings.TrimSuffix(name, ".gitattributes"))
		for _, rule := range rules {
			if rule.matches(below) {
				kind = kind.with(rule.attributes)
			}
		}
	}
	return kind, nil
}

func (l *lineEndings) rulesIn(id string) ([]attributeRule, error) {
	if known, ok := l.rules.Load(id); ok {
		return known.([]attributeRule), nil
	}
	data, err := l.tree.blob(id)
	if err != nil {
		return nil, err
	}
	var rules []attributeRule
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0][0] != '#' {
			rules = append(rules, attributeRule{strings.NewReplacer("{", `\{`, "}", `\}`).Replace(fields[0]), fields[1:]})
		}
	}
	l.rules.Store(id, rules)
	return rules, nil
}

func (r attributeRule) matches(file string) bool {
	if !strings.Contains(r.pattern, "/") {
		file = path.Base(file)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(r.pattern, "/"), file)
}

func (k textKind) with(attributes []string) textKind {
	for _, attribute := range attributes {
		switch attribute {
		case "text", "text=auto", "-text":
			k.text = attribute
		case "binary":
			k.text = "-text"
		case "!text":
			k.text = ""
		case "eol=crlf", "eol=lf":
			k.eol = strings.TrimPrefix(attribute, "eol=")
		case "-eol", "!eol":
			k.eol = ""
		}
	}
	return k
}
