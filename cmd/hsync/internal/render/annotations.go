package render

import (
	"fmt"
	"io"
	"strings"

	"hsync/agent/repocheck"
	"hsync/internal/output"
)

// Annotations writes GitHub's workflow commands, worst first, since it shows only the first few of each level. Every
// line is one such command, so no text of the repository's can be read as another.
func Annotations(out io.Writer, report repocheck.Report) {
	for _, loosened := range report.PolicyLoosens {
		annotate(out, "warning", "title=A looser policy", notApplied, loosened)
	}
	for _, finding := range findingsAmong(report.Results) {
		if finding.Waived != "" {
			continue
		}
		level := strings.Replace(levelOf(finding, report.FailOn), "note", "notice", 1)
		properties := joined(",", "file="+escapeProperty(finding.Path), when(finding.Line > 0, fmt.Sprint("line=", finding.Line)),
			"title="+escapeProperty(fmt.Sprintf("%s (%s)", finding.Title, finding.ID)))
		// A log shows only the message, so it names the place too.
		place := finding.Path + when(finding.Line > 0, fmt.Sprint(":", finding.Line))
		annotate(out, level, properties, joined(", ", place, when(len(finding.OS) > 0, "on "+systems(finding.OS))), finding.Message, finding.Hint)
	}
	for _, guard := range report.Unjudged {
		annotate(out, "warning", "title=A guard was not judged", guard.Message)
	}
	annotate(out, "notice", "title=hsync check", unsigned(checkVerdict(report))+": "+checkSummary(report, Plain))
}

func annotate(out io.Writer, level, properties string, lines ...string) {
	fmt.Fprintf(out, "::%s %s::%s\n", level, properties, strings.Join(mapped(lines, escapeData), "%0A"))
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(Plain(output.Text(text)))
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(text))
}
