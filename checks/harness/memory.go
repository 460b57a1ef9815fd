package harness

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
)

// Memory is a folder of notes that the client keeps. Read lists its files and opens none.
type Memory struct {
	*Component
	Dir Path
	// Slug is the folder under projects/ for auto memory, and otherwise empty. It spells out a home path.
	Slug string
	// Files are the notes directly in Dir.
	Files []Path
}

func (inv *Inventory) readMemory() {
	off := ""
	if on, _ := inv.Setting("autoMemoryEnabled"); on != nil && !on.Bool() || inv.env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] == "1" {
		off = "auto memory is switched off"
	}
	if moved, _ := inv.Setting("autoMemoryDirectory"); moved.Text() != "" {
		inv.addMemory("auto", UserScope, inv.resolve(moved.Text(), Path{UserRoot, "."}), off)
		off = cmp.Or(off, "autoMemoryDirectory points elsewhere")
	}
	for _, project := range inv.children(Path{UserRoot, "projects"}) {
		if memory := inv.addMemory(inv.slugWithoutHome(project.name), UserScope, project.path.Join("memory"), off); memory != nil {
			memory.Slug = project.name
		}
	}
	for _, l := range []layer{
		{dir: Path{UserRoot, "agent-memory"}, scope: UserScope},
		{dir: Path{ProjectRoot, ".claude/agent-memory"}, scope: ProjectScope},
		{dir: Path{ProjectRoot, ".claude/agent-memory-local"}, scope: LocalScope},
	} {
		for _, agent := range inv.children(l.dir) {
			inv.addMemory("agent:"+agent.name, l.scope, agent.path, "")
		}
	}
}

// addMemory goes straight to the folder, since a lookup would list the transcripts beside it.
func (inv *Inventory) addMemory(name string, scope Scope, dir Path, off string) *Memory {
	if !inv.isFolder(dir) {
		return nil
	}
	listed, err := inv.list(dir)
	if err != nil {
		return nil
	}
	memory := &Memory{Dir: dir}
	for _, e := range listed.entries {
		if path.Ext(e.name) == ".md" {
			memory.Files = append(memory.Files, e.path)
		}
	}
	if len(memory.Files) == 0 {
		return nil
	}
	memory.Component = inv.add(Component{
		Kind: MemoryKind, Name: name, Scope: scope, Location: Location{Path: dir}, Reason: off,
		Description: fmt.Sprintf("Notes kept by the client: %d", len(memory.Files)),
	}, dir)
	inv.Memories = append(inv.Memories, memory)
	return memory
}

var homeInSlug = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[A-Za-z]--Users|-Users|-home)-[^-]+`) })

func (inv *Inventory) slugWithoutHome(slug string) string {
	home := slugOf(inv.host.Home)
	if inv.OriginDir != "" {
		home = strings.TrimSuffix(slugOf(inv.OriginDir), "--claude")
	}
	rest, own := strings.CutPrefix(slug+"-", home+"-")
	if !own {
		rest = homeInSlug().ReplaceAllString(slug, "")
	}
	return cmp.Or(strings.Trim(rest, "-"), "home")
}

// slugOf spells a folder as the client names it under projects/.
func slugOf(dir string) string {
	var slug []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if unit > 'z' || !isLetter(byte(unit)) && (unit < '0' || unit > '9') {
			unit = '-'
		}
		slug = append(slug, byte(unit))
	}
	return string(slug)
}
