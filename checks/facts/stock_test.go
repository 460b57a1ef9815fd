package facts

import (
	"slices"
	"strings"
	"testing"
)

func TestStockTools(t *testing.T) {
	for name, want := range map[string][3]ToolState{
		"sed":            {Works, Works, Works},
		"timeout":        {Works, Absent, Works},
		"flock":          {Absent, Absent, Works},
		"osascript":      {Absent, Works, Absent},
		"PowerShell.EXE": {Works, Absent, Absent},
		"python3":        {Broken, Works, Unknown},
		"python3.exe":    {Broken, Absent, Absent},
		"node":           {Unknown, Unknown, Unknown},
	} {
		for i, os := range Systems() {
			if got := Stock(os).Tool(name).State; got != want[i] {
				t.Errorf("%s on %s: got %q, want %q", name, os, got, want[i])
			}
		}
	}
}

func TestMeasuredToolNames(t *testing.T) {
	tools := map[string]Tool{"node.exe": {State: Works}, "git": {State: Works}}
	pc, linux := Facts{OS: Windows, Tools: tools}, Facts{OS: Linux, Tools: tools}
	if pc.Tool("node").State != Works || pc.Tool("Git.exe").State != Works {
		t.Error("Windows ignores case and .exe")
	}
	if linux.Tool("node").State != Unknown || linux.Tool("git.exe").State != Unknown {
		t.Error("Linux takes names as they are")
	}
}

func TestStockIsTheCallersToChange(t *testing.T) {
	delete(Stock(Darwin).Tools, "sed")
	if Stock(Darwin).Tool("sed").State != Works {
		t.Error("profiles share their tools")
	}
}

func TestShippedAndLacked(t *testing.T) {
	if !slices.Equal(ShippedBy("cmd.exe"), []OS{Windows}) || !slices.Equal(LackedBy("pbcopy"), []OS{Windows, Linux}) {
		t.Errorf("cmd.exe is on %v, pbcopy is not on %v", ShippedBy("cmd.exe"), LackedBy("pbcopy"))
	}
	if len(ShippedBy("node"))+len(LackedBy("node")) > 0 {
		t.Error("node is up to the owner")
	}
}

func TestFlavorFollowsItsPackage(t *testing.T) {
	mac := Stock(Darwin)
	mac.Flavors["find"] = GNU
	if mac.Flavor("xargs") != GNU || mac.Flavor("sed") != BSD || mac.Flavor("head") != BSD {
		t.Errorf("got %v", mac.Flavors)
	}
}

func TestProgramTableIsWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for line := range strings.Lines(programTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for column, field := range strings.Fields(line) {
			isState := slices.Contains([]string{"has", "lacks", "?"}, field)
			if isState != (column < len(Systems())) || !isState && seen[field] {
				t.Errorf("%q is misplaced or repeated in %q", field, line)
			}
			seen[field] = true
		}
	}
}
