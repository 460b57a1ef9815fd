package code

import (
	"slices"
	"strings"
)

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
		if e[i].Is(texts...) {
			return true
		}
		for _, part := range e[i].Parts {
			if part.Code.Has(texts...) {
				return true
			}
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
