package harness

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hsync/checks/facts"
	"hsync/internal/realpath"
	"hsync/internal/secret"
)

// nameHooks names each hook after what it runs. Nothing in a name depends on the order of entries, and a project
// never changes the name of one of the user's hooks.
func (r hookReader) nameHooks() {
	taken := map[string]int{}
	for _, scope := range []Scope{UserScope, PluginScope, ProjectScope, LocalScope} {
		hooks := slices.DeleteFunc(slices.Clone(r.Hooks), func(h *Hook) bool { return h.Scope != scope })
		for _, hook := range hooks {
			r.nameAfterWork(hook)
		}
		tellApart(hooks, subcommand)
		tellApart(hooks, func(h *Hook) string { return "@" + typeable(h.Event) })
		tellApart(hooks, func(h *Hook) string { return "." + cmp.Or(typeable(h.Matcher), "all") })
		tellApart(hooks, func(h *Hook) string { return "." + h.Digest[:6] })
		for _, hook := range hooks {
			if taken[hook.Name] > 0 && scope != UserScope {
				hook.Name += "@" + string(scope)
			}
			if taken[hook.Name]++; taken[hook.Name] > 1 {
				hook.Name += "." + strconv.Itoa(taken[hook.Name])
			}
		}
	}
}

// subcommand is the plain word that ends a command such as "kit run lint".
func subcommand(hook *Hook) string {
	words := strings.Fields(hook.Display)
	if hook.Command == nil || len(words) < 2 {
		return ""
	}
	if last := words[len(words)-1]; last == typeable(last) && isLetter(last[0]) && !strings.HasSuffix(hook.Name, last) {
		return "-" + last
	}
	return ""
}

// tellApart adds a suffix to hooks that share a name, where it would differ between them.
func tellApart(hooks []*Hook, suffix func(*Hook) string) {
	alike := map[string][]*Hook{}
	for _, hook := range hooks {
		alike[hook.Name] = append(alike[hook.Name], hook)
	}
	for _, group := range alike {
		if slices.ContainsFunc(group, func(h *Hook) bool { return suffix(h) != suffix(group[0]) }) {
			for _, hook := range group {
				hook.Name += suffix(hook)
			}
		}
	}
}

func (r hookReader) nameAfterWork(hook *Hook) {
	name := hook.Handler.Get("tool").Text()
	if hook.Command != nil {
		name, hook.Platforms = r.scriptOf(commandLine(hook.Handler))
	}
	hook.Name = cmp.Or(typeable(name), typeable(hook.Type), "hook")
	switch {
	case hook.plugin != nil && hook.Parent.Kind == PluginKind:
		hook.Name, hook.Platforms = hook.plugin.Prefix+":"+hook.Name, nil
	case hook.Parent.Kind != SettingsKind:
		hook.Name = hook.Parent.Name + ":" + hook.Name
	}
	if len(hook.Parent.Platforms) > 0 {
		hook.Platforms = hook.Parent.Platforms
	}
}

// scriptOf names what a command line is there to run, and the systems that script and its twins are marked for.
// The line must be fit to show. It only labels: package script works out what really runs.
func (r hookReader) scriptOf(line string) (name string, platforms []facts.OS) {
	for strings.HasPrefix(line, "#") {
		_, line, _ = strings.Cut(line, "\n")
	}
	words := strings.FieldsFunc(r.hideHome(line), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`;|&()<>", r)
	})
	// A hook keeps its name when fix has it start Python through the launcher.
	if at := slices.IndexFunc(words, func(word string) bool { return baseName(word) == "any-python.sh" }); at >= 0 {
		words[at] = "python3"
	}
	at := slices.IndexFunc(words, func(word string) bool {
		return realpath.IsScript(word) || strings.ContainsAny(word, `/\`) && r.scripts[stem(word)] != nil
	})
	if at < 0 {
		return programOf(words), nil
	}
	name = stem(words[at])
	if at+1 < len(words) && r.isDispatched(name, words[at+1]) {
		name = stem(words[at+1])
	}
	for _, twin := range r.scripts[name] {
		if len(twin.Platforms) == 0 {
			return name, nil
		}
		platforms = append(platforms, twin.Platforms...)
	}
	return name, inOrder(platforms)
}

// isDispatched reports whether a script's first argument names another script for it to run.
func (r hookReader) isDispatched(script, argument string) bool {
	if !unicode.IsLetter(rune(argument[0])) && !realpath.IsScript(argument) {
		return false
	}
	return realpath.IsScript(argument) || r.scripts[stem(argument)] != nil ||
		slices.ContainsFunc([]string{"dispatch", "launch", "run-hook", "run_hook"}, func(s string) bool { return strings.Contains(script, s) })
}

// wrappers say nothing of what a command is for.
var wrappers = []string{"bash", "sh", "zsh", "env", "exec", "npx", "bunx", "uvx", "if", "then", "command", "cmd", "cd"}

func programOf(words []string) string {
	for _, word := range words {
		name := strings.TrimSuffix(baseName(word), ".exe")
		if name != "" && unicode.IsLetter(rune(name[0])) && !strings.Contains(word, "=") && len(name) > 1 && !slices.Contains(wrappers, name) {
			name, _, _ = strings.Cut(name, "@")
			return name
		}
	}
	return ""
}

func baseName(word string) string { return word[strings.LastIndexAny(word, `/\`)+1:] }

// stem is a script's name without its folder or suffix.
func stem(word string) string {
	name := baseName(word)
	if realpath.IsScript(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

const longestNamePart = 40

// typeable keeps what a shell would take without quotes.
func typeable(text string) string {
	words := strings.FieldsFunc(secret.Redact(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	runes := []rune(strings.Join(words, "-"))
	return string(runes[:min(len(runes), longestNamePart)])
}
