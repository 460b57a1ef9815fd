package probe

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

// versioned lists the programs that answer --version at once and do nothing else. Those that may first download a
// toolchain, such as go, cargo, yarn and pnpm, are left out.
var versioned = strings.Fields("bash zsh python python2 python3 py node npm npx bun deno uv uvx ruby perl php jq yq git gh rg curl")

// versionArgs says how to ask a program for its version, or nil when it is not one to run.
func versionArgs(name string) []string {
	if thisOS == facts.Windows {
		name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	}
	minor, isPython := strings.CutPrefix(name, "python3.")
	switch {
	case name == "pwsh", name == "powershell":
		return []string{"-NoProfile", "-NonInteractive", "-Command", "$PSVersionTable.PSVersion.ToString()"}
	case slices.Contains(versioned, name), isPython && strings.Trim(minor, "0123456789") == "":
		return []string{"--version"}
	}
	return nil
}

func (s *survey) tool(ctx context.Context, name string) facts.Tool {
	if !locatable(name) {
		return facts.Tool{}
	}
	tool := s.toolAt(ctx, s.lookup(name), name)
	if tool.State == facts.Works && s.gitBash.Path != "" && !filepath.IsAbs(name) {
		outside := s.firstProgram(s.env.path(), name)
		tool.OnlyInGitBash = outside == "" || isWSL(outside)
	}
	return tool
}

func (s *survey) toolAt(ctx context.Context, found, name string) facts.Tool {
	args := versionArgs(name)
	switch {
	case found == "":
		return facts.Tool{State: facts.Absent}
	case thisOS == facts.Windows && isWSL(found):
		return facts.Tool{State: facts.Broken, Path: found, Fault: wslFault}
	case args == nil && !isDeveloperStub(found):
		return facts.Tool{State: facts.Works, Path: found}
	}
	answer := s.ask(ctx, found, args...)
	// A Python that came from the Store has the same path as the stub, so only running it tells them apart.
	if answer.State == facts.Broken && isAppAlias(found) && strings.HasPrefix(strings.ToLower(name), "python") {
		answer.Fault = facts.StoreStubFault
	}
	return facts.Tool{State: answer.State, Path: found, Version: answer.Version, Fault: answer.Fault}
}

func (s *survey) flavors(ctx context.Context) map[string]facts.Flavor {
	flavors := sideBySide(facts.FlavoredTools(), func(name string) facts.Flavor {
		found := s.lookup(name)
		if found == "" {
			return ""
		}
		return s.ask(ctx, found, "--version").Flavor
	})
	maps.DeleteFunc(flavors, func(_ string, flavor facts.Flavor) bool { return flavor == "" })
	return flavors
}

// flavorOf reads a utility's reply to --version. The order matters: BusyBox's sed and BSD's grep both mention GNU.
func flavorOf(reply string) facts.Flavor {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(reply, word) })
	}
	switch {
	case mentions("BusyBox", "busybox", "not GNU"):
		return facts.BusyBox
	case mentions("BSD", "bsdtar", "illegal option"):
		return facts.BSD
	case mentions("GNU", "uutils"):
		return facts.GNU
	}
	return ""
}

const developerStubFault = "it is Apple's stub for the command line developer tools: run xcode-select --install"

// developerTools are the programs in a Mac's /usr/bin that only pass the call on to the developer tools.
var developerTools = strings.Fields("python3 pip3 git make cc gcc clang swift")

func isDeveloperStub(program string) bool {
	return thisOS == facts.Darwin && lacksDeveloperTools(realpath.OrClean(program), realpath.IsFile)
}

// lacksDeveloperTools reports whether running the program on a Mac would open the dialog that offers to install them.
func lacksDeveloperTools(program string, isFile func(string) bool) bool {
	homes := []string{"/var/db/xcode_select_link", "/Library/Developer/CommandLineTools", "/Applications/Xcode.app/Contents/Developer"}
	return forwardsToDeveloperTools(program) && !slices.ContainsFunc(homes, func(home string) bool { return isFile(home + "/usr/bin/git") })
}

func forwardsToDeveloperTools(program string) bool {
	return path.Dir(program) == "/usr/bin" && slices.Contains(developerTools, path.Base(program))
}

var windowsExtensions = []string{".exe", ".com", ".cmd", ".bat"}

// lookup finds a program by its name on a hook's PATH, or by its absolute path. It returns "" when there is none.
func (s *survey) lookup(name string) string {
	if filepath.IsAbs(name) {
		return s.firstProgram([]string{filepath.Dir(name)}, filepath.Base(name))
	}
	return s.firstProgram(s.path, name)
}

func (s *survey) firstProgram(dirs []string, name string) string {
	var names []string
	if !startable(name) {
		names = lists.Map(windowsExtensions, func(extension string) string { return name + extension })
	}
	// Git Bash also starts scripts that have no extension.
	if startable(name) || s.gitBash.Path != "" {
		names = append(names, name)
	}
	for _, dir := range dirs {
		for _, name := range names {
			if path := filepath.Join(dir, name); isProgram(path) {
				return path
			}
		}
	}
	return ""
}

// startable reports whether the system itself could start a file of this name.
func startable(name string) bool {
	return thisOS != facts.Windows || slices.Contains(windowsExtensions, strings.ToLower(filepath.Ext(name)))
}

func isProgram(path string) bool {
	if thisOS == facts.Windows {
		return realpath.IsFile(path)
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// locatable reports whether a name means the same file in every project, and one on this machine.
func locatable(name string) bool {
	if filepath.IsAbs(name) {
		return len(filepath.VolumeName(name)) <= len("C:")
	}
	return name != "" && !strings.ContainsAny(name, `/\`)
}
