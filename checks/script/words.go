package script

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// piece is part of a word after expansion.
type piece struct {
	Value
	quoted, expanded bool
	// starts marks an element of "$@" or an array after the first, which begins a new field.
	starts bool
}

// pieces expands a word.
func (t *tracer) pieces(sc scope, s *state, word *syntax.Word) []piece {
	if word == nil {
		return nil
	}
	site := sc.script.NodeSite(word)
	pieces := t.parts(sc, s, nil, word.Parts, false)
	if len(pieces) > 0 && !pieces[0].quoted && !pieces[0].expanded {
		if rest, ok := strings.CutPrefix(pieces[0].Text, "~"); ok && !pieces[0].Eaten && (rest == "" || rest[0] == '/') {
			pieces[0].Text = rest
			pieces = append([]piece{{Value: t.variable(s, "HOME"), quoted: true}}, pieces...)
		}
	}
	for i := range pieces {
		pieces[i].Value = pieces[i].at(site)
	}
	return pieces
}

func (t *tracer) parts(sc scope, s *state, pieces []piece, parts []syntax.WordPart, quoted bool) []piece {
	expanded := func(v Value) { pieces = append(pieces, piece{Value: v, quoted: quoted, expanded: true}) }
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			literal, eaten := unescape(part.Value, quoted, i == 0)
			v := sc.script.restore(literal)
			v.Eaten = eaten
			pieces = append(pieces, piece{Value: v, quoted: quoted || !eaten && literal != part.Value})
		case *syntax.SglQuoted:
			pieces = append(pieces, piece{Value: sc.script.restore(part.Value), quoted: true})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, piece{quoted: true})
			}
			pieces = t.parts(sc, s, pieces, part.Parts, true)
		case *syntax.ParamExp:
			v := t.parameter(sc, s, part)
			if v.msys && quoted && i > 0 {
				sc.script.GitBashPaths = append(sc.script.GitBashPaths, sc.script.NodeSite(part))
			}
			if v.items == nil {
				expanded(v)
			}
			for n, item := range v.items {
				pieces = append(pieces, piece{Value: item, quoted: quoted, expanded: true, starts: n > 0})
			}
		case *syntax.CmdSubst:
			output, _ := t.capture(sc, s, part.Stmts...)
			expanded(chomp(single(output)))
		case *syntax.ProcSubst:
			t.capture(sc, s, part.Stmts...)
			expanded(unknown)
		case *syntax.ArithmExp:
			t.substitutions(sc, s, part)
			expanded(unknown)
		default:
			expanded(unknown)
		}
	}
	return pieces
}

// substitutions follows the commands inside a sum, whose value is never worked out.
func (t *tracer) substitutions(sc scope, s *state, sum syntax.Node) {
	syntax.Walk(sum, func(n syntax.Node) bool {
		inner, runs := n.(*syntax.CmdSubst)
		if runs {
			t.capture(sc, s, inner.Stmts...)
		}
		return !runs
	})
}

func chomp(v Value) Value { return v.with(strings.TrimRight(v.Text, "\n")) }

// unescape removes the backslashes that the shell removes. One before a letter, digit or dot protects nothing, so it
// was meant as a separator, except at the start of a word, where it bypasses an alias.
func unescape(literal string, quoted, first bool) (_ string, eaten bool) {
	if !strings.Contains(literal, `\`) {
		return literal, false
	}
	var out strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\\n", literal[i+1]) >= 0) {
			i++
			c := literal[i]
			eaten = eaten || (i > 1 || !first) && (c == '.' || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z')
			if c == '\n' {
				continue
			}
		}
		out.WriteByte(literal[i])
	}
	return out.String(), eaten
}

// word expands without splitting, as in an assignment.
func (t *tracer) word(sc scope, s *state, word *syntax.Word) Value {
	var v Value
	for _, p := range t.pieces(sc, s, word) {
		if p.starts {
			v = v.plus(text(" "))
		}
		v = v.plus(p.Value)
	}
	return v
}

func (t *tracer) hereDocument(sc scope, s *state, r *syntax.Redirect) Value {
	if r.Hdoc == nil {
		return text("")
	}
	site := sc.script.NodeSite(r.Hdoc)
	if r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`) {
		return sc.script.restore(r.Hdoc.Lit()).at(site)
	}
	var body Value
	for _, p := range t.parts(sc, s, nil, r.Hdoc.Parts, true) {
		body = body.plus(p.Value)
	}
	body.Site = site
	return body
}

// pattern expands a word into a glob in which only unquoted text is special.
func (t *tracer) pattern(sc scope, s *state, word *syntax.Word) Value {
	var v Value
	for _, p := range t.pieces(sc, s, word) {
		if p.quoted {
			p.Text = pattern.QuoteMeta(p.Text, 0)
		}
		v = v.plus(p.Value)
	}
	return v
}

func globExpression(glob Value) Value {
	expression, err := pattern.Regexp(glob.Text, pattern.EntireString)
	if err != nil {
		return unknown
	}
	return text(expression)
}

func isSpecialInGlob(r rune) bool { return r > '~' || strings.ContainsRune(`*?[]\`, r) }

func matches(v, glob Value) truth {
	switch {
	case glob.Text == "*":
		return yes
	case !glob.Known():
		return maybe
	case !pattern.HasMeta(glob.Text, 0) && !strings.Contains(glob.Text, `\`):
		return equal(v, glob)
	case v.Text == Hole:
		return maybe
	}
	// Most patterns only look at the start of a word, and compiling one is slow.
	if start, open := strings.CutSuffix(glob.Text, "*"); open && v.Known() && !strings.ContainsFunc(start, isSpecialInGlob) {
		return truthOf(strings.HasPrefix(v.Text, start))
	}
	return search(v, globExpression(glob))
}

// fields expands words into the arguments of a command.
func (t *tracer) fields(sc scope, s *state, words []*syntax.Word) []Value {
	fields := make([]Value, 0, len(words))
	for _, word := range words {
		var field Value
		var begun, globs bool
		finish := func() {
			field = field.at(sc.script.NodeSite(word))
			if globs {
				fields = append(fields, t.glob(s, field)...)
			} else if begun {
				fields = append(fields, field)
			}
			field, begun, globs = Value{}, false, false
		}
		for _, p := range t.pieces(sc, s, word) {
			for i, v := range p.split(make([]Value, 0, 1)) {
				if p.starts || i > 0 {
					finish()
				}
				field, begun = field.plus(v), begun || p.quoted || v.Text != ""
				globs = globs || !p.quoted && isGlob(v.Text)
			}
		}
		finish()
	}
	return fields
}

func isGlob(word string) bool {
	return strings.ContainsAny(word, "*?") || strings.Contains(word, "{") && strings.Contains(word, ",")
}

// split cuts an unquoted expansion at its blanks. A folder is kept whole and marked, so that the trace goes on to
// what its author meant.
func (p piece) split(values []Value) []Value {
	if p.quoted || !p.expanded {
		return append(values, p.Value)
	}
	blank := strings.ContainsAny(p.Text, " \t\n")
	if p.Origin != Written && !strings.Contains(p.Text, " -") {
		p.Unquoted, p.Splits = true, blank
	} else if blank {
		for _, word := range strings.Fields(p.Text) {
			values = append(values, p.with(word))
		}
		return values
	}
	return append(values, p.Value)
}

// glob lists the scripts that a pattern in the last part of a path matches. Any other glob is unknown.
func (t *tracer) glob(s *state, v Value) []Value {
	var found []Value
	if dir := t.target(s, v.dir()); dir.Dir && v.Known() {
		for _, entry := range t.inv.List(dir.Path) {
			if ok, _ := path.Match(v.base().Text, entry.Base()); ok && isScript(text(entry.Name)) {
				found = append(found, v.dir().join(text(entry.Base())))
			}
		}
	}
	if found == nil {
		return []Value{v.with(v.Text[:strings.IndexAny(v.Text+"*", "*?{")] + Hole)}
	}
	return found
}
