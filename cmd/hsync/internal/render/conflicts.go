package render

import (
	"fmt"
	"strings"

	"hsync/agent/syncer"
)

// Conflicts writes each conflict with what every side did.
func Conflicts(p *Page, report syncer.ConflictsReport) {
	for _, conflict := range report.Conflicts {
		writeConflict(p, conflict)
		writeSides(p, conflict.Sides)
		p.advise("hsync resolve %s --take HOST%s", conflict.Path, when(!conflict.IsInstall(), when(len(conflict.Keys) == 0, ", --both")+" or --edit"))
		p.Blank()
	}
	if len(report.Conflicts) > 1 {
		p.advise("To settle several alike, name them, a folder or a pattern, or use --all.")
	}
	if len(report.Asleep) > 0 {
		p.warn("%s did not answer, and is taken as it was at the last sync.", list(report.Asleep))
	}
	if len(report.Conflicts) == 0 {
		p.succeed("No conflicts.")
	}
}

// Resolution writes what settling would do to each side, and what it cannot settle.
func Resolution(p *Page, resolution *syncer.Resolution) {
	writeSides(p, resolution.Loses)
	for _, left := range resolution.Leaves {
		p.fail("Not settled: %s%s.", when(!strings.Contains(left.Why, left.Path), left.Path+": "), left.Why)
	}
	if len(resolution.Settles) > 0 {
		p.Say("This settles %s, and syncs all that is ready.", counted(len(resolution.Settles), "conflict"))
	} else if len(resolution.Leaves) == 0 {
		p.succeed("No conflicts.")
	}
}

// writeSides writes a change for each group of hosts.
func writeSides(p *Page, sides []syncer.ConflictSide) {
	for _, side := range sides {
		p.Heading("On %s", list(side.Hosts))
		writeChange(p, side.File, p.Verbose)
	}
}

func writeConflict(p *Page, conflict syncer.Conflict) {
	sides := mapped(conflict.Sides, func(side syncer.ConflictSide) string { return fmt.Sprintf("%s on %s", side.Kind, list(side.Hosts)) })
	if conflict.Elsewhere {
		p.fail("%s belongs to other hosts, and was %s. Run `hsync sync` on one of them to merge it.", conflict.Path, strings.Join(sides, " and "))
		return
	}
	p.fail("Conflict in %s%s: %s.%s", conflict.Path, when(len(conflict.Keys) > 0, " at "+list(conflict.Keys)),
		strings.Join(sides, ", "), when(len(conflict.Holds) > 0, " It holds back "+list(conflict.Holds)+"."))
	if conflict.Revived {
		p.wrapped(indent(2), plain.of("The other hosts removed that earlier. To let it go, delete it where it is left, or take another host's side."))
	}
}
