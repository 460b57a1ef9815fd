package render

import (
	"maps"
	"slices"
	"strings"

	"hsync/agent/inspect"
	"hsync/agent/reports"
	"hsync/checks/ask"
	"hsync/checks/live"
)

// Doctor writes the findings and one closing line. For a healthy harness that line is all.
func Doctor(p *Page, report inspect.DoctorReport) {
	writeFindings(p, shownResults(p, report.Results), report.FailOn, 0, true)
	if p.Verbose && report.Live != nil {
		writeBehaviour(p, report.Live)
	}
	writeUnacceptedPolicy(p, report.PolicyUnaccepted)
	if len(report.Fixable) > 0 {
		p.advise("`hsync fix` has a repair for %s.", counted(len(report.Fixable), "finding"))
	}
	if !p.Verbose {
		writeUnjudged(p, report.Unjudged)
	}
	p.line(doctorVerdict(report), plain.of(": %s", joined("; ", unjudgedSummary(report.Unjudged, Plain), doctorSummary(report))))
}

func doctorVerdict(report inspect.DoctorReport) span {
	switch {
	case !report.Green:
		return red.of("✗ Red")
	case len(report.Unjudged) > 0:
		return notAllJudged
	}
	return green.of("✓ Green")
}

func doctorSummary(report inspect.DoctorReport) string {
	judged := "this host (" + systemOf(report.Facts.OS, report.Facts.Stock) + ")"
	if len(report.Targets) > 0 {
		judged += ", predicted for " + systems(report.Targets)
	}
	ran := ""
	if report.Live != nil {
		ran = "live, sandbox: " + report.Live.Confinement.String() + "; " + judgedBy(report.Live.Judge)
	}
	return joined("; ", tally(report.Results, report.FailOn), counted(report.Components, "component")+" on "+judged, ran)
}

func judgedBy(judge ask.Judge) string {
	if judge.By == ask.Client {
		return joined(" ", "loading judged by Claude Code", judge.Version)
	}
	return joined(", as ", "loading judged by tables", judge.Why)
}

// Fingerprint writes the tree id first and alone on its line, for scripts.
func Fingerprint(p *Page, fingerprint reports.Fingerprint) {
	p.line(plain.of("%s", fingerprint.Tree), dim.of("  %s", counted(fingerprint.Files, "file")))
	writeUnknown(p, fingerprint.Unknown)
}

func writeUnknown(p *Page, paths []reports.UnknownPath) {
	for _, unknown := range paths {
		p.line(yellow.of("! "), cyan.of("%s", unknown.Path), plain.of(" does not travel (%s)", unknown.Reason))
	}
}

func writeUnacceptedPolicy(p *Page, differs bool) {
	if differs {
		p.warn("hsync.toml here is not the policy that gates follow. `hsync gate --accept-policy` makes it so on every host.")
	}
}

// writeBehaviour writes what each hook stopped, and each server's tools.
func writeBehaviour(p *Page, report *inspect.LiveReport) {
	var rows [][]span
	for _, seen := range report.Behaviour {
		if seen.Decision != live.Allow {
			rows = append(rows, []span{cyan.of("%s", seen.Hook), plain.of("%s", seen.Probe), bold.of("%s", seen.Decision)})
		}
	}
	p.table(rows)
	for _, server := range slices.Sorted(maps.Keys(report.Tools)) {
		p.wrapped(cyan.of("%s  ", server), plain.of("%s", strings.Join(report.Tools[server], ", ")))
	}
}
