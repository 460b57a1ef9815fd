package harness

import (
	"cmp"
	"maps"
	"slices"

	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
)

// Settings is one settings file. Inventory.Settings has them weakest first.
type Settings struct {
	*Component
	// Doc is nil when the file could not be read or parsed.
	Doc *jsondoc.Doc
}

// Get is a value as written, whether or not the file loads.
func (s *Settings) Get(path ...string) *jsondoc.Node { return s.Doc.Get(path...) }

func (s *Settings) origin() origin {
	return origin{layer: layer{scope: s.Scope}, path: s.Location.Path, doc: s.Doc, owner: s.Component}
}

// Setting finds the value in force at a path, and the file that gives it. Both are nil when no file does.
func (inv *Inventory) Setting(path ...string) (*jsondoc.Node, *Settings) {
	shape := inv.Schema.Settings[path[0]]
	// A bad value in a managed file costs only itself.
	if value, file := inv.Managed.setting(path...); value != nil && (shape == nil || shape.ReadIn(string(ManagedScope)) && inv.Fits(file.Get(path[0]), shape)) {
		return value, file
	}
	for _, file := range slices.Backward(inv.Settings) {
		if value := file.Get(path...); value != nil && file.Loads && (shape == nil || shape.ReadIn(string(file.Scope))) {
			return value, file
		}
	}
	return nil, nil
}

// settingList merges a list across the files that load, as the client does.
func (r *reader) settingList(key string) []string {
	var merged []string
	for _, file := range slices.Concat(r.Settings, r.Managed.Settings) {
		if file.Loads {
			merged = append(merged, texts(file.Get(key))...)
		}
	}
	return merged
}

// texts reads a string, or a list of them.
func texts(n *jsondoc.Node) []string { return textsBy(n, (*jsondoc.Node).Text) }

func textsBy(n *jsondoc.Node, text func(*jsondoc.Node) string) []string {
	var all []string
	for _, item := range append(n.Items(), n) {
		if item.Kind() == jsondoc.String {
			all = append(all, text(item))
		}
	}
	return all
}

// settingsReader adds settings files and the programs that they name to an inventory.
type settingsReader struct{ *reader }

func (r settingsReader) readSettings() {
	r.readSettingsFile(Path{UserRoot, "settings.json"}, UserScope, "")
	if r.projectIsHome() {
		r.readSettingsFile(Path{UserRoot, "settings.local.json"}, LocalScope, "")
	} else {
		r.readSettingsFile(Path{UserRoot, "settings.local.json"}, LocalScope, "it applies only to a session started in the home folder")
		r.readSettingsFile(Path{ProjectRoot, ".claude/settings.json"}, ProjectScope, "")
		r.readSettingsFile(Path{ProjectRoot, ".claude/settings.local.json"}, LocalScope, "")
	}
	r.env = map[string]string{}
	for _, file := range r.Settings {
		if file.Loads {
			addEnv(r.env, file.Get("env"))
		}
	}
	r.Managed.addEnv(r.env)
	if r.Project != nil {
		r.env["CLAUDE_PROJECT_DIR"] = r.slashedAbs(Path{ProjectRoot, "."})
	}
	for _, file := range r.Settings {
		r.readHelpers(file)
	}
}

func (r settingsReader) readSettingsFile(p Path, scope Scope, unused string) {
	file := r.find(p)
	if file == nil {
		return
	}
	name := string(scope)
	if unused != "" {
		name = "home"
	}
	settings := &Settings{Component: r.add(Component{
		Kind: SettingsKind, Name: name, Scope: scope, Location: Location{Path: file.path}, Description: "The " + name + " settings", Reason: unused,
	}, file.path)}
	r.Settings = append(r.Settings, settings)
	earlier := len(r.Faults)
	if settings.Doc = r.parseJSON(file, settings.Component); settings.Doc == nil {
		settings.drop("the file cannot be read as JSON")
		return
	}
	r.judgeSettings(settings)
	r.hooks.readHooks(settings.origin(), settings.Get("hooks"))
	if slices.ContainsFunc(r.Faults[earlier:], func(f *Fault) bool { return f.Loss == LosesFile }) {
		settings.drop("the client discards the whole file over one bad value")
	}
}

func (r settingsReader) judgeSettings(file *Settings) {
	root := file.Get()
	if root != nil && root.Kind() != jsondoc.Object {
		r.fault(file.origin(), Fault{Kind: BadValue, Loss: LosesFile, Node: root, Problem: wrongKind(root, jsondoc.Object)})
	}
	for _, value := range root.Members() {
		for _, f := range r.misfits(value, r.Schema.Settings[value.Key()]) {
			r.fault(file.origin(), f)
		}
		if value.Key() != "hooks" {
			r.hooks.findStrayHooks(file.origin(), value)
		}
	}
}

// readHelpers lists the status line and the other settings that name a program.
func (r settingsReader) readHelpers(file *Settings) {
	for _, value := range file.Get().Members() {
		key := value.Key()
		shape := r.Schema.Settings[key]
		command := cmp.Or(value.Get("command"), value)
		if shape == nil || !shape.Runs || command.Text() == "" {
			continue
		}
		helper := r.add(Component{
			Kind: HelperKind, Name: key, Scope: file.Scope, Location: file.origin().at(command),
			Description: summary(r.hideHome(opaque.Shown(command))), Reason: file.Reason,
		})
		if key == "statusLine" || key == "subagentStatusLine" {
			helper.Kind = StatusLineKind
			if r.hooks.hooksDisabled() {
				helper.drop(HooksOff)
			}
		}
		if _, winner := r.Setting(key); winner != file {
			helper.drop("another settings file overrides it")
		}
		_, helper.Platforms = r.hooks.scriptOf(opaque.Shown(command))
		r.start(&Command{Owner: helper, Location: helper.Location, Pointer: command.Pointer(), Text: command.Text(), Env: r.envFor(nil)})
	}
}

// start lists a command if its owner loads.
func (r *reader) start(command *Command) {
	if command.Owner.Loads {
		r.Commands = append(r.Commands, command)
	}
}

// envFor is what the client adds to the environment of a command, which may be a plugin's.
func (r *reader) envFor(plugin *Plugin) map[string]string {
	env := maps.Clone(r.env)
	if plugin != nil {
		env["CLAUDE_PLUGIN_ROOT"] = r.slashedAbs(plugin.Root)
	}
	return env
}

func addEnv(env map[string]string, values *jsondoc.Node) {
	for _, value := range values.Members() {
		switch value.Kind() {
		case jsondoc.String:
			env[value.Key()] = value.Text()
		case jsondoc.Number, jsondoc.Bool:
			env[value.Key()] = jsondoc.Compact(value.Value())
		}
	}
}
