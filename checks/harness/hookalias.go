package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"hsync/internal/jsondoc"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// HookAliases lists every KIND/NAME by which a policy may mean a hook. They come of the handler alone, whereas its name
// in an inventory also depends on the other hooks and files that a host has. The last tells it from any other hook,
// until what it runs is edited.
func HookAliases(event, matcher string, handler *jsondoc.Node) []string {
	line := handlerLine(handler)
	var aliases []string
	for _, name := range workNames(line, cmp.Or(handler.Get("tool").Text(), handler.Get("type").Text())) {
		ref := HookKind.Ref(cmp.Or(typeable(name), "hook"))
		atEvent, byMatcher := ref+"@"+typeable(event), "."+cmp.Or(typeable(matcher), "all")
		aliases = append(aliases, ref, atEvent, ref+byMatcher, atEvent+byMatcher)
	}
	sum := sha256.Sum256(fmt.Append(nil, matcher, "\n", line, "\n", handler.Get("url").Text(), "\n", handler.Get("prompt").Text()))
	return append(aliases, fmt.Sprintf("%s#%x", aliases[1], sum[:3]))
}

func handlerLine(handler *jsondoc.Node) string {
	return strings.TrimSpace(handler.Get("command").Text() + " " + strings.Join(texts(handler.Get("args")), " "))
}

// workNames lists what nameAfterWork may make of a command line, the likeliest first.
func workNames(line, otherwise string) []string {
	for strings.HasPrefix(line, "#") {
		_, line, _ = strings.Cut(line, "\n")
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`;|&()<>", r) })
	if len(words) == 0 {
		return []string{otherwise}
	}
	names := []string{cmp.Or(programOf(words), otherwise)}
	at := slices.IndexFunc(words, func(word string) bool { return realpath.IsScript(word) || len(scriptsIn(word)) > 0 })
	if at >= 0 {
		names[0] = stem(words[at])
	}
	if at >= 0 && at+1 < len(words) && (isLetter(words[at+1][0]) || realpath.IsScript(words[at+1])) {
		names = append(names, stem(words[at+1]))
	}
	if last := words[len(words)-1]; len(words) > 1 && last == typeable(last) {
		for _, name := range slices.Clone(names) {
			names = append(names, name+"-"+last)
		}
	}
	return names
}

var (
	// underRoot finds a path below the user harness, however the root is spelt. It gives the path twice: up to a
	// closing quote, and up to a space.
	underRoot = textual.Lazy(`(PROJECT_DIR\}?["']?|\s\.|^\.)?(?:/\.claude[\w-]*|CLAUDE_CONFIG_DIR)[}%]?["']?/["']?(([^\s"';&|<>)]+)(?: [^"';&|<>/]*["'])?)`)
	// betweenCommands leaves a pipeline whole.
	betweenCommands = textual.Lazy(`&&|\|\||[;\n]`)
	// doesNothing matches a command that only decides whether, or where, another runs.
	doesNothing = textual.Lazy(`^[\s({]*(?:(?:if|then|!)\s+)*(?:(?:\[\[?|test|cd|export|set|command -v|true|:|exit 0|fi|then)(?:[\s)}]|$)|#|[)}]*\s*$)`)
)

// SoleScripts lists the scripts under the user harness that a handler runs, if it does nothing else. Without them the
// hook is then of no use.
func SoleScripts(handler *jsondoc.Node) (scripts []string) {
	for _, command := range betweenCommands().Split(handlerLine(handler), -1) {
		if doesNothing().MatchString(command) {
			continue
		}
		named := scriptsIn(command)
		if len(named) == 0 {
			return nil
		}
		scripts = append(scripts, named...)
	}
	return scripts
}

func scriptsIn(command string) (scripts []string) {
	command = strings.NewReplacer(`\"`, `"`, `\\`, "/", `\`, "/").Replace(command)
	for _, found := range underRoot().FindAllStringSubmatchIndex(command, -1) {
		inProject, quoted, name := found[2] >= 0, strings.TrimRight(command[found[4]:found[5]], `"'`), command[found[6]:found[7]]
		if !realpath.IsScript(name) && realpath.IsScript(quoted) {
			name = quoted
		}
		// With no suffix it may as well be a file that is read or written, unless it lies where programs do.
		folder, _, _ := strings.Cut(name, "/")
		isProgram := path.Ext(name) == "" && textual.Among(folder, "hooks scripts bin") && !strings.HasSuffix(name, "/") && name != folder
		redirected := strings.ContainsAny(command[:found[0]], "<>") && !strings.Contains(command[:found[0]], "|")
		if !inProject && !redirected && (realpath.IsScript(name) || isProgram) {
			scripts = append(scripts, path.Clean(name))
		}
	}
	return scripts
}
