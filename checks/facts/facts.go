// Package facts describes a host as far as a harness can tell hosts apart. It holds values only:
// package probe measures them, and Stock supplies them for a machine that is not at hand.
package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// OS is an operating system, spelt as Go spells it.
type OS string

// The systems hsync judges.
const (
	Windows OS = "windows"
	Darwin  OS = "darwin"
	Linux   OS = "linux"
)

// Systems lists every system, in the order reports use.
func Systems() []OS { return []OS{Windows, Darwin, Linux} }

// ParseOS accepts a system's name as people write it.
func ParseOS(name string) (OS, error) {
	switch name {
	case "windows", "win":
		return Windows, nil
	case "darwin", "macos", "mac":
		return Darwin, nil
	case "linux":
		return Linux, nil
	}
	return "", fmt.Errorf("unknown system %q: use windows, darwin or linux", name)
}

// Getenv reads a variable from NAME=value entries as the system would. The last one wins.
func (o OS) Getenv(entries []string, name string) string {
	for _, entry := range slices.Backward(entries) {
		if key, value, _ := strings.Cut(entry, "="); key == name || o == Windows && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Title is the system's name in a sentence.
func (o OS) Title() string {
	return cmp.Or(titles[o], string(o))
}

var titles = map[OS]string{Windows: "Windows", Darwin: "macOS", Linux: "Linux"}

// Facts is everything a static check may know about a host. Versions are bare numbers such as "2.1.358".
type Facts struct {
	OS   OS     `json:"os" cbor:"os"`
	Arch string `json:"arch,omitempty" cbor:"arch,omitempty"`
	// Home is spelt as the system spells it: C:\Users\me on Windows.
	Home string `json:"home" cbor:"home"`
	// Stock marks a profile rather than a measured machine. Its results are predictions.
	Stock bool `json:"stock,omitempty" cbor:"stock,omitempty"`
	// Client is the Claude Code version, empty when none was found. Checks then assume the newest known.
	Client string `json:"client,omitempty" cbor:"client,omitempty"`

	// Shell runs a hook's command line.
	Shell Shell `json:"shell" cbor:"shell"`
	// Bash is what the name "bash" starts from a hook.
	Bash       Shell      `json:"bash,omitzero" cbor:"bash,omitzero"`
	GitBash    GitBash    `json:"gitBash,omitzero" cbor:"gitBash,omitzero"`
	PowerShell PowerShell `json:"powerShell,omitzero" cbor:"powerShell,omitzero"`
	CodePage   CodePage   `json:"codePage,omitzero" cbor:"codePage,omitzero"`
	Disk       Disk       `json:"disk,omitzero" cbor:"disk,omitzero"`

	// Flavors holds the family of each of FlavoredTools. Read it through Flavor.
	Flavors map[string]Flavor `json:"flavors,omitempty" cbor:"flavors,omitempty"`
	// Tools holds the programs that the harness names. One that is not listed is Unknown.
	Tools map[string]Tool `json:"tools,omitempty" cbor:"tools,omitempty"`

	// Managed is what an administrator has set for the client. A stock profile has none.
	Managed []ManagedDocument `json:"managed,omitempty" cbor:"managed,omitempty"`

	// Variables says which of the names that the harness takes from the environment are set. It stays on its host.
	Variables map[string]bool `json:"-" cbor:"-"`

	// Git is set only while a host judges the files that it really holds. It stays on that host.
	Git *Git `json:"-" cbor:"-"`
}

// ShellIsPowerShell reports whether the client hands command lines to PowerShell, be it one that works or not.
func (f *Facts) ShellIsPowerShell() bool {
	return f.Shell.Kind == PowerShellShell || f.OS == Windows && f.Shell.Kind == "" && f.GitBash.Path == "" && f.PowerShell.Broken != ""
}

// ShellKind is the language a shell speaks.
type ShellKind string

// The shells that can end up running a hook.
const (
	// PosixShell is a /bin/sh with no bash extensions, such as dash.
	PosixShell ShellKind = "posix"
	// BashShell includes Git Bash, and a /bin/sh that is bash.
	BashShell ShellKind = "bash"
	// WSLShell is Windows' own bash.exe, which starts a Linux system with other paths and another home.
	WSLShell        ShellKind = "wsl"
	PowerShellShell ShellKind = "powershell"
)

// Shell is one shell on a host. The zero value means there is none.
type Shell struct {
	Kind    ShellKind `json:"kind" cbor:"kind"`
	Path    string    `json:"path,omitempty" cbor:"path,omitempty"`
	Version string    `json:"version,omitempty" cbor:"version,omitempty"`
}

// GitBash is the outcome of the client's search for Git Bash on Windows.
type GitBash struct {
	// Path is empty when the search finds nothing.
	Path string `json:"path,omitempty" cbor:"path,omitempty"`
	// Override is the value of CLAUDE_CODE_GIT_BASH_PATH, and OverrideFault why the client cannot use it.
	Override      string `json:"override,omitempty" cbor:"override,omitempty"`
	OverrideFault string `json:"overrideFault,omitempty" cbor:"overrideFault,omitempty"`
}

// PowerShell describes the PowerShell that the client prefers. Tools has "pwsh" and "powershell" one by one.
type PowerShell struct {
	// Edition is "Desktop" for Windows PowerShell 5.1 and "Core" for later ones.
	Edition string `json:"edition,omitempty" cbor:"edition,omitempty"`
	Version string `json:"version,omitempty" cbor:"version,omitempty"`
	// Path is set on a measured Windows host, where it need not be on PATH.
	Path string `json:"path,omitempty" cbor:"path,omitempty"`
	// Policy is the execution policy that powershell.exe applies when its command line names none.
	Policy string `json:"policy,omitempty" cbor:"policy,omitempty"`
	// Broken is the path of a preferred PowerShell that is there and does not work, and Fault says how.
	Broken string `json:"broken,omitempty" cbor:"broken,omitempty"`
	Fault  string `json:"fault,omitempty" cbor:"fault,omitempty"`
}

// UTF8 is the number of the UTF-8 code page.
const UTF8 = 65001

// CodePage holds the Windows code pages. It is zero elsewhere.
type CodePage struct {
	ANSI int `json:"ansi" cbor:"ansi"`
	OEM  int `json:"oem" cbor:"oem"`
	// PythonUTF8 is set when the host's environment already puts Python in UTF-8 mode.
	PythonUTF8 bool `json:"pythonUTF8,omitempty" cbor:"pythonUTF8,omitempty"`
}

// Disk says how the disk that holds the harness treats names.
type Disk struct {
	FoldsCase    bool `json:"foldsCase,omitempty" cbor:"foldsCase,omitempty"`
	FoldsUnicode bool `json:"foldsUnicode,omitempty" cbor:"foldsUnicode,omitempty"`
	// MaxPath is the longest path that ordinary programs can open, or zero when there is no practical limit.
	MaxPath int `json:"maxPath,omitempty" cbor:"maxPath,omitempty"`
}

// ToolState says whether a program can be relied on.
type ToolState string

// The states of a program.
const (
	// Unknown is what a stock profile says of a program that people install, such as node.
	Unknown ToolState = ""
	Works   ToolState = "works"
	Absent  ToolState = "absent"
	// Broken is on PATH but does not do its job, like the Microsoft Store stub for python3.
	Broken ToolState = "broken"
)

// Tool is one program on a host.
type Tool struct {
	State   ToolState `json:"state" cbor:"state"`
	Path    string    `json:"path,omitempty" cbor:"path,omitempty"`
	Version string    `json:"version,omitempty" cbor:"version,omitempty"`
	// Fault explains Broken.
	Fault string `json:"fault,omitempty" cbor:"fault,omitempty"`
	// OnlyInGitBash marks a program on Windows that a command finds only when Git Bash runs it.
	OnlyInGitBash bool `json:"onlyInGitBash,omitempty" cbor:"onlyInGitBash,omitempty"`
}

// Git is what git says about the folders that a host really uses.
type Git struct {
	// Files holds those asked about that lie in a repository, by absolute path, with links followed.
	Files map[string]GitState
	// Links lists the tracked symbolic links in the harness, by absolute path.
	Links []string
	// Clones are the repositories that hold the user's harness or parts of it.
	Clones []Clone
}

// GitState is what a repository makes of a file.
type GitState string

// The states of a file. One that lies in no repository has none.
const (
	Tracked   GitState = "tracked"
	Untracked GitState = "untracked"
	Ignored   GitState = "ignored"
	// Unasked is for a repository that git could not be asked about.
	Unasked GitState = "unasked"
)

// Clone is one working tree.
type Clone struct {
	// GitDir is the absolute path of its .git folder, and Head the ref checked out, if any.
	GitDir, Head string
	// Upstream is the ref that Head follows. Behind is set when that has commits to the harness which Head lacks.
	Upstream string
	Behind   bool
	// Unfinished names the file or folder in GitDir that shows a merge or the like to be under way.
	Unfinished string
	// Conflicts lists the harness's unmerged files, by absolute path.
	Conflicts []string
	// Fault says why git could not be asked.
	Fault string
}

// ManagedSource is one of the ways in which an administrator's settings reach a host.
type ManagedSource string

// The sources. The first three give settings, and are listed strongest first.
const (
	// MachinePolicy is HKLM on Windows, and a configuration profile on macOS.
	MachinePolicy ManagedSource = "machine"
	// ManagedFiles is managed-settings.json, and then each file of managed-settings.d in order.
	ManagedFiles ManagedSource = "files"
	// UserPolicy is HKCU.
	UserPolicy ManagedSource = "user"
	// ManagedServers is managed-mcp.json.
	ManagedServers ManagedSource = "mcp"
)

// ManagedDocument is a file or a registry value that an administrator has set.
type ManagedDocument struct {
	Source ManagedSource `json:"source" cbor:"source"`
	// Name is its path, with forward slashes, or its registry key.
	Name string `json:"name" cbor:"name"`
	// Data is JSON, which may hold secrets and so stays on its host. Problem says why it could not be read.
	Data    []byte `json:"-" cbor:"-"`
	Problem string `json:"problem,omitempty" cbor:"problem,omitempty"`
}
