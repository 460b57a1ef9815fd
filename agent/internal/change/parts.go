package change

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/internal/textual"
	"hsync/snapshots"
)

// Parts is everything that makes up one component of the user harness.
type Parts struct {
	Component *harness.Component
	// Own go with it. Shared are scripts that it runs and others run too, which stay.
	Own, Shared []string
	// Left lies in a skill's folder and is not archived.
	Left []string
	// Entry is the place of a hook's handler in settings.json.
	Entry []string
}

// Find picks the component that KIND/NAME means. A script may also go by its file name.
func Find(inventory *harness.Inventory, ref string) (*harness.Component, error) {
	kind, name, _ := strings.Cut(ref, "/")
	var found []*harness.Component
	var ofKind, all []string
	for _, c := range inventory.Components {
		all = append(all, c.Ref())
		if string(c.Kind) != kind {
			continue
		}
		ofKind = append(ofKind, c.Name)
		file := c.Location.Path
		if c.Name == name || file.Name == name || c.Kind == harness.ScriptKind && (file.Base() == name || file.Name == "scripts/"+name) {
			found = append(found, c)
		}
	}
	if own := slices.DeleteFunc(slices.Clone(found), func(c *harness.Component) bool { return c.Scope != harness.UserScope }); len(own) > 0 {
		found = own
	}
	switch {
	case len(found) == 0 && Suggest(ref, all) != "":
		return nil, fmt.Errorf("there is no %s: %s", ref, Suggest(ref, all))
	case len(found) == 0 && len(ofKind) > 0 && len(ofKind) <= 12:
		return nil, fmt.Errorf("there is no %s: there are %s", ref, strings.Join(ofKind, ", "))
	case len(found) == 0:
		return nil, fmt.Errorf("there is no %s: `hsync inventory` lists each KIND and NAME", ref)
	case found[0].Scope != harness.UserScope:
		return nil, fmt.Errorf("%s belongs to a %s, and only the user harness is archived", ref, found[0].Scope)
	case len(found) > 1:
		return nil, fmt.Errorf("%s is both %s and %s: name one as %s/PATH", ref, found[0].Location.Path.Name, found[1].Location.Path.Name, kind)
	}
	return found[0], nil
}

// Suggest asks about the refs that a name without its kind, or a mistyped one, may mean. It gives "" if there are none.
func Suggest(typed string, refs []string) string {
	meant := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return !strings.HasSuffix(ref, "/"+path.Base(typed)) })
	if likely := cmp.Or(strings.Join(slices.Compact(meant), " or "), textual.Nearest(typed, refs)); likely != "" {
		return "did you mean " + likely + "?"
	}
	return ""
}

// PartsOf finds a component's files. systems has the harness as each system sees it, so that twins are found too.
func PartsOf(component *harness.Component, systems []*checks.Subject) (Parts, error) {
	inventory, file := systems[0].Harness, component.Location.Path
	parts := Parts{Component: component, Own: []string{file.Name}}
	var err error
	switch component.Kind {
	case harness.SkillKind:
		if dir := path.Dir(file.Name); dir != "skills" {
			parts.Own, err = filesBelow(inventory.User, dir, 0)
			parts.Left = leftBelow(inventory.User, dir, parts.Own)
		}
	case harness.HookKind:
		return hookParts(component, systems)
	}
	if !Archivable(component.Kind) {
		err = fmt.Errorf("a %s cannot be archived: a skill, agent, command, rule, workflow, output-style, script, hook or job can", component.Kind)
	}
	return parts, err
}

// Archivable reports whether a kind of component can be taken out of the user harness.
func Archivable(kind harness.Kind) bool {
	return slices.Contains([]harness.Kind{
		harness.SkillKind, harness.AgentKind, harness.CommandKind, harness.RuleKind, harness.WorkflowKind, harness.OutputStyleKind,
		harness.ScriptKind, harness.HookKind, harness.JobKind,
	}, kind)
}

// filesBelow leaves out what a package manager or git put there, which is large and full of links.
func filesBelow(files fs.FS, dir string, depth int) ([]string, error) {
	entries, err := fs.ReadDir(files, dir)
	var found []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch stat, unreadable := fs.Stat(files, name); {
		case unreadable != nil || slices.Contains([]string{"node_modules", ".git", ".venv", "venv"}, entry.Name()):
		case stat.Mode().IsRegular():
			found = append(found, name)
		// A linked folder is shared with whatever else links to it.
		case entry.IsDir() && depth < snapshots.MaxDepth:
			below, failed := filesBelow(files, name, depth+1)
			found, err = append(found, below...), cmp.Or(err, failed)
		}
	}
	return found, err
}

// leftBelow lists what filesBelow passed over.
func leftBelow(files fs.FS, dir string, taken []string) (left []string) {
	entries, _ := fs.ReadDir(files, dir) // filesBelow reports a folder that cannot be read.
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if slices.ContainsFunc(taken, func(file string) bool { return strings.HasPrefix(file, name+"/") }) {
			left = append(left, leftBelow(files, name, taken)...)
		} else if !slices.Contains(taken, name) {
			left = append(left, name)
		}
	}
	return left
}

func hookParts(component *harness.Component, systems []*checks.Subject) (Parts, error) {
	parts := Parts{Component: component}
	for _, hook := range systems[0].Harness.Hooks {
		if hook.Ref() == component.Ref() && hook.Location.Path == (harness.Path{Root: harness.UserRoot, Name: "settings.json"}) {
			parts.Entry = hook.Handler.Path()
		}
	}
	if parts.Entry == nil {
		return parts, fmt.Errorf("%s is declared in %s, and goes only with that", component.Ref(), component.Location.Path.Name)
	}
	isChosen := func(command *harness.Command) bool { return command.Owner.Ref() == component.Ref() }
	parts.Own, parts.Shared = ScriptsOf(systems, isChosen, isChosen)
	return parts, nil
}

// ScriptsOf lists the scripts that the chosen commands run, with their twins. Those are shared that a command also uses
// which does not go along.
func ScriptsOf(systems []*checks.Subject, isChosen, goesAlong func(*harness.Command) bool) (own, shared []string) {
	runs, othersUse := map[string]bool{}, map[string]bool{}
	for _, subject := range systems {
		for _, trace := range subject.Traces {
			if isChosen(trace.Command) {
				noteScripts(trace, runs)
			} else if !goesAlong(trace.Command) {
				for _, file := range script.Dependencies([]*script.Trace{trace}) {
					othersUse[file.Name] = true
				}
			}
		}
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(systems, func(subject *checks.Subject) bool {
			stat, err := fs.Stat(subject.Harness.User, name)
			return err == nil && stat.Mode().IsRegular()
		})
	}
	for _, name := range slices.Collect(maps.Keys(runs)) {
		// A twin goes with its script, even if no dispatcher reaches it yet.
		if twin := twinOf(name); twin != "" && !othersUse[name] && !othersUse[twin] && exists(twin) {
			runs[twin] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		if othersUse[name] || strings.HasPrefix(name, "skills/") || strings.HasPrefix(name, "plugins/") {
			shared = append(shared, name)
		} else {
			own = append(own, name)
		}
	}
	return own, shared
}

func twinOf(name string) string {
	if other, has := map[string]string{".sh": ".ps1", ".ps1": ".sh"}[path.Ext(name)]; has {
		return strings.TrimSuffix(name, path.Ext(name)) + other
	}
	return ""
}

func noteScripts(trace *script.Trace, into map[string]bool) {
	for _, run := range trace.Scripts {
		if run.File.Path.Root == harness.UserRoot && run.File.Presence == harness.Present && !run.File.Dir {
			into[run.File.Path.Name] = true
		}
	}
}

// Mention is a line outside a component that names it.
type Mention struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

// Mentions lists the first line of each file that names the component or one of its scripts.
func (p Parts) Mentions(files fs.FS, among []string) []Mention {
	var names []string
	if p.Component.Kind != harness.HookKind {
		names = append(names, regexp.QuoteMeta(p.Component.Name))
	}
	for _, own := range p.Own {
		if p.Component.Kind != harness.SkillKind {
			names = append(names, regexp.QuoteMeta(path.Base(own)))
		}
	}
	pattern, err := regexp.Compile(`(?:^|[^\w-])(` + strings.Join(names, "|") + `)(?:$|[^\w-])`)
	if err != nil || len(names) == 0 {
		return nil
	}
	var mentions []Mention
	for _, name := range among {
		data, _ := state.ReadRegular(files, name) // What has gone, or cannot be read, names nothing.
		if at := pattern.FindSubmatchIndex(data); at != nil {
			mentions = append(mentions, Mention{Path: name, Line: 1 + bytes.Count(data[:at[2]], []byte("\n"))})
		}
	}
	return mentions
}
