package static

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"hsync/checks/harness"
)

// resourceTest returns a test for files that lie among components without being meant as one: notes for people, and
// files that a component reads by path. The harness is searched only if it is needed.
func resourceTest(inv *harness.Inventory) func(harness.Path) bool {
	mentions := sync.OnceValue(func() map[string][]mention { return findMentions(inv) })
	return func(p harness.Path) bool {
		return isForPeople(p) || slices.ContainsFunc(mentions()[p.Base()], func(m mention) bool { return m.names(p) })
	}
}

func isForPeople(p harness.Path) bool {
	name := strings.ToUpper(p.Base())
	return slices.ContainsFunc([]string{"README", "LICENSE", "CHANGELOG.", "CONTRIBUTING.", "CLAUDE.", "AGENTS.", "INDEX."},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// mention is a path to a Markdown file, as one file of the harness writes it.
type mention struct {
	in   harness.Path
	text string
}

// names reports whether the mention leads to p from where it stands, or ends with p's folder and name.
func (m mention) names(p harness.Path) bool {
	return m.in != p && (m.in.Dir().Join(m.text) == p || strings.HasSuffix("/"+m.text, "/"+p.Dir().Base()+"/"+p.Base()))
}

// findMentions indexes by file name what the components that load say.
func findMentions(inv *harness.Inventory) map[string][]mention {
	found := map[string][]mention{}
	for _, p := range ownFiles(inv) {
		owner := inv.Owner(p)
		if owner == nil || !owner.Loads || owner.Kind != harness.InstructionsKind && isForPeople(p) {
			continue
		}
		// A skill's other files may be large, and only its text can name anything.
		if owner.Location.Path != p && !slices.Contains([]string{".md", ".sh", ".py", ".js", ".ps1"}, path.Ext(p.Name)) {
			continue
		}
		data, _ := inv.ReadFile(p) // One that cannot be read is reported by itself.
		for _, text := range markdownPaths(data) {
			found[path.Base(text)] = append(found[path.Base(text)], mention{p, text})
		}
	}
	return found
}

func markdownPaths(data []byte) []string {
	var paths []string
	for {
		before, after, ok := bytes.Cut(data, []byte(".md"))
		if !ok {
			return paths
		}
		start := bytes.LastIndexAny(before, " \t\n\"'`()[]<>@=*") + 1
		paths = append(paths, strings.ReplaceAll(string(before[start:]), `\`, "/")+".md")
		data = after
	}
}
