package script

import (
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/lists"
)

// Programs lists the programs that the traces start or look for by name, for a host to probe.
func Programs(traces []*Trace) []string {
	var names []string
	for _, t := range traces {
		for _, c := range t.Calls {
			if !c.Builtin && c.Name != "" && c.Name == c.Program.Text && !strings.ContainsAny(c.Name, " \t\n") {
				names = append(names, c.Name)
			}
		}
	}
	return lists.Distinct(names)
}

// ProgramsOf lists every program that the commands of a harness may reach, whichever the host turns out to have.
func ProgramsOf(inv *harness.Inventory, host *facts.Facts) []string {
	// With none known, a trace takes every branch that depends on one.
	host = harness.FixedFacts(host)
	_, each := traceAll(inv, host, func(t *Trace) []string { return Programs([]*Trace{t}) })
	return lists.Distinct(slices.Concat(each...))
}

// DependenciesOf is Dependencies for all the commands of a harness, in no order. It keeps no traces.
func DependenciesOf(inv *harness.Inventory, host *facts.Facts) []harness.Path {
	_, each := traceAll(inv, host, func(t *Trace) []harness.Path { return Dependencies([]*Trace{t}) })
	return slices.Concat(each...)
}

// Dependencies lists every file that the traces run, source, import or read, whether or not it exists.
func Dependencies(traces []*Trace) []harness.Path {
	var paths []harness.Path
	add := func(file Target) {
		if file.Path.Root != "" && !file.Dir {
			paths = append(paths, file.Path)
		}
	}
	for _, t := range traces {
		for _, s := range t.Scripts {
			add(s.File)
		}
		for _, u := range t.Uses {
			if u.Access == Read {
				add(u.File)
			}
		}
	}
	slices.SortFunc(paths, harness.Path.Compare)
	return slices.Compact(paths)
}
