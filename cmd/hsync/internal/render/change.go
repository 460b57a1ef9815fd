package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hsync/agent/claudehook"
	"hsync/agent/edit"
	"hsync/agent/review"
	"hsync/checks"
	"hsync/checks/portable"
	"hsync/diffing"
)

const mentionsShown = 10

// Waivers writes what a waive would accept.
func Waivers(p *Page, plan edit.WaivePlan) {
	var rows [][]span
	for _, result := range plan.Waived {
		rows = append(rows, []span{plain.of("  %s", result.Severity), plain.of("%s", result.ID), cyan.of("%s", cmp.Or(placeOf(p, result), result.Component))})
	}
	if len(rows) > 0 {
		p.Say("hsync.toml gets %s:", counted(len(rows), "waiver"))
		p.table(rows)
	}
	for _, result := range plan.Critical {
		p.fail("Not waived, as it is critical: %s %s. Mend it, or name it: `hsync waive %s --reason R`.", result.ID, placeOf(p, result), result.Finding)
	}
}

// Archiving writes what still refers to a component, then what would go.
func Archiving(p *Page, plan edit.ArchivePlan) {
	p.Heading("Archive %s", plan.Component)
	var places []string
	for _, mention := range plan.ReferredToBy {
		places = append(places, fmt.Sprintf("%s:%d", mention.Path, mention.Line))
	}
	if more := len(places) - mentionsShown; more > 0 && !p.Verbose {
		places = append(places[:mentionsShown], fmt.Sprint(more, " more"))
	}
	if len(places) > 0 {
		p.warn("It is still named in %s.", list(places))
	}
	writeSection(p, plain.of("Without it the doctor finds:"), plan.Breaks, checks.High)
	changes := slices.Clone(plan.Changes)
	for i := range changes {
		if changes[i].Kind == diffing.Removed && !p.Verbose {
			changes[i].Hunks = nil
		}
	}
	Changes(p, changes)
}

// Archive writes what can be restored.
func Archive(p *Page, report edit.ArchiveReport) {
	if len(report.Archived) == 0 {
		p.Say("The archive is empty.")
		return
	}
	for _, item := range report.Archived {
		p.line(bold.of("%s", item.Ref()), dim.of("  %s, on %s", item.Time.Local().Format(time.DateOnly), item.Host))
		for _, detail := range []string{item.Description, when(item.Reason != "", "Archived because: "+item.Reason)} {
			if detail != "" {
				p.wrapped(indent(2), plain.of("%s", detail))
			}
		}
	}
	p.Blank()
	p.Say("`hsync restore KIND/NAME` brings one back, on any host.")
}

// Task writes a plan as its own command would.
func Task(p *Page, plan review.TaskPlan) {
	switch {
	case plan.Fix != nil:
		Repairs(p, *plan.Fix, true)
	case plan.Waive != nil:
		Waivers(p, *plan.Waive)
	case plan.Archive != nil:
		Archiving(p, *plan.Archive)
	}
}

// LeftToDo lists the findings that are to be fixed and have no mechanical repair.
func LeftToDo(p *Page, report review.DecisionsReport) {
	var left []checks.Result
	for _, decision := range report.Decisions {
		if decision.Choice == review.ChooseFix && decision.Finding != nil && !decision.Finding.Fixable {
			left = append(left, decision.Finding.Result)
		}
	}
	writeSection(p, bold.of("To mend by hand"), left, checks.High)
	if len(left) == 0 && len(report.Tasks) == 0 {
		p.Say("No decision waits to be applied. Make some in `hsync review`.")
	}
}

// Sharing writes what a share would let travel.
func Sharing(p *Page, plan edit.SharePlan) {
	if len(plan.Shared) == 0 {
		p.Say("It travels already.")
		return
	}
	p.Say("With the next `hsync sync`, every host gets:")
	var rows [][]span
	for _, shared := range plan.Shared {
		rows = append(rows, []span{cyan.of("  %s", shared.Key+shared.Path), plain.of("%s", shared.Text)})
	}
	p.table(rows)
	p.Say("hsync.toml vouches for the values as they are now. One that changes stays here until it is shared again.")
}

// Bundle writes a bundle's plan. Whole new files, and hsync's own record, are only named.
func Bundle(p *Page, plan claudehook.BundlePlan) {
	changes := slices.Clone(plan.Changes)
	for i, change := range changes {
		shared := !strings.Contains(change.Path, "/")
		if !p.Verbose && !shared && (change.Kind != diffing.Modified || strings.HasPrefix(change.Path, portable.BundlesFolder)) {
			changes[i].Hunks = nil
		}
	}
	Changes(p, changes)
	if lines := plan.Lines; lines != nil {
		p.Say("The window is %dk tokens. Claude is told to wrap up at %dk and to hand off at %dk. A model whose own window is smaller compacts at that.",
			lines.Window/1000, lines.Note/1000, lines.Handoff/1000)
	}
	p.Warnings(plan.Kept)
	writeSection(p, plain.of("With this the doctor finds:"), plan.Breaks, checks.High)
}

// BundleApplied says what does not take effect at once.
func BundleApplied(p *Page, plan claudehook.BundlePlan) {
	if len(plan.NewSession) > 0 {
		p.Say("Start a new Claude Code session for %s.", aFew(plan.NewSession))
	}
}
