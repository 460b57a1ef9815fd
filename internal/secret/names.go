package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// aboutWords end a name that describes a secret without holding it.
	aboutWords = " file path dir directory url uri endpoint host port helper command cmd ttl ms timeout expiry expires" +
		" count limit budget length size usage cost name type mode method header env var id ids hash sha prefix pattern" +
		" patterns regex re enabled disabled required stdin store provider address account scope scopes threshold "
	// plainQualifiers make the key or token that follows them an ordinary one.
	plainQualifiers = " public publishable pub anon site cache sort primary foreign partition idempotency object row map" +
		" hot prefix meta short signing page next continuation max design "
	switchWords = " skip disable enable use no allow require has is with force show hide "
)

// words splits a name at punctuation, digits and camel humps, in lower case.
func words(name string) []string {
	var out []string
	data := []byte(name)
	for i := 0; i < len(data); {
		end := forward(data, i, upper)
		if end-i > 1 && forward(data, end, lower) > end {
			end-- // the last capital of APIKey starts the next word
		} else {
			end = forward(data, end, lower)
		}
		if end > i {
			out = append(out, strings.ToLower(name[i:end]))
		}
		i = max(end, i+1)
	}
	return out
}

func soundsSecret(name string) bool {
	parts := words(name)
	if len(parts) == 0 || oneOf(parts[len(parts)-1], aboutWords) {
		return false
	}
	previous := ""
	for i, w := range parts {
		if isSecretWord(previous, w, i == len(parts)-1) {
			return true
		}
		previous = w
	}
	return false
}

func isSecretWord(previous, w string, last bool) bool {
	switch w {
	case "key", "keys":
		return oneOf(previous, " api access private ") || last && w == "key" && previous != "" && !oneOf(previous, plainQualifiers)
	case "token":
		return !oneOf(previous, plainQualifiers)
	case "pass", "pwd", "pw", "pat":
		return last && previous != ""
	case "auth", "authorization", "cookie", "bearer", "sshpass", "creds":
		return last
	}
	for _, ending := range [...]string{"token", "secret", "password", "passwd", "passphrase", "apikey", "authkey", "accesskey", "secretkey", "credential", "credentials"} {
		if strings.HasSuffix(w, ending) {
			return true
		}
	}
	return false
}

// references matches what stands for a value kept elsewhere. A default in ${NAME:-default} is not covered.
var references = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$?\{\{[^}]*\}\}|\$\{(?:\w+:\w[\w-]*|\w+(?::-|(?::?[?+]|[#%/\[])[^}]*)?)\}|\$\(.*|\$env:\w+|\$[A-Z_][A-Z0-9_]*|^\$\d$|` +
		`%\w+%|^<.*>$|^\{\w*\}$|^%s$|^op://.*|\[redacted\]|^(?i:bearer|basic|token)(?: |$)`)
})

// isLiteral reports whether a value under a secret-sounding name is the secret itself.
func isLiteral(name, value string) bool {
	if strings.Trim(references().ReplaceAllString(value, ""), " \t\"'`:*") == "" ||
		oneOf(strings.ToLower(value), " true false null none nil undefined ") {
		return false
	}
	parts := words(name)
	if oneOf(value, " 0 1 yes no on off ") && slices.ContainsFunc(parts, func(w string) bool { return oneOf(w, switchWords) }) {
		return false
	}
	return !isPath(value) || slices.ContainsFunc(parts, func(w string) bool { return strings.Contains(w, "pass") })
}

// isPath recognises the name of a file that holds a key, as in GOOGLE_APPLICATION_CREDENTIALS.
func isPath(value string) bool {
	// A leading reference stands for a folder, as in ${HOME}/key.
	rest := strings.ReplaceAll(references().ReplaceAllString(value, "~"), `\`, "/")
	for _, start := range [...]string{"~/", "./", "../"} {
		if strings.HasPrefix(rest, start) {
			return true
		}
	}
	if len(rest) > 2 && rest[1:3] == ":/" {
		return true
	}
	return strings.HasPrefix(rest, "/") && (strings.Contains(rest, ".") || strings.Count(rest, "/") > 1 && !looksRandom([]byte(rest)))
}
