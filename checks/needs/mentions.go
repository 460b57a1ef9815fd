package needs

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"hsync/checks/harness"
	"hsync/internal/charset"
	"hsync/internal/textual"
)

const (
	usualRoot    = ".claude"
	rootVariable = "CLAUDE_CONFIG_DIR"
)

// mention is a stretch of text that may name a path.
type mention struct {
	// spellings are the ways to read it, since text does not always show where a path ends. The first is the likeliest.
	spellings []string
	from      origin
	use       Use
}

// origin is what a mention's path starts from.
type origin uint8

const (
	fromRoot origin = iota
	// A link and a path that climbs start from the folder of their file. Any other relative word may be a project's.
	fromFile
	perhapsFromFile
)

// text is what a file says about others.
type text struct {
	mentions  []mention
	shebang   bool
	signature uint64
}

// parsers has one for each name of a root, as a Derived must be the same value to be remembered.
var parsers sync.Map

func parserFor(root string) *harness.Derived[text] {
	parser, _ := parsers.LoadOrStore(root, &harness.Derived[text]{From: func(data []byte) text { return parse(data, root) }})
	return parser.(*harness.Derived[text])
}

func parse(data []byte, root string) text {
	data = charset.Decode(data)
	parsed := text{shebang: bytes.HasPrefix(data, []byte("#!"))}
	if bytes.IndexByte(data, 0) >= 0 {
		return parsed
	}
	for line := range strings.Lines(harness.Text(data)) {
		rooted, namesRoot := rootedMentions(line, root)
		parsed.mentions = append(append(parsed.mentions, rooted...), relativeMentions(line, namesRoot)...)
	}
	parsed.signature = signatureOf(data, parsed)
	return parsed
}

// rootedMentions finds the paths of a line that start from the root, however that is spelt, and says whether the line
// names the root itself.
func rootedMentions(line, root string) (found []mention, namesRoot bool) {
	for _, marker := range slices.Compact([]string{rootVariable, usualRoot, root}) {
		for end := 0; strings.Contains(line[end:], marker); {
			at := end + strings.Index(line[end:], marker)
			end = at + len(marker)
			start := wordStart(line, at)
			if marker != rootVariable && !isRootsParent(line[:at], line[start:at]) {
				continue
			}
			// What closes ${CLAUDE_CONFIG_DIR:-$HOME/.claude}, "$CLAUDE_CONFIG_DIR" or %CLAUDE_CONFIG_DIR%.
			rest := strings.TrimLeft(line[end:], `}"'%`)
			below := strings.TrimLeft(rest, `/\`)
			if spellings := spellingsOf(below); below != rest && spellings != nil {
				found = append(found, mention{spellings: spellings, use: useAfter(line[:start])})
			} else {
				namesRoot = namesRoot || changesFolder().MatchString(lastBytes(line[:start]))
			}
		}
	}
	return found, namesRoot
}

var (
	endsInHome = textual.Lazy(`(?i)(?:~|\bHOME(?:DIR|PATH)?(?:\(\))?[}%)]*|USERPROFILE[}%)]*|[/\\](?:Users|home)[/\\]+[^/\\]+)["']?[/\\]+$`)
	isAbsolute = textual.Lazy(`^(?:@|file://)?(?:[A-Za-z]:)?[/\\]+[^/\\].*[/\\]$|^@?~[/\\].*[/\\]$`)

	changesFolder = textual.Lazy(`(?i)\b(?:cd|pushd|Set-Location) ["']?$`)
)

// isRootsParent takes any absolute folder for one, since the harness may have been written under another host's home.
func isRootsParent(before, word string) bool {
	return endsInHome().MatchString(lastBytes(before)) || isAbsolute().MatchString(word)
}

// lastBytes keeps the patterns that look back from a path from reading all of a long line.
func lastBytes(before string) string { return before[max(0, len(before)-120):] }

const breaks = " \t\r\n`\"'()[]<>,;|=&#*"

// wordStart passes over a quoted variable, as in "$HOME"/.claude.
func wordStart(line string, at int) int {
	before := lastBytes(line[:at])
	start := strings.LastIndexAny(before, breaks) + 1
	if quote := strings.LastIndex(before, `"$`); quote >= 0 && start > 0 && before[start-1] == '"' && quote < start-1 &&
		!strings.Contains(before[quote:], " ") {
		start = quote
	}
	return at - len(before) + start
}

// spellingsOf reads the path that a text starts with: up to a space, up to the next quote or bracket, and up to a
// letter of a script that puts no spaces between words.
func spellingsOf(rest string) (spellings []string) {
	rest = strings.ReplaceAll(rest[:min(len(rest), 400)], `\ `, "%20")
	rest = upTo(rest, func(r rune) bool { return r != ' ' && strings.ContainsRune("\t\r\n`\"'()]>,;|=&#:", r) })
	word := upTo(rest, unicode.IsSpace)
	for _, spelling := range []string{word, rest, upTo(word, func(r rune) bool { return r > unicode.MaxASCII })} {
		if spelling = plainPath(spelling); spelling != "." && !slices.Contains(spellings, spelling) {
			spellings = append(spellings, strings.Clone(spelling))
		}
	}
	return spellings
}

func upTo(text string, ends func(rune) bool) string {
	if at := strings.IndexFunc(text, ends); at >= 0 {
		return text[:at]
	}
	return text
}

// plainPath takes a pattern such as docs/*.md or docs/{name}.md for its folder.
func plainPath(written string) string {
	if unescaped, err := url.PathUnescape(written); err == nil {
		written = unescaped
	}
	written = strings.ReplaceAll(written, `\`, "/")
	if at := strings.IndexAny(written, "*?{}$<[%"); at >= 0 {
		// After a suffix it is markup, or the end of a question.
		if written = written[:at]; len(path.Ext(written)) < 2 {
			written, _ = path.Split(written)
		}
	}
	if !strings.HasSuffix(written, "/..") {
		written = strings.TrimRight(written, ".!_ ")
	}
	return path.Clean(written)
}

// relativeMentions finds links, and the words that look like a path. After `cd ~/.claude` those start from the root.
func relativeMentions(line string, inRoot bool) (found []mention) {
	for start := 0; start < len(line); start++ {
		length := strings.IndexAny(line[start:], breaks)
		if length < 0 {
			length = len(line) - start
		}
		before, word := line[:start], line[start:start+length]
		if from, isPath := originOf(before, word); isPath {
			rest := strings.TrimPrefix(line[start:], "@")
			if variable, below, _ := strings.Cut(rest, "/"); isOwnFolder(variable) {
				rest = below
			}
			if inRoot {
				from = fromRoot
			}
			if spellings := spellingsOf(rest); spellings != nil {
				found = append(found, mention{spellings: spellings, from: from, use: useAfter(before)})
			}
		}
		start += length
	}
	return found
}

func isOwnFolder(variable string) bool {
	return variable == "${CLAUDE_SKILL_DIR}" || variable == "$CLAUDE_SKILL_DIR" || variable == "{baseDir}"
}

func originOf(before, word string) (from origin, isPath bool) {
	word = strings.TrimPrefix(word, "@")
	first, _, deeper := strings.Cut(word, "/")
	switch {
	case first == ".." && deeper, isOwnFolder(first):
		return fromFile, true
	case first == "" || strings.HasPrefix(first, "%") || strings.ContainsAny(first, `~$:{\`):
		return 0, false
	case strings.HasSuffix(before, "](") || strings.HasSuffix(before, "](<") || strings.HasSuffix(before, "]: "):
		return fromFile, true
	}
	return perhapsFromFile, deeper || len(path.Ext(strings.TrimRight(word, ".:"))) > 2
}
