package harness

import (
	"bytes"
	"maps"
	"slices"

	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
)

// ManagedScope is the administrator's layer, which overrides every other.
const ManagedScope Scope = "managed"

// Managed is what an administrator has set on a host. Its files are no part of the harness, so no check judges them.
type Managed struct {
	// Settings has the files in force, weakest first.
	Settings []*Settings
	// Servers is managed-mcp.json, if there is one.
	Servers *Settings
	Broken  []BrokenPolicy
	// Bars lists what all this keeps from loading.
	Bars []*Bar
}

// BrokenPolicy is a managed document that the client cannot use.
type BrokenPolicy struct {
	At      Location
	Source  facts.ManagedSource
	Problem string
}

func readManaged(documents []facts.ManagedDocument) Managed {
	var managed Managed
	bySource := map[facts.ManagedSource][]*Settings{}
	for _, document := range documents {
		file, problem := parseManaged(document)
		if problem != "" {
			managed.Broken = append(managed.Broken, BrokenPolicy{file.Location, document.Source, problem})
		}
		if document.Source == facts.ManagedServers {
			managed.Servers = file
		} else if len(file.Get().Members()) > 0 {
			bySource[document.Source] = append(bySource[document.Source], file)
		}
	}
	// The strongest source that says anything is the only one, unless it asks for the files as well.
	machine, files := bySource[facts.MachinePolicy], bySource[facts.ManagedFiles]
	switch {
	case len(machine) > 0 && machine[0].Get("managedSourcesBehavior").Text() == "merge":
		managed.Settings = slices.Concat(files, machine)
	case len(machine) > 0:
		managed.Settings = machine
	case len(files) > 0:
		managed.Settings = files
	default:
		managed.Settings = bySource[facts.UserPolicy]
	}
	return managed
}

func parseManaged(document facts.ManagedDocument) (_ *Settings, problem string) {
	file := &Settings{Component: &Component{
		Kind: SettingsKind, Name: string(ManagedScope), Scope: ManagedScope, Location: Location{Path: Path{MachineRoot, document.Name}}, Loads: true,
	}}
	if document.Problem != "" || len(bytes.TrimSpace(document.Data)) == 0 {
		return file, document.Problem
	}
	doc, err := jsondoc.Parse(document.Data)
	if err != nil || doc.Root().Kind() != jsondoc.Object {
		return file, "it is not a JSON object"
	}
	file.Doc = doc
	return file, ""
}

// ManagedEnv is what managed settings add to the client's environment, as NAME=value.
func ManagedEnv(documents []facts.ManagedDocument) []string {
	env := map[string]string{}
	readManaged(documents).addEnv(env)
	return lists.Map(slices.Sorted(maps.Keys(env)), func(name string) string { return name + "=" + env[name] })
}

func (m Managed) addEnv(env map[string]string) {
	for _, file := range m.Settings {
		addEnv(env, file.Get("env"))
	}
}

// setting is the last value at a path, whatever its type.
func (m Managed) setting(path ...string) (*jsondoc.Node, *Settings) {
	for _, file := range slices.Backward(m.Settings) {
		if value := file.Get(path...); value != nil {
			return value, file
		}
	}
	return nil, nil
}

// list joins a list across the files, and gives the last that has it. A value that is no list counts as an empty one.
func (m Managed) list(keys ...string) (items []*jsondoc.Node, last *Settings) {
	for _, file := range m.Settings {
		for _, key := range keys {
			if value := file.Get(key); value != nil && value.Kind() != jsondoc.Null {
				items, last = append(items, value.Items()...), file
			}
		}
	}
	return items, last
}

// lock gives the file that switches a restriction on, or nil. A client takes a mistyped value for true.
func (r restrictor) lock(key string) *Settings {
	value, file := r.Managed.setting(key)
	isStrict := r.Schema.Does(client.StrictManagedSettings)
	switch {
	case value.Kind() == jsondoc.Bool && !value.Bool():
	case isStrict && (value.Kind() == jsondoc.Null || value.Text() == "false"):
	case value.Kind() == jsondoc.Bool, isStrict, key == "allowManagedHooksOnly":
		return file
	}
	return nil
}
