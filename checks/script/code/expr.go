package code

import (
	"slices"
	"strings"
)

// Expr is a run of tokens.
type Expr []Token

// Is reports whether there is a token at i and it is one of these words or signs.
func (e Expr) Is(i int, texts ...string) bool { return i >= 0 && i < len(e) && e[i].Is(texts...) }

// Next is the index after the token at i, or after its partner when it opens a bracket.
func (e Expr) Next(i int) int { return min(i+max(e[i].span, 0)+1, len(e)) }

// Inside is what the bracket at i encloses.
func (e Expr) Inside(i int) Expr { return e[i+1 : max(i+1, min(i+e[i].span, len(e)))] }

// Index finds the first of these words or signs outside brackets, or returns -1.
func (e Expr) Index(texts ...string) int {
	for i := 0; i < len(e); i = e.Next(i) {
		if e[i].Is(texts...) {
			return i
		}
	}
	return -1
}

// Split cuts at each of these words or signs outside brackets.
func (e Expr) Split(texts ...string) []Expr {
	var parts []Expr
	for len(e) > 0 {
		i := e.Index(texts...)
		if i < 0 {
			return append(parts, e)
		}
		parts, e = append(parts, e[:i]), e[i+1:]
	}
	return parts
}

// Find lists the places, at any depth, where these words and signs stand in a row.
func (e Expr) Find(row ...string) []int {
	var found []int
	for i := range e {
		n := 0
		for n < len(row) && e.Is(i+n, row[n]) {
			n++
		}
		if n == len(row) {
			found = append(found, i)
		}
	}
	return found
}

// maxExpression bounds every search for the edge of an expression, which keeps parsing linear.
const maxExpression = 400

// End is the index after the expression or simple statement that starts at token i.
func (f *File) End(i int) int {
	e := f.Tokens
	for from, steps := i, 0; i < len(e) && steps < maxExpression; i, steps = e.Next(i), steps+1 {
		if e[i].span < 0 || e[i].Is(";") || e[i].Is(",") && f.Language != PowerShell || i > from && f.StartsStatement(i) {
			break
		}
	}
	return i
}

// start is the index where the expression that ends before token i begins.
func (f *File) start(i int) int {
	e := f.Tokens
	for steps := 0; i > 0 && !f.StartsStatement(i) && steps < maxExpression; steps++ {
		if e[i-1].span > 0 || e[i-1].Is(",", "=", "+=", ":", "?", "=>", "return", "else") {
			break
		}
		i += min(e[i-1].span, 0) - 1
	}
	return i
}

// StartsStatement reports whether a statement begins at token i.
func (f *File) StartsStatement(i int) bool {
	e := f.Tokens
	switch {
	case i == 0 || e.Is(i-1, ";") || f.Language != Python && e.Is(i-1, "{"):
		return true
	case f.Language == JavaScript:
		return e[i].First && e[i].Kind != Punct && (e[i-1].Kind != Punct || e[i-1].Is(")", "]", "}"))
	}
	return e[i].First
}

// chain is the index where the names, calls and subscripts that lead up to token i begin.
func (f *File) chain(i int) int {
	e := f.Tokens
	for steps := 0; i > 1 && e.Is(i-1, ".", "?.", "::") && steps < maxExpression; steps++ {
		i -= 2
		for e[i].span < 0 {
			i += e[i].span
			if i == 0 || f.StartsStatement(i) || e[i-1].Kind == Punct && e[i-1].span >= 0 || e[i-1].Is(keywords...) {
				break
			}
			i--
		}
	}
	return i
}

// keywords can stand before a bracket without calling anything.
var keywords = []string{
	"if", "elif", "else", "for", "while", "switch", "catch", "return", "in", "of", "and", "or", "not", "with",
	"function", "await", "typeof", "except", "case", "assert", "async",
}

// At is the index of the token that starts at a byte offset, or else of the next one.
func (f *File) At(offset int) int {
	i, _ := slices.BinarySearchFunc(f.Tokens, offset, func(t Token, start int) int { return t.Start - start })
	return i
}

// Around lists the regions that hold token i, innermost first.
func (f *File) Around(i int) []*Region {
	var found []*Region
	for r := f.innermost[i]; r != nil && len(found) < maxExpression; r = r.outer {
		found = append(found, r)
	}
	return found
}

func (f *File) nestRegions() {
	f.innermost = make([]*Region, len(f.Tokens)+1)
	var open *Region
	for i := range f.Tokens {
		for open != nil && open.To <= i {
			open = open.outer
		}
		for _, r := range f.Regions[i] {
			r.outer, open = open, r
		}
		f.innermost[i] = open
	}
}

// Inside reports whether a region of that kind holds token i.
func (f *File) Inside(i int, kind RegionKind) bool {
	return slices.ContainsFunc(f.Around(i), func(r *Region) bool { return r.Kind == kind })
}

// Statement gives the bounds of the statement that holds token i, with all that its brackets enclose.
func (f *File) Statement(i int) (from, to int) {
	from = i
	for steps := 0; !f.StartsStatement(from) && steps < maxExpression; steps++ {
		from += min(f.Tokens[from-1].span, 0) - 1
	}
	to = f.Tokens.Next(from)
	for steps := 0; to < len(f.Tokens) && (to <= i || !f.StartsStatement(to) && f.Tokens[to].span >= 0) && steps < maxExpression; steps++ {
		to = f.Tokens.Next(to)
	}
	return from, max(to, i+1)
}

// Dotted reads the name at i with the members that follow it, such as os.path.join, and says where it ends.
// It is empty when the token is no name, or is itself a member.
func (e Expr) Dotted(i int) (name string, end int) {
	if e[i].Kind != Name || e.Is(i-1, ".", "?.", "::") {
		return "", i + 1
	}
	for name, end = e[i].Text, i+1; e.Is(end, ".") && end+1 < len(e) && e[end+1].Kind == Name; end += 2 {
		name += "." + e[end+1].Text
	}
	return name, end
}

// Has reports whether one of these words or signs stands anywhere in the run, or in code inside its strings.
func (e Expr) Has(texts ...string) bool {
	for i := range e {
		if e[i].Is(texts...) || slices.ContainsFunc(e[i].Parts, func(part Part) bool { return part.Code.Has(texts...) }) {
			return true
		}
	}
	return false
}

// Literals is the text of the run's strings, end to end.
func (e Expr) Literals() string {
	var text strings.Builder
	for i := range e {
		if e[i].Kind == String {
			text.WriteString(e[i].Text)
		}
	}
	return text.String()
}

// EnvironmentName is the environment variable that the expression starting at e[i] reads, or else empty.
func (f *File) EnvironmentName(e Expr, i int) string {
	if name, ok := strings.CutPrefix(e[i].Text, "$env:"); ok && e[i].Kind == Name {
		return strings.ToUpper(name)
	}
	// Most tokens start none of the names below, and spelling one out is slow.
	if _, aliased := f.aliases[e[i].Text]; !aliased && !e.Is(i, "os", "process") && !strings.Contains(e[i].Text, ".") {
		return ""
	}
	name, end := e.Dotted(i)
	if rest, ok := strings.CutPrefix(name, "process.env."); ok {
		variable, _, _ := strings.Cut(rest, ".")
		return variable
	}
	switch f.FullName(name) {
	case "os.environ", "os.environ.get", "os.getenv", "process.env":
		if e.Is(end, "[", "(") && end+1 < len(e) && e[end+1].Kind == String {
			return e[end+1].Text
		}
	}
	return ""
}
