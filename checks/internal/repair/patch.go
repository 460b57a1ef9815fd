package repair

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/script"
	"hsync/internal/jsondoc"
)

// Change puts text in place of a site.
type Change struct {
	Site script.Site
	Text string
}

// Prepend puts text in front of a site.
func Prepend(site script.Site, text string) Change {
	return Change{site.Script.Site(site.Start, site.Start), text}
}

// Append puts text behind a site.
func Append(site script.Site, text string) Change { return Change{After(site), text} }

// Patch gives the edits for all the changes, or none. Each touches only its own bytes, also inside a command line, so
// that the repairs of several findings fit into one.
func Patch(subject *checks.Subject, trace *script.Trace, changes ...Change) []checks.Edit {
	var edits []checks.Edit
	for _, change := range changes {
		edit, ok := locate(subject.Harness, trace.Command, change)
		if !ok || edit.Path.InInstalledPlugin() {
			return nil
		}
		if !slices.Contains(edits, edit) {
			edits = append(edits, edit)
		}
	}
	return edits
}

func locate(inv *harness.Inventory, command *harness.Command, change Change) (checks.Edit, bool) {
	site := change.Site
	s := site.Script
	if s == nil {
		return checks.Edit{}, false
	}
	if s.Start == script.Inline {
		if s.From.Script == nil || s.From.Script.Shell == nil || s.From.Text() != "'"+s.Source+"'" {
			return checks.Edit{}, false
		}
		offset := s.From.Start + len("'")
		return locate(inv, command, Change{s.From.Script.Site(offset+site.Start, offset+site.End), InSingleQuotes(change.Text)})
	}
	data, err := inv.ReadFile(s.At.Path)
	if err != nil {
		return checks.Edit{}, false
	}
	if s.Start == script.CommandLine {
		return inCommand(command, data, change)
	}
	text := change.Text
	if strings.Contains(s.Source, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return checks.Edit{Path: s.At.Path, Start: site.Start, End: site.End, Text: text}, string(data) == s.Source
}

// InSingleQuotes spells text for a place between a shell's single quotes.
func InSingleQuotes(text string) string { return strings.ReplaceAll(text, "'", `'\''`) }

func inCommand(command *harness.Command, data []byte, change Change) (checks.Edit, bool) {
	site := change.Site
	doc, node := commandIn(data, command)
	if node == nil || site.Script.Source != command.Text {
		return checks.Edit{}, false
	}
	start, end := node.Span()
	written, text := data[start:end], jsondoc.Compact(change.Text)
	edit := checks.Edit{
		Path: command.Location.Path, Start: start + writtenOffset(written, command.Text, site.Start),
		End: start + writtenOffset(written, command.Text, site.End), Text: text[1 : len(text)-1],
	}
	return edit, utf8.Valid(written) && string(written) == doc.Source(node)
}

// writtenOffset turns an offset into the value of a JSON string into one into the string as it is written.
func writtenOffset(written []byte, value string, offset int) int {
	at := len(`"`)
	for _, r := range value[:offset] {
		switch rest := written[min(at, len(written)):]; {
		case bytes.HasPrefix(rest, []byte(`\u`)):
			at += utf16.RuneLen(r) * len(`\u0000`)
		case bytes.HasPrefix(rest, []byte(`\`)):
			at += len(`\n`)
		default:
			at += utf8.RuneLen(r)
		}
	}
	return at
}

// Together is for a check that reports one finding from several places. The finding gets the edits of all of them, and
// none if one of them has none: half a repair could hide the other half from the check.
func Together(run func(*checks.Subject, checks.Report)) func(*checks.Subject, checks.Report) {
	type identity struct {
		path harness.Path
		key  string
	}
	return func(subject *checks.Subject, report checks.Report) {
		var findings []checks.Finding
		run(subject, func(finding checks.Finding) { findings = append(findings, finding) })
		edits, unmended := map[identity][]checks.Edit{}, map[identity]bool{}
		for _, finding := range findings {
			id := identity{finding.At.Path, finding.Key}
			edits[id] = Join(edits[id], finding.Edits)
			lost := slices.ContainsFunc(finding.Edits, func(edit checks.Edit) bool { return !slices.Contains(edits[id], edit) })
			unmended[id] = unmended[id] || lost || len(finding.Edits) == 0
		}
		for _, finding := range findings {
			id := identity{finding.At.Path, finding.Key}
			finding.Edits = edits[id]
			if unmended[id] {
				finding.Edits = nil
			}
			report(finding)
		}
	}
}
