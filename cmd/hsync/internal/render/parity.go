package render

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"hsync/agent/fleet"
	"hsync/agent/inspect"
	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/needs"
	"hsync/parity"
)

const rowsPerGroup, longestLabel = 5, 56

// Parity writes a table with a column for each host, then what each failure means and what to do about it.
func Parity(p *Page, report inspect.ParityReport) {
	gaps := slices.DeleteFunc(slices.Clone(report.Gaps), func(gap parity.Gap) bool { return !p.Verbose && !gap.IsOpen() })
	grouped := groupBy(gaps, func(gap parity.Gap) string { return kindOf(gap.Result) })
	rows := hostRows(report.Hosts)
	for _, group := range grouped {
		rows = append(rows, gapRows(p, group, report)...)
	}
	if len(gaps) == 0 {
		row := []span{plain.of("No open gap")}
		for _, host := range report.Hosts {
			row = append(row, gaplessCell(host, report))
		}
		rows = append(rows, row)
	}
	p.table(rows)
	if slices.ContainsFunc(gaps, func(gap parity.Gap) bool { return slices.Contains(slices.Collect(maps.Values(gap.Cells)), "A") }) {
		p.wrapped(span{}, dim.of("Hosts with the same letter have the same files. `hsync diff HOST` shows how they differ."))
	}
	p.Blank()

	explained := slices.DeleteFunc(Results(gaps), func(r checks.Result) bool { return !p.Verbose && !r.Blocks(report.FailOn) && !hasNextStep(r) })
	writeFindings(p, explained, report.FailOn, 0, true)
	writeAbsences(p, report.Hosts)
	if len(report.Fixable) > 0 {
		p.advise("`hsync fix` will repair %s.", counted(len(report.Fixable), "finding"))
	}
	if !report.Green {
		p.advise("To accept failures that you will not mend: `hsync waive ID PATH --reason R`, or `hsync waive --failures`.")
	}
	writeUnjudged(p, report.Unjudged)
	word, counts := parityVerdict(report, Plain)
	p.line(word, plain.of(": %s%s", counts, when(len(explained) < len(gaps), " (--verbose explains the warnings)")))
}

// hasNextStep reports a warning whose row says nothing without its command.
func hasNextStep(r checks.Result) bool {
	return r.ID == needs.LeftBehind.ID || r.ID == catalog.MissingPackages.ID
}

// Results gives gaps without their hosts.
func Results(gaps []parity.Gap) []checks.Result {
	return mapped(gaps, func(gap parity.Gap) checks.Result { return gap.Result })
}

func hostRows(hosts []fleet.HostStatus) [][]span {
	names, kinds, ages := []span{{}}, []span{{}}, []span{{}}
	for _, host := range hosts {
		kind, age := systemOf(host.OS, host.Simulated), ""
		switch {
		case host.Predicted:
			kind = "predicted"
		case host.Self:
			age = "this host"
		case host.File:
			age = "file, " + ago(host.Seen)
		case !host.Reported:
			age = "no word yet"
		case !host.Online:
			age = "seen " + ago(host.Seen)
		}
		names, kinds, ages = append(names, bold.of("%s", host.Name)), append(kinds, dim.of("%s", kind)), append(ages, dim.of("%s", age))
	}
	return [][]span{names, kinds, ages}
}

func gapRows(p *Page, group []parity.Gap, report inspect.ParityReport) [][]span {
	first := group[0].Result
	rows := [][]span{{mark(first, report.FailOn).style.of("%s%s", first.Title, when(first.Waived != "", " (waived)"))}}
	shown := group
	if !p.Verbose && len(group) > rowsPerGroup+1 {
		shown = group[:rowsPerGroup]
	}
	for _, gap := range shown {
		row := []span{plain.of("  %s", shortened(gapLabel(p, gap)))}
		for _, host := range report.Hosts {
			row = append(row, cell(gap, host, report.FailOn))
		}
		rows = append(rows, row)
	}
	if len(shown) < len(group) {
		rows = append(rows, []span{dim.of("  and %d more", len(group)-len(shown))})
	}
	return rows
}

// gapLabel names a gap by its file, and by its component too where the file holds many, or several hooks may run it.
func gapLabel(p *Page, gap parity.Gap) string {
	if gap.ID == "parity.component" || gap.ID == "parity.definition" || gap.ID == "parity.behaviour" {
		return gap.Component
	}
	if path.Ext(gap.Path) == ".json" && !strings.HasPrefix(gap.Component, "settings/") || gap.Family() == checks.LiveFamily && gap.Component != "" {
		// The start of a name says more than the marketplace or event at its end.
		return runewidth.Truncate(joined(" ", placeOf(p, gap.Result), gap.Component), longestLabel, "…")
	}
	return cmp.Or(placeOf(p, gap.Result), gap.Component, gap.ID)
}

func shortened(label string) string {
	if runes := []rune(label); len(runes) > longestLabel {
		return fmt.Sprintf("%s…%s", string(runes[:longestLabel/3]), string(runes[len(runes)-longestLabel*2/3:]))
	}
	return label
}

func cell(gap parity.Gap, host fleet.HostStatus, failOn checks.Severity) span {
	word, said := gap.Cells[host.Name]
	here := gap.Result
	switch {
	case !host.Reported, word == parity.NotJudged:
		return dim.of("?")
	case word == string(checks.Fail) || word == string(checks.Warn):
		here.Status = checks.Status(word)
		sign := mark(here, failOn)
		return sign.style.of("%s %s", sign.text, gap.Severity)
	case said && slices.Contains(gap.Hosts, host.Name):
		return mark(here, failOn).style.of("%s", word)
	case said:
		return plain.of("%s", word)
	case gap.Family() == checks.ParityFamily, gap.Project != "" && !host.Self && !host.Predicted:
		return dim.of("-")
	}
	return green.of("✓")
}

// gaplessCell is a host's cell in a table that has no gap to show.
func gaplessCell(host fleet.HostStatus, report inspect.ParityReport) span {
	unjudged := slices.ContainsFunc(report.Unjudged, func(guard parity.UnjudgedGuard) bool { return slices.Contains(guard.Hosts, host.Name) })
	if unjudged || !host.Reported || host.Problem != "" && !host.Self {
		return dim.of("?")
	}
	return green.of("✓")
}

func parityVerdict(report inspect.ParityReport, quote func(string) string) (word span, counts string) {
	counts = joined("; ", unjudgedSummary(report.Unjudged, quote), tally(Results(report.Gaps), report.FailOn))
	switch {
	case !report.Green:
		return red.of("✗ Red"), counts
	case slices.ContainsFunc(report.Hosts, fleet.HostStatus.Silent):
		return yellow.of("? Not every host answered"), cmp.Or(counts, "no gaps are known")
	case len(report.Unjudged) > 0:
		return notAllJudged, counts
	}
	return green.of("✓ Green"), cmp.Or(counts, "no gaps")
}
