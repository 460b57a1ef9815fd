package render

import (
	"hsync/agent"
)

// Doctor writes the findings and one closing line. For a healthy harness that line is all.
func (p *Page) Doctor(report agent.DoctorReport) {
	p.findings(p.shown(report.Results), report.FailOn, 0, true)
	if report.PolicyUnaccepted {
		p.wrapped(yellow.of("! "), plain.of("hsync.toml has edits that gates do not follow yet. Accept them with `hsync gate --accept-policy`."))
	}
	word := red.of("✗ Red")
	if report.Green {
		word = green.of("✓ Green")
	}
	p.line(word, plain.of(": %s", doctorSummary(report)))
}

func doctorSummary(report agent.DoctorReport) string {
	judged := "this host (" + systemOf(report.Facts.OS, report.Facts.Stock) + ")"
	if len(report.Targets) > 0 {
		judged += ", predicted for " + systems(report.Targets)
	}
	return joined("; ", tally(report.Results, report.FailOn), Count(report.Components, "component")+" on "+judged)
}

// Fingerprint writes the tree id first and alone on its line, for scripts.
func (p *Page) Fingerprint(fingerprint agent.Fingerprint) {
	p.line(plain.of("%s", fingerprint.Tree), dim.of("  %s", Count(fingerprint.Files, "file")))
	p.unknown(fingerprint)
}

func (p *Page) unknown(fingerprint agent.Fingerprint) {
	for _, unknown := range fingerprint.Unknown {
		p.line(yellow.of("! "), cyan.of("%s", unknown.Path), plain.of(" does not travel (%s)", unknown.Reason))
	}
}
