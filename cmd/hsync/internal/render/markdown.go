package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"hsync/agent/inspect"
	"hsync/agent/repocheck"
	"hsync/checks"
	"hsync/internal/output"
)

// Markdown writes a doctor's report for a pull request or a ticket.
func Markdown(out io.Writer, report inspect.DoctorReport, verbose bool) {
	summary := joined("; ", unjudgedSummary(report.Unjudged, prose), doctorSummary(report))
	fmt.Fprintf(out, "# hsync doctor: %s\n\n%s.\n", unsigned(doctorVerdict(report)), summary)
	markdownFindings(out, report.Results, verbose, whereItBreaks)
}

// CheckMarkdown is Markdown for a repository.
func CheckMarkdown(out io.Writer, report repocheck.Report, verbose bool) {
	fmt.Fprintf(out, "# hsync check: %s\n\n%s.\n", unsigned(checkVerdict(report)), checkSummary(report, prose))
	if len(report.PolicyLoosens) > 0 {
		fmt.Fprintf(out, "\n%s\n\n", notApplied)
	}
	for _, loosened := range report.PolicyLoosens {
		fmt.Fprintf(out, "- %s\n", prose(loosened))
	}
	markdownFindings(out, report.Results, verbose, whereItBreaks)
}

// ParityMarkdown is Markdown for the gaps between hosts.
func ParityMarkdown(out io.Writer, report inspect.ParityReport, verbose bool) {
	var hosts []string
	for _, host := range report.Hosts {
		about := joined(", ", systemOf(host.OS, host.Simulated), when(host.Predicted, "predicted"), when(host.Silent(), "did not answer"))
		hosts = append(hosts, prose(host.Name)+when(about != "", " ("+about+")"))
	}
	holdsOn := map[string][]string{}
	for _, gap := range report.Gaps {
		holdsOn[gap.Finding] = gap.Hosts
	}
	word, counts := parityVerdict(report, prose)
	fmt.Fprintf(out, "# hsync parity: %s\n\n%s: %s.\n", unsigned(word), list(hosts), counts)
	markdownFindings(out, Results(report.Gaps), verbose, func(r checks.Result) string { return "on " + prose(list(holdsOn[r.Finding])) })
}

func unsigned(verdict span) string { return strings.TrimLeft(verdict.text, "✓✗?! ") }

func markdownFindings(out io.Writer, results []checks.Result, verbose bool, where func(checks.Result) string) {
	p := New(out)
	p.Verbose = verbose
	for _, group := range groupBy(shownResults(p, results), kindOf) {
		fmt.Fprintf(out, "\n## %s\n\n%s, %s, %s\n\n", prose(group[0].Title), code(group[0].ID), group[0].Severity, group[0].Status)
		for _, result := range group {
			about := joined(", ", code(placeOf(p, result)), code(result.Component), where(result))
			fmt.Fprintf(out, "- %s\n", joined(": ", about, prose(result.Message)))
			for _, detail := range [][2]string{
				{"Evidence", code(result.Evidence)}, {"Fix", prose(result.Hint)}, {"Route", prose(result.Route)}, {"Waived", prose(result.Waived)},
			} {
				if detail[1] != "" {
					fmt.Fprintf(out, "  - %s: %s\n", detail[0], detail[1])
				}
			}
		}
	}
}

// prose keeps text from becoming markup, a link or a mention.
func prose(text string) string {
	return regexp.MustCompile("[\\\\`*_<>\\[\\]|&~#$@!]").ReplaceAllString(Plain(output.Text(text)), `\$0`)
}

// code fences text with more backticks than it holds.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	padding := when(len(fence) > 1, " ")
	return when(text != "", fence+padding+Plain(output.Text(text))+padding+fence)
}
