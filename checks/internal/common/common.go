// Package common holds what the checks of several subjects share: ways to go through a harness, and tests on its
// values.
package common

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script"
)

// OnSettings runs a check over each settings file that loads.
func OnSettings(run func(*harness.Inventory, *harness.Settings, checks.Report)) Run {
	return OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, file := range inv.Settings {
			if file.Loads {
				run(inv, file, report)
			}
		}
	})
}

// UnlessAhead is the status of a finding that a newer client may have made wrong.
func UnlessAhead(inv *harness.Inventory) checks.Status { return checks.WarnIf(inv.Schema.Ahead) }

// IsPluginToo reports whether a .claude folder is also published as a plugin, which gives some of its files a reader.
func IsPluginToo(inv *harness.Inventory, base harness.Path) bool {
	return inv.Stat(base.Join(".claude-plugin")).Presence == harness.Present
}

// OnFaults runs a check over one kind of fault. describe gives nil for one that is no finding.
func OnFaults(kind harness.FaultKind, describe func(*harness.Inventory, *harness.Fault) *checks.Finding) Run {
	return OnInventory(func(inv *harness.Inventory, report checks.Report) {
		for _, f := range inv.Faults {
			if f.Kind != kind {
				continue
			}
			if finding := describe(inv, f); finding != nil {
				finding.At, finding.Component = f.Location, f.Owner
				finding.Severity = cmp.Or(finding.Severity, severityOf(inv, f))
				if f.Owner != nil && f.Owner.Ref() == "settings/home" {
					// Only a session started in the home folder reads this file.
					finding.Status = checks.Warn
				}
				report(*finding)
			}
		}
	})
}

func severityOf(inv *harness.Inventory, f *harness.Fault) checks.Severity {
	event := inv.Schema.Event(f.Event)
	if f.Loss == harness.LosesFile && inSettings(f) || event != nil && event.Guard {
		return checks.Critical
	}
	return checks.High
}

func inSettings(f *harness.Fault) bool { return f.Owner != nil && f.Owner.Kind == harness.SettingsKind }

// Outcome says what a fault costs, given the words for the least it can.
func Outcome(f *harness.Fault, least string) string {
	switch {
	case f.Loss == harness.LosesFile && inSettings(f):
		return "the client discards the whole file"
	case f.Loss != harness.LosesEntry:
		return "no hook in this file runs"
	}
	return least
}

// Run is the work of one check.
type Run = func(*checks.Subject, checks.Report)

// OnInventory makes a Run of a function that cannot fail.
func OnInventory(run func(*harness.Inventory, checks.Report)) Run {
	return func(subject *checks.Subject, report checks.Report) {
		run(subject.Harness, func(finding checks.Finding) { report(ForOwner(finding)) })
	}
}

// ForOwner softens a finding in an installed plugin: its author must mend it, and the next update would undo an edit.
func ForOwner(finding checks.Finding) checks.Finding {
	if finding.At.Path.InInstalledPlugin() && finding.Status != checks.Skip {
		finding.Status, finding.Edits = checks.Warn, nil
	}
	return finding
}

// IsOwn is false for a document that is someone else's, or that lies outside the harness.
func IsOwn(doc *harness.Document) bool {
	p := doc.Location.Path
	return p.Root != harness.MachineRoot && !p.InInstalledPlugin() && doc.Skipped != harness.Unreadable
}

// OtherDocuments lists the owner's documents less the self-contained skills, which always load. It is for checks of
// other kinds of document, and of those that do not load.
func OtherDocuments(inv *harness.Inventory) []*harness.Document {
	return slices.DeleteFunc(slices.Clone(inv.Rest().Documents), func(doc *harness.Document) bool { return !IsOwn(doc) })
}

// OnDocuments makes a Part of a function that judges one of the owner's documents.
func OnDocuments(run func(*harness.Inventory, *harness.Document, checks.Report)) func(*checks.Subject, *harness.Part, checks.Report) {
	return func(subject *checks.Subject, part *harness.Part, report checks.Report) {
		for _, doc := range part.Documents {
			if IsOwn(doc) {
				run(subject.Harness, doc, report)
			}
		}
	}
}

var ClaudeFolders = []harness.Path{{Root: harness.UserRoot, Name: "."}, {Root: harness.ProjectRoot, Name: ".claude"}}

// FilesBelow lists the first few files at most two levels down a folder.
func FilesBelow(inv *harness.Inventory, dir harness.Path) []harness.Path {
	var files []harness.Path
	for _, p := range inv.List(dir) {
		if inner := inv.List(p); inner != nil {
			files = append(files, inner...)
		} else {
			files = append(files, p)
		}
	}
	return files[:min(len(files), 5)]
}

// TraceCheck judges one command.
type TraceCheck func(*checks.Subject, *script.Trace, checks.Report)

// EachTrace runs a check over each command that the harness starts.
func EachTrace(judge TraceCheck) Run {
	return func(subject *checks.Subject, report checks.Report) {
		for _, trace := range subject.Traces {
			judge(subject, trace, report)
		}
	}
}

// EachScript makes a TraceCheck of one that judges a script or a command line.
func EachScript(judge func(*checks.Subject, *script.Trace, *script.Script, checks.Report)) TraceCheck {
	return func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		for _, s := range trace.Scripts {
			judge(subject, trace, s, report)
		}
	}
}

// OnWindows is EachTrace on Windows, and does nothing elsewhere.
func OnWindows(judge TraceCheck) Run {
	return EachTrace(func(subject *checks.Subject, trace *script.Trace, report checks.Report) {
		if subject.Facts.OS == facts.Windows {
			judge(subject, trace, report)
		}
	})
}

// LostHook is the severity of a command that does not run at all, and the words that say so.
func LostHook(trace *script.Trace) (checks.Severity, string) {
	if trace.Guards() {
		return checks.Critical, "the guard does not run"
	}
	if trace.Command.Hook != nil {
		return checks.High, "the hook does not run"
	}
	return checks.High, "the command does not run"
}

// MaxRepeats bounds how many uses of one thing are judged in one file. They make one finding, and each costs a search
// of the trace.
const MaxRepeats = 50

// BareName is the program of a call, in lower case and without .exe.
func BareName(call *script.Call) string {
	return strings.TrimSuffix(strings.ToLower(call.Name), ".exe")
}

// Source is the text of all the scripts of a trace.
func Source(trace *script.Trace) string {
	var text strings.Builder
	for _, s := range trace.Scripts {
		text.WriteString(s.Source + "\n")
	}
	return text.String()
}
