package reconcile

import (
	"bytes"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/internal/realpath"
)

// component is what a file stands or falls with: a skill's folder, or else the twins that share its stem.
// Case is folded, so that the two halves of a rename that changes only case stay together.
func component(name string) string {
	name = strings.ToLower(name)
	if inside, ok := strings.CutPrefix(strings.TrimPrefix(name, ".claude/"), "skills/"); ok {
		if _, rest, nested := strings.Cut(inside, "/"); nested {
			return name[:len(name)-len(rest)-1]
		}
	}
	if ext := path.Ext(name); ext != path.Base(name) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func inSkill(name string) bool { return inside(strings.ToLower(name), component(name)) }

// stem is a file's name without its extension. That of a SKILL.md is its skill's.
func stem(name string) string {
	base := path.Base(name)
	if base == "SKILL.md" {
		return path.Base(path.Dir(name))
	}
	if ext := path.Ext(base); ext != base {
		return strings.TrimSuffix(base, ext)
	}
	return base
}

// reference is the least that a part must say to name a file. A bare word will not do, or a skill called "test"
// would hold back every file with that word.
func reference(from Part, to string) string {
	folder := path.Dir(from.Path)
	switch {
	case inSkill(to):
		return "skills/" + strings.Split(strings.TrimPrefix(to, ".claude/"), "/")[1]
	case realpath.IsScript(to) && (from.IsHook() || realpath.IsScript(from.Path) && inside(to, folder)):
		return stem(to) // A dispatcher's argument, or an import, has no more.
	case path.Dir(to) == folder || path.Dir(to) == ".":
		return path.Base(to)
	case realpath.IsScript(to): // A launcher adds the extension of the twin that it starts.
		return path.Base(path.Dir(to)) + "/" + stem(to)
	}
	return path.Base(path.Dir(to)) + "/" + path.Base(to)
}

// refers reports whether the text of a part names a file. A hook that has no path in it has no dispatcher either.
func refers(from Part, text []byte, to string) bool {
	if from.IsHook() && !inSkill(to) && !bytes.Contains(text, []byte("/")) {
		return mentions(text, path.Base(to))
	}
	return mentions(text, reference(from, to))
}

// pointsAt reports whether the prose of a file imports another, links to it, or gives its path from the root.
func pointsAt(from string, text []byte, to string) bool {
	if inSkill(to) {
		to = to[:len(component(to))]
	}
	if mentions(text, ".claude/"+strings.TrimPrefix(to, ".claude/")) {
		return true
	}
	relative, _ := filepath.Rel(path.Dir(from), to) // Both are below one root.
	return slices.ContainsFunc([]string{"@", "@./", "](", "](./"}, func(sign string) bool {
		return bytes.Contains(text, []byte(sign+filepath.ToSlash(relative)))
	})
}

// withSlashes spells the paths in a text as hsync does, also those in JSON.
func withSlashes(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(`\\`), []byte("/")), []byte(`\`), []byte("/"))
}

// mentions reports whether text has word, and not as a part of a longer name.
func mentions(text []byte, word string) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && (strings.IndexByte("0123456789-_", text[i]) >= 0 || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	for at := 0; word != ""; at++ {
		found := bytes.Index(text[at:], []byte(word))
		if found < 0 {
			break
		}
		if at += found; !inName(at-1) && !inName(at+len(word)) {
			return true
		}
	}
	return false
}

// folders yields the folders above a path.
func folders(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(name) {
			if name[i] == '/' && !yield(name[:i]) {
				return
			}
		}
	}
}

func inside(name, folder string) bool {
	return len(name) > len(folder) && name[len(folder)] == '/' && name[:len(folder)] == folder
}
