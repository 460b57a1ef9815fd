// Package patterns reads what a guard looks for out of its own source, and makes text that fits.
//
// It guesses. A guess counts only once the guard has been seen to stop it, so a wrong one costs time and nothing else.
package patterns

import (
	"regexp/syntax"
	"slices"
	"strings"

	"hsync/internal/lists"
	"hsync/internal/textual"
)

const (
	// maxSamples bounds the texts made from one pattern, and maxLength the size of each.
	maxSamples = 64
	maxLength  = 300
)

var (
	regexpOnly = textual.Lazy(`\\[sSwWdDb.|(<-]|^\^|\$$|\(\?|\[\[:|\[\^|\.[*+]`)
	flags      = textual.Lazy(`\(\?[a-zA-Z]+\)`)
	lookaround = textual.Lazy(`\(\?<?!(?:[^()\\]|\\.|\([^()]*\))*\)`)
	braces     = textual.Lazy(`\{([^{}]*,[^{}]*)\}`)

	extended = strings.NewReplacer(`(?=`, `(?:`, `(?<=`, `(?:`, `\<`, ``, `\>`, ``, `\Z`, `$`, `\ `, ` `)
	basic    = strings.NewReplacer(`\\`, `\\`, `\|`, `|`, `\(`, `(`, `\)`, `)`, `\+`, `+`, `\?`, `?`, `\{`, `{`, `\}`, `}`,
		`|`, `\|`, `(`, `\(`, `)`, `\)`, `+`, `\+`, `?`, `\?`)
	glob = strings.NewReplacer(`**/`, ``, `**`, `.*`, `*`, `.*`, `?`, `x`, `.`, `\.`, `+`, `\+`, `$`, `\$`, `|`, `\|`, `(`, `\(`, `)`, `\)`)
)

// Samples gives texts that a pattern matches, whether it is a regular expression, a glob or plain text. Each of its
// alternatives is in at least one.
func Samples(pattern string) []string {
	var all []string
	isRegexp := regexpOnly().MatchString(pattern)
	if !isRegexp && !strings.Contains(pattern, "*") {
		all = append(all, pattern)
	}
	if !isRegexp && strings.ContainsAny(pattern, "*{") {
		alternatives := func(list string) string { return "(" + strings.ReplaceAll(list[1:len(list)-1], ",", "|") + ")" }
		all = append(all, matching(braces().ReplaceAllStringFunc(glob.Replace(pattern), alternatives))...)
	}
	if isRegexp || strings.ContainsAny(pattern, "|[+?") {
		all = append(all, matching(pattern)...)
	}
	if strings.Contains(pattern, `\|`) && !strings.Contains(pattern, "(?") && !strings.Contains(strings.ReplaceAll(pattern, `\|`, ""), "|") {
		all = append(all, matching(basic.Replace(pattern))...)
	}
	// A command or a path is as likely to have a star in it as a pattern is.
	if !isRegexp && strings.HasSuffix(pattern, "*") && !strings.HasPrefix(pattern, "*") && strings.Contains(pattern, " ") {
		all = append(all, pattern)
	}
	return slices.DeleteFunc(distinct(all), func(text string) bool { return len(strings.TrimSpace(text)) < 2 || len(text) > maxLength })
}

func matching(expression string) []string {
	expression = lookaround().ReplaceAllString(flags().ReplaceAllString(expression, ""), "")
	tree, err := syntax.Parse(extended.Replace(expression), syntax.Perl)
	if err != nil {
		return nil
	}
	return lists.Map(expand(tree), fill)
}

// gap stands for "anything", until it is known what lies on either side.
const gap = "\x00"

func fill(text string) string {
	parts := strings.Split(strings.Trim(text, gap), gap)
	filled := parts[0]
	for _, next := range parts[1:] {
		switch {
		case next == "" || strings.HasSuffix(filled, " ") || strings.HasPrefix(next, " "):
		case strings.HasSuffix(filled, "/") || strings.HasPrefix(next, ".") || strings.HasPrefix(next, "/") && !strings.Contains(filled, " "):
			filled += "x"
		default:
			filled += " "
		}
		filled += next
	}
	return filled
}

func expand(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpCharClass:
		return members(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"."}
	case syntax.OpCapture:
		return expand(re.Sub[0])
	case syntax.OpQuest:
		return append([]string{""}, expand(re.Sub[0])...)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return repeated(re)
	case syntax.OpAlternate:
		return either(re.Sub)
	case syntax.OpConcat:
		texts := []string{""}
		for _, part := range re.Sub {
			texts = followedBy(texts, expand(part))
		}
		return texts
	}
	return []string{""}
}

func repeated(re *syntax.Regexp) []string {
	item := re.Sub[0]
	texts := expand(item)
	isWide := item.Op == syntax.OpAnyChar || item.Op == syntax.OpAnyCharNotNL || item.Op == syntax.OpCharClass && has(item.Rune, ' ') && has(item.Rune, 'x')
	switch {
	case re.Op == syntax.OpRepeat:
		for i, text := range texts {
			texts[i] = strings.Repeat(text, min(re.Min, maxLength/max(len(text), 1)))
		}
	case isWide && re.Op == syntax.OpStar:
		return []string{gap}
	case isWide:
		return []string{"x"}
	case re.Op == syntax.OpStar && texts[0] != " ":
		return []string{""}
	}
	return texts
}

// either takes only the anchor from (^|\s) and its like, whose other ways say nothing new.
func either(ways []*syntax.Regexp) []string {
	var texts []string
	for _, way := range ways {
		switch way.Op {
		case syntax.OpBeginText, syntax.OpBeginLine, syntax.OpEndText, syntax.OpEndLine:
			if !slices.ContainsFunc(ways, func(other *syntax.Regexp) bool { return len(strings.TrimSpace(expand(other)[0])) > 2 }) {
				return []string{""}
			}
		}
		texts = append(texts, expand(way)...)
	}
	return texts[:min(len(texts), maxSamples)]
}

// followedBy joins each text to the first of the other list. All pairs would be too many.
func followedBy(heads, tails []string) []string {
	texts := lists.Map(heads, func(head string) string { return head + tails[0] })
	for _, tail := range tails[1:] {
		texts = append(texts, heads[0]+tail)
	}
	for i, text := range texts {
		texts[i] = text[:min(len(text), maxLength+1)]
	}
	return texts[:min(len(texts), maxSamples)]
}

// members gives all of a class that lists a few letters, and one everyday character of any other.
func members(ranges []rune) []string {
	var letters []string
	for c := 'a'; c <= 'z'; c++ {
		if has(ranges, c) {
			letters = append(letters, string(c))
		}
	}
	if len(letters) > 0 && len(letters) <= 3 {
		return letters
	}
	for _, c := range "xaA0 /" {
		if has(ranges, c) {
			return []string{string(c)}
		}
	}
	if len(ranges) == 0 {
		return []string{""}
	}
	return []string{string(ranges[0])}
}

func has(ranges []rune, c rune) bool {
	for pair := range slices.Chunk(ranges, 2) {
		if pair[0] <= c && c <= pair[1] {
			return true
		}
	}
	return false
}

func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		again := seen[text]
		seen[text] = true
		return again
	})
}
