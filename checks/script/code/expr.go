package code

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
