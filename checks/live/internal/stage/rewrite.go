package stage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Rewriter points paths at other folders, in text of any language. The zero value changes nothing.
type Rewriter []rewrite

type rewrite struct {
	from    string
	pattern *regexp.Regexp
	to      string
}

// With also replaces a folder, in each of its spellings, by one that is written with forward slashes.
func (r Rewriter) With(from, to string) Rewriter {
	spelling := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimRight(from, `/\`), ""))
	if strings.Index(from, ":") == 1 {
		parts := strings.FieldsFunc(spelling[2:], func(r rune) bool { return r == '/' })
		rest := strings.ReplaceAll(strings.ReplaceAll("/"+strings.Join(parts, "/"), `\\`, "/"), "//", "/")
		spelling = `(?i:(?:` + from[:1] + `:|/` + from[:1] + `)` + strings.ReplaceAll(rest, "/", `(?:/|\\{1,2})`) + `)`
	}
	spelling = strings.ReplaceAll(spelling, " ", `\\? `)
	next := append(slices.Clone(r), rewrite{from, regexp.MustCompile(`(^|[^\w./])(` + spelling + `)($|[^\w.-])`), to})
	slices.SortStableFunc(next, func(a, b rewrite) int { return cmp.Compare(len(b.from), len(a.from)) })
	return next
}

// Rewrite replaces each folder where it starts a path.
func (r Rewriter) Rewrite(text string) string {
	for _, each := range r {
		var out strings.Builder
		for m := each.pattern.FindStringSubmatchIndex(text); m != nil; m = each.pattern.FindStringSubmatchIndex(text) {
			out.WriteString(text[:m[4]] + respell(each.to, text[m[4]:m[5]]))
			text = text[m[5]:]
		}
		text = out.String() + text
	}
	return text
}

// respell writes a folder the way another was written, so that a spelling that fails for real fails in the copy too.
func respell(to, like string) string {
	escaped := strings.Contains(like, `\ `)
	switch like = strings.ReplaceAll(like, `\ `, " "); {
	case strings.Index(to, ":") != 1:
	case strings.Contains(like, `\\`):
		to = strings.ReplaceAll(to, "/", `\\`)
	case strings.Contains(like, `\`):
		to = strings.ReplaceAll(to, "/", `\`)
	case like[0] == '/':
		to = "/" + strings.ToLower(to[:1]) + to[2:]
	}
	if escaped {
		return strings.ReplaceAll(to, " ", `\ `)
	}
	return to
}
