package harness

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"hsync/internal/textual"
)

// Memory is a folder of notes that the client keeps. Read lists its files and opens none.
type Memory struct {
	*Component
	Dir Path
	// Slug is the folder under projects/ for auto memory, and otherwise empty. It spells out a home path.
	Slug string
	// Files are the notes directly in Dir.
	Files []Path

	notes []*entry
}

// ReadNote returns the bytes of one of a memory's Files. Unlike ReadFile it lists no transcripts on the way.
func (inv *Inventory) ReadNote(m *Memory, p Path) ([]byte, error) {
	if at := slices.Index(m.Files, p); at >= 0 {
		return inv.read(m.notes[at])
	}
	return nil, fs.ErrNotExist
}

// memoryReader adds memories to an inventory.
type memoryReader struct{ *reader }

func (r memoryReader) readMemory() {
	off := ""
	if on, _ := r.Setting("autoMemoryEnabled"); on != nil && !on.Bool() || r.env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] == "1" {
		off = "auto memory is switched off"
	}
	if moved, _ := r.Setting("autoMemoryDirectory"); moved.Text() != "" {
		r.addMemory("auto", UserScope, r.resolve(r.withSlashes(moved.Text()), Path{UserRoot, "."}), off)
		off = cmp.Or(off, "autoMemoryDirectory points elsewhere")
	}
	for _, project := range r.children(Path{UserRoot, "projects"}) {
		if memory := r.addMemory(r.slugWithoutHome(project.name), UserScope, project.path.Join("memory"), off); memory != nil {
			memory.Slug = project.name
		}
	}
	for _, l := range []layer{
		{dir: Path{UserRoot, "agent-memory"}, scope: UserScope},
		{dir: Path{ProjectRoot, ".claude/agent-memory"}, scope: ProjectScope},
		{dir: Path{ProjectRoot, ".claude/agent-memory-local"}, scope: LocalScope},
	} {
		for _, agent := range r.children(l.dir) {
			r.addMemory("agent:"+agent.name, l.scope, agent.path, "")
		}
	}
}

// addMemory goes straight to the folder, since a lookup would list the transcripts beside it.
func (r memoryReader) addMemory(name string, scope Scope, dir Path, off string) *Memory {
	if !r.isFolder(dir) {
		return nil
	}
	listed, err := r.list(dir)
	if err != nil {
		return nil
	}
	memory := &Memory{Dir: dir}
	for _, e := range listed.entries {
		if path.Ext(e.name) == ".md" {
			memory.Files, memory.notes = append(memory.Files, e.path), append(memory.notes, e)
		}
	}
	if len(memory.Files) == 0 {
		return nil
	}
	memory.Component = r.add(Component{
		Kind: MemoryKind, Name: name, Scope: scope, Location: Location{Path: dir}, Reason: off,
		Description: fmt.Sprintf("Notes kept by the client: %d", len(memory.Files)),
	}, dir)
	r.Memories = append(r.Memories, memory)
	return memory
}

var homeInSlug = textual.Lazy(`^(?:[A-Za-z]--Users|-Users|-home)-[^-]+`)

func (pl *Place) slugWithoutHome(slug string) string {
	home := Slug(pl.host.Home)
	if pl.OriginDir != "" {
		home = strings.TrimSuffix(Slug(pl.OriginDir), "--claude")
	}
	rest, own := strings.CutPrefix(slug+"-", home+"-")
	if !own {
		rest = homeInSlug().ReplaceAllString(slug, "")
	}
	return cmp.Or(strings.Trim(rest, "-"), "home")
}

// Slug spells a folder as the client names it under projects/.
func Slug(dir string) string {
	var slug []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if unit > 'z' || !isLetter(byte(unit)) && (unit < '0' || unit > '9') {
			unit = '-'
		}
		slug = append(slug, byte(unit))
	}
	return string(slug)
}
