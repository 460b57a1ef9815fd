package workspace

import (
	"bytes"
	"maps"
	"runtime"
	"slices"
	"strings"

	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/checks/script"
	"hsync/internal/jsondoc"
	"hsync/snapshots/store"
)

// shortestValue keeps a value such as "on" from being found in every message.
const shortestValue = 5

// Screen keeps what [[only]] covers out of what a host signs, which every other host may come to hold.
type Screen struct {
	scope state.Scope
	// limited has the components that are for some hosts, and own those of this host alone.
	limited, own map[string]bool
	// lines of settings hold a per-host key. values are the texts under those, and the names of own components.
	lines  map[int]bool
	values []string
	placed []placed
}

// NewScreen reads a harness. With none, it goes by paths alone.
func NewScreen(s state.Scope, inventory *harness.Inventory) Screen {
	screen := Screen{scope: s, limited: map[string]bool{}, own: map[string]bool{}, lines: map[int]bool{}}
	if inventory == nil {
		return screen
	}
	if len(s.Pending.OnlyPaths())+len(s.Rules.OnlyPaths()) > 0 {
		screen.readComponents(inventory)
	}
	if len(s.HostKeys()) > 0 || s.Part().Place != nil {
		screen.readSettings(inventory)
	}
	if s.Part().Place != nil {
		screen.readPlaced(inventory)
	}
	return screen
}

func (s *Screen) readComponents(inventory *harness.Inventory) {
	for _, component := range inventory.Components {
		if file := component.Location.Path; file.Root == harness.UserRoot {
			sharing := s.scope.Sharing(file.Name)
			s.limited[component.Ref()], s.own[component.Ref()] = sharing == store.Limited, sharing >= store.Local
			if sharing >= store.Local {
				s.values = append(s.values, component.Ref(), file.Name)
			}
		}
	}
}

func (s *Screen) readSettings(inventory *harness.Inventory) {
	data, _ := state.ReadRegular(inventory.User, portable.SettingsFile)
	doc, err := jsondoc.Parse(data)
	if err != nil && len(s.scope.HostKeys()) > 0 { // Any line of it may hold one.
		for line := range bytes.Count(data, []byte("\n")) + 2 {
			s.lines[line] = true
		}
		return
	}
	if err != nil {
		return
	}
	keys, pointers := s.scope.HostKeys(), map[string]bool{}
	for _, piece := range s.ownPieces(doc) {
		for n := range piece.All() {
			s.lines[n.Line()], pointers[n.Pointer()] = true, true
		}
	}
	for member := range doc.Root().All() {
		if !slices.Contains(keys, strings.Join(member.Path(), ".")) {
			continue
		}
		for n := range member.All() {
			s.lines[n.Line()], pointers[n.Pointer()] = true, true
			if len(n.Text()) >= shortestValue && n.Key() != "type" {
				s.values = append(s.values, n.Text())
			}
		}
	}
	settings := harness.Path{Root: harness.UserRoot, Name: portable.SettingsFile}
	for _, command := range inventory.Commands {
		if command.Location.Path == settings && pointers[command.Pointer] {
			s.own[command.Owner.Ref()] = true
		}
	}
	for _, hook := range inventory.Hooks {
		if hook.Location.Path == settings && pointers[hook.Handler.Pointer()] {
			s.own[hook.Ref()] = true
		}
	}
}

// ownPieces lists the hooks and plugins in settings that this host keeps to itself.
func (s *Screen) ownPieces(doc *jsondoc.Doc) []*jsondoc.Node {
	return portable.Rules{Home: s.scope.Home, OS: facts.OS(runtime.GOOS), Shared: s.scope.Rules.Shared, Part: s.scope.Part()}.OwnPieces(doc)
}

// Hides reports a component whose very name stays on this host.
func (s Screen) Hides(ref string) bool { return s.own[ref] }

// Behaviour leaves out the hooks of this host alone, which no other has to compare with.
func (s Screen) Behaviour(seen []live.Behaviour) []live.Behaviour {
	return slices.DeleteFunc(slices.Clone(seen), func(b live.Behaviour) bool { return s.own[b.Hook] })
}

// Tools leaves out of an exam's facts the programs that nothing names but what stays on this host, or is a server or
// a plugin for some hosts.
func (s Screen) Tools(exam Exam) map[string]facts.Tool {
	if len(s.scope.Pending.Placements())+len(s.scope.Rules.Placements()) == 0 {
		return exam.Facts.Tools
	}
	var own, others []*script.Trace
	for _, subject := range exam.subjects {
		for _, trace := range subject.Traces {
			owner := trace.Command.Owner.Ref()
			if s.own[owner] || s.isPlaced(owner) || slices.ContainsFunc(script.Dependencies([]*script.Trace{trace}), s.isOwn) {
				own = append(own, trace)
			} else {
				others = append(others, trace)
			}
		}
	}
	tools, named := maps.Clone(exam.Facts.Tools), script.Programs(others)
	for _, program := range script.Programs(own) {
		if !slices.Contains(named, program) {
			delete(tools, program)
		}
	}
	return tools
}

func (s Screen) isOwn(file harness.Path) bool {
	return file.Root == harness.UserRoot && s.scope.Sharing(file.Name) >= store.Local
}

// pathsOf lists the files of the user harness that a result is about.
func pathsOf(result checks.Result) []string {
	if result.Project != "" || result.Path == "" {
		return result.Related
	}
	return append([]string{result.Path}, result.Related...)
}

// isOwnAffair reports a result about a file, component or setting of this host alone.
func (s Screen) isOwnAffair(result checks.Result) bool {
	text := result.Message + "\n" + result.Evidence + "\n" + result.Hint
	return s.own[result.Component] || result.Project == "" && result.Path == portable.SettingsFile && s.lines[result.Line] ||
		slices.ContainsFunc(s.placedIn(result), func(p placed) bool { return p.sharing == store.Local }) ||
		slices.ContainsFunc(s.values, func(value string) bool { return strings.Contains(text, value) }) ||
		slices.ContainsFunc(pathsOf(result), func(path string) bool { return s.scope.Sharing(path) >= store.Local })
}

func (s Screen) covers(result checks.Result) bool {
	return s.isOwnAffair(result) || s.limited[result.Component] || len(s.placedIn(result)) > 0 ||
		slices.ContainsFunc(pathsOf(result), func(path string) bool { return s.scope.Sharing(path) != store.Everywhere })
}

// Conceal leaves of each result that [[only]] covers no more than it takes to count it and to waive it.
func (s Screen) Conceal(results []checks.Result) []checks.Result {
	var told []checks.Result
	for _, result := range results {
		switch {
		case !s.covers(result):
			told = append(told, result)
		case s.scope.Rules.Counts(result, s.scope.Host, s.scope.OS):
			told = append(told, s.outline(result))
		}
	}
	return told
}

func (s Screen) outline(result checks.Result) checks.Result {
	outline := Outline(result, s.scope.Host)
	if s.own[result.Component] {
		outline.Component = ""
	}
	outline.Related = slices.DeleteFunc(slices.Clone(result.Related), func(path string) bool { return s.scope.Sharing(path) != store.Limited })
	// A path that a waiver names is in hsync.toml anyway.
	waived := slices.ContainsFunc(s.scope.Rules.Waivers, func(waiver policy.Waiver) bool { return waiver.Path == result.Path })
	outside := strings.HasPrefix(result.Path, "~") || portable.CheckPath(result.Path) != nil
	inPlugin := slices.ContainsFunc(s.placed, func(p placed) bool { return p.holds(result.Path) })
	if result.Project == "" && (s.scope.Sharing(result.Path) >= store.Local || outside || inPlugin) && !waived {
		outline.Path, outline.Line = s.scope.Pattern(result.Path), 0
	}
	return outline
}

// Outline is a result without a word from the files that it is about.
func Outline(result checks.Result, host string) checks.Result {
	result.Message = result.Title + ". The details stay on " + host + "."
	result.Hint = "Run `hsync doctor` on " + host + "."
	result.Evidence, result.Description, result.Edits = "", "", nil
	return result
}

// Details lists the results that Conceal outlines and that a host may see whole, as it has the same files, server
// or plugin.
func (s Screen) Details(results []checks.Result, to peer.Asker) []checks.Result {
	return slices.DeleteFunc(slices.Clone(results), func(result checks.Result) bool {
		barred := func(path string) bool { return !s.scope.Rules.Belongs(path, to.Host, to.OS) }
		claimed := func(path string) bool { return s.scope.Sharing(path) == store.Limited }
		keptFrom := func(p placed) bool { return !s.scope.Rules.ComponentBelongs(p.ref, to.Host, to.OS) }
		paths, about := pathsOf(result), s.placedIn(result)
		isClaimed := len(about) > 0 || slices.ContainsFunc(paths, claimed)
		isBarred := slices.ContainsFunc(paths, barred) || slices.ContainsFunc(about, keptFrom)
		shares := !s.isOwnAffair(result) && isClaimed && !isBarred
		return !s.covers(result) || to.Host != s.scope.Host && !shares
	})
}
