package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/internal/textual"
)

// unwrap finds the command that a wrapper such as env or timeout starts, and the state that it starts in.
func unwrap(name string, args []Value, s *state) ([]Value, *state) {
	valued, skip := "", 0
	switch name {
	case "env", "cross-env":
		valued = "-u -C"
	case "sudo", "doas":
		valued = "-u -g"
	case "nice", "ionice":
		valued = "-n -c"
	case "timeout", "gtimeout":
		valued, skip = "-s -k", 1
	case "nohup", "setsid", "stdbuf", "caffeinate", "winpty", "time":
	case "npx", "bunx":
		// The package is not a program on PATH, unless it is a runner whose script is worth following.
		if interpreterOf(element(operands(args), 0).Text) == nil {
			return nil, s
		}
		return append([]Value{text("node")}, operands(args)[1:]...), s
	case "cmd":
		return cmdWords(args), s
	default:
		return nil, s
	}
	for i := 0; i < len(args); i++ {
		switch variable, value, assigns := strings.Cut(args[i].Text, "="); {
		case textual.Among(args[i].Text, valued):
			i++
		case strings.HasPrefix(args[i].Text, "-"):
		case assigns && syntax.ValidName(variable):
			s = s.export(variable, args[i].with(value))
		case skip > 0:
			skip--
		default:
			return args[i:], s
		}
	}
	return nil, s
}

// cmdWords is the command after cmd's /c, when it is one that hsync can follow.
func cmdWords(args []Value) []Value {
	i := slices.IndexFunc(args, func(v Value) bool { return textual.Among(strings.ToLower(v.Text), "/c //c") })
	if i < 0 {
		return nil
	}
	words := args[i+1:]
	if len(words) == 1 {
		words = splitWords(words[0])
	}
	if len(words) == 0 || textual.Among(strings.ToLower(words[0].Text), "echo start cd dir type set if for call del copy exit") {
		return nil
	}
	return words
}

// splitWords cuts a Windows command line at the spaces outside double quotes.
func splitWords(line Value) []Value {
	var words []Value
	quoted := false
	for _, word := range strings.FieldsFunc(line.Text, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	}) {
		words = append(words, line.with(strings.ReplaceAll(word, `"`, "")))
	}
	return words
}
