package render

import (
	"fmt"
	"time"

	"hsync/agent/repocheck"
	"hsync/checks"
)

const notApplied = "A change cannot loosen the policy that judges it, so this was not applied. If it is meant, merge it by itself first."

// Check writes a repository's findings and one closing line.
func Check(p *Page, report repocheck.Report) {
	writeFindings(p, shownResults(p, report.Results), report.FailOn, 0, true)
	if p.Verbose {
		writeSection(p, bold.of("There before"), report.Existing, report.FailOn)
	} else {
		writeUnjudged(p, report.Unjudged)
	}
	if len(report.PolicyLoosens) > 0 {
		p.warn(notApplied)
	}
	for _, loosened := range report.PolicyLoosens {
		p.wrapped(indent(4), plain.of("%s", loosened))
	}
	p.line(checkVerdict(report), plain.of(": %s", checkSummary(report, Plain)))
}

func checkVerdict(report repocheck.Report) span {
	switch {
	case !report.Green:
		return red.of("✗ Red")
	case len(report.Unjudged) > 0:
		return notAllJudged
	case !checks.Green(report.Existing, report.FailOn):
		return yellow.of("! No worse")
	}
	return green.of("✓ Green")
}

// checkSummary has quote make each name safe for the format.
func checkSummary(report repocheck.Report, quote func(string) string) string {
	var parts []string
	for _, group := range groupBy(report.Judged, func(part repocheck.Part) string { return string(part.Kind) }) {
		noun := either(group[0].Kind == repocheck.User, "user harness", string(group[0].Kind))
		switch {
		case len(group) > 1:
			parts = append(parts, fmt.Sprintf("%d %s%s", len(group), noun, either(group[0].Kind == repocheck.User, "es", "s")))
		case group[0].Dir == ".":
			parts = append(parts, "a "+noun)
		default:
			parts = append(parts, fmt.Sprintf("a %s (%s)", noun, quote(group[0].Dir)))
		}
	}
	remote := 0
	for _, part := range report.Judged {
		remote += part.Remote
	}
	before := tally(report.Existing, report.FailOn)
	return joined("; ", unjudgedSummary(report.Unjudged, quote), tally(report.Results, report.FailOn), when(before != "", "there before: "+before),
		fmt.Sprintf("%s in %s, predicted for %s", counted(report.Components, "component"), list(parts), systems(report.Targets)),
		when(remote > 0, "not judged: "+counted(remote, "plugin")+" from elsewhere"))
}

// RosterWritten says what to do with the public roster.
func RosterWritten(p *Page, written repocheck.Written) {
	p.succeed("%s has the public keys of %s.", written.Path, list(mapped(written.Hosts, func(host repocheck.PublicHost) string { return host.Name })))
	p.advise("Commit it to the default branch, and again whenever the hosts change.")
}

// ReceiptWritten says what to do with an attached receipt.
func ReceiptWritten(p *Page, written repocheck.Written) {
	p.succeed("%s has the receipt.", written.Path)
	p.advise("Commit it, and nothing else: any other change makes it fall.")
}

// Verified writes whether a commit's receipt stands.
func Verified(p *Page, verified repocheck.Verified) {
	if !verified.Green {
		p.wrapped(red.of("✗ The receipt does not stand: "), plain.of("%s.", verified.Problem))
		return
	}
	p.wrapped(green.of("✓ Green"), plain.of(" on %s, for %s.%s The receipt stands until %s.", list(verified.Hosts), verified.Judged,
		when(len(verified.Absent) > 0, " Not judged on "+list(verified.Absent)+" (optional)."), verified.Expires.Local().Format(time.DateTime)))
}
