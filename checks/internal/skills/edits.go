package skills

import (
	"bytes"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/textual"
)

// moveSkill is no edit when the place or the name is taken, the skill may rely on what lies around it, or its files belong to
// another folder or repository.
func moveSkill(inv *harness.Inventory, file harness.Path, name string) []checks.Edit {
	above, below, _ := strings.Cut(file.Name, "skills/")
	home := harness.Path{Root: file.Root, Name: above + "skills/" + name}
	hidesCommand := slices.ContainsFunc(inv.Documents, func(doc *harness.Document) bool { return doc.Kind == harness.CommandKind && doc.Name == name })
	if hidesCommand || strings.ContainsAny(name, `/\:`) || inv.Stat(home).Presence != harness.Missing {
		return nil
	}
	group := file.Dir().Dir()
	switch depth := strings.Count(below, "/"); {
	case depth == 0 && below == name+".md" && standsAlone(inv, file, file.Name):
		return []checks.Edit{{Path: file, RenameTo: home.Name + "/SKILL.md"}}
	case depth >= 2 && file.Base() == "SKILL.md" && file.Dir().Base() == name && onlyGroups(inv, group, home.Dir()) && standsAlone(inv, file.Dir(), group.Base()+"/"+name):
		return []checks.Edit{{Path: file.Dir(), RenameTo: home.Name}}
	}
	return nil
}

// onlyGroups reports whether no folder from group up to top is a skill, a link, a clone or a plugin.
func onlyGroups(inv *harness.Inventory, group, top harness.Path) bool {
	for ; len(group.Name) > len(top.Name); group = group.Dir() {
		has := func(name string) bool { return inv.Stat(group.Join(name)).Presence != harness.Missing }
		if inv.Stat(group).Link || slices.ContainsFunc([]string{"SKILL.md", ".git", ".claude-plugin"}, has) {
			return false
		}
	}
	return true
}

// standsAlone reports whether a file or folder is no link, and nothing in it looks upward or names its present place.
func standsAlone(inv *harness.Inventory, top harness.Path, place string) bool {
	inside := top.Name + "/"
	return !inv.Stat(top).Link && !slices.ContainsFunc(inv.Files(), func(p harness.Path) bool {
		if p.Root != top.Root || p != top && !strings.HasPrefix(p.Name, inside) {
			return false
		}
		text, err := inv.ReadFile(p)
		return err != nil || bytes.Contains(text, []byte("../")) || bytes.Contains(text, []byte(place))
	})
}

// renameCommand gives a hidden command a name of its own. Only the owner can start it there, as it may be an older
// version of the skill that the model should not pick. One that a skill of another scope hides works elsewhere.
func renameCommand(inv *harness.Inventory, command, skill *harness.Document) []checks.Edit {
	const suffix, key = "-command", "disable-model-invocation"
	p := command.Location.Path
	renamed := harness.Path{Root: p.Root, Name: strings.TrimSuffix(p.Name, ".md") + suffix + ".md"}
	isTaken := slices.ContainsFunc(common.OtherDocuments(inv), func(doc *harness.Document) bool { return doc.Name == command.Name+suffix })
	if isTaken || hasSkill(inv, command.Name+suffix) || inv.Stat(renamed).Presence != harness.Missing ||
		p.Root != skill.Location.Path.Root || p.InInstalledPlugin() || inv.Stat(p).Link || hasBrokenFrontmatter(command) {
		return nil
	}
	data, err := inv.ReadFile(p)
	if err != nil {
		return nil
	}
	edit, newline := checks.Edit{Path: p, RenameTo: renamed.Name}, newlineOf(string(data))
	switch {
	case command.IsOn(key):
	case command.Front.Get(key) != nil:
		return nil
	case command.Front != nil:
		edit.Start = bytes.IndexByte(data, '\n') + 1
		edit.End, edit.Text = edit.Start, key+": true"+newline
	default:
		edit.Text = "---" + newline + key + ": true" + newline + "---" + newline
	}
	return []checks.Edit{edit}
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

var (
	plainDescription = textual.Lazy(`(?m)^description: +([^\s"'|>\[{&*!#])`)
	keyAtMargin      = textual.Lazy(`(?m)^([a-z][\w-]*):(?:\s|$)`)
)

// descriptionAsBlock mends a description that runs on at the margin, as one with a sample dialogue does. There is no
// edit unless it is clear where it ends: at the next key, after which all keys are the client's and none comes twice.
func descriptionAsBlock(inv *harness.Inventory, doc *harness.Document, text string) []checks.Edit {
	front, _, _ := strings.Cut(text, "\n---")
	found := plainDescription().FindStringSubmatchIndex(front)
	if found == nil || doc.CutShort {
		return nil
	}
	start, end := found[2], len(front)
	var keys []string
	for _, at := range keyAtMargin().FindAllStringSubmatchIndex(front, -1) {
		key := front[at[2]:at[3]]
		switch isKnown := slices.Contains(inv.Schema.Frontmatter[string(doc.Kind)], key); {
		case textual.Among(key, "user assistant") && start < at[0] && at[0] < end:
		case slices.Contains(keys, key), !isKnown && at[0] > start:
			return nil
		default:
			keys = append(keys, key)
			if at[0] > start {
				end = min(end, at[0])
			}
		}
	}
	value := strings.TrimRight(front[start:end], " \t\r\n")
	if !strings.Contains(value, "\n") {
		return nil
	}
	block := "|-" + newlineOf(text)
	for line := range strings.Lines(value) {
		if strings.TrimRight(line, "\r\n") != "" {
			block += "  "
		}
		block += line
	}
	return []checks.Edit{{Path: doc.Location.Path, Start: start, End: start + len(value), Text: block}}
}
