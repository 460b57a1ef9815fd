package harness

import (
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"

	"hsync/internal/memo"
)

// Part is a share of a harness that can be judged by itself: one self-contained skill, or all the rest.
type Part struct {
	Components []*Component
	Documents  []*Document

	inv   *Inventory
	files []*entry
}

// Files yields the part's share of the inventory's Files.
func (p *Part) Files() iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, e := range p.files {
			if !yield(File{e.path, p.inv, e}) {
				return
			}
		}
	}
}

// Rest is the part that is left when the self-contained skills are taken out. Without Contents it is everything.
func (inv *Inventory) Rest() *Part { return &inv.rest }

// ContainedFolders lists the folders of the self-contained skills.
func (inv *Inventory) ContainedFolders() (folders []Path) {
	for i := range inv.contained {
		if inv.index.skills[i] != nil {
			folders = append(folders, inv.index.listing.entries[i].path)
		}
	}
	return folders
}

// OtherSkills lists what lies directly in a skills folder, less the self-contained skills.
func (inv *Inventory) OtherSkills(dir Path) []Path { return pathsOf(inv.otherSkills(dir)) }

func (inv *Inventory) otherSkills(dir Path) []*entry {
	if inv.index == nil || dir != userSkills {
		return inv.children(dir)
	}
	return inv.index.others
}

// share takes the self-contained skills from an index, unless even those may read differently in this inventory.
func (r *reader) share(index *skillIndex) {
	if index == nil || index.visited >= MaxFiles || !r.Accepted.IsZero() || r.restrictions.pluginOnly("skills") != nil {
		return
	}
	r.index, r.contained = index, make([]Document, len(index.skills))
	for at, skill := range index.skills {
		if skill != nil {
			r.contained[at] = skill.document
			r.contained[at].inv = r.Inventory
		}
	}
}

// containedNamed finds the document of a self-contained skill, or nil.
func (inv *Inventory) containedNamed(name string) *Document {
	if inv.index == nil {
		return nil
	}
	if at, found := inv.index.listing.find(name); found && inv.index.skills[at] != nil {
		return &inv.contained[at]
	}
	return nil
}

// containedAt finds the self-contained skill whose folder or SKILL.md is at p, or nil.
func (inv *Inventory) containedAt(p Path) *Document {
	rest, inSkills := strings.CutPrefix(p.Name, skillsPrefix)
	if p.Root != UserRoot || !inSkills {
		return nil
	}
	return inv.containedNamed(strings.TrimSuffix(rest, "/"+skillFile))
}

var userSkills = Path{UserRoot, "skills"}

// containedSkill is a user's skill that adds one component to an inventory and has no other effect on it, on any host.
// It is read once, and inventories share it for as long as its folder stays the same.
type containedSkill struct {
	tree
	// document belongs to no inventory.
	document Document
}

// skillIndex is the user's skills folder, as one judgement found it. It never changes.
type skillIndex struct {
	listing *listing
	// skills follows the listing, and is nil where that has one of the others, which are no self-contained skills.
	skills []*containedSkill
	others []*entry
	// visited counts the files and folders of the self-contained skills.
	visited int
}

// indexSkills gives nil where there is no scan to go by, or no folder that can be read.
func (r *reader) indexSkills() *skillIndex {
	if r.Cache.contents == nil {
		return nil
	}
	top, err := r.lookup(userSkills)
	if err != nil || top.path != userSkills || !r.isDir(top) || top.isLink() && r.leadsBack(top, nil) {
		return nil
	}
	index, _ := once(&r.Disk, userSkills, func() (*skillIndex, error) { return r.listSkills(top) }) // The read that follows reports it.
	return index
}

// listSkills reads only the skills that have changed, since each of the others is kept with its entry.
func (r *reader) listSkills(top *entry) (*skillIndex, error) {
	listed, err := r.listEntry(top)
	if err != nil {
		return nil, err
	}
	r.readSideBySide(listed.entries, top)
	index := &skillIndex{listing: listed, skills: make([]*containedSkill, len(listed.entries))}
	for at, e := range listed.entries {
		if skill := r.skillIn(e, top); skill != nil {
			index.skills[at] = skill
			index.visited += skill.visited
		} else {
			index.others = append(index.others, e)
		}
	}
	return index, nil
}

// readSideBySide shares the skills among the processors, since they are most of a first read.
func (r *reader) readSideBySide(entries []*entry, top *entry) {
	var reading sync.WaitGroup
	for share := range slices.Chunk(entries, len(entries)/runtime.GOMAXPROCS(0)+1) {
		reading.Go(func() {
			defer func() { _ = recover() }() // The caller meets the same panic.
			for _, e := range share {
				r.skillIn(e, top)
			}
		})
	}
	reading.Wait()
}

func (r *reader) skillIn(e, top *entry) *containedSkill {
	return attached(e, userSkills, func() *containedSkill { return r.readContained(e, top) })
}

// readContained reads a folder into an inventory of its own, to see what it would add to any other. It gives nil unless
// that is one skill.
func (r *reader) readContained(dir, top *entry) *containedSkill {
	if dir.id == 0 || !r.isDir(dir) {
		return nil
	}
	if r.listedID(dir) != dir.id {
		memo.Forget[*entry](r.Cache.lasting, unit(dir.path.Name))
		return nil
	}
	skill := &containedSkill{}
	r.visit(&skill.tree, dir, []*entry{top})
	listed, _ := r.listEntry(dir) // It has been listed.
	manifest := listed.exactly(skillFile)
	mayBePlugin := slices.ContainsFunc(listed.entries, func(e *entry) bool { return foldName(e.name) == manifestFolder })
	if skill.files == nil || skill.problems != nil || skill.linked || dir.name == syncedSkills ||
		manifest == nil || !manifest.mode.IsRegular() || mayBePlugin {
		return nil
	}
	// What a client makes of a byte order mark or of loose YAML depends on its version.
	md, err := parsedMarkdown.of(r.Inventory, manifest)
	if err != nil || md.bom || md.looseCRLFLine > 0 || md.Front.Get("hooks") != nil {
		return nil
	}
	alone := newReader(&Inventory{Schema: r.Schema, Disk: r.Disk})
	alone.Accepted = Accepted{}
	alone.ownFiles.readScripts(skill.files)
	skill.document = *alone.documents.addDocument(layer{scope: UserScope}, SkillKind, dir.name, manifest)
	skill.document.inv = nil
	if len(alone.rest.Components) > 1 || alone.Problems != nil {
		return nil
	}
	return skill
}
