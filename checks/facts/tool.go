package facts

import (
	"slices"
	"strings"
)

// Tool says what a bare program name starts on this host. On Windows, case and ".exe" make no difference.
// Elsewhere "node.exe" is not node, and a stock profile has no such program.
func (f *Facts) Tool(name string) Tool {
	if tool, listed := f.Tools[name]; listed {
		return tool
	}
	bare, exe := strings.CutSuffix(strings.ToLower(name), ".exe")
	if f.OS != Windows {
		if exe && f.Stock {
			return Tool{State: Absent}
		}
		return Tool{}
	}
	if tool, listed := f.Tools[bare]; listed {
		return tool
	}
	return f.Tools[bare+".exe"]
}

// ShippedBy lists the systems whose plain install has the program, counting Git Bash as part of Windows.
// It is empty for what people install themselves, such as node.
func ShippedBy(name string) []OS { return systemsWhere(name, Works) }

// LackedBy lists the systems whose plain install is known not to have the program.
// It is empty for what people install on any system.
func LackedBy(name string) []OS { return systemsWhere(name, Absent) }

func systemsWhere(name string, state ToolState) []OS {
	return slices.DeleteFunc(Systems(), func(os OS) bool {
		plain := Facts{OS: os, Stock: true, Tools: shipped()[os]}
		return plain.Tool(name).State != state
	})
}

// Flavor is the family of a standard utility, which decides the flags it takes. It is empty when not known.
type Flavor string

// The flavors.
const (
	// GNU includes rewrites that take the same flags, such as uutils.
	GNU     Flavor = "gnu"
	BSD     Flavor = "bsd"
	BusyBox Flavor = "busybox"
)

// FlavoredTools lists the utilities whose flavor is measured one by one, since a Mac can have any of them replaced.
func FlavoredTools() []string { return []string{"date", "find", "grep", "sed", "stat", "tar"} }

// Flavor says whose version of a standard utility this host runs. One that is not measured follows the utility it
// is packaged with: xargs follows find, and coreutils such as head and readlink follow date.
func (f *Facts) Flavor(name string) Flavor {
	switch {
	case slices.Contains(FlavoredTools(), name):
		return f.Flavors[name]
	case name == "xargs":
		return f.Flavors["find"]
	case name == "egrep", name == "fgrep":
		return f.Flavors["grep"]
	}
	return f.Flavors["date"]
}
