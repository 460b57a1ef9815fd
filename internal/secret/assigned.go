package secret

import (
	"bytes"
	"strings"
)

const maxValue = 512

// nameBefore finds the name that the value at the offset is given to, in any of name=value,
// "name": "value", name := value, env["name"] = value, --name value and Bearer value.
func nameBefore(data []byte, at int) string {
	end := back(data, at, quote|blank)
	operator := end
	for end > 0 && operator-end < 2 && strings.IndexByte("=:>", data[end-1]) >= 0 {
		end--
	}
	assigned := end < operator
	if end = back(data, end, blank); hasSuffix(data[:end], "]") {
		end--
	}
	end = back(data, end, quote)
	name := string(data[back(data, end, word):end])
	switch {
	case assigned && isQueryKey(data[:end]):
		return "api key"
	case assigned, strings.HasPrefix(name, "--"), strings.EqualFold(name, "bearer"):
		return name
	case oneOf(name, " Basic token Token "):
		if header := back(data, end-len(name), quote|blank); hasSuffix(data[:header], "uthorization:") || hasSuffix(data[:header], `uthorization":`) {
			return "authorization"
		}
	}
	return ""
}

// isQueryKey reports text that ends in a name which means a secret only in a URL.
func isQueryKey(text []byte) bool {
	return hasSuffix(text, "?key") || hasSuffix(text, "&key") || hasSuffix(text, "&sig")
}

// assigned matches a run that looks generated and is given to a secret-sounding name.
func (s *scanner) assigned(start, end int) {
	value := bytes.TrimRight(s.data[start:end], ".")
	if hasPrefix(s.data[end:], "(") || len(value) < end-start-1 || !looksRandom(value[:min(len(value), maxValue)]) {
		return
	}
	name := nameBefore(s.data, start)
	// A JWT has had its own test, and the other prefixes mark values that are meant to be published.
	for _, prefix := range [...]string{"eyJ", "pk_", "phc_", "0x"} {
		if hasPrefix(value, prefix) && !strings.Contains(strings.ToLower(name), "private") {
			return
		}
	}
	download := bytes.Contains(s.data[max(0, start-32):start], []byte("?alt=media")) // a public Firebase link
	if !soundsSecret(name) || isRecordKey(name) || download || !isGenerated(value) || isPath(string(value)) {
		return
	}
	for end = start + len(value); hasPrefix(s.data[end:], "="); {
		end++
	}
	s.add(kindOf(name), start, end)
}

// isRecordKey reports a name such as fileKey, which in code is more often an id than a credential.
func isRecordKey(name string) bool {
	parts := words(name)
	return name != strings.ToUpper(name) && len(parts) == 2 && parts[1] == "key" &&
		!oneOf(parts[0], " api access private secret auth master license encryption account subscription app client service ")
}

func kindOf(name string) string {
	switch name = strings.ToLower(name); {
	case name == "bearer":
		return "bearer token"
	case strings.Contains(name, "pass"), name == "-u", name == "--user":
		return "password"
	}
	return "secret value"
}

// password matches a generated password, whose punctuation hides it from longRuns.
func (s *scanner) password(at int) {
	if at < 4 || !bytes.EqualFold(s.data[at-4:at], []byte("pass")) {
		return
	}
	operator := forward(s.data, at+len("word"), quote|blank)
	if operator == len(s.data) || s.data[operator] != '=' && s.data[operator] != ':' {
		return
	}
	start := forward(s.data, operator+1, quote|blank)
	value := s.data[start:until(s.data, start, " \t\r\n\"'`\\", maxValue)]
	if len(value) >= 12 && value[0] != '$' && !bytes.ContainsAny(value, "()[]{}<>") && isGenerated(value) {
		s.add("password", start, start+len(value))
	}
}

// namedValues matches any literal under a secret-sounding name.
func (s *scanner) namedValues() {
	for at := 0; at < len(s.data); {
		end := forward(s.data, at, word)
		if end > at {
			end = max(end, s.passwordFlag(at), s.valueOf(at, end))
		}
		at = end + 1
	}
}

// valueOf matches the value that follows the name in [start, end), and returns where it ends or 0.
func (s *scanner) valueOf(start, end int) int {
	at, form := s.afterName(start, end)
	if form == noValue {
		return 0
	}
	name := string(s.data[start:end])
	login := name == "-u" || name == "--user" // curl's user:password
	if strings.HasPrefix(name, "--no-") || !soundsSecret(name) && !login && !isQueryKey(s.data[:end]) {
		return 0
	}
	from, to, quoted := s.literalAt(at)
	value := s.data[from:to]
	if login {
		colon := bytes.IndexByte(value, ':')
		if colon < 0 || hasPrefix(value[colon:], "://") || !bytes.Contains(s.data[max(0, start-maxValue):start], []byte("curl")) {
			return 0
		}
		from, value = from+colon+1, value[colon+1:]
	}
	if !quoted && form == loosely && classesIn(value)&digit == 0 || standsIn(value) || !isLiteral(name, string(value)) {
		return 0
	}
	s.add(kindOf(name), from, to)
	return to
}

// standsIn reports a script's own variable, as in $token, or the your_token of a usage message.
func standsIn(value []byte) bool {
	if hasPrefix(value, "$") {
		return forward(value, 1, lower|upper|dash) == len(value)
	}
	return (hasPrefix(value, "your") || hasPrefix(value, "YOUR")) && len(value) > 4 && is(value[4], dash)
}

// form is how firmly text ties a value to a name.
type form int

const (
	noValue form = iota
	// loosely may be prose or code, as in "unexpected token: comma" and "token = other".
	loosely
	firmly
)

func (s *scanner) afterName(start, end int) (int, form) {
	data := s.data
	operator := forward(data, end, quote)
	if hasPrefix(data[operator:], "]") {
		operator++
	}
	operator = forward(data, operator, blank)
	rest := data[operator:]
	switch {
	case len(rest) == 0, hasPrefix(rest, "=="), hasPrefix(rest, "=~"):
		return 0, noValue
	case rest[0] == '=' && operator == end:
		return operator + 1, firmly
	case rest[0] == '=', hasPrefix(rest, ":="):
		return forward(data, operator+1+bytes.IndexByte(rest, '='), blank), loosely
	case rest[0] == ':':
		return s.afterColon(start, operator+1)
	case data[start] == '-' && rest[0] == ',': // an argument list: "--token", "value"
		return forward(data, operator+1, blank), firmly
	case operator == end || !is(data[end], blank):
		return 0, noValue
	case data[start] == '-':
		return operator, firmly
	case bytes.EqualFold(data[start:end], []byte("bearer")):
		return operator, loosely
	}
	return 0, noValue
}

func (s *scanner) afterColon(start, at int) (int, form) {
	value := forward(s.data, at, blank)
	name := s.data[start:forward(s.data, start, word)]
	before := back(s.data, start, blank)
	switch {
	case start > 0 && is(s.data[start-1], slash|dot): // a path, as in hooks/check-token:12
		return 0, noValue
	case hasSuffix(name, "uthorization"):
		return value, firmly
	case value == at && !is(s.data[at-2], quote) && !hasPrefix(bytes.ToLower(name), "x-"):
		return 0, noValue
	case before > 0 && is(s.data[before-1], alnum) && classesIn(name) == lower:
		return value, loosely
	}
	return value, firmly
}

// literalAt bounds the value at the offset, leaving out its quotes and an authorization scheme.
// Code and patterns give an empty range.
func (s *scanner) literalAt(at int) (from, to int, quoted bool) {
	data, stops := s.data, " \t\r\n\"'`&;|,)\\"
	if hasPrefix(data[at:], `\"`) {
		at, stops, quoted = at+2, "\\\n", true
	} else if hasPrefix(data[at:], `"`) || hasPrefix(data[at:], `'`) {
		// After name= a quote may be the one that closes a search pattern, as in grep "token=" file.
		if at+1 == len(data) || strings.IndexByte(" )|;", data[at+1]) >= 0 {
			return at, at, false
		}
		at, stops, quoted = at+1, string(data[at])+"\n", true
	}
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if bytes.EqualFold(data[at:min(len(data), at+len(scheme))], []byte(scheme)) {
			at += len(scheme)
		}
	}
	end := until(data, at, stops, maxToken)
	for quoted && end < len(data) && data[end] == '"' && data[end-1] == '\\' {
		end = until(data, end+1, stops, maxToken)
	}
	value := data[at:end]
	if !quoted && len(value) > 0 && (strings.IndexByte("-[{.*^", value[0]) >= 0 || bytes.ContainsAny(value, "([")) {
		return at, at, false
	}
	if !quoted && hasSuffix(value, ":*") { // the wildcard of a permission rule
		end -= 2
	}
	return at, end, quoted
}
