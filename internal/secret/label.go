package secret

import (
	"bytes"
	"slices"
	"strings"

	"hsync/internal/textual"
)

// A label is the name that a value is given to.
type label struct {
	name string
	role role
	// loose is set where prose or a table only mentions the name nearby.
	loose bool
}

// A term is a name in the text before a value, with what stands between it and the next.
type term struct {
	name, gap string
	// lead is the text before it.
	lead []byte
}

const labelReach, mostTerms = 240, 14

// termsBefore lists the names before the offset, nearest first.
func termsBefore(data []byte, at int) []term {
	text := data[max(0, at-labelReach):at]
	if name, _, isProperty := bytes.Cut(lineBefore(text, len(text), labelReach), []byte("{ get;")); isProperty {
		text = slices.Concat(name, []byte(`= "`))
	}
	terms := make([]term, 0, mostTerms)
	for len(terms) < mostTerms {
		end := len(text)
		for end > 0 && !is(text[end-1], alnum) {
			end--
		}
		start := back(text, end, word)
		if start == end {
			break
		}
		if start > 0 && text[start-1] == '\\' && strings.IndexByte("nrt", text[start]) >= 0 && end > start+1 { // an escape, as in \nTOKEN=
			start++
		}
		terms = append(terms, term{name: string(text[start:end]), gap: string(text[end:]), lead: text[:start]})
		text = text[:start]
	}
	return terms
}

// phrase is the name with the word before it, where a space joins them as in "API key".
func (t term) phrase() string {
	joined := len(t.lead) > 0 && strings.IndexByte(" /.", t.lead[len(t.lead)-1]) >= 0
	if !joined || !textual.Among(strings.ToLower(t.name), "key keys token tokens secret pass password session hash") {
		return t.name
	}
	qualifier := string(t.lead[back(t.lead, len(t.lead)-1, alnum) : len(t.lead)-1])
	if textual.Among(strings.ToLower(qualifier), keyQualifiers+recordQualifiers+publicWords+verdictQualifiers) {
		return qualifier + " " + t.name
	}
	return t.name
}

func (t term) quoted() bool { return t.gap != "" && is(t.gap[0], quote) }

// printsFolder reports the shell's pwd at the head of a pipe.
func (t term) printsFolder() bool {
	lead := bytes.TrimRight(t.lead, " ")
	return t.name == "pwd" && textual.StartsWith(t.gap, " |", "|", " -P", " -W") && len(lead) > 0 && strings.IndexByte("(`;&", lead[len(lead)-1]) >= 0
}

// signs is the gap without blanks, quotes and the marks of Markdown.
func (t term) signs() string {
	return strings.Map(func(r rune) rune {
		if r > '~' || r == '*' || r == '\r' || is(byte(r), blank|quote) {
			return -1
		}
		return r
	}, t.gap)
}

// walk is what has been passed on the way from a value back to its name.
type walk struct {
	// others counts the names that said nothing.
	others int
	// fallback is set in an expression that gives a default, and field after a name such as value.
	fallback, field bool
}

func (w *walk) note(t term, signs string) {
	name := strings.ToLower(t.name)
	w.fallback = w.fallback || hasAny(signs, "|| ?? ?: :-") || hasAny(name, "env default else unwrap") || name == "or"
	w.field = w.field || textual.Among(name, "value default string")
}

// passesOver reports a closing tag, a call that types into the field before it, and the other fields of a declaration.
func (w *walk) passesOver(t term) bool {
	types := strings.HasPrefix(t.gap, "(") && textual.Among(t.name, "type fill send_keys sendKeys")
	return hasSuffix(t.lead, "</") || types || w.field && textual.Among(t.name, "type required description")
}

// labelOf finds the name of the value in [start, end): before it, at the head of its column, or after it.
func labelOf(data []byte, start, end int) label {
	if name := columnName(data, start); name != "" && roleOf(name) >= public && !anyOf(Words(name), "pass") {
		return label{name: name, role: roleOf(name)}
	}
	if name := declaredName(data, start); name != "" {
		return label{name: name, role: roleOf(name)}
	}
	found := labelBefore(data, start)
	if found.role != unknown {
		return found
	}
	name := nameAfter(data, end)
	if roleOf(name) < maybeKey && found.name == "" {
		name = nameInStatement(data, start, end)
	}
	if role := roleOf(name); role >= maybeKey {
		return label{name: name, role: role, loose: true}
	}
	return found
}

// labelBefore finds the name that the value at the offset is given to, through types, getters, defaults and markup.
func labelBefore(data []byte, at int) label {
	terms := termsBefore(data, at)
	var w walk
	for i, t := range terms {
		signs := t.signs()
		if !w.mayCross(t, signs, i == 0) {
			break
		}
		w.note(t, signs)
		name := t.phrase()
		switch role := roleOf(name); {
		case i == 0 && strings.EqualFold(name, "bearer"):
			return label{name: name, role: keyRole}
		case role == filler, w.passesOver(t):
			continue
		case role == public && w.others == 0 && (t.quoted() || signs != ","):
			return label{name: name, role: public}
		case role == public && !w.fallback:
			return label{}
		case role > public && !w.onlyMentions(t, signs):
			return w.accept(label{name: name, role: role}, terms[:i+1])
		case w.owns(t, signs):
			return inGroup(label{name: name}, terms[i+1:])
		}
		w.others++
	}
	return label{}
}

// inGroup gives the first member of a group such as api_keys the role of the group.
func inGroup(member label, before []term) label {
	if len(before) == 0 || hasAny(strings.ToLower(member.name), "user mail") {
		return member
	}
	group := before[0]
	opens := textual.Among(group.signs(), "={ :{ :\n ={\n :{\n")
	if opens && textual.Among(strings.Join(Words(group.name), ""), " secrets apikeys apitokens tokens passwords credentials ") {
		return label{name: group.name, role: keyRole, loose: true}
	}
	return member
}

// mayCross reports whether a term and what follows it can be one statement.
func (w *walk) mayCross(t term, signs string, nearest bool) bool {
	line, rest, broken := strings.Cut(signs, "\n")
	switch {
	case nearest && (t.gap == "" || strings.ContainsAny(t.gap[len(t.gap)-1:], "$@#%")):
		return false
	case hasAny(signs, "; &&"), strings.Contains(t.gap, ". "), strings.Contains(signs, "\n}\n"):
		return false
	case !broken:
		return true
	case w.others > 0 && !w.fallback:
		return false
	}
	continued := strings.HasSuffix(strings.TrimRight(t.gap[:strings.IndexByte(t.gap, '\n')], "\r"), `\`)
	above := lineBefore(t.lead, len(t.lead), labelReach)
	heading := hasPrefix(above, "##") || hasPrefix(above, "**") && strings.HasPrefix(t.gap, "**")
	open := strings.ContainsAny(line, ":=([>") && !strings.ContainsAny(line, "),]") && !isEmptyValue(t.gap)
	return w.field || continued || heading || open || hasAny(signs, "|| ?? ?:") || strings.HasPrefix(rest, ".")
}

// isEmptyValue reports a gap such as ="" or = before a line break, after which the next line is another setting.
func isEmptyValue(gap string) bool {
	line, _, _ := strings.Cut(gap, "\n")
	return hasAny(line, `"" ''`) && !strings.Contains(line, `"""`) || strings.TrimSpace(line) == "=" && line[0] == '='
}

// onlyMentions reports a secret's name that is a variable or a function beside the value, as in get(token, "id").
func (w *walk) onlyMentions(t term, signs string) bool {
	switch {
	case strings.HasPrefix(signs, ","):
		return !t.quoted() && len(lineBefore(t.lead, len(t.lead), 1)) > 0
	case signs == ")==", signs == "?", t.printsFolder(), signs == "|" && strings.EqualFold(t.name, "auth"):
		return true
	case strings.HasPrefix(t.gap, "("):
		return !w.fallback && anyOf(Words(t.name), lookups)
	case strings.HasPrefix(t.gap, ")"):
		return hasSuffix(t.lead, "(") && !hasSuffix(t.lead, " (")
	case signs == "":
		return hasSuffix(t.lead, " get ") || hasSuffix(t.lead, "$") && !w.fallback
	}
	return strings.HasPrefix(t.gap, ".") || strings.HasPrefix(t.gap, "/")
}

// owns reports that the value is given to this name, so that no earlier one counts.
func (w *walk) owns(t term, signs string) bool {
	switch {
	case t.name[0] == '-':
		return true
	case hasAny(signs, "|| ?? ?: :- :: =="), hasSuffix(t.lead, " FOR "), !strings.ContainsAny(signs, "=:"):
		return false
	case strings.Contains(signs, "="): // A type follows a colon.
		return !hasSuffix(bytes.TrimRight(t.lead[:back(t.lead, len(t.lead), word|dot)], " &"), ":")
	}
	// In prose a colon ends a whole phrase.
	lead := bytes.TrimLeft(lineBefore(t.lead, len(t.lead), labelReach), " \t")
	return t.quoted() || len(lead) == 0 || strings.IndexByte(" (.@", lead[len(lead)-1]) < 0
}

// accept takes a secret's name, the last of terms, unless other names came between that it has no tie to.
func (w *walk) accept(found label, terms []term) label {
	t := terms[len(terms)-1]
	if w.others == 0 || w.fallback {
		return found
	}
	signs, next := t.signs(), terms[len(terms)-2]
	between := ""
	for _, passed := range terms[:len(terms)-1] {
		between += passed.gap
	}
	if typed := signs == ":" && strings.Contains(between, " = ") && !strings.Contains(between, ":"); typed {
		return found
	}
	found.loose = true
	introduced := strings.ContainsAny(terms[0].gap, ":=`|") || terms[0].name == "is"
	qualified := signs == "" && textual.Among(strings.ToLower(next.name), "for of on at from in to you we i that which used") || strings.HasPrefix(t.gap, " (")
	if introduced && qualified && w.others <= 5 || signs == "|" && w.others <= 2 {
		return found
	}
	return label{}
}
