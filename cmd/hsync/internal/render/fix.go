package render

import (
	"cmp"
	"fmt"
	"slices"

	"hsync/agent/edit"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/diffing"
	"hsync/internal/lists"
)

// A plan fits one screen, so it counts the kinds of finding and the commands that are past these.
const kindsShown, commandsShown = 6, 4

// RepairGroups gathers the repairs of each check, in the order in which a plan numbers them.
func RepairGroups(repairs []edit.Repair) [][]edit.Repair {
	return groupBy(repairs, func(r edit.Repair) string { return r.ID })
}

// Repairs writes what fix mends, by kind, then what it leaves and what to do about that.
func Repairs(p *Page, plan edit.FixPlan, diffs bool) {
	if diffs || p.Verbose {
		Changes(p, plan.Changes)
	}
	if len(plan.Fixed) > 0 {
		var created []string
		for _, change := range plan.Changes {
			// A file that only moves has a note in place of its lines.
			if change.Kind == diffing.Added && change.Note == "" {
				created = append(created, change.Path)
			}
		}
		p.Heading("%s in %s%s", counted(len(plan.Fixed), "repair"), counted(len(plan.Changes), "file"), when(!diffs && !p.Verbose, " (--diff shows the edits)"))
		writeRepairRows(p, plan.Fixed)
		if len(created) > 0 {
			p.wrapped(indent(2), plain.of("New: %s.", aFew(created)))
		}
		if waits := unverifiedOn(plan.Fixed); waits != "" {
			p.wrapped(indent(2), dim.of("Those marked * are unverified on %s, until `hsync gate` has passed them live there.", waits))
		}
		p.Blank()
	}
	writeLeft(p, plan)
	if len(plan.Unverified) > 0 {
		p.Say("Earlier repairs: %d unverified on %s, until `hsync gate` has passed them live there.", len(plan.Unverified), unverifiedOn(plan.Unverified))
	}
}

func writeRepairRows(p *Page, repairs []edit.Repair) {
	var rows [][]span
	for i, group := range RepairGroups(repairs) {
		results := mapped(group, func(r edit.Repair) checks.Result { return r.Result })
		lead := plain.of("%3d.", i+1)
		rows = append(rows, append([]span{lead}, kindRow(results, when(unverifiedOn(group) != "", " *"))...))
		for _, result := range results {
			if p.Verbose {
				rows = append(rows, []span{cyan.of("      %s", placeOf(p, result))})
			}
		}
	}
	p.table(rows)
}

// kindRow gives a check's title, id and first file.
func kindRow(results []checks.Result, sign string) []span {
	places := lists.Distinct(mapped(results, func(r checks.Result) string {
		return cmp.Or(r.Path, r.Component)
	}))
	return []span{
		plain.of("%s%s%s", results[0].Title, when(len(results) > 1, fmt.Sprintf(" (%d)", len(results))), sign), dim.of("%s", results[0].ID),
		cyan.of("%s%s", places[0], when(len(places) > 1, fmt.Sprintf(" +%d", len(places)-1))),
	}
}

func unverifiedOn(repairs []edit.Repair) string {
	return systems(slices.DeleteFunc(facts.Systems(), func(system facts.OS) bool {
		return !slices.ContainsFunc(repairs, func(r edit.Repair) bool { return slices.Contains(r.UnverifiedOn, system) })
	}))
}

// writeLeft gives findings in full if they are all of one check, as when that was asked for.
func writeLeft(p *Page, plan edit.FixPlan) {
	left := slices.Concat(plan.Rejected, plan.Remaining)
	if p.Verbose || !slices.ContainsFunc(left, func(r checks.Result) bool { return r.ID != left[0].ID }) {
		writeSection(p, bold.of("Left alone, as the repair did not hold"), plan.Rejected, plan.FailOn)
		writeSection(p, bold.of("To mend by hand"), plan.Remaining, plan.FailOn)
	} else {
		p.Heading("To mend by hand: %s (--verbose shows each)", tally(left, plan.FailOn))
		writeFailingKinds(p, left, plan.FailOn)
		if len(plan.Rejected) > 0 {
			ids := lists.Distinct(mapped(plan.Rejected, func(r checks.Result) string { return r.ID }))
			p.wrapped(indent(2), plain.of("The repair did not hold for %d of them: %s.", len(plan.Rejected), aFew(ids)))
		}
	}
	writeNextSteps(p, plan.Next)
}

func writeFailingKinds(p *Page, left []checks.Result, failOn checks.Severity) {
	failures := slices.DeleteFunc(slices.Clone(left), func(r checks.Result) bool { return !r.Blocks(failOn) })
	slices.SortStableFunc(failures, checks.WorstFirst(failOn))
	kinds := groupBy(failures, func(r checks.Result) string { return r.ID })
	var rows [][]span
	for _, kind := range kinds[:min(len(kinds), kindsShown)] {
		rows = append(rows, append([]span{red.of("   ✗")}, kindRow(kind, "")...))
	}
	if more := len(kinds) - kindsShown; more > 0 {
		rows = append(rows, []span{dim.of("      and %s", counted(more, "more kind"))})
	}
	p.table(rows)
}

func writeNextSteps(p *Page, steps []edit.NextStep) {
	commands, toEdit := 0, 0
	for _, step := range steps {
		if step.Kind == edit.EditStep {
			toEdit += len(step.Findings)
			continue
		}
		commands++
		switch {
		case commands > commandsShown && !p.Verbose:
		case step.Kind == edit.InstallStep:
			p.advise("On %s: `%s`", step.OS.Title(), step.Command)
		default:
			p.advise("Written for one system: `%s`", step.Command)
		}
	}
	if commands > commandsShown && !p.Verbose {
		p.advise("--verbose gives %s.", counted(commands-commandsShown, "more command"))
	}
	if toEdit > 0 {
		p.advise("/harness-doctor in Claude Code works through %s, and checks each edit. `hsync install doctor` adds it.", counted(toEdit, "finding"))
	}
}
