package needs

import (
	"path"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/internal/textual"
)

// A file that holds a bare password has nothing in it to say so. How it is used does.

// readsContent matches what puts a file's content into a command.
var readsContent = textual.Lazy("(?i)(?:\\$\\(|`)\\s*(?:(?:cat|head|tail|tr|type|Get-Content|gc)\\b[^|;()`]*|<)$")

// unlocksAfter reports whether the words before a path give it, or its content, as a credential.
func unlocksAfter(before string) bool {
	isContent := false
	if strings.Contains(before, "$(") || strings.Contains(before, "`") {
		if at := readsContent().FindStringIndex(before); at != nil {
			before, isContent = strings.TrimRight(before[:at[0]], " \t\"'"), true
		}
	}
	word := strings.TrimLeft(before[strings.LastIndexAny(before, " \t")+1:], "`\"'")
	isOption := strings.HasPrefix(word, "-") || strings.HasSuffix(word, "=")
	return (isContent || isOption) && namesCredential(strings.TrimRight(word, "=:"))
}

// namesCredential goes by the last word of a flag, a variable or a header that says what it is, so that
// --password-file does and --key-bindings does not.
func namesCredential(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	for _, word := range slices.Backward(words) {
		if textual.Among(word, "file path dir json from") {
			continue
		}
		word = strings.TrimSuffix(strings.TrimSuffix(word, "file"), "path")
		return textual.Among(word, "key pass pat creds auth oauth bearer basic authorization cookie cookies identity env") ||
			slices.ContainsFunc(strings.Fields("password passwd passphrase secret secrets token apikey credential credentials"),
				func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	}
	return false
}

// useOfArgument goes by the flag in an argument, or else by the argument before it.
func useOfArgument(previous, argument string) Use {
	if name, _, assigns := strings.Cut(argument, "="); assigns {
		previous = name + "="
	} else if strings.Contains(previous, "=") {
		return Reads
	}
	if unlocksAfter(previous) {
		return Unlocks
	}
	return Reads
}

func useOfVariable(name string) Use {
	if namesCredential(name) {
		return Unlocks
	}
	return Lists
}

// credentialsIn lists the files that a command line gives as credentials.
func (r Root) credentialsIn(line, by string) (found []Reference) {
	mentions, _ := rootedMentions(line, r.Name)
	for _, m := range mentions {
		if m.use == Unlocks {
			found = append(found, Reference{m.spellings[0], Unlocks, by})
		}
	}
	return found
}

// credentialsOf lists those of a command and of the scripts that it runs.
func (f *finder) credentialsOf(trace *script.Trace) []Reference {
	found := f.Root.credentialsIn(trace.Command.Text, trace.Command.Owner.Ref())
	for _, s := range trace.Scripts {
		if s.File.Path.Root != harness.UserRoot {
			continue
		}
		for _, m := range f.parser.Of(f.inv, s.File.Path).mentions {
			if m.use == Unlocks && m.from == fromRoot {
				found = append(found, Reference{m.spellings[0], Unlocks, s.File.Path.Name})
			}
		}
	}
	return found
}

// holdsLogin reports a kind of file in which programs keep a login or keys, mostly in a form that no search can read.
func holdsLogin(file string) bool {
	return textual.Among(strings.ToLower(path.Ext(file)), ".session .session-journal .kdbx .keytab .keychain .keychain-db .p8 .ovpn .har .htpasswd")
}

// avoidStores keeps what a server's variable names from going with a folder that it lies in. Code and configuration
// are no store.
func (f *finder) avoidStores() {
	for _, ref := range f.Entries {
		if ref.Use == Lists && !isAuthored(ref.Path) && !isConfiguration(ref.Path) && !f.holdsAuthored(ref.Path, 0) {
			f.avoided[ref.Path] = max(f.avoided[ref.Path], MayWrite)
		}
	}
}

func (f *finder) holdsAuthored(dir string, depth int) bool {
	const deepest = 3
	if depth == deepest || !f.inv.Stat(userPath(dir)).Dir {
		return false
	}
	for _, p := range f.inv.List(userPath(dir)) {
		if isAuthored(p.Name) || f.holdsAuthored(p.Name, depth+1) {
			return true
		}
	}
	return false
}

// countCredentials grows when a search learns of one, which it may have taken already.
func (f *finder) countCredentials() (count int) {
	for _, use := range f.avoided {
		if use == Unlocks {
			count++
		}
	}
	return count
}
