package edit

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/change"
	"hsync/agent/internal/workspace"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/realpath"
)

// selection works out which items of the policy stand for what the owner has typed.
type selection struct {
	fleetView
	root string
	// text is hsync.toml, and rules what it says.
	text  []byte
	rules *policy.Policy
	// audience is where the selected things are to belong.
	audience policy.Audience

	// groups each go into a table of their own.
	groups [][]policy.Item
	// files are those that the items cover, on any host.
	files []string
	// hooks are those that are selected, and shared the scripts that they have in common with what is not.
	hooks  []portable.Piece
	shared []string
	// unmatched is set for a path or pattern that nothing has yet.
	unmatched bool
}

// placeableKinds are those that `hsync only` takes.
var placeableKinds = []harness.Kind{
	harness.SkillKind, harness.CommandKind, harness.AgentKind, harness.RuleKind, harness.WorkflowKind, harness.OutputStyleKind,
	harness.HookKind, harness.MCPKind, harness.PluginKind, harness.ScriptKind, harness.InstructionsKind,
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[{") }

func (s *selection) choose(what string) error {
	kind, name, _ := strings.Cut(what, "/")
	switch {
	case kind == "*" && name != "":
		for _, kind := range placeableKinds {
			s.chooseComponents(kind, kind.Ref(name))
		}
	case slices.Contains(placeableKinds, harness.Kind(kind)) && name != "":
		s.chooseComponents(harness.Kind(kind), what)
	case harness.Kind(kind) == harness.StatusLineKind || harness.Kind(kind) == harness.HelperKind:
		return fmt.Errorf("%s is a key of settings: `hsync override KEY` keeps a host's own", what)
	default:
		return s.choosePath(what)
	}
	if len(s.groups) == 0 {
		return s.nothingCalled(what)
	}
	return nil
}

func (s *selection) nothingCalled(what string) error {
	var refs []string
	for _, component := range s.components() {
		if component.Ref() == what {
			return fmt.Errorf("%s is declared in %s, and goes only with that", what, component.Path)
		}
		refs = append(refs, component.Ref())
	}
	slices.Sort(refs)
	return fmt.Errorf("no host is known to have %s: %s", what, cmp.Or(change.Suggest(what, refs), "`hsync inventory` lists each KIND and NAME"))
}

func (s *selection) choosePath(typed string) error {
	if inside, err := filepath.Rel(s.root, typed); err == nil && filepath.IsAbs(typed) {
		typed = inside
	}
	glob := realpath.Typed(typed)
	if err := policy.CheckGlob(glob); err != nil {
		return err
	}
	stat, err := os.Stat(filepath.Join(s.root, glob))
	exists, paths := err == nil, s.paths()
	isFolder := exists && stat.IsDir() || strings.HasSuffix(typed, "/") ||
		slices.ContainsFunc(paths, func(file string) bool { return strings.HasPrefix(file, glob+"/") })
	if exists {
		glob = policy.Literal(glob)
	}
	if isFolder {
		glob += "/**"
	}
	if glob == "./**" || policy.Paths.Covers(glob, portable.SettingsFile) || policy.Paths.Covers(glob, policy.FileName) {
		return fmt.Errorf("every host needs %s and %s: name a hook as hook/NAME, or use `hsync override KEY`", portable.SettingsFile, policy.FileName)
	}
	covered := func(other string) bool { return policy.Paths.Covers(glob, other) }
	s.unmatched = !exists && !slices.ContainsFunc(paths, covered) && !slices.ContainsFunc(s.rules.OnlyPaths(), covered)
	if s.unmatched && !isFolder && !isPattern(typed) {
		return s.nothingCalled(typed)
	}
	s.groups = append(s.groups, []policy.Item{{List: policy.Paths, Name: glob}})
	return nil
}

func (s *selection) chooseComponents(kind harness.Kind, what string) {
	if kind == harness.HookKind && s.chooseHooks(what) {
		return
	}
	whole := policy.Item{List: policy.Paths, Name: policy.UsualPath(what)}
	if policy.IsNamedKind(kind) {
		whole = policy.Item{List: policy.Components, Name: what}
	}
	var items []policy.Item
	for _, component := range s.components() {
		isMeant := policy.Matches(what, policy.NamesOf(component.Ref())) || strings.HasSuffix(what, "*") && policy.Matches(what+"/**", []string{component.Ref()})
		if component.Kind != kind || kind == harness.HookKind || !isMeant {
			continue
		}
		item := policy.Item{List: policy.Paths, Name: policy.Literal(component.Path)}
		if kind == harness.SkillKind && path.Dir(component.Path) != "skills" {
			item.Name = policy.Literal(path.Dir(component.Path)) + "/**"
		}
		// A pattern is kept as one, so that it also holds for what is added later.
		if whole.List == policy.Components || isPattern(what) && whole.Name != "" && policy.Paths.Covers(whole.Name, component.Path) {
			item = whole
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	// What is another host's alone is known here only by its table.
	for _, placed := range s.rules.Placements() {
		if len(items) == 0 && placed.List == whole.List && whole.Name != "" && whole.List.Covers(whole.Name, placed.Item) {
			s.groups = append(s.groups, s.withCompanions([]policy.Item{{List: placed.List, Name: placed.Item}}, placed.Item))
		}
	}
	if len(items) > 0 {
		s.groups = append(s.groups, items)
	}
}

func (s *selection) withCompanions(items []policy.Item, component string) []policy.Item {
	for _, glob := range policy.Companions(s.text, component) {
		items = append(items, policy.Item{List: policy.Paths, Name: glob})
	}
	return items
}

// knownHook is a hook of the user's settings.
type knownHook struct {
	ref     string
	piece   portable.Piece
	aliases []string
}

func (s *selection) hookOf(hook *harness.Hook) (knownHook, bool) {
	piece, inSettings := workspace.PieceOf(s.own.Rules, hook)
	if !inSettings {
		return knownHook{}, false
	}
	return knownHook{hook.Ref(), piece, policy.NamesOfPiece(piece)}, true
}

// chooseHooks goes by the first harness that has such a hook, and reports whether there is one.
func (s *selection) chooseHooks(what string) bool {
	for _, systems := range s.harnesses {
		var hooks []knownHook
		for _, hook := range systems[0].Harness.Hooks {
			if known, inSettings := s.hookOf(hook); inSettings {
				hooks = append(hooks, known)
			}
		}
		isMeant := func(hook knownHook) bool { return hook.ref == what }
		if !slices.ContainsFunc(hooks, isMeant) {
			isMeant = func(hook knownHook) bool { return policy.Matches(what, hook.aliases) }
		}
		others := slices.DeleteFunc(slices.Clone(hooks), isMeant)
		if len(others) == len(hooks) {
			continue
		}
		chosen := slices.DeleteFunc(hooks, func(hook knownHook) bool { return !isMeant(hook) })
		s.addHooks(what, chosen, others)
		return true
	}
	return false
}

func (s *selection) addHooks(what string, chosen, others []knownHook) {
	var names []string
	for _, hook := range chosen {
		s.hooks = append(s.hooks, hook.piece)
		if isPattern(what) {
			names = append(names, what)
		} else {
			names = append(names, s.nameFor(hook, others))
		}
	}
	isChosen := func(command *harness.Command) bool {
		hook, inSettings := s.hookOf(command.Hook)
		return inSettings && slices.ContainsFunc(names, func(name string) bool { return policy.Matches(name, hook.aliases) })
	}
	goesAlong := func(command *harness.Command) bool {
		hook, inSettings := s.hookOf(command.Hook)
		return inSettings && !s.audience.IsEveryone() && s.rules.AudienceOfNames(hook.aliases).Equal(s.audience)
	}
	scripts, shared := change.ScriptsOf(slices.Concat(s.harnesses...), isChosen, goesAlong)
	var items []policy.Item
	for _, name := range names {
		items = append(items, policy.Item{List: policy.Components, Name: name})
	}
	for _, placed := range s.rules.Placements() {
		isTheirs := slices.ContainsFunc(names, func(name string) bool { return policy.Components.Covers(name, placed.Item) }) ||
			slices.ContainsFunc(chosen, func(hook knownHook) bool { return slices.Contains(hook.aliases, placed.Item) })
		if placed.List == policy.Components && isTheirs {
			items = s.withCompanions(items, placed.Item)
		}
	}
	for _, script := range scripts {
		if slices.ContainsFunc(chosen, func(hook knownHook) bool { return hook.isDispatchedBy(script) }) {
			shared = append(shared, script)
		} else {
			items = append(items, policy.Item{List: policy.Paths, Name: policy.Literal(script)})
		}
	}
	items = slices.DeleteFunc(items, func(item policy.Item) bool { return item.List == policy.Paths && slices.Contains(shared, item.Name) })
	s.groups, s.shared = append(s.groups, items), append(s.shared, shared...)
}

// isDispatchedBy reports a script that only picks the one to run. Were it placed, so would be every hook that is later
// added through it.
func (h knownHook) isDispatchedBy(script string) bool {
	stem := strings.TrimSuffix(script, path.Ext(script))
	isNamed := func(named string) bool { return strings.TrimSuffix(named, path.Ext(named)) == stem }
	sole := harness.SoleScripts(h.piece.Handler)
	return !strings.HasPrefix(h.ref, h.aliases[0]) && len(sole) > 0 && isNamed(sole[0])
}

// nameFor picks the shortest alias that means no other hook. That of an inline hook names its event at least, as many
// hooks start with the same program.
func (s *selection) nameFor(hook knownHook, others []knownHook) string {
	base := hook.ref[:strings.IndexAny(hook.ref+"@", "@.")]
	isInline := len(harness.SoleScripts(hook.piece.Handler)) == 0
	for _, alias := range hook.aliases {
		meansOther := slices.ContainsFunc(others, func(other knownHook) bool { return slices.Contains(other.aliases, alias) }) ||
			slices.ContainsFunc(s.rules.Placements(), func(placed policy.Placement) bool {
				return placed.List == policy.Components && policy.Components.Covers(alias, placed.Item) && !slices.Contains(hook.aliases, placed.Item)
			})
		if strings.HasPrefix(alias, base) && !meansOther && (!isInline || strings.Contains(alias, "@")) {
			return alias
		}
	}
	return hook.aliases[len(hook.aliases)-1]
}
