package mcp

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/textual"
)

var mcpFolder = &checks.Check{
	ID:       "mcp.wrong-folder",
	Severity: checks.High,
	Title:    "An MCP server counts on starting in a folder of its own",
	Cause: `A local server starts in the project's folder, and the client ignores "cwd". So a relative folder that is given ` +
		"to uv, npm or the like is looked for in the project, and so is the code that they would find by themselves.",
	Hint: "Give the launcher the whole path. In a plugin, start it from ${CLAUDE_PLUGIN_ROOT}.",
	Run: common.OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, server := range inv.Servers {
			if !server.Loads || server.Command == nil {
				continue
			}
			if folder := pluginsOwnFolder(inv, server.Command); folder != "" {
				finding := aboutServer(server, "", fmt.Sprintf("%s does not start, because the relative path %s is looked for in the project and not in the plugin.", server.Name, folder))
				finding.Hint = fmt.Sprintf("Write %s.", path.Join("${CLAUDE_PLUGIN_ROOT}", folder))
				report(finding)
			} else if countsOnCwd(server) {
				finding := aboutServer(server, "", fmt.Sprintf(`%s starts in the project's folder, because the client ignores "cwd".`, server.Name))
				finding.Status = checks.Warn
				finding.Hint = "Name the folder in the arguments, as with uv --directory or npm --prefix, or start it from a script that changes to it."
				report(finding)
			}
		}
	}),
}

// folderOptions are those with which each launcher is told where the code is.
var folderOptions = map[string]string{
	"uv": "--directory --project --with-requirements --with-editable", "uvx": "--from --directory", "pipx": "--spec",
	"poetry": "-C --directory -P --project", "npm": "--prefix -C", "npx": "--prefix", "pnpm": "-C --dir", "yarn": "--cwd", "bun": "--cwd",
	"cargo": "--manifest-path", "go": "-C", "dotnet": "--project",
}

func launcherOf(command *harness.Command) string {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(command.Text, `\`, "/")), ".exe")
}

// namedFolders lists what a launcher's options give as the place of the code.
func namedFolders(command *harness.Command) (folders []string) {
	for i, arg := range command.Args {
		option, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(command.Args) {
			value = command.Args[i+1]
		}
		if value != "" && textual.Among(option, folderOptions[launcherOf(command)]) {
			folders = append(folders, value)
		}
	}
	return folders
}

// pluginsOwnFolder gives a launcher's relative path that leads to something only from the plugin's root.
func pluginsOwnFolder(inv *harness.Inventory, command *harness.Command) string {
	root, inPlugin := command.Env["CLAUDE_PLUGIN_ROOT"]
	folders := namedFolders(command)
	// Later paths start from the first.
	if !inPlugin || len(folders) == 0 || strings.ContainsAny(folders[0][:1], `/\~$`) || strings.Contains(folders[0], ":") {
		return ""
	}
	has := func(p harness.Path) bool { return inv.Stat(p).Presence == harness.Present }
	own := inv.Locate(root).Join(folders[0])
	if path.Clean(folders[0]) == "." {
		// It may mean the project, unless the plugin is a package.
		if has(own.Join("pyproject.toml")) || has(own.Join("package.json")) {
			return folders[0]
		}
		return ""
	}
	// To uvx a bare name is a package.
	if !has(own) || launcherOf(command) == "uvx" && !strings.Contains(folders[0], "/") {
		return ""
	}
	return folders[0]
}

// countsOnCwd holds for an entry whose launcher finds its code only by the folder that "cwd" names.
func countsOnCwd(server *harness.Server) bool {
	cwd, command := server.Entry.Get("cwd").Text(), server.Command
	isProject := path.Clean(cwd) == "." || strings.HasSuffix(cwd, "}") && textual.StartsWith(cwd, "${CLAUDE_PROJECT_DIR", "${workspace", "${PWD")
	if isProject || len(namedFolders(command)) > 0 || server.Entry.Get("env", "PYTHONPATH") != nil {
		return false
	}
	namesWholePath := slices.ContainsFunc(command.Args, func(arg string) bool { return textual.StartsWith(arg, "/", "$") || strings.Contains(arg, `:\`) })
	runsByFolder := folderOptions[launcherOf(command)] != "" && slices.ContainsFunc(command.Args, func(arg string) bool { return textual.Among(arg, "run start") })
	return !namesWholePath && (runsByFolder || strings.HasPrefix(command.Text, "python") && slices.Contains(command.Args, "-m"))
}
