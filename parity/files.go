package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
)

const missing = "missing"

// fileGaps has a row for each component, or stray file, whose files are not the same on every host.
func fileGaps(all []Host, rules *policy.Policy) []Gap {
	hosts := withFiles(all)
	var lists [][]Component
	paths := map[string]bool{}
	for _, host := range hosts {
		lists = append(lists, host.Components)
		for path := range host.Tree.Unknown() {
			paths[path] = true
		}
		for d := range hosts[0].Tree.Diff(host.Tree) {
			paths[d.Path] = true
		}
	}
	owners := OwnersOf(lists...)
	var gaps []Gap
	units := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		gaps = append(gaps, unknownGap(hosts, path)...)
		if having := concerned(hosts, rules, path); differs(having, path) && (path != portable.SettingsFile || !HaveTheirSettings(having, rules)) {
			_, unit := owners.Of(path)
			units[unit] = append(units[unit], path)
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		files := units[unit]
		gap := unitGap(concerned(hosts, rules, files[0]), unit, files)
		gap.Component, _ = owners.Of(unit)
		gaps = append(gaps, gap)
	}
	return gaps
}

func unknownGap(hosts []Host, path string) []Gap {
	cells := map[string]string{}
	for _, host := range hosts {
		if host.Tree.Get(path).Unknown != "" && len(hosts) > 1 {
			cells[host.Name] = "unknown"
		}
	}
	if len(cells) == 0 {
		return nil
	}
	result := catalog.UnknownFiles.Outside(path, checks.Finding{Status: checks.Warn, Message: path + " does not travel, so it cannot be compared."})
	return []Gap{{Result: result, Hosts: hostsWhere(hosts, cells, anyCell), Cells: cells}}
}

// concerned keeps the hosts that should have path and know whether they do.
func concerned(hosts []Host, rules *policy.Policy, path string) []Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(host Host) bool {
		return host.Tree.Hides(path) || !rules.Belongs(path, host.Name, host.Facts.OS)
	})
}

func differs(hosts []Host, path string) bool {
	return slices.ContainsFunc(hosts, func(host Host) bool { return host.Tree.Get(path) != hosts[0].Tree.Get(path) })
}

func unitGap(hosts []Host, unit string, files []string) Gap {
	cells := versionLetters(hosts, unit, files)
	gap := Gap{Cells: cells, Hosts: hostsWhere(hosts, cells, cellIs(missing))}
	finding := checks.Finding{Status: checks.Warn}
	check := catalog.DifferingFiles
	switch {
	case len(gap.Hosts) > 0:
		check, finding.Message = catalog.MissingFiles, fmt.Sprintf("%s is missing on %s.", unit, strings.Join(gap.Hosts, ", "))
	case !slices.ContainsFunc(files, func(path string) bool { return !sameText(hosts, path) }):
		check, finding.Message = catalog.LineEndings, unit+" differs only in line endings."
	case len(files) > 1:
		finding.Message = fmt.Sprintf("%d files of %s differ.", len(files), unit)
	default:
		finding.Message = files[0] + " is not the same on every host."
	}
	if check != catalog.MissingFiles {
		// A waiver accepts these versions, and no later difference.
		gap.Hosts, finding.Key = hostsWhere(hosts, cells, anyCell), versionsKey(hosts, files)
	}
	gap.Result = check.Outside(unit, finding)
	gap.Related = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return path == unit })
	return gap
}

func versionsKey(hosts []Host, files []string) string {
	var versions []string
	for _, host := range hosts {
		for _, path := range files {
			versions = append(versions, host.Tree.Get(path).ID.Short())
		}
	}
	slices.Sort(versions)
	return strings.Join(slices.Compact(versions), " ")
}

// versionLetters gives hosts that hold the same files the same letter.
func versionLetters(hosts []Host, unit string, files []string) map[string]string {
	cells := map[string]string{}
	var versions [][]snapshots.Entry
	for _, host := range hosts {
		if !holds(host.Tree, unit, files) {
			cells[host.Name] = missing
			continue
		}
		version := make([]snapshots.Entry, len(files))
		for i, path := range files {
			version[i] = host.Tree.Get(path)
		}
		at := slices.IndexFunc(versions, func(known []snapshots.Entry) bool { return slices.Equal(known, version) })
		if at < 0 {
			at, versions = len(versions), append(versions, version)
		}
		cells[host.Name] = string(rune('A' + at%26))
	}
	return cells
}

// holds reports whether the tree has any of the unit. Only a skill is a folder, and it is nothing without its manifest.
func holds(tree snapshots.Tree, unit string, files []string) bool {
	return slices.ContainsFunc(append([]string{unit + "/SKILL.md"}, files...), tree.Has)
}

func sameText(hosts []Host, path string) bool {
	first, _ := hosts[0].Normal(hosts[0].Tree.Get(path).ID)
	return !slices.ContainsFunc(hosts, func(host Host) bool {
		entry := host.Tree.Get(path)
		hash, known := host.Normal(entry.ID)
		return !known || hash != first || entry.Exec != hosts[0].Tree.Get(path).Exec
	})
}
