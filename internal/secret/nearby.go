package secret

import (
	"bytes"
	"path"
	"strings"
)

// nameAfter gives the few words that say what a value is: "... is the API key", a comment at the end of its line,
// or the file that it is written to.
func nameAfter(data []byte, end int) string {
	rest := string(data[end:until(data, end, "\r\n", 80)])
	rest = strings.TrimLeft(rest, "\"'`),; ")
	if file, redirected := strings.CutPrefix(rest, ">"); redirected {
		return path.Base(strings.Trim(file, `> "'`))
	}
	for _, opening := range [...]string{"is ", "as ", "# ", "// "} {
		if name, ok := strings.CutPrefix(rest, opening); ok {
			name, _, _ = strings.Cut(name[:until([]byte(name), 0, ".,;:(", len(name))], " for ")
			if parts := Words(name); len(parts) > 0 && len(parts) <= 4 && !anyOf(parts, "of") && roleOf(parts[len(parts)-1]) >= maybeKey {
				return name
			}
		}
	}
	return ""
}

// nameInStatement gives a secret's name from anywhere on the line of a literal that has no name of its own, as in
// find("#password").type("...") and setValue("...", forHeader: "X-Api-Key").
func nameInStatement(data []byte, start, end int) string {
	if start == 0 || data[start-1] != '"' && data[start-1] != '\'' {
		return ""
	}
	before, after := lineBefore(data, start, 100), data[end:until(data, end, "\n", 60)]
	terms := termsBefore(before, len(before))
	if len(terms) == 0 || anyOf(Words(terms[0].name), lookups) {
		return ""
	}
	for _, t := range terms {
		// A variable that is only passed along names nothing.
		named := t.quoted() || strings.HasPrefix(t.gap, "]") || strings.HasPrefix(t.gap, " ") && !strings.HasPrefix(t.gap, " ?")
		if role := roleOf(t.phrase()); role >= keyRole && named && !t.printsFolder() && !hasSuffix(t.lead, "$") && !hasAny(t.gap, "; & ==") {
			return t.phrase()
		}
	}
	if following := termsBefore(after, len(after)); len(following) == 2 && following[0].quoted() && roleOf(following[0].name) >= keyRole {
		return following[0].name
	}
	return ""
}

const tableReach = 4096

// columnName gives the heading over the offset, in a table of Markdown or of separated values.
func columnName(data []byte, at int) string {
	row := lineBefore(data, at, labelReach)
	cell := len(bytes.TrimRight(row, " \"'`"))
	if cell == 0 || row[cell-1] != '|' && row[cell-1] != '\t' && (row[cell-1] != ',' || cell < len(row)-1 || bytes.ContainsAny(row, "({[")) {
		return ""
	}
	mark, rowStart := row[cell-1:cell], at-len(row)
	marks := bytes.Count(data[rowStart:until(data, at, "\n", labelReach)], mark)
	var heading []byte
	for end := rowStart - 1; end > max(0, at-tableReach); end -= len(heading) + 1 {
		above := lineBefore(data, end, labelReach)
		if bytes.Count(above, mark) != marks {
			break
		}
		heading = above
	}
	if cells := bytes.Split(heading, mark); len(cells) > bytes.Count(row, mark) {
		return string(cells[bytes.Count(row, mark)])
	}
	return ""
}
