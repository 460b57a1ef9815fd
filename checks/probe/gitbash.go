package probe

import (
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/internal/lists"
)

// This file handles Windows paths as text, so that it runs and is tested on every system.

const wslFault = "it is WSL's launcher, which starts a Linux system with other paths and another home"

// findGitBash repeats the client's search: the override, the two default folders, then beside the git on PATH.
func findGitBash(env environment, projects []string, isFile func(string) bool) facts.GitBash {
	found := facts.GitBash{Override: env.get("CLAUDE_CODE_GIT_BASH_PATH")}
	if found.Override != "" {
		found.OverrideFault = overrideFault(found.Override, isFile)
	}
	switch {
	case found.OverrideFault == wslFault:
		// The client sees nothing wrong with it and looks no further.
		return found
	case found.Override != "" && found.OverrideFault == "":
		found.Path = backslashed(found.Override)
		return found
	}
	roots := []string{`C:\Program Files\Git`, `C:\Program Files (x86)\Git`}
	for _, dir := range env.path() {
		dir = strings.TrimRight(dir, `\`)
		if !projectsOwn(dir, projects) && (isFile(dir+`\git.exe`) || isFile(dir+`\git.cmd`)) {
			// From mingw64\bin, which Git Bash puts first, this leads to no bash, and the client looks no further.
			above, _ := splitLast(dir)
			roots = append(roots, above)
			break
		}
	}
	bashes := lists.Map(roots, func(root string) string { return root + `\bin\bash.exe` })
	found.Path = lists.Find(bashes, isFile)
	return found
}

func overrideFault(override string, isFile func(string) bool) string {
	path := backslashed(override)
	_, name := splitLast(strings.ToLower(path))
	switch {
	case strings.ContainsAny(path, `"'`) && !isFile(path):
		return "the quotes are part of the value, so no such file exists"
	case strings.ContainsAny(path, "%$") && !isFile(path):
		return "variables in it are not expanded, so no such file exists"
	case !slices.Contains([]string{"bash", "bash.exe", "sh", "sh.exe"}, name):
		return `it must name bash.exe or sh.exe itself, such as Git's bin\bash.exe`
	case !isFile(path):
		return "no such file exists"
	case isWSL(path):
		return wslFault
	}
	return ""
}

// projectsOwn reports whether a git in dir is one that the client distrusts, because a project could have put it there.
func projectsOwn(dir string, projects []string) bool {
	return slices.ContainsFunc(projects, func(project string) bool {
		prefix := strings.TrimRight(strings.ToLower(backslashed(project)), `\`) + `\`
		below, inside := strings.CutPrefix(strings.ToLower(dir)+`\`, prefix)
		return project != "" && inside && (below == "" || slices.ContainsFunc(strings.Split(below, `\`), func(part string) bool {
			return slices.Contains([]string{"node_modules", ".venv", "venv"}, part)
		}))
	})
}

var msysFolders = []string{"mingw64", "clangarm64", "mingw32", "usr"}

// gitRoot finds the installation from one of its program folders: cmd, bin, usr\bin or mingw64\bin.
func gitRoot(dir string) string {
	root, _ := splitLast(dir)
	if above, name := splitLast(root); slices.Contains(msysFolders, strings.ToLower(name)) {
		return above
	}
	return root
}

// gitBashPath lists the folders that Git Bash puts in front of Windows' PATH.
func gitBashPath(bash, home string) []string {
	if bash == "" {
		return nil
	}
	dir, _ := splitLast(bash)
	dirs := lists.Map(msysFolders, func(folder string) string { return gitRoot(dir) + `\` + folder + `\bin` })
	return append(dirs, dir, home+`\bin`)
}

func isWSL(path string) bool {
	dir, name := splitLast(strings.ToLower(backslashed(path)))
	return name == "bash.exe" && (isAppAlias(path) || strings.HasSuffix(dir, `\system32`) || strings.HasSuffix(dir, `\sysnative`))
}

// isAppAlias reports whether path is one of the launchers that the Microsoft Store keeps on PATH.
func isAppAlias(path string) bool {
	return strings.Contains(strings.ToLower(backslashed(path)), `\microsoft\windowsapps\`)
}

func backslashed(path string) string { return strings.ReplaceAll(path, "/", `\`) }

func splitLast(path string) (dir, name string) {
	at := strings.LastIndex(path, `\`)
	return path[:max(at, 0)], path[at+1:]
}
