package probe

import (
	"context"
	"path/filepath"
	"strings"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

// hookShell is the shell that the client hands a hook's command line to.
func (s *survey) hookShell(ctx context.Context) facts.Shell {
	switch {
	case thisOS != facts.Windows:
		return s.systemShell(ctx, "/bin/sh")
	case s.gitBash.Path != "":
		return s.bashAt(ctx, s.gitBash.Path)
	case s.gitBash.OverrideFault == wslFault:
		return s.bashAt(ctx, s.gitBash.Override)
	}
	tool := s.preferredPowerShell(ctx)
	if tool.State == facts.Absent || tool.State == facts.Broken {
		return facts.Shell{}
	}
	return facts.Shell{Kind: facts.PowerShellShell, Path: tool.Path, Version: tool.Version}
}

func (s *survey) systemShell(ctx context.Context, path string) facts.Shell {
	shell := facts.Shell{Kind: facts.PosixShell, Path: path}
	answer := s.ask(ctx, path, "-c", `echo "sh $BASH_VERSION"`)
	// A Mac's is bash unless it has just shown otherwise.
	if answer.Version != "" || answer.State == facts.Unknown && thisOS == facts.Darwin {
		shell.Kind, shell.Version = facts.BashShell, answer.Version
	}
	return shell
}

func (s *survey) bashAt(ctx context.Context, path string) facts.Shell {
	switch {
	case path == "":
		return facts.Shell{}
	case thisOS == facts.Windows && isWSL(path):
		return facts.Shell{Kind: facts.WSLShell, Path: path}
	}
	answer := s.ask(ctx, path, "--version")
	if answer.State == facts.Broken {
		return facts.Shell{}
	}
	return facts.Shell{Kind: facts.BashShell, Path: path, Version: answer.Version}
}

func (s *survey) preferredPowerShell(ctx context.Context) facts.Tool {
	if tool := s.tool(ctx, "pwsh"); tool.State != facts.Absent || thisOS != facts.Windows {
		return tool
	}
	// Where the installers put it, the client finds it without PATH.
	for _, path := range []string{s.env.get("ProgramFiles") + `\PowerShell\7\pwsh.exe`, s.options.Home + `\.dotnet\tools\pwsh.exe`} {
		if filepath.IsAbs(path) && realpath.IsFile(path) {
			return s.toolAt(ctx, path, "pwsh")
		}
	}
	if path := s.env.get("SystemRoot") + `\System32\WindowsPowerShell\v1.0\powershell.exe`; s.lookup("powershell") == "" && realpath.IsFile(path) {
		return s.toolAt(ctx, path, "powershell")
	}
	return s.tool(ctx, "powershell")
}

func (s *survey) powerShell(ctx context.Context) facts.PowerShell {
	tool := s.preferredPowerShell(ctx)
	shell := facts.PowerShell{Version: tool.Version}
	switch {
	case tool.State == facts.Broken:
		return facts.PowerShell{Broken: tool.Path, Fault: tool.Fault}
	case strings.HasPrefix(tool.Version, "5."):
		shell.Edition = "Desktop"
	case tool.Version != "":
		shell.Edition = "Core"
	}
	if thisOS == facts.Windows {
		shell.Path = tool.Path
	}
	return shell
}

// executionPolicy picks the first scope that sets a policy. They come strongest first.
func executionPolicy(server bool, scopes ...string) string {
	policies := []string{"Restricted", "AllSigned", "RemoteSigned", "Unrestricted", "Bypass"}
	for _, scope := range scopes {
		if policy := lists.Find(policies, func(policy string) bool { return strings.EqualFold(scope, policy) }); policy != "" {
			return policy
		}
	}
	if server {
		return "RemoteSigned"
	}
	return "Restricted"
}
