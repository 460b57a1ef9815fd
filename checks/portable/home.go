package portable

import (
	"slices"
	"strings"

	"hsync/checks/facts"
)

// Text that merely looks like HomeToken gets an extra mark, which expand takes off again.
const (
	tokenStem   = "{{hsync:home"
	escapedStem = tokenStem + "!"
)

// home knows the ways one host spells its home folder.
type home struct {
	windows bool
	// slashed is C:/Users/a and posix is /c/Users/a. They differ only on Windows.
	slashed, posix string
	spellings      []string
}

func newHome(r Rules) home {
	h := home{windows: r.OS == facts.Windows, slashed: r.Home}
	if h.windows {
		h.slashed = strings.ReplaceAll(r.Home, `\`, "/")
	}
	h.slashed = strings.TrimRight(h.slashed, "/")
	h.posix = h.slashed
	if h.slashed == "" {
		return h
	}
	forms := []string{h.slashed}
	if h.windows && len(h.slashed) > 1 && h.slashed[1] == ':' {
		h.posix = "/" + strings.ToLower(h.slashed[:1]) + h.slashed[2:]
		forms = append(forms, h.posix, "/"+h.slashed)
	}
	for _, form := range forms {
		h.spellings = append(h.spellings, form, quoted(form, 0), quoted(form, '"'), quoted(form, '\''), strings.ReplaceAll(form, " ", `\ `))
	}
	if h.windows {
		h.spellings = append(h.spellings, strings.ReplaceAll(h.slashed, "/", `\`), strings.ReplaceAll(h.slashed, "/", `\\`))
	}
	h.spellings = slices.Compact(h.spellings)
	return h
}

// quoted spells a path for a place in a command line that is inside the given quote, or none.
// It quotes single characters, as in C:/Users/Jo" "Doe, because sh and PowerShell both read that
// as part of one word, and because it cannot be mistaken for quotes that the owner wrote.
func quoted(path string, inside byte) string {
	var out strings.Builder
	for _, c := range path {
		switch {
		case inside == '\'' && c == '\'':
			out.WriteString(`'"'"'`)
		case inside == '"' && strings.ContainsRune("$`\"\\", c):
			out.WriteString(`\` + string(c))
		case inside == 0 && strings.ContainsRune("$`\"\\", c):
			out.WriteString(`'` + string(c) + `'`)
		case inside == 0 && strings.ContainsRune(" '&;()<>|*?[]{}", c):
			out.WriteString(`"` + string(c) + `"`)
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// tokenise puts HomeToken wherever a path starts with the home folder.
func (h home) tokenise(text string, command bool) string {
	text = strings.ReplaceAll(text, tokenStem, escapedStem)
	var out strings.Builder
	for i := 0; i < len(text); {
		spelling := h.spellingAt(text, i)
		if spelling == "" {
			out.WriteByte(text[i])
			i++
			continue
		}
		i += len(spelling)
		before := out.String()
		out.WriteString(HomeToken)
		if h.windows && !strings.Contains(spelling, "/") {
			spaces := openQuote(before) != 0 || !command && !strings.ContainsAny(before, " (")
			tail, size := slashTail(text[i:], spaces)
			out.WriteString(tail)
			i += size
		}
	}
	return out.String()
}

func (h home) spellingAt(text string, i int) string {
	for _, s := range h.spellings {
		end := i + len(s)
		if end <= len(text) && (text[i:end] == s || h.windows && strings.EqualFold(text[i:end], s)) &&
			startsPath(text[:i], s) && endsName(text[end:]) {
			return s
		}
	}
	return ""
}

func isNameByte(c byte) bool {
	return c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte("_-.~+", c) >= 0
}

func endsInName(text string) bool {
	return text != "" && (isNameByte(text[len(text)-1]) || strings.IndexByte("})*", text[len(text)-1]) >= 0)
}

// startsPath reports whether an absolute path can begin after before. Extra slashes may lead it,
// as in a permission rule or a file URL.
func startsPath(before, spelling string) bool {
	stem := strings.TrimRight(before, "/")
	switch last := len(stem) - 1; {
	case last < 0, strings.HasSuffix(stem, ":-"):
		return true
	case stem[last] == '"' || stem[last] == '\'':
		return !endsInName(stem[:last]) // "$DIR"/root
	case stem[last] == ':' && spelling[0] == '/':
		host := len(before)-len(stem) == 1                                                                      // http://root
		drive := last > 0 && 'a' <= stem[last-1]|0x20 && stem[last-1]|0x20 <= 'z' && !endsInName(stem[:last-1]) // C:/Users/a
		return !host && !drive
	}
	return !endsInName(stem)
}

func endsName(after string) bool {
	return after == "" || !isNameByte(after[0]) && after[0] != '@' || after == "." || strings.HasPrefix(after, ". ")
}

// slashTail rewrites the rest of a backslashed path with slashes, and says how much it read.
func slashTail(text string, spaces bool) (tail string, size int) {
	stops := "\"'`;|<>/\n"
	if !spaces {
		stops += " \t&)"
	}
	if size = strings.IndexAny(text, stops); size < 0 {
		size = len(text)
	} else if text[size] == '"' {
		size = len(strings.TrimSuffix(text[:size], `\`)) // an escaped quote
	}
	// A space may be part of a name, but not when a flag or a pattern follows it.
	for _, next := range [...]string{" -", ` \`} {
		if i := strings.Index(text[:size], next); i >= 0 {
			size = i
		}
	}
	// A later path needs its own token.
	if drive := strings.IndexByte(text[:size], ':'); drive > 0 {
		size = drive - 1
	}
	if !strings.HasPrefix(text[:size], `\`) {
		return "", 0
	}
	return strings.ReplaceAll(strings.ReplaceAll(text[:size], `\\`, "/"), `\`, "/"), size
}

// openQuote is the shell quote that is still open at the end of text, or 0.
func openQuote(text string) byte {
	var open byte
	var outer []byte // the quotes around each enclosing $( )
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		case open != '\'' && strings.HasPrefix(text[i:], "$("):
			outer, open = append(outer, open), 0
		case open == 0 && c == ')' && len(outer) > 0:
			outer, open = outer[:len(outer)-1], outer[len(outer)-1]
		}
	}
	return open
}

// expand undoes tokenise for this host.
func (h home) expand(text string, command bool) string {
	parts := strings.Split(text, HomeToken)
	out := parts[0]
	for _, part := range parts[1:] {
		path := h.slashed
		switch {
		case strings.HasSuffix(out, "file://"):
			path = "/" + strings.TrimPrefix(path, "/")
		// A permission rule wants //c/Users, and a list split on colons has no room for a drive.
		case strings.HasSuffix(out, "/"), command && (strings.HasSuffix(out, ":") || strings.HasSuffix(strings.TrimSuffix(out, `"`), "PATH=")):
			path = h.posix
		}
		if command {
			path = quoted(path, openQuote(out))
		}
		out += path + part
	}
	return strings.ReplaceAll(out, escapedStem, tokenStem)
}
