package code

import "slices"

// RegionKind says what decides whether a region runs.
type RegionKind uint8

// The kinds of region.
const (
	// Block is the body of a loop, a callback or the like.
	Block RegionKind = iota
	// Branch runs when its If holds and none of its Unless does.
	Branch
	// Try has its failures caught.
	Try
	Handler
	Function
)

// Region is the tokens from From up to To.
type Region struct {
	Kind     RegionKind
	From, To int
	If       Expr
	Unless   []Expr
	// Name belongs to a Function, and Params also to a callback.
	Name   string
	Params []string

	outer *Region
}

// maxArms bounds the earlier conditions that one arm of a chain remembers.
const maxArms = 32

func (f *File) add(r *Region) {
	if r.From < r.To {
		f.Regions[r.From] = append(f.Regions[r.From], r)
	}
}

func (f *File) findRegions() {
	// arms holds the conditions of an if chain, under the index where its next arm would stand.
	arms := map[int][]Expr{}
	for i := range f.Tokens {
		if f.Language == Python {
			f.pythonRegion(i, arms)
		} else {
			f.bracedRegion(i, arms)
		}
	}
	for _, list := range f.Regions {
		slices.SortStableFunc(list, func(a, b *Region) int { return b.To - a.To })
	}
}

func (f *File) branch(r *Region, column int, condition Expr, earlier []Expr, arms map[int][]Expr) {
	r.Kind, r.If, r.Unless = Branch, condition, earlier
	// In Python an inner chain can end where an outer one goes on. Indentation says whose arm comes next.
	if len(earlier) < maxArms && (f.Language != Python || r.To < len(f.Tokens) && f.Tokens[r.To].column == column) {
		arms[r.To] = append(slices.Clip(earlier), condition)
	}
}

func (f *File) pythonRegion(i int, arms map[int][]Expr) {
	e := f.Tokens
	if !e[i].First {
		if e[i].Is("if") {
			f.choice(i, "else")
		}
		return
	}
	if !e[i].Is("if", "elif", "else", "try", "except", "finally", "def", "async", "class", "for", "while", "with", "case") {
		return
	}
	colon := i
	for colon < len(e) && !e[colon].Is(":") && (colon == i || !e[colon].First) {
		colon = e.Next(colon)
	}
	if !e.Is(colon, ":") {
		return
	}
	r := &Region{From: colon + 1, To: colon + 1}
	for r.To < len(e) && (!e[r.To].First || e[r.To].column > e[i].column) {
		r.To = e.Next(r.To)
	}
	if e.Is(i, "async") {
		i++
	}
	switch {
	case e.Is(i, "if"):
		f.branch(r, e[i].column, e[i+1:colon], nil, arms)
	case e.Is(i, "elif"), e.Is(i, "else") && arms[i] != nil:
		f.branch(r, e[i].column, e[i+1:colon], arms[i], arms)
	case e.Is(i, "try"), len(e[i:colon].Find("suppress", "(")) > 0:
		r.Kind = Try
	case e.Is(i, "except"):
		r.Kind = Handler
	case e.Is(i, "def") && e.Is(i+2, "("):
		r.Kind, r.Name, r.Params = Function, e[i+1].Text, params(e.Inside(i+2))
	}
	f.add(r)
}

// choice adds the two sides of "a if c else b" or "c ? a : b", whose first sign is at i.
func (f *File) choice(i int, second string) {
	from, to := f.start(i), f.End(i)
	middle := f.Tokens[i:to].Index(second)
	if middle < 0 {
		return
	}
	middle += i
	first := &Region{Kind: Branch, From: i + 1, To: middle, If: f.Tokens[from:i]}
	if f.Language == Python {
		first = &Region{Kind: Branch, From: from, To: i, If: f.Tokens[i+1 : middle]}
	}
	f.add(first)
	f.add(&Region{Kind: Branch, From: middle + 1, To: to, Unless: []Expr{first.If}})
}

// body is the block or single statement at i.
func (f *File) body(i int) *Region {
	if f.Tokens.Is(i, "{") {
		return &Region{From: i, To: f.Tokens.Next(i)}
	}
	r := &Region{From: i, To: f.End(i)}
	if f.Tokens.Is(r.To, ";") {
		r.To++
	}
	return r
}

func (f *File) bracedRegion(i int, arms map[int][]Expr) {
	e := f.Tokens
	var r *Region
	switch {
	case e.Is(i-1, ".", "?."):
		return
	case e[i].Is("if", "elseif") && e.Is(i+1, "("):
		earlier := arms[i]
		if e.Is(i-1, "else") {
			earlier = arms[i-1]
		} else if e[i].Is("if") {
			earlier = nil
		}
		r = f.body(e.Next(i + 1))
		f.branch(r, 0, e.Inside(i+1), earlier, arms)
	case e[i].Is("else") && !e.Is(i+1, "if"):
		r = f.body(i + 1)
		r.Kind, r.Unless = Branch, arms[i]
	case e[i].Is("?") && f.Language == JavaScript:
		f.choice(i, ":")
		return
	case e[i].Is("switch") && f.Language == JavaScript && e.Is(i+1, "(") && e.Is(e.Next(i+1), "{"):
		f.cases(e.Inside(i+1), e.Next(i+1))
		return
	case e[i].Is("=>") && !e.Is(i+1, "{"):
		r = f.body(i + 1)
		f.describe(r)
	case e[i].Is("{") && len(f.Regions[i]) == 0:
		r = f.body(i)
		f.describe(r)
	default:
		return
	}
	f.add(r)
}

// describe works out from what precedes a body whether it is a function's, a try's or a handler's.
func (f *File) describe(r *Region) {
	e := f.Tokens
	i := r.From - 1
	if e.Is(i, "=>") {
		i--
	}
	var list Expr
	if e.Is(i, ")") && e[i].span < 0 {
		i += e[i].span
		list = e.Inside(i)
		i--
	} else if i >= 0 && e.Is(i+1, "=>") {
		list = e[i : i+1]
		i--
	}
	if e.Is(r.From-1, "=>") || e.Is(i, "function") {
		r.Params = params(list)
	}
	if e.Is(i, "function") {
		i--
	}
	if e.Is(i, "async") {
		i--
	}
	switch {
	case i < 1 && !e.Is(i, "try"):
	case e.Is(i, "try"):
		r.Kind = Try
	case e.Is(i, "catch"):
		r.Kind = Handler
	case e.Is(i-1, "function"):
		r.Kind, r.Name, r.Params = Function, e[i].Text, params(list)
	case e.Is(i, "=") && i < r.From-1 && e.Is(i-2, "const", "let", "var"):
		r.Kind, r.Name, r.Params = Function, e[i-1].Text, params(list)
	}
}

// cases makes a branch of each run of labels in the switch whose brace is at open.
func (f *File) cases(subject Expr, open int) {
	e := f.Tokens
	var earlier []Expr
	var current *Region
	end := e.Next(open) - 1
	for i := open + 1; i < end; i = e.Next(i) {
		if !e[i].Is("case", "default") || !e.Is(i+1, ":") && !e.Is(i+2, ":") {
			continue
		}
		if current != nil && current.From < i {
			current.To = i
			f.add(current)
			earlier, current = append(earlier, current.If), nil
		}
		if current == nil {
			current = &Region{Kind: Branch, Unless: slices.Clip(earlier[:min(len(earlier), maxArms)])}
		}
		if e[i].Is("default") {
			current.From, current.If = i+2, nil
			continue
		}
		if current.If != nil {
			current.If = append(current.If, Token{Kind: Punct, Text: "||"})
		}
		current.From = i + 3
		current.If = append(append(current.If, subject...), Token{Kind: Punct, Text: "==="}, e[i+1])
	}
	if current != nil {
		current.To = end
		f.add(current)
	}
}

func params(list Expr) []string {
	var names []string
	for _, param := range list.Split(",") {
		if len(param) > 0 && !param[0].Is("self", "cls") {
			names = append(names, param[0].Text)
		}
	}
	return names
}
