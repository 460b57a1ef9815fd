package harness

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/opaque"
)

// Server is one MCP server. Every field but Command and Entry is safe to show.
type Server struct {
	*Component
	// Transport is stdio, http, sse or ws.
	Transport string
	// Program and Args are set for stdio, and URL for the rest.
	Program string
	Args    []string
	URL     string
	// EnvNames and HeaderNames are names alone.
	EnvNames, HeaderNames []string
	// Malformed is set when the client skips the entry as written. Reason says why.
	Malformed bool
	// Command is set for stdio, even when the server does not load.
	Command *Command
	// Entry is the value as written.
	Entry *jsondoc.Node
}

// StateDoc is .claude.json, parsed. It is nil when the file is absent or corrupt. No value of it may be shown.
func (inv *Inventory) StateDoc() *jsondoc.Doc {
	doc, _ := inv.parseState()
	return doc
}

func (inv *Inventory) parseState() (*jsondoc.Doc, error) {
	inv.record.giveUp()
	if inv.State == nil {
		return nil, fs.ErrNotExist
	}
	// The file's path differs from host to host, and its bytes do not.
	key := Path{Root: "state"}
	return once(&inv.Disk, key, func() (*jsondoc.Doc, error) { return jsondoc.Parse(inv.State) })
}

// serverReader adds MCP servers to an inventory.
type serverReader struct{ *reader }

// readServers reads the strongest place first: this workspace's entry in the state file, .mcp.json, then the user's.
func (r serverReader) readServers() {
	state, err := r.parseState()
	if err != nil {
		r.refuse(r.StatePath(), nil, err)
	}
	var workspace *jsondoc.Node
	inState := func(scope Scope) origin { return origin{layer: layer{scope: scope}, path: r.StatePath()} }
	for _, project := range state.Get("projects").Members() {
		if r.isWorkspaceKey(project.Key()) {
			workspace = project
			r.addServers(inState(LocalScope), project.Get("mcpServers"))
		}
	}
	for _, dir := range r.projectAndParents() {
		from, root := r.readJSON(dir.Join(".mcp.json"), layer{scope: ProjectScope}, nil)
		r.addServers(from, root.Get("mcpServers"))
	}
	r.addServers(inState(UserScope), state.Get("mcpServers"))

	declined := append(r.settingList("disabledMcpjsonServers"), texts(workspace.Get("disabledMcpjsonServers"))...)
	named := map[string]bool{}
	for _, server := range r.Servers {
		switch {
		case slices.Contains(texts(workspace.Get("disabledMcpServers")), server.Name),
			server.Scope == ProjectScope && slices.Contains(declined, server.Name):
			server.drop("it is switched off")
		case named[server.Name]:
			server.drop("another of the same name wins")
		}
		named[server.Name] = named[server.Name] || server.Loads
		if server.Command != nil {
			r.start(server.Command)
		}
	}
}

// projectAndParents lists the workspace and the folders above it, nearest first.
func (pl *Place) projectAndParents() []Path {
	if pl.Project == nil {
		return nil
	}
	dirs := []Path{{ProjectRoot, "."}}
	if pl.Machine == nil {
		return dirs
	}
	for dir := path.Dir(pl.slashedAbs(dirs[0])); dir != path.Dir(dir); dir = path.Dir(dir) {
		dirs = append(dirs, pl.Locate(dir))
	}
	return dirs
}

// readPluginServers takes the servers with or without an "mcpServers" key around them.
func (r serverReader) readPluginServers(from origin, value *jsondoc.Node) {
	r.addServers(from, cmp.Or(value.Get("mcpServers"), value))
}

func (r serverReader) addServers(from origin, entries *jsondoc.Node) {
	for _, entry := range entries.Members() {
		if entry.Kind() == jsondoc.Object {
			r.addServer(from, entry)
		}
	}
}

func (r serverReader) addServer(from origin, entry *jsondoc.Node) {
	name, program := entry.Key(), entry.Get("command")
	if from.plugin != nil {
		name = "plugin:" + from.qualify(name)
	}
	server := &Server{
		Component: r.add(Component{Kind: MCPKind, Name: summary(name), Scope: from.scope, Location: from.at(entry), Reason: serverFault(entry)}),
		Transport: cmp.Or(typeable(entry.Get("type").Text()), "stdio"),
		Program:   summary(r.hideHome(opaque.Shown(program))), Args: r.safeArgs(shownTexts(entry.Get("args"))), URL: safeURL(opaque.Shown(entry.Get("url"))),
		EnvNames: keys(entry.Get("env")), HeaderNames: keys(entry.Get("headers")), Entry: entry,
	}
	server.Malformed = !server.Loads
	server.Description = cmp.Or(server.URL, summary(server.Program+" "+strings.Join(server.Args, " ")))
	if server.Transport == "stdio" && program.Text() != "" {
		server.Command = &Command{
			Owner: server.Component, Location: from.at(program), Pointer: program.Pointer(),
			Text: program.Text(), Exec: true, Args: texts(entry.Get("args")), Env: r.envFor(from.plugin),
		}
		addEnv(server.Command.Env, entry.Get("env"))
	}
	r.Servers = append(r.Servers, server)
}

func serverFault(entry *jsondoc.Node) string {
	switch kind := entry.Get("type"); kind.Text() {
	case "", "stdio":
		switch args := entry.Get("args"); {
		case kind == nil && entry.Get("command") == nil && entry.Get("url") != nil:
			return `it has a "url" but no "type"`
		case entry.Get("command").Text() == "":
			return `it has no "command"`
		case args != nil && (args.Kind() != jsondoc.Array || len(texts(args)) != len(args.Items())):
			return `its "args" is not a list of strings`
		case entry.Get("env") != nil && entry.Get("env").Kind() != jsondoc.Object:
			return `its "env" is not an object`
		case slices.ContainsFunc(entry.Get("env").Members(), func(n *jsondoc.Node) bool { return n.Kind() != jsondoc.String }):
			return `a value in its "env" is not a string`
		}
	case "http", "streamable-http", "sse", "ws":
		if entry.Get("url").Text() == "" {
			return `it has no "url"`
		}
	default:
		return `its "type" is not stdio, http, sse or ws`
	}
	return ""
}

// safeArgs takes arguments whose opaque parts are hidden already.
func (pl *Place) safeArgs(args []string) []string {
	return lists.Map(args, func(arg string) string {
		if strings.Contains(arg, "://") {
			arg = safeURL(arg)
		}
		return summary(pl.hideHome(arg))
	})
}

func keys(object *jsondoc.Node) []string {
	names := lists.Map(object.Members(), func(member *jsondoc.Node) string { return summary(member.Key()) })
	slices.Sort(names)
	return names
}
