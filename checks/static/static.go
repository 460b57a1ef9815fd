// Package static holds the checks that find what the client silently discards, skips or never starts, on any system.
package static

import (
	"context"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
)

// All lists the checks.
func All() []*checks.Check {
	return append([]*checks.Check{
		settingsSyntax, settingsBadValue,
		hookMalformed, hookUnknownEvent, hookMisplaced, hookTimeout,
		frontmatterIgnored, frontmatterMisspelt,
		skillMisplaced, skillHidesCommand, commandNoDescription,
		agentNoName, agentSkipped, agentDuplicate,
		fileWrongCase, fileUnreadable, fileDangling, fileTooLarge,
	}, scriptChecks()...)
}

type runFunc = func(context.Context, *checks.Subject, checks.Report) error

// onInventory makes a Run of a function that cannot fail.
func onInventory(run func(*harness.Inventory, checks.Report)) runFunc {
	return func(_ context.Context, subject *checks.Subject, report checks.Report) error {
		run(subject.Harness, func(finding checks.Finding) {
			if inInstalledPlugin(finding.At.Path) {
				// Its author must mend it, and the next update would undo an edit.
				finding.Status, finding.Edits = checks.Warn, nil
			}
			report(finding)
		})
		return nil
	}
}

func inInstalledPlugin(p harness.Path) bool {
	return p.Root == harness.UserRoot && (strings.HasPrefix(p.Name, "plugins/cache/") || strings.HasPrefix(p.Name, "plugins/marketplaces/"))
}

// ownDocuments leaves out those that are someone else's, or that lie outside the harness.
func ownDocuments(inv *harness.Inventory) []*harness.Document {
	var own []*harness.Document
	for _, doc := range inv.Documents {
		if p := doc.Location.Path; p.Root != harness.MachineRoot && !inInstalledPlugin(p) && doc.Skipped != harness.Unreadable {
			own = append(own, doc)
		}
	}
	return own
}
