package render

import (
	"cmp"
	"slices"
	"strings"

	"hsync/agent/filediff"
	"hsync/agent/syncer"
	"hsync/agent/transfer"
	"hsync/checks"
)

const thisMachine = "this machine"

// Exported writes what an export holds, and what stayed behind.
func Exported(p *Page, report *transfer.Exported, where string) {
	p.succeed("Exported %s%s to %s.", counted(report.Files, "file"), when(len(report.Installs) > 0, " and the entries for "+someOf(p, report.Installs)), p.path(where))
	for _, stays := range groupBy(report.Stays, func(stay transfer.Stay) string { return stay.Why }) {
		names := mapped(stays, func(stay transfer.Stay) string { return stay.What })
		p.warn("Stayed behind: %s (%s).", someOf(p, names), strings.TrimSuffix(stays[0].Why, "."))
	}
	if len(report.LeftBehind) > 0 {
		p.Say("Never travels: %s.", someOf(p, report.LeftBehind))
	}
}

func someOf(p *Page, names []string) string { return either(p.Verbose, list(names), aFew(names)) }

// ImportPlan writes what this machine gets, by component, and what is held.
func ImportPlan(p *Page, plan *transfer.Plan) {
	if len(plan.Changes) > 0 {
		p.Heading("This machine gets")
		writePlanned(p, plan.Changes)
	}
	if !plan.Applied {
		writeImportInstalls(p, plan)
	}
	p.Warnings(plan.Warnings)
	for _, loss := range plan.Weakened {
		p.warn("Accepted: %s", loss)
	}
	if len(plan.Findings) > 0 {
		ids := slices.Compact(slices.Sorted(slices.Values(mapped(plan.Findings, func(r checks.Result) string { return r.ID }))))
		p.warn("It adds %s here (%s). Once it has landed, `hsync doctor --live` shows each.", counted(len(plan.Findings), "warning"), someOf(p, ids))
	}
	if len(plan.Differs) > 0 {
		p.Say("Unlike the export, and left as it is here: %s.", someOf(p, plan.Differs))
	}
	if len(plan.Withheld) > 0 {
		p.warn("The export lacks %s, which could not travel.", someOf(p, plan.Withheld))
	}
	writeLacking(p, thisMachine, plan.Lacking)
	if len(plan.Kept) > 0 {
		p.warn("This machine keeps its own %s, which may be the only copy of a secret. To take the change too, edit settings.json.", list(plan.Kept))
	}
	for _, waiting := range plan.Waiting {
		writeWaiting(p, waiting)
	}
	for _, conflict := range plan.Conflicts {
		p.fail("Conflict in %s%s: it differs here and in the export, and stays as it is here.%s", conflict.Path,
			when(len(conflict.Keys) > 0, " at "+list(conflict.Keys)), when(len(conflict.Holds) > 0, " It holds back "+aFew(conflict.Holds)+"."))
	}
	if len(plan.Conflicts) > 0 {
		p.advise("Import again with --take file or --take here.")
	}
}

// writeImportInstalls has each command in full, as that is what the owner agrees to.
func writeImportInstalls(p *Page, plan *transfer.Plan) {
	if len(plan.Install) == 0 {
		return
	}
	p.Heading("%s", either(plan.CarriesOut(), "The client will", "With --install, the client would"))
	for _, install := range plan.Install {
		p.line(plain.of("  %-7s ", install.Action), cyan.of("%s", install.Component()), dim.of("  %s", cmp.Or(install.Command, install.Note)))
	}
	p.Blank()
}

// Imported writes what became of a plan.
func Imported(p *Page, plan *transfer.Plan) {
	if len(plan.Installed) > 0 {
		p.succeed("The client has %s.", list(mapped(plan.Installed, func(install syncer.Install) string {
			return pastTense[string(install.Action)] + " " + install.Component()
		})))
	}
	if plan.InstallUnknown != "" {
		p.warn("Cannot tell which plugins and MCP servers this machine lacks (%s).", plan.InstallUnknown)
	}
	var commands []syncer.Install
	for _, install := range plan.Install {
		if install.ForClient() {
			commands = append(commands, install)
		} else {
			p.fail("%s waits: %s", install.Component(), install.Note)
		}
	}
	if len(commands) > 0 {
		writeInstalls(p, []syncer.HostSync{{Host: thisMachine, Install: commands}}, commands)
		p.warn("Plugins or MCP servers are still waiting.%s", when(!plan.CarriesOut(), " With --install the client sees to them."))
	}
	undo := "`hsync undo " + plan.Undo + "` takes " + either(len(plan.Installed) > 0, "the files", "it") + " back."
	restart := when(slices.ContainsFunc(plan.Changes, filediff.File.NeedsNewSession), " A running Claude Code needs a restart.")
	switch {
	case len(plan.Changes) > 0 && plan.Unfinished:
		p.warn("Imported in part. %s%s", undo, restart)
	case len(plan.Changes) > 0:
		p.succeed("Imported. %s%s", undo, restart)
	case plan.Unfinished || len(plan.Install)+len(plan.Installed) > 0 || plan.InstallUnknown != "":
		p.Say("No file was changed.")
	default:
		p.succeed("Nothing new to import.")
	}
}
