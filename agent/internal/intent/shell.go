package intent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/internal/jsondoc"
)

// shell is the language of a host's terminal.
type shell string

const (
	posix      shell = "sh"
	powerShell shell = "powershell"
)

func shellOf(host wire.Intent) shell {
	if host.Terminal == facts.Windows {
		return powerShell
	}
	return posix
}

// carries reports whether each word can be shown on one line and reach a program as it is.
func (s shell) carries(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		// Windows PowerShell passes these on wrongly, however they are quoted.
		mangled := word == "" || word == "--%" || strings.Contains(word, `"`) || strings.HasSuffix(word, `\`) && strings.Contains(word, " ")
		return s == powerShell && mangled || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) })
	})
}

// line writes calls of the client as one line to paste.
func (s shell) line(calls []call) (string, error) {
	var commands []string
	for _, c := range calls {
		if !s.carries(c.words) {
			return "", errors.New("its source cannot be written as a command")
		}
		command := "claude"
		if c.input != "" {
			command = s.quote(c.input) + " | claude"
		}
		for _, word := range c.words {
			command += " " + s.quote(word)
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, "; "), nil
}

func (s shell) quote(word string) string {
	switch {
	case s == posix && regexp.MustCompile(`^[\w@/-][\w@+=:,./-]*$`).MatchString(word):
		return word
	case s == posix:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	// A bare -- is not among these, as PowerShell takes it for itself when claude is npm's script.
	case regexp.MustCompile(`^(--?[a-zA-Z][\w-]*|[a-zA-Z][\w@./-]*)$`).MatchString(word):
		return word
	}
	return "'" + regexp.MustCompile(`['‘’‚‛]`).ReplaceAllString(word, "$0$0") + "'"
}

// asciiJSON is one line that no code page can alter.
func asciiJSON(value any) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(jsondoc.Compact(value))) {
		if unit <= '~' {
			out.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
