package secret

import (
	"bytes"
	"slices"
	"strings"

	"hsync/internal/textual"
)

// generated judges a run that looks random and has no prefix that shapes knows.
func (s *scanner) generated(start, end int) {
	if s.encoded(start, end) {
		return
	}
	// The - of ${NAME:-default} and the n of \n are no part of it.
	if textual.Among(string(s.data[max(0, start-1):start+1]), `:- \n`) {
		start++
	}
	value := bytes.TrimRight(s.data[start:end], ".")
	if hasPrefix(s.data[end:], "(") || len(value) < end-start-1 || len(value) > maxToken || hasPrefix(s.data[end:], "…") {
		return
	}
	end = start + len(value)
	for hasPrefix(s.data[end:], "=") {
		end++
	}
	found := labelOf(s.data, start, end)
	switch {
	case s.isPublished(found, start, value):
	case s.isLabelled(found, start, value) && isGenerated(value[:min(len(value), maxValue)]) && !isLocation(value):
		s.add(kindOf(found.name), start, end)
	case s.isCookie(found, start, value) && isGenerated(value[:min(len(value), maxValue)]):
		s.add("cookie", start, end)
	case found.role != public && !anyOf(Words(found.name), "base table channel project"):
		s.byPublicRules(start, end)
	}
}

// isPublished reports a value that is meant to be seen, whatever it is called.
func (s *scanner) isPublished(found label, start int, value []byte) bool {
	isJWT := hasPrefix(value, "eyJ") && bytes.Contains(value, []byte(".eyJ")) // It has had its own test.
	if isJWT || hasAny(strings.ToLower(found.name), "private secret") {
		return isJWT
	}
	// These start public keys, addresses and hashes.
	for prefix := range strings.FieldsSeq("pk_ pk. phc_ sb_publishable_ age1 AAAAB3Nza AAAAC3Nza AAAAE2Vj MIIBIjAN MIGfMA0 MFkwEwYH MCowBQYD sha256- sha384- sha512-") {
		if hasPrefix(value, prefix) {
			return true
		}
	}
	if isAddress, isCaptcha := hasPrefix(value, "0x") && isHex(value[2:]), hasPrefix(value, "6L") && len(value) == 40; isAddress || isCaptcha && found.role == maybeKey {
		return true
	}
	return bytes.Contains(lineBefore(s.data, start, 32), []byte("?alt=media")) // a public Firebase link
}

func (s *scanner) isLabelled(found label, start int, value []byte) bool {
	before := s.data[:start]
	switch {
	case found.role == maybeKey:
		// Records are keyed by UUIDs and hashes, and a name such as fileKey is more often an id than a credential.
		parts := Words(found.name)
		isID := isUUID(value) || isHex(value) && len(value) == 40 && !s.isSet(start) || len(value) < 20 || isSlug(value) || hasSuffix(before, ":")
		return isQueryKey(bytes.TrimSuffix(before, []byte("="))) || !isID && (len(parts) == 1 || len(value) >= 32 || parts[len(parts)-1] != "key")
	case found.role >= keyRole:
		isGPG := strings.Contains(strings.ToLower(found.name), "sign") && isHex(value) && classesIn(value)&lower == 0 && (len(value) == 16 || len(value) == 40)
		isID := isUUID(value) || isHex(value) && len(value) == 64
		return !isGPG && (!found.loose || !isID || hasAny(strings.ToLower(found.name), "api secret"))
	case hasSuffix(before, "&sig="), hasSuffix(before, "?sig="), hasSuffix(before, "-Signature="):
		return true
	case hasSuffix(before, "?code="):
		return bytes.Contains(lineBefore(s.data, start, labelReach), []byte("/api/"))
	case found.name == "d", found.name == "k": // the private part of a JSON web key
		return bytes.Contains(around(s.data, start, maxToken), []byte(`"kty"`))
	}
	return s.isWholeFile(start, start+len(value)) || isArgument(s.data, start, start+len(value)) || s.isVendorsKey(found, start, value)
}

// isSet reports an equals sign before the value, which a list of records would not have.
func (s *scanner) isSet(start int) bool {
	return hasSuffix(s.data[:back(s.data, start, blank|quote)], "=")
}

// idNouns name things whose ids look like keys.
const idNouns = " sheet spreadsheet doc document folder drive page database db table base channel user org project workspace team board app " +
	"account sid client tenant zone site model voice video playlist wallet contract mint owner run job build trace request message thread " +
	"object key data blob text input output expected chars alphabet signature sig cid big int error buffer "

var constructor = textual.Lazy(`(?:\bnew (\w+)|\b\w*(?:Client|Api|API|Bot|Git[Hh]ub|Git[Ll]ab))\(\s*["']$`)

// isVendorsKey reports a long value that has only a service's name: BRAVE=..., or new Acme("...").
func (s *scanner) isVendorsKey(found label, start int, value []byte) bool {
	if found.role != unknown || len(value) < 32 || len(value) > 64 || classesIn(value)&^alnum != 0 {
		return false
	}
	if found.name != "" && s.isSet(start) {
		return found.name == strings.ToUpper(found.name) && classesIn(value)&(lower|upper) == lower|upper && !anyOf(Words(found.name), idNouns)
	}
	call := constructor().FindSubmatch(lineBefore(s.data, start, 80))
	return call != nil && !anyOf(Words(string(call[1])), idNouns+publicWords+aboutWords)
}

// isWholeFile reports the only value in a file that is named as a secret is.
func (s *scanner) isWholeFile(start, end int) bool {
	return start == 0 && len(s.data)-end <= 8 && len(bytes.Trim(s.data[end:], "= \r\n")) == 0 && roleOf(s.file) >= maybeKey
}

const longExtensions = "jsonl jsonc ndjson ipynb plist sqlite sqlite3 parquet pickle patch"

// isLocation reports a path, a URL or the name of a file, or a member in code, which say where a secret is kept.
func isLocation(value []byte) bool {
	if isPath(string(value)) || classesIn(value)&(dot|digit) == dot {
		return true
	}
	extension := value[bytes.LastIndexByte(value, '.')+1:]
	if len(extension) <= 4 && classesIn(extension) == lower || textual.Among(string(extension), longExtensions) {
		return true
	}
	plainParts := 0
	for part := range bytes.SplitSeq(value, []byte("/")) {
		if len(part) >= 4 && classesIn(part)&^dash == lower {
			plainParts++
		}
	}
	return plainParts >= 2
}

// cookiePlace matches the text before the value of a cookie: in a header, after curl's flag, or in a Netscape jar.
var cookiePlace = textual.Lazy(`(?i:cookies?\b["'\]]*\s*[:=,(]|--cookie |curl .*-b ).*[=:,]\s*["']?(s%3A)?$|\t(TRUE|FALSE)\t\d+\t\S+\t$`)

func (s *scanner) isCookie(found label, start int, value []byte) bool {
	if strings.HasPrefix(found.name, "_g") || hasPrefix(value, "GA1.") { // analytics
		return false
	}
	line := lineBefore(s.data, start, maxValue)
	if hasAny(string(line), "ookie OOKIE curl TRUE FALSE") && cookiePlace().Match(line) {
		return true
	}
	inJar := hasAny(string(around(s.data, start, maxValue)), `"httpOnly" "sameSite" "cookies" "secure"`)
	return inJar && hasSuffix(bytes.TrimRight(line, `": `), `"value`)
}

// keyOpenings are how the DER of a private key goes on after its length: a version, then an algorithm or a number.
var keyOpenings = [...]string{"\x02\x01\x00\x30", "\x02\x01\x00\x02", "\x02\x01\x01\x04"}

// encoded matches base64 that holds a private key, or text with a secret in it.
func (s *scanner) encoded(start, end int) bool {
	run := s.data[start:min(end, start+4*maxToken)]
	if len(run) < 24 || classesIn(run)&dot != 0 || decodedText(run[:24]) == nil && run[0] != 'M' && !hasPrefix(run, "b3BlbnNzaC1rZXktdjE") {
		return false
	}
	decoded := decode(run)
	if len(run) >= 60 && isPrivateKey(decoded) && !hasPrefix(s.data[end:], "...") {
		s.add("private key", start, s.endOfBlock(end))
		return true
	}
	if decodedText(run) == nil {
		return false
	}
	inside := scanner{data: decoded}.scan()
	if len(inside) > 0 {
		s.add("encoded "+inside[0].Kind, start, end)
	}
	return len(inside) > 0
}

func isPrivateKey(decoded []byte) bool {
	if hasPrefix(decoded, "-----BEGIN ") {
		return bytes.Contains(decoded[:min(len(decoded), 48)], []byte("PRIVATE KEY"))
	}
	if len(decoded) < 16 || decoded[0] != 0x30 {
		return hasPrefix(decoded, "openssh-key-v1")
	}
	body := decoded[2:]
	if extra := int(decoded[1]) - 0x80; extra == 1 || extra == 2 {
		body = body[extra:]
	}
	return slices.ContainsFunc(keyOpenings[:], func(opening string) bool { return hasPrefix(body, opening) })
}

// endOfBlock takes in the further lines of wrapped base64.
func (s *scanner) endOfBlock(end int) int {
	for {
		next := forward(s.data, end+len(s.data[end:])-len(bytes.TrimLeft(s.data[end:], "\r\n")), blank)
		stop := forward(s.data, next, alnum|slash)
		if stop-next < minRun {
			return end
		}
		end = stop
	}
}
