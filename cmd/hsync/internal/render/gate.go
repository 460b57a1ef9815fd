package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hsync/agent/gate"
	"hsync/agent/githook"
	"hsync/checks"
	"hsync/checks/live"
	"hsync/internal/textual"
	"hsync/parity"
)

// Gate writes each host's verdict, what it refuses and why, and the outcome last.
func Gate(p *Page, report gate.Report) {
	writeGate(p, report, " --override REASON lets it through anyway.", "add --allow-weaker")
}

// GitGate is Gate inside a git hook, which takes no flags.
func GitGate(p *Page, report gate.Report) {
	writeGate(p, report, "", "run git again with "+githook.WeakerVariable+"=1")
}

func writeGate(p *Page, report gate.Report, wayPast, wayToWeaken string) {
	if report.Source != "" {
		p.line(bold.of("Gate: "), plain.of("%s", report.Source), dim.of("%s", when(!report.Tree.IsZero(), "  tree "+report.Tree.Short())))
		writeVerdicts(p, report.Verdicts)
		p.Blank()
	}
	writeRefusals(p, report)
	if len(report.PolicyLoosens) > 0 {
		p.warn("A change cannot loosen the policy that judges it, so this part of hsync.toml was not applied. If it is meant, add --accept-policy.")
		for _, loosened := range report.PolicyLoosens {
			p.wrapped(indent(4), plain.of("%s", loosened))
		}
	}
	for _, change := range report.PolicyAccepted {
		p.warn("Accepted: %s.", change)
	}
	if report.Outcome == gate.NoVerdict && len(report.Unknown) > 0 {
		writeUnknown(p, report.Unknown)
		p.advise("Take the secret out, run `hsync share PATH` if it is none, or list the file under ignore in hsync.toml.")
	}
	if report.Outcome.Passes() {
		writeWeakened(p, report)
	}
	writeMailboxProblem(p, report.MailboxProblem)
	writeOutcome(p, report, wayPast, wayToWeaken)
}

// notRun names the hooks that a host with no confinement left alone.
func notRun(verdict gate.Verdict) string {
	var hooks []string
	for _, result := range verdict.Results {
		if result.ID == live.Unconfined.ID {
			hooks = append(hooks, result.Component)
		}
	}
	return when(len(hooks) > 0, "not run: "+aFew(hooks)+" (see live.allow in hsync.toml)")
}

func writeWeakened(p *Page, report gate.Report) {
	for _, loss := range report.Weakened() {
		p.warn("Accepted: %s", loss)
	}
}

// unjudgedIn names, for a verdict line, the guards that some host neither read nor ran.
func unjudgedIn(verdicts ...gate.Verdict) string {
	var guards []parity.UnjudgedGuard
	for _, verdict := range verdicts {
		for _, hook := range verdict.Unjudged {
			if !slices.ContainsFunc(guards, func(listed parity.UnjudgedGuard) bool { return listed.Hook == hook }) {
				guards = append(guards, parity.UnjudgedGuard{Hook: hook})
			}
		}
	}
	return unjudgedSummary(guards, func(hook string) string { return hook })
}

// butUnjudged ends a sentence about a green gate.
func butUnjudged(report gate.Report) string {
	summary := unjudgedIn(report.Verdicts...)
	return when(summary != "", ", but "+summary)
}

func writeVerdicts(p *Page, verdicts []gate.Verdict) {
	var rows [][]span
	for _, verdict := range verdicts {
		word, detail := yellow.of("? no verdict"), joined(": ", when(verdict.Optional, "optional"), verdict.Reason)
		switch gate.Outcome(verdict.Status) {
		case gate.Green:
			word, detail = green.of("✓ green"), tally(verdict.Results, verdict.FailOn)
		case gate.Red:
			word, detail = red.of("✗ red"), tally(verdict.Results, verdict.FailOn)
		}
		detail = joined("; ", detail, when(verdict.Live == "declined", "declined live checks"), when(verdict.Live == "simulated", "static checks only"),
			when(verdict.Live == "ran", "sandbox: "+verdict.Confinement), when(verdict.Live == "ran", judgedBy(verdict.Judge)),
			when(!verdict.Given.IsZero(), "answered "+ago(verdict.Given)), notRun(verdict), unjudgedIn(verdict), when(verdict.Reason != "" && len(verdict.Results) > 0, "by what it last reported, this would break it"))
		rows = append(rows, []span{bold.of("  %s", verdict.Host), plain.of("%s", systemOf(verdict.OS, verdict.Simulated)), word, dim.of("%s", detail)})
	}
	p.table(rows)
}

// writeRefusals writes each failure once, under the hosts that share it.
func writeRefusals(p *Page, report gate.Report) {
	hostsOf := map[string][]string{}
	var failures []checks.Result
	for _, verdict := range report.Verdicts {
		for _, result := range verdict.Results {
			refuses := result.Blocks(verdict.FailOn) && !slices.Contains(verdict.Existing, result.Finding)
			if !refuses && (!p.Verbose || !result.IsOpen()) {
				continue
			}
			if hostsOf[result.Finding] == nil {
				result.Project = ""
				failures = append(failures, result)
			}
			hostsOf[result.Finding] = append(hostsOf[result.Finding], verdict.Host)
		}
	}
	for _, shared := range groupBy(failures, func(r checks.Result) string { return strings.Join(hostsOf[r.Finding], "\n") }) {
		p.Heading("On %s", list(hostsOf[shared[0].Finding]))
		writeFindings(p, checks.Sorted(shared), report.Verdicts[0].FailOn, 2, false)
	}
	for _, found := range groupBy(failures, gate.Placed) {
		isHook := textual.StartsWith(found[0].Component, "hook/", "script/")
		if command := report.OnlyCommand(found[0]); isHook && command != "" {
			p.Say("If %s is not meant for every host, run `%s`.", gate.Placed(found[0]), command)
		}
	}
}

func writeOutcome(p *Page, report gate.Report, wayPast, wayToWeaken string) {
	var broken, silent, excused []string
	for _, verdict := range report.Verdicts {
		switch {
		case verdict.Status == string(gate.Red):
			broken = append(broken, verdict.Host)
		case verdict.Status != string(gate.Green) && verdict.Optional:
			excused = append(excused, verdict.Host)
		case verdict.Status != string(gate.Green):
			silent = append(silent, verdict.Host)
		}
	}
	switch {
	case report.Outcome == gate.Overridden:
		p.wrapped(yellow.of("! Overridden, not green: "), plain.of("%s", joined(" ", report.Override, when(report.Problem != "", "(the gate could not run: "+report.Problem+")"))))
	case report.Problem != "":
		p.wrapped(red.of("✗ The receipt does not stand: "), plain.of("%s.", report.Problem))
	case report.Outcome == gate.Green:
		p.wrapped(green.of("✓ Green"), plain.of(" on %s%s.%s%s", counted(len(report.Verdicts)-len(excused), "host"), butUnjudged(report),
			when(len(excused) > 0, " Not judged on "+list(excused)+" (optional)."),
			when(!report.Expires.IsZero(), " By a receipt that stands until "+report.Expires.Local().Format(time.DateTime)+".")))
	case report.Outcome == gate.NoWorse:
		p.wrapped(yellow.of("! No worse, not green: "), plain.of("the change adds no failure, but %s had some already.", list(broken)))
	case report.Outcome == gate.Red && report.Weakens():
		p.wrapped(red.of("✗ Refused: "), plain.of("a guard would get weaker. Mend it, or if that is meant, %s.", wayToWeaken))
	case report.Outcome == gate.Red:
		p.wrapped(red.of("✗ Refused: "), plain.of("red on %s. Mend it, or accept a finding with `hsync waive ID PATH --reason R`.", list(broken)))
	default:
		p.wrapped(yellow.of("? No verdict "), plain.of("from %s, so the change is not approved. The reason is above.%s%s", list(silent), doWithout(report), wayPast))
	}
}

// doWithout says what becomes of, or names the lasting way past, a peer that did not answer at all.
func doWithout(report gate.Report) string {
	for _, verdict := range report.Verdicts {
		if !verdict.Optional && verdict.Asked {
			return " It stays asked: run this again once " + verdict.Host + " has been on, or wait with `hsync gate --wait`."
		}
		if !verdict.Optional && verdict.Cause.Away() {
			return " " + IfOftenAway(verdict.Host)
		}
	}
	return ""
}

// IfOftenAway says how to stop waiting for a host.
func IfOftenAway(host string) string {
	return fmt.Sprintf("If %s is often away, `hsync host set %[1]s --optional` does without it.", host)
}

// GitStopped says how to go back, or on, after a hook has stopped git.
func GitStopped(p *Page, aftermath string) {
	p.Say("To go ahead anyway, run the git command again with %s=\"the reason\".", githook.OverrideVariable)
	for line := range strings.Lines(aftermath) {
		p.line(plain.of("%s", strings.TrimSuffix(line, "\n")))
	}
}

// GitHooks says what is now guarded.
func GitHooks(p *Page, report githook.Installed) {
	p.succeed("Changes to the %s harness in %q are now gated before they reach the default branch.", report.As, report.Folder)
	for _, hook := range report.Hooks {
		p.line(dim.of("  %s", p.path(hook)))
	}
	p.Say("To let one change through anyway, set %s=\"the reason\" for that git command.", githook.OverrideVariable)
}
