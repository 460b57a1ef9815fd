package needs

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/installed"
	"hsync/checks/script"
	"hsync/internal/charset"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// Reference is a path under the root that something names.
type Reference struct {
	Path string `cbor:"path"`
	Use  Use    `cbor:"use"`
	// By is the file or the component that names it.
	By string `cbor:"-"`
}

// isSource reports a file that the client gives to the model or runs by itself, or that lies in a skill.
func isSource(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return client.Top(top).Kind != "" || client.Top(file).Is(client.Authored) && isMarkdown(file)
}

// Matters reports whether Find or installed.Holder has any use for a file. A scan asks as it reads each, so that the
// rest are not read twice. root is the name of the harness's folder.
func Matters(root, file string, data []byte) bool {
	has := func(cue string) bool { return bytes.Contains(data, []byte(cue)) }
	switch {
	case installed.Holder(file) != "":
		return true
	case !isSource(file):
		return false
	case !strings.Contains(file, "/") || has(usualRoot) || has(rootVariable) || root != usualRoot && has(root):
		return true
	case isMarkdown(file) && !textual.StartsWith(file, "skills/", "commands/"):
		return true
	case isMarkdown(file):
		// A byte order mark of UTF-16 hides every cue, and hooks are for Signatures.
		return has("../") || charset.MarkOf(data).IsUTF16() || has("hooks") && strings.Contains(frontmatterOf(data), "hooks")
	}
	return slices.ContainsFunc(climbs, has)
}

// SourcesIn lists the files that matter, where no scan has.
func SourcesIn(inv *harness.Inventory, root string) (sources []string) {
	for _, p := range inv.Files() {
		if p.Root != harness.UserRoot || !isSource(p.Name) {
			continue
		}
		if data, err := inv.ReadFile(p); err == nil && Matters(root, p.Name, data) {
			sources = append(sources, p.Name)
		}
	}
	return sources
}

// climbs are the ways in which code leaves the folder of its skill.
var climbs = []string{"../..", `..\..`, `"..", ".."`, `'..', '..'`, ".parent.parent", ".parents[", "dirname(os.path.dirname"}

// referencesIn lists what a file names, and what it runs, imports, reads and writes if it is a script.
func (f *finder) referencesIn(file string) []Reference {
	if known, seen := f.references[file]; seen {
		return known
	}
	var found []Reference
	if isText := isMarkdown(file) || isCode(file) || textual.Among(path.Ext(file), ".txt .json .yaml .yml .toml") || path.Ext(file) == ""; isText {
		parsed := f.parser.Of(f.inv, userPath(file))
		f.signatures[file] = parsed.signature
		for _, m := range parsed.mentions {
			if name := f.resolve(m, file); name != "" {
				found = append(found, Reference{name, useIn(file, m), file})
			}
		}
		if parsed.shebang || realpath.IsScript(file) {
			found = append(found, f.traceScript(file)...)
		}
	}
	if strings.HasSuffix(file, harness.MarketplaceFile) {
		found = append(found, f.pluginsOf(file)...)
	}
	found = slices.DeleteFunc(found, f.isSettled)
	if len(found) > 0 && !f.sends(file) {
		f.keepNamedByLocal(file, found)
		found = nil
	}
	f.references[file], f.consulted[file] = found, true
	return found
}

// useIn leaves it to a trace to say what code does with a path.
func useIn(file string, m mention) Use {
	if m.use == Reads && !isMarkdown(file) {
		return Passes
	}
	return m.use
}

// isSettled reports a reference that can add nothing, since its file travels and is searched anyway.
func (f *finder) isSettled(ref Reference) bool {
	return ref.Path == "." || isSource(ref.Path) && f.Rules.Travels(ref.Path, false)
}

// sends is false for a file that stays here. The hosts that lack it could not tell why its needs arrive.
func (f *finder) sends(file string) bool {
	if f.IsLocal != nil && f.IsLocal(file) {
		return false
	}
	if len(f.inv.Secrets(userPath(file))) == 0 {
		return true
	}
	data, _ := f.inv.ReadFile(userPath(file)) // It has been searched.
	_, withheld := f.Rules.Convert(file, data)
	return withheld == ""
}

// resolve gives the path that a mention in a file means, or "".
func (f *finder) resolve(m mention, file string) string {
	dir := "."
	if m.from != fromRoot {
		dir = path.Dir(file)
	}
	if m.from == perhapsFromFile {
		// Instructions mostly speak of the project at hand, so it takes a folder and a file that are both here.
		if !isMarkdown(file) || dir == "." && !strings.Contains(m.spellings[0], "/") || dir != "." && isSource(file) {
			return ""
		}
	}
	likeliest := path.Join(dir, m.spellings[0])
	if f.isSettled(Reference{Path: likeliest}) || strings.HasPrefix(likeliest, "..") {
		return ""
	}
	found := ""
	for _, spelling := range m.spellings {
		name := path.Join(dir, spelling)
		if info := f.inv.Stat(userPath(name)); info.Presence == harness.Present && len(name) > len(found) && (m.from != perhapsFromFile || !info.Dir) {
			found = name
		}
	}
	if found == "" && (m.from != perhapsFromFile || f.inv.Stat(userPath(path.Dir(likeliest))).Dir && strings.Contains(m.spellings[0], "/")) {
		return likeliest
	}
	return found
}

// anyArguments keep a script from taking only its branch for none.
var anyArguments = []string{"${FIRST}", "${SECOND}", "${THIRD}"}

var scriptOwner = &harness.Component{Kind: harness.ScriptKind, Scope: harness.UserScope}

// scriptUses is what is kept of a script's trace.
type scriptUses struct {
	references []Reference
	asksSystem bool
}

// traceScript follows a script that the model is told to run. One system does for a script that asks about none.
func (f *finder) traceScript(file string) (found []Reference) {
	var interpreter []string
	switch language := installed.LanguageOf(file); {
	case language == installed.Python:
		interpreter = []string{"python3"}
	case language == installed.Node:
		interpreter = []string{"node"}
	case textual.Among(path.Ext(file), ".sh .bash .zsh"):
		interpreter = []string{"bash"}
	case path.Ext(file) == ".ps1":
		interpreter = []string{"powershell", "-File"}
	}
	asksSystem := func(s *script.Script) bool {
		return s.Says("uname", "OSTYPE", ".platform", "platform.system", "platform()", "os.name", "$Is", "$env:", "USERPROFILE")
	}
	for _, system := range f.Systems {
		traced := harness.Remember(system.Harness, file, func(scriptUses) bool { return true }, func(view *harness.Inventory) scriptUses {
			words := slices.Concat(interpreter, []string{strings.ReplaceAll(view.Abs(userPath(file)), `\`, "/")}, anyArguments)
			trace := script.FollowOne(view, system.Facts, &harness.Command{Owner: scriptOwner, Exec: true, Text: words[0], Args: words[1:]})
			return scriptUses{usesOf(trace, file, Reads), slices.ContainsFunc(trace.Scripts, asksSystem)}
		})
		if found = append(found, traced.references...); !traced.asksSystem && path.Ext(file) != ".ps1" {
			break
		}
	}
	return slices.DeleteFunc(found, func(ref Reference) bool { return ref.Path == file })
}

// usesOf lists what a trace touches under the root. ofFolder is the use that reading a folder counts as.
func usesOf(trace *script.Trace, by string, ofFolder Use) (found []Reference) {
	add := func(p harness.Path, use Use) {
		if p.Root == harness.UserRoot {
			found = append(found, Reference{p.Name, use, by})
		}
	}
	for _, s := range trace.Scripts {
		add(s.File.Path, Reads)
	}
	for _, u := range trace.Uses {
		switch {
		case u.Access == script.Write:
			add(u.File.Path, Writes)
			add(u.File.Folder, Writes)
		case u.Access == script.Pass:
			add(u.File.Path, Passes)
		case u.Access == script.Read && u.File.Dir:
			add(u.File.Path, ofFolder)
		case u.Access == script.Read:
			add(u.File.Path, Reads)
			add(u.File.Folder, ofFolder)
		}
	}
	return found
}

// pluginsOf lists the folders of a marketplace's plugins.
func (f *finder) pluginsOf(file string) (found []Reference) {
	for dir := range f.localPlugins(file) {
		found = append(found, Reference{dir, Reads, file})
	}
	return found
}

// localPlugins yields the folder and id of each plugin that lies in the marketplace which a file describes.
func (f *finder) localPlugins(file string) iter.Seq2[string, string] {
	return func(yield func(dir, id string) bool) {
		list := f.inv.JSON(userPath(file))
		for _, plugin := range list.Get("plugins").Items() {
			source, id := plugin.Get("source").Text(), plugin.Get("name").Text()+"@"+list.Get("name").Text()
			if strings.HasPrefix(source, "./") && !yield(path.Join(file, "../..", source), id) {
				return
			}
		}
	}
}

func userPath(name string) harness.Path { return harness.Path{Root: harness.UserRoot, Name: name} }
