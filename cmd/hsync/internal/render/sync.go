package render

import (
	"cmp"
	"slices"
	"strings"

	"hsync/agent/filediff"
	"hsync/agent/gate"
	"hsync/agent/syncer"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/internal/textual"
)

const componentsShown = 20

// SyncPlan writes what each host would get, by component, and what is held back.
func SyncPlan(p *Page, plan *syncer.Plan) {
	for _, host := range plan.Hosts {
		if len(host.Changes) == 0 {
			continue
		}
		p.Heading("%s gets", host.Host)
		writePlanned(p, host.Changes)
	}
	writeMemoryPlan(p, plan.Memory)
	parts(p, plan.Hosts)
	for _, host := range plan.Hosts {
		for _, file := range host.Withheld {
			p.warn("%s on %s does not travel (%s): `hsync fingerprint` there says why.", file.Path, host.Host, file.Reason)
		}
		if host.Baseless && slices.ContainsFunc(host.Changes, func(c filediff.File) bool { return c.Kind == diffing.Added }) {
			p.warn("%s has no record of an earlier sync, so it gets all that it lacks. If you had deleted some of that there, delete it again.", host.Host)
		}
		if !host.Offered() && host.Mail == "" {
			p.warn("%s takes no part (%s).", host.Host, host.Problem)
		}
	}
	for _, held := range plan.Held {
		back := cmp.Or(when(held.Memory, "move that folder away there, and the next sync brings"), "find the loss in `hsync log` there, and `hsync undo ID` brings")
		p.fail("%s is held: %s. If that is meant, add --allow-deletes. If not, %s it back.", held.Host, held.Reason, back)
	}
	for _, waiting := range plan.Waiting {
		if !waiting.IsRefusal() {
			writeWaiting(p, waiting)
		}
	}
	for _, conflict := range plan.Conflicts {
		writeConflict(p, conflict)
	}
}

// writeRefused writes the changes that the hosts have refused.
func writeRefused(p *Page, all []syncer.Waiting) {
	for _, waiting := range all {
		if waiting.IsRefusal() {
			writeWaiting(p, waiting)
		}
	}
	if slices.ContainsFunc(all, syncer.Waiting.MayBeWaived) {
		p.Say("`hsync gate` shows each failure in full, and `hsync waive --failures --reason R` accepts them.")
	}
}

func writeWaiting(p *Page, w syncer.Waiting) {
	// The other reasons name their host.
	where := when(w.IsFailure(), " On "+list(w.Hosts)+":")
	checks := when(len(w.Checks) > 0, " ("+strings.Join(w.Checks, ", ")+")")
	holds := slices.Clone(w.Holds)
	if at := slices.Index(holds, portable.SettingsFile); at >= 0 {
		holds[at] = "what names it in " + portable.SettingsFile
	}
	p.fail("Held: %s%s.%s %s%s", w.What, checks, where, w.Reason, when(len(holds) > 0, either(w.IsRefusal(), " Held with it: ", " It holds back ")+aFew(holds)+"."))
	p.advise("%s", w.Next)
}

func writePlanned(p *Page, changes []filediff.File) {
	if p.Verbose {
		writeChanges(p, changes, true)
	} else {
		p.table(componentRows(changes))
	}
	p.Blank()
}

func componentRows(changes []filediff.File) [][]span {
	components := groupBy(changes, componentOf)
	var rows [][]span
	for _, files := range components[:min(len(components), componentsShown)] {
		first := files[0]
		kind, detail := string(first.Kind), when(len(files) > 1, counted(len(files), "file"))
		if slices.ContainsFunc(files, func(other filediff.File) bool { return other.Kind != first.Kind }) {
			kind = "modified"
		}
		if first.Unwritten {
			kind, detail = "unchanged", either(len(first.Keys) > 0, "no value travels for", first.Note)
		}
		keys := mapped(first.Keys, func(key diffing.KeyChange) string { return key.Key })
		rows = append(rows, []span{cyan.of("  %s", componentOf(first)), plain.of("%s", kind), dim.of("%s", joined(" ", detail, aFew(slices.Compact(keys))))})
	}
	if len(components) > componentsShown {
		rows = append(rows, []span{dim.of("  and %d more (--verbose shows each)", len(components)-componentsShown)})
	}
	return rows
}

// Synced writes what became of a plan.
func Synced(p *Page, plan *syncer.Plan) {
	defer writeMemorySynced(p, plan.Memory)
	if plan.Refused() && !plan.Outdated() {
		writeVerdicts(p, plan.Gate.Verdicts)
		p.Blank()
		writeRefusals(p, *plan.Gate)
		switch {
		case plan.Gate.Outcome == gate.NoVerdict:
			p.wrapped(yellow.of("? Nothing was synced: "), plain.of("not every host gave a verdict. The reason is above.%s", doWithout(*plan.Gate)))
		case plan.Gate.Weakens():
			p.wrapped(red.of("✗ Nothing was synced: "), plain.of("a guard would get weaker. Mend it, or if that is meant, run `hsync sync --allow-weaker`."))
		default:
			p.wrapped(red.of("✗ Nothing was synced: "), plain.of("not every host is green. Mend what is shown, or accept it with "+
				"`hsync waive --failures --reason R`. --no-worse lands a merge that adds no failure."))
		}
		return
	}
	if plan.Wrote() {
		writeWeakened(p, *plan.Gate)
	}
	writeRefused(p, plan.Waiting)
	silent := slices.DeleteFunc(plan.Silent(), func(host syncer.HostSync) bool { return host.Optional })
	absent := mapped(silent, func(host syncer.HostSync) string { return host.Host })
	var written []string
	for _, host := range plan.Hosts {
		if host.Applied && len(host.Changes) > 0 {
			written = append(written, host.Host)
		}
		if host.Offered() { // One that made no offer was named with the plan.
			writeAftermath(p, host)
			writePackages(p, host, plan.Gate)
		}
	}
	writeMailboxProblem(p, plan.MailboxProblem)
	writeMail(p, plan)
	switch {
	case len(absent) > 0 && !slices.ContainsFunc(silent, func(host syncer.HostSync) bool { return host.Mail != syncer.Left }):
		p.wrapped(yellow.of("? %s", cmp.Or(when(len(written) > 0, "Synced to "+list(written)), "Nothing was written here")),
			plain.of("%s. The result waits in the mailbox for %s.", when(plan.HoldsBack() && len(written) > 0, ", except what is held"), list(absent)))
	case len(absent) > 0:
		p.wrapped(yellow.of("? %s", cmp.Or(when(len(written) > 0, "Synced to "+list(written)), "Nothing was synced")),
			plain.of("%s. Changes wait for %s until a sync in which it takes part.", when(plan.HoldsBack() && len(written) > 0, ", except what is held"), list(absent)))
	case !plan.Applied:
		p.line(yellow.of("? Not finished"), plain.of("%s", when(len(written) > 0, ": applied on "+list(written)+" only")))
	case plan.HoldsBack():
		p.line(yellow.of("! %s", cmp.Or(when(len(written) > 0, "Synced to "+list(written)+", except what is held"), "Nothing was synced")),
			plain.of(".%s", when(len(plan.Conflicts) > 0, " See `hsync conflicts`.")))
	case len(written) == 0 && (plan.Memory.Writes() || plan.InvolvesClients()):
	case len(written) == 0 && !plan.Equal:
		p.succeed("Nothing to sync. The hosts still differ by a role, a per-host file or one that does not travel: see `hsync parity`.")
	case len(written) == 0:
		p.succeed("Already in sync.")
	case !plan.Gate.Green && onlyMailedAreSilent(plan):
		p.line(green.of("✓ Synced"), plain.of(" to %s%s.", list(written), butUnjudged(*plan.Gate)))
	case plan.Gate.Green:
		p.line(green.of("✓ Synced"), plain.of(" to %s, after a green gate%s.", list(written), butUnjudged(*plan.Gate)))
	default:
		p.line(yellow.of("! Synced"), plain.of(" to %s. The merge adds no failure, but the fleet is not green.", list(written)))
	}
}

// onlyMailedAreSilent reports whether each required host that is not green has instead written that it holds the result.
func onlyMailedAreSilent(plan *syncer.Plan) bool {
	return plan.Gate.Outcome == gate.NoVerdict && !slices.ContainsFunc(plan.Gate.Verdicts, func(v gate.Verdict) bool {
		confirmed := slices.ContainsFunc(plan.Hosts, func(host syncer.HostSync) bool { return host.Host == v.Host && host.Mail == syncer.Confirmed })
		return v.Status == string(gate.Red) || v.Status != string(gate.Green) && !v.Optional && !confirmed
	})
}

func writeMail(p *Page, plan *syncer.Plan) {
	for _, host := range plan.Hosts {
		if host.Mail == syncer.Confirmed {
			except := when(plan.HoldsBack(), ", except what is held,")
			p.Say("%s is away, and holds the result%s by the letter that it wrote %s.", host.Host, except, ago(host.Letter))
		}
		if host.MailProblem != "" {
			p.warn("%s is away, and %s.", host.Host, host.MailProblem)
		}
	}
}

func writeAftermath(p *Page, host syncer.HostSync) {
	switch {
	case host.Outdated:
		p.warn("Nothing was written on %s: %s. Run `hsync sync` again.", host.Host, host.Problem)
	case !host.Applied && (len(host.Changes) > 0 || !host.Optional):
		p.warn("%s did not apply it (%s).%s", host.Host, host.Problem, when(host.DroppedOut, " It finishes when its agent is back."))
	case host.Applied && len(host.NewSession) > 0:
		p.warn("Restart Claude Code on %s for %s.", host.Host, aFew(host.NewSession))
	}
	for _, warning := range host.Warnings {
		p.warn("On %s: %s", host.Host, warning)
	}
	writeLacking(p, host.Host, host.Lacking)
	if len(host.Kept) > 0 {
		p.warn("%s keeps its own %s, which may be the only copy of a secret. To take the change there too, edit settings.json on %[1]s.", host.Host, list(host.Kept))
	}
}

// writeLacking says which values a host does not have, what it has meanwhile, and how to give them to it.
func writeLacking(p *Page, host string, lacking []string) {
	if len(lacking) == 0 {
		return
	}
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(lacking, func(key string) bool { return textual.StartsWith(key, prefixes...) })
	}
	p.warn("A value travels only if it is known to be plain. On %s, set %s in settings.json. "+
		"If one is no secret, run `hsync share %s` on the host that has it.", host, list(lacking), either(len(lacking) == 1, lacking[0], "KEY"))
	if has("permissions.allow") {
		p.warn("Until then, the allow rule is left out on %s.", host)
	}
	if has("permissions.deny", "permissions.ask") {
		p.warn("Until then, the deny or ask rule has * for the value on %s. If the value is all that it names, it is left out and stops nothing.", host)
	}
	if has("hooks.") {
		p.warn("Until then, the hook does not work on %s as it does elsewhere, and a guard may let through what it should stop.", host)
	}
}

func writeMemoryPlan(p *Page, memory *syncer.MemorySync) {
	if memory == nil {
		return
	}
	for _, host := range memory.Hosts {
		if len(host.Changes) > 0 {
			p.Heading("%s gets, in memory", host.Host)
			writePlanned(p, host.Changes)
		}
		for _, file := range host.Withheld {
			p.warn("%s on %s does not travel (%s).", file.Path, host.Host, file.Reason)
		}
	}
}

func writeMemorySynced(p *Page, memory *syncer.MemorySync) {
	if memory == nil {
		return
	}
	var written []string
	for _, host := range memory.Hosts {
		switch {
		case host.Applied && len(host.Changes) > 0:
			written = append(written, host.Host)
		case !host.Applied && (len(host.Changes) > 0 || !host.Optional):
			p.warn("Not all memory is synced on %s (%s).", host.Host, host.Problem)
		}
	}
	if len(written) > 0 {
		p.line(green.of("✓ Memory synced"), plain.of(" to %s.", list(written)))
	}
}
