package secret

import (
	"bytes"
	"strings"

	"hsync/internal/textual"
)

// passwords looks at each value on the line of a cue, and on the next. They are too short, or have too many signs, to be runs.
func (s *scanner) passwords() {
	done := 1 // A value has something before it.
	for at := nextCue(s.data, 0); at < len(s.data); {
		end := until(s.data, at, "\n", labelReach)
		start := at - len(lineBefore(s.data, at, labelReach))
		stop := max(s.endOfRows(start, end), endOfVariable(s.data, start))
		if stop > done {
			s.passwordsIn(max(start, done), stop)
			done = stop
		}
		at = nextCue(s.data, end)
	}
	if end := until(s.data, 0, "\r\n", maxValue); s.isWholeFile(0, end) && roleOf(s.file) >= keyRole && looksChosen(s.data[:end]) {
		s.add("password", 0, end)
	}
}

// endOfRows is the end of the line after [start, end), or of the table that it heads.
func (s *scanner) endOfRows(start, end int) int {
	line := s.data[start:end]
	stop := until(s.data, min(end+1, len(s.data)), "\n", labelReach)
	if !hasPrefix(line, "|") && (bytes.IndexByte(line, ' ') >= 0 || !bytes.ContainsAny(line, ",\t")) || !bytes.Contains(bytes.ToLower(line), []byte("pass")) {
		return stop
	}
	for stop < min(len(s.data), end+tableReach) && len(bytes.TrimSpace(lineBefore(s.data, stop, labelReach))) > 0 {
		stop = until(s.data, stop+1, "\n", labelReach)
	}
	return stop
}

func (s *scanner) passwordsIn(start, stop int) {
	inProse := mentionsPassword(s.data[start-1 : stop])
	for at := start; at < stop; at++ {
		if is(s.data[at-1], alnum) && s.data[at-1]|0x20 != 'p' || !startsValue(s.data, at) || !inProse && followsWord(s.data, at) {
			continue
		}
		end := valueEnd(s.data, at)
		if host := bytes.LastIndexByte(s.data[at:end], '@'); host > 0 && s.isLogin(at, at+host) {
			s.add("password", at, at+host)
		}
		if value := s.data[at:end]; mayBeChosen(value, s.isAssigned(at)) && s.isPassword(at, end) {
			s.add("password", at, end)
			at = end
		}
	}
}

func mentionsPassword(text []byte) bool {
	for at := nextCue(text, 0); at < len(text); at = nextCue(text, at+1) {
		if text[at]|0x20 == 'p' {
			return true
		}
	}
	return false
}

// followsWord reports a place in running text, where only the mention of a password can announce one.
func followsWord(data []byte, at int) bool {
	if data[at-1] != ' ' {
		return false
	}
	start := back(data, at-1, lower)
	switch string(data[start : at-1]) {
	case "", "by", "login", "echo":
		return false
	}
	return start > 0 && data[start-1] == ' '
}

// isLogin reports the password of user:password@host, where no scheme makes it a URL.
func (s *scanner) isLogin(start, end int) bool {
	user := back(s.data, start-1, word)
	if s.data[start-1] != ':' || user == start-1 || textual.Among(string(s.data[user:start-1]), "mailto sip npm jsr docker") {
		return false
	}
	return !hasPrefix(s.data[end:], "@sha") && is(s.data[min(end+1, len(s.data)-1)], alnum) && looksChosen(s.data[start:end])
}

func startsValue(data []byte, at int) bool {
	switch data[at-1] {
	case '(':
		isPattern := data[at] == '?' && at+1 < len(data) && bytes.IndexByte([]byte("!=:<"), data[at+1]) >= 0
		return !is(data[at], blank|quote) && !isPattern
	case '"', '\'', '`', ' ', '\t', '=', ':', '>', ',', '|', '%':
		return !is(data[at], blank|quote)
	case '/':
		return bytes.Contains(lineBefore(data, at, 24), []byte("AUTH="))
	case '-':
		return hasSuffix(data[:at], ":-")
	case 'p', 'P':
		return at > 2 && data[at-2] == '-' && is(data[at-3], blank|quote)
	}
	return false
}

// valueEnd is the closing quote of a quoted value, and for a bare one whatever would end it in a shell or in prose.
func valueEnd(data []byte, at int) int {
	const reach = longestPassword + 2
	if opening := data[at-1]; is(opening, quote) {
		end := until(data, at, string(opening)+"\r\n", reach)
		if end > at && data[end-1] == '\\' { // a string inside a string
			end--
		}
		return end
	}
	for _, size := range [...]int{29, 19} {
		if at+size <= len(data) && data[at+4] == ' ' && forward(data, at+size, alnum) == at+size && isAppPassword(data[at:at+size]) {
			return at + size
		}
	}
	return bareEnd(data[:min(len(data), at+reach)], at)
}

func bareEnd(data []byte, at int) int {
	end := forward(data, at, word)
	plain := end
	for end < len(data) && !is(data[end], blank|quote|separator) {
		end++
	}
	if end == plain { // A word has nothing to trim.
		return end
	}
	value := bytes.TrimSuffix(data[at:end], []byte("&&"))
	if i := bytes.IndexByte(value, '&'); i > 0 && bytes.IndexByte(value[i:], '=') > 0 { // the next part of a query
		value = value[:i]
	}
	return at + len(bytes.TrimRight(bytes.TrimSuffix(bytes.TrimRight(value, ".)}]"), []byte(":*")), ":"))
}

// mayBeChosen spares plain words a closer look.
func mayBeChosen(value []byte, assigned bool) bool {
	if len(value) < 6 || value[0] == '/' || value[0] == '-' && classesIn(value)&sign == 0 || hasPrefix(value, "**") || hasPrefix(value, "${") {
		return false
	}
	seen := classesIn(value)
	if seen&blank != 0 {
		return isAppPassword(value)
	}
	if seen&^word == 0 && bytes.Count(value, []byte("-")) < 2 {
		return seen&digit != 0 || isGibberish(value) || assigned && isLongWord(value)
	}
	return seen&(digit|sign) != 0 || assigned && bytes.Count(value, []byte("-")) >= 2
}

// isAppPassword reports the groups of four characters that Google and WordPress hand out.
func isAppPassword(value []byte) bool {
	if len(value) != 19 && len(value) != 29 {
		return false
	}
	for i, c := range value {
		if i%5 == 4 && c != ' ' || i%5 != 4 && !is(c, alnum) {
			return false
		}
	}
	joined := bytes.ReplaceAll(value, []byte(" "), nil)
	_, odd := oddPairs(value)
	return (odd >= 2 || looksRandom(joined)) && !isMadeUp(joined)
}

func (s *scanner) isPassword(start, end int) bool {
	value := s.data[start:end]
	if isCode(value) || s.isSomethingElse(start, end) {
		return false
	}
	found := labelOf(s.data, start, end)
	var placed bool
	switch {
	case found.role == public:
		return false
	case isLongWord(value) && !isGibberish(value):
		// Only an assignment in so many words makes a word a password.
		written := is(s.data[start-1], quote) && s.isAssigned(start-1) || s.data[start-1] == '=' && hasPrefix(s.data[end:], ";")
		return found.role == passwordRole && !found.loose && written && !isStock(string(value), stockWords)
	case found.role == passwordRole:
		placed = s.fitsPasswordName(found, start, value)
	case found.role == keyRole && !found.loose && s.isAssigned(start):
		placed = fitsKeyName(found.name, value)
	default:
		placed = (!isLetters(value) || isGibberish(value)) && isArgument(s.data, start, end)
	}
	return placed && (looksChosen(value) || isAppPassword(value))
}

// isCode is a quick look at what looksChosen would refuse, as most values near a cue are calls, paths and marked-up words.
func isCode(value []byte) bool {
	seen := classesIn(value)
	if seen&sign != 0 && len(value) >= 12 && isRandom(value) {
		return false
	}
	return seen&(lower|upper) == 0 || seen&(bracket|quote) != 0 || strings.IndexByte("$,", value[0]) >= 0 || bytes.Contains(value, []byte("**"))
}

// isSomethingElse reports what is cut short, a pattern, a variable, a part of a longer name, or a run, which has been judged.
func (s *scanner) isSomethingElse(start, end int) bool {
	value, before := s.data[start:end], s.data[:start]
	bare := bytes.TrimRight(value, "=")
	switch {
	case len(bare) >= minRun && forward(bare, 0, token) == len(bare) && !is(s.data[start-1], token) && hasRandomPart(bare):
		return true
	case hasPrefix(s.data[end:], "..."), hasSuffix(value, "_*"), hasSuffix(value, "-*"), hasSuffix(before, "$"):
		return true
	case bytes.Count(value, []byte(":")) > 1, bytes.Contains(lineBefore(s.data, start, 80), []byte("arn:aws")):
		return true
	}
	return !is(s.data[start-1], quote) && (bytes.ContainsAny(value, "=:") && !looksRandom(value) || s.isVariable(start, end))
}

func isLetters(value []byte) bool { return classesIn(value)&(digit|sign) == 0 }

func (s *scanner) fitsPasswordName(found label, start int, value []byte) bool {
	if strings.EqualFold(found.name, "pass") && !s.isSetting(found.name, start) { // PASS is also what tests print.
		return false
	}
	if !isLetters(value) || isAppPassword(value) {
		return true
	}
	// Mere words take an assignment, and with hyphens a name that is spelt out.
	spelt := hasAny(strings.ToLower(found.name), "password passphrase passwd")
	return !found.loose && s.isAssigned(start) && (spelt || classesIn(value)&dash == 0)
}

// fitsKeyName leaves out the names of secrets, such as db-credentials-2024, which stand under the same words.
func fitsKeyName(name string, value []byte) bool {
	seen := classesIn(value)
	if seen&(upper|sign) == 0 && (seen&dash != 0 || name[0] == '-') || isLetters(value) && len(value) < 14 {
		return false
	}
	return hasAny(strings.ToLower(name), "secret") || len(value) >= 12 && isRandom(value)
}

// isVariable reports a bare name in program code, as in password: input2,
func (s *scanner) isVariable(start, end int) bool {
	spaced := hasSuffix(s.data[:start], ": ") || hasSuffix(s.data[:start], "= ")
	name := classesIn(s.data[start:end])&^(word|dot) == 0 && is(s.data[start], lower)
	return name && end < len(s.data) && (s.data[end] == ')' || spaced && strings.IndexByte(",;", s.data[end]) >= 0)
}

// isAssigned reports an operator or a quote before the value, which prose would not have.
func (s *scanner) isAssigned(start int) bool {
	at := back(s.data, start, blank)
	return at > 0 && strings.IndexByte("=:>\"'-", s.data[at-1]) >= 0
}

// isSetting tells pass: value in a configuration from PASS: name in a test's output.
func (s *scanner) isSetting(name string, start int) bool {
	gap := s.data[back(s.data, start, blank|quote)-1]
	return gap == '=' || name == "pass" && gap == ':' || name[0] == '-'
}
