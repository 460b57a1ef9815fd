package secret

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"hsync/internal/textual"
)

// A place is where a program or a function takes a password that no name announces.
type place struct {
	// keywords spare most lines the pattern, which matches the text before the password.
	keywords string
	pattern  func() *regexp.Regexp
}

func placeAfter(keywords, pattern string) place {
	return place{keywords, textual.Lazy(pattern + `["']?$`)}
}

// arguments matches the rest of a command up to a flag.
const arguments = `\b[^|;&]*\s`

var places = [...]place{
	placeAfter("-u -a -su -ssu -fssu", `\b(?:curl|https?|xh)`+arguments+`(?:-[a-zA-Z]*u|--user|--proxy-user|-a|--auth)[ =]*["']?(?:[^\s:"']*:)?`),
	placeAfter("mysql mariadb 7z", `\b(?:mysql\w*|mariadb[\w-]*|7z)`+arguments+`-p`),
	placeAfter("sshpass", `\bsshpass\s+-p\s*`),
	placeAfter("-p", `\b(?:login|mongo\w*|\w+-keychain)`+arguments+`-p[ =]*`),
	placeAfter("-p /p", `\s[-/](?:[uU]|-user(?:name)?)[ =:]?\S+(?:\s+-\S+(?:\s+[^-\s]\S*)?)*\s+[-/][pP][ =:]*`),
	placeAfter("redis-cli", `\bredis-cli`+arguments+`-a\s+`),
	placeAfter("sqlcmd zip mosquitto", `\b(?:sqlcmd|zip|unzip|mosquitto_\w+)`+arguments+`-P\s*`), //nolint:misspell // It is a program.
	placeAfter("-w", `\b(?:ldap\w+|add-\w+-password)`+arguments+`-w\s+`),
	placeAfter("smbclient", `\bsmbclient`+arguments+`-U\s*["']?[^\s%]+%`),
	placeAfter("htpasswd", `\bhtpasswd\s+-\w*b\w*(?:\s+\S+){1,2}\s+`),
	placeAfter("pass:", `-pass\w*\s+pass:`),
	placeAfter("identified securestring", `(?i:\bidentified\s+(?:with\s+\w+\s+)?by|ConvertTo-SecureString(?:\s+-String)?)\s+`),
	placeAfter("lftp", `\blftp`+arguments+`-u\s*["']?[^\s,]+,`),
	placeAfter("/user:", `/(?i:user):\S+\s+`),
	placeAfter("5432", `^[^:\s]+:5432:[^:\s]+:[^:\s]+:`),
	placeAfter("login authenticate", `(?:\bvault login\s+|\.(?:login|authenticate)\(\s*["'])`),
	placeAfter("cred login", `(?i:credentials|creds|login)\W{1,5}[\w.@+-]+\W?\s*/\s*\W?`),
	placeAfter("/", `\b(?i:(?:log|logged|sign|signed)[ -]?[io]n as):?\s+\W{0,2}[\w.@+-]+\W{0,2}\s*/\s*\W{0,2}`),
	// The last of a user and a password, as in login("me", "...") and auth = "me:...".
	placeAfter("auth login cred connect pdo mysqli bind", `(?i:auth|login|creds|credentials?|connect|connection|authenticate|PDO|mysqli|bind)\s*(?:[=:]?\s*[(\[]|["'])[^()\[\]]+,\s*["']`),
	placeAfter("auth login cred user basic", `(?i:auth|login|cred\w*|user\w*|basic)\b[^:]{0,30}?[=:,(]\s*b?["']?[\w.@+-]+[:/]`),
}

// piped matches the text after a password that is echoed to a program.
var piped = textual.Lazy(`^["']?\s*\|[^|;&\n]*(?:sudo\s+-S|--password-stdin|--with-token|chpasswd|--passphrase-fd)`)

// isArgument reports a value that a program or a function takes as a password.
func isArgument(data []byte, start, end int) bool {
	if next := forward(data, end, quote|blank); hasPrefix(data[next:], "|") && piped().Match(data[end:min(len(data), end+labelReach)]) {
		return true
	}
	before := string(data[max(0, start-labelReach):start])
	before = strings.ReplaceAll(strings.ReplaceAll(before, "\\\r\n", " "), "\\\n", " ")
	command := []byte(before[strings.LastIndexByte(before, '\n')+1:])
	folded := string(bytes.ToLower(command))
	if strings.HasSuffix(strings.TrimRight(folded, `"'`), "-p ") && hasAny(folded, "mysql mariadb") { // A database's name follows.
		return false
	}
	return slices.ContainsFunc(places[:], func(p place) bool { return hasAny(folded, p.keywords) && p.pattern().Match(command) })
}
