package harness

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
)

// Skip is why the client passes over a Markdown file.
type Skip string

// The reasons, in words that can follow "because".
const (
	Unreadable    Skip = "it cannot be read"
	WrongCase     Skip = "its file name is in the wrong case"
	Misplaced     Skip = "a skill is found only at skills/NAME/SKILL.md"
	NoKeys        Skip = "the client takes no keys from its frontmatter"
	NoName        Skip = "it has no name"
	NoDescription Skip = "it has no description"
	BadName       Skip = "its name has a colon or starts with a hyphen"
	BesideSkill   Skip = "a SKILL.md beside it makes its folder one command"
	Shadowed      Skip = "another of the same name wins"
	Unused        Skip = "the client does not read it here"
)

// Document is a component written in Markdown: a skill, command, agent, rule, output style or instruction file.
type Document struct {
	*Component
	*Markdown
	// Plugin is nil unless the document is a plugin's.
	Plugin *Plugin
	// Skipped is empty when it loads, and Winner is set when it is Shadowed.
	Skipped Skip
	Winner  *Document

	inv  *Inventory
	file *entry
}

// IsOn reads a switch in the frontmatter as the client does, for which any other word is off.
func (d *Document) IsOn(key string) bool {
	flag := d.Front.Get(key)
	word := strings.ToLower(flag.Text())
	loose := flag.Number() == 1 || slices.Contains([]string{"yes", "on", "1"}, word)
	return flag.Bool() || word == "true" || loose && d.inv.Schema.Does(client.LooseBooleans)
}

// Body is what follows the frontmatter. It may have to be read again, so what is asked of every document is a Derived.
func (d *Document) Body() string {
	data, _ := d.inv.read(d.file) // Inventory.Problems has the error.
	return Body(data)
}

func (d *Document) skip(why Skip) {
	if d.Loads && (why == Shadowed || !d.inv.Accepted.Files[d.Location.Path]) {
		d.Skipped = why
		d.drop(string(why))
	}
}

// documentReader adds skills, commands, agents, rules, output styles and workflows to an inventory.
type documentReader struct{ *reader }

func (r documentReader) addDocument(l layer, kind Kind, name string, file *entry) *Document {
	md, readable := r.readMarkdown(file)
	doc := &Document{inv: r.Inventory, file: file, Markdown: md, Plugin: l.plugin, Component: r.add(Component{
		Kind: kind, Name: l.qualify(name), Scope: l.scope, Location: Location{Path: file.path}, Description: md.description,
	}, file.path)}
	if marks := texts(cmp.Or(md.Front.Get("platform"), md.Front.Get("platforms"), md.Front.Get("metadata", "platform"))); marks != nil {
		doc.Platforms = parsePlatforms(strings.Join(marks, " "))
	}
	if !readable {
		doc.skip(Unreadable)
	}
	r.Documents = append(r.Documents, doc)
	r.rest.Documents = append(r.rest.Documents, doc)
	return doc
}

const (
	skillFile = "SKILL.md"
	// syncedSkills is where the client puts the skills of the user's account.
	syncedSkills = "synced"
)

func (r documentReader) readSkills(l layer, dir Path) {
	shared := r.index != nil && l.scope == UserScope
	for at, e := range r.children(dir) {
		switch {
		case shared && r.index.skills[at] != nil:
			r.Documents = append(r.Documents, &r.contained[at])
			r.Components = append(r.Components, r.contained[at].Component)
		case e.name == syncedSkills && l.scope == UserScope || isForeign(e.name):
		case !r.isDir(e):
			r.readLooseSkill(l, e)
		case !r.readSkill(l, e.path) && l.plugin == nil && !r.isSkillFolderPlugin(e.path):
			r.readNestedSkills(l, dir, e.path)
		}
	}
}

// readSkill reports whether the folder is meant as a skill.
func (r documentReader) readSkill(l layer, dir Path) bool {
	file, err := r.lookup(dir.Join(skillFile))
	if file == nil || r.isDir(file) {
		return false
	}
	skill := r.addDocument(l, SkillKind, dir.Base(), file)
	if l.plugin == nil || dir != l.plugin.Root {
		r.owners[dir] = skill.Component
	}
	if err != nil {
		skill.skip(WrongCase)
	}
	return true
}

// readLooseSkill lists skills/x.md when its frontmatter shows that it is meant as a skill.
func (r documentReader) readLooseSkill(l layer, file *entry) {
	if path.Ext(file.name) != ".md" {
		return
	}
	if md, _ := r.readMarkdown(file); md.Front.Get("description") != nil {
		r.addDocument(l, SkillKind, strings.TrimSuffix(file.name, ".md"), file).skip(Misplaced)
	}
}

func (r documentReader) readNestedSkills(l layer, skills, group Path) {
	for _, file := range r.walkOthers(skills) {
		if file.name == skillFile && file.path.Within(group) {
			r.addDocument(l, SkillKind, file.path.Dir().Base(), file).skip(Misplaced)
		}
	}
}

func (r documentReader) isSkillFolderPlugin(dir Path) bool {
	return r.Schema.Does(client.SkillFolderPlugins) && r.Stat(dir.Join(manifestFile)).Presence == Present
}

// readDocuments reads every Markdown file at or below a path.
func (r documentReader) readDocuments(l layer, kind Kind, at Path) {
	top := r.find(at)
	if top == nil {
		return
	}
	if !r.isDir(top) {
		r.readDocument(l, kind, top.name, top)
	}
	for _, file := range r.walk(at) {
		r.readDocument(l, kind, file.path.Name[len(top.path.Name)+1:], file)
	}
}

// readDocument takes name as the file's path below its kind's folder.
func (r documentReader) readDocument(l layer, kind Kind, name string, file *entry) {
	suffix := path.Ext(name)
	if !strings.EqualFold(suffix, ".md") {
		return
	}
	if name = strings.TrimSuffix(name, suffix); kind != RuleKind {
		name = strings.ReplaceAll(name, "/", ":")
	}
	if kind == OutputStyleKind {
		name = strings.TrimSuffix(file.name, suffix)
	}
	doc := r.addDocument(l, kind, name, file)
	// The client compares the suffix itself, so a forgiving disk does not help.
	if suffix != ".md" {
		doc.skip(WrongCase)
	}
	if own := summary(doc.Front.Get("name").Text()); own != "" && (kind == AgentKind || kind == OutputStyleKind) {
		if l.plugin != nil {
			own = name[:strings.LastIndex(name, ":")+1] + own
		}
		doc.Name = l.qualify(own)
	}
	switch {
	case kind == AgentKind && l.plugin == nil:
		judgeAgent(doc)
	case kind == CommandKind && strings.EqualFold(file.name, skillFile):
		doc.Name = l.qualify(cmp.Or(name[:max(strings.LastIndex(name, ":"), 0)], file.path.Dir().Base()))
	case kind == CommandKind:
		if manifest, _ := r.lookup(file.path.Dir().Join(skillFile)); manifest != nil {
			doc.skip(BesideSkill)
		}
	}
}

func judgeAgent(agent *Document) {
	name, description := agent.Front.Get("name"), agent.Front.Get("description")
	switch {
	case agent.Front == nil:
		agent.skip(NoKeys)
	case name.Text() == "":
		agent.skip(NoName)
	case strings.Contains(name.Text(), ":") || strings.HasPrefix(name.Text(), "-"):
		agent.skip(BadName)
	case description.Text() == "":
		agent.skip(NoDescription)
	}
}

// shadowDocuments settles name clashes. Skills and commands share one set of names.
func (r documentReader) shadowDocuments() {
	type key struct {
		kind Kind
		name string
	}
	ranked := slices.Clone(r.rest.Documents)
	slices.SortStableFunc(ranked, func(a, b *Document) int { return cmp.Compare(a.rank(), b.rank()) })
	winners := make(map[key]*Document, len(ranked))
	for _, doc := range ranked {
		if !doc.Loads || doc.Kind == RuleKind {
			continue
		}
		name := key{doc.Kind, doc.Name}
		if doc.Kind == CommandKind {
			name.kind = SkillKind
		}
		doc.Winner = winners[name]
		if name.kind == SkillKind {
			doc.Winner = cmp.Or(r.containedNamed(doc.Name), doc.Winner)
		}
		if doc.Winner != nil {
			doc.skip(Shadowed)
			continue
		}
		winners[name] = doc
	}
}

// rank is lowest for what wins: a skill over a command, the user's skill over the project's, and for agents and
// output styles the project's over the user's.
func (d *Document) rank() int {
	rank := 0
	if d.Kind == CommandKind {
		rank = 2
	}
	if userWins := d.Kind == SkillKind || d.Kind == CommandKind; userWins != (d.Scope == UserScope) {
		rank++
	}
	return rank
}

// readParentLayers reads the .claude folders above the workspace, nearest first. Rules come from all of them, and the
// other components only from those inside the repository and below the home folder. Settings come from none.
func (r documentReader) readParentLayers() {
	inside := true
	for i, dir := range r.projectAndParents() {
		l := layer{dir: r.resolve(".claude", dir), scope: ProjectScope}
		switch {
		case l.dir == Path{UserRoot, "."} || dir == r.Locate(r.host.Home):
			inside = false
		case i == 0 || !r.isFolder(l.dir):
		case inside:
			r.readLayer(l)
		default:
			r.readDocuments(l, RuleKind, l.dir.Join("rules"))
		}
		inside = inside && r.Stat(dir.Join(".git")).Presence != Present
	}
}
