package render

import (
	"fmt"
	"strings"
	"time"

	"hsync/agent"
)

const leftBehindShown = 20

// Setup welcomes a host after init or join.
func (p *Page) Setup(report agent.SetupReport) {
	name := joined(" ", report.Name, when(report.Simulated != "", "("+systemOf(report.Simulated, true)+")"))
	if len(report.Peers) > 0 {
		p.succeed("This host is %s, paired with %s.", name, list(report.Peers))
	} else {
		p.succeed("This host is %s.", name)
	}
	switch {
	case report.Tree.IsZero():
		p.Say("There is no harness at %s.", p.path(report.Harness))
	case report.Files == 0:
		p.Say("The harness in %s is empty so far.", p.path(report.Harness))
	default:
		p.Say("Harness: %s in %s, tree %s.", counted(report.Files, "file"), p.path(report.Harness), report.Tree.Short())
	}
	p.unknown(report.Unknown)
	p.unacceptedPolicy(report.PolicyUnaccepted)
	if left := report.LeftBehind; len(left) > 0 {
		more := when(len(left) > leftBehindShown, fmt.Sprintf(" and %d more (--json lists them)", len(left)-leftBehindShown))
		p.Say("Stays on this host: %s%s", strings.Join(left[:min(len(left), leftBehindShown)], ", "), more)
	}
	p.Blank()
	next := "`hsync invite` adds another machine."
	if len(report.Peers) > 0 {
		next = "`hsync parity` shows the gaps, and `hsync sync` closes them."
	}
	switch report.AgentAddr {
	case "":
		p.Say("Next: start the agent here, with `hsync service install` or `hsync agent`. Then %s", next)
	case report.Addr:
		p.Say("The agent is running, and needs no restart. %s", next)
	default:
		p.warn("The agent still listens on %s. Restart it to move to %s: stop and start `hsync agent`, or run `hsync service install` again with the same flags.",
			report.AgentAddr, report.Addr)
	}
}

// Invitation says what to type on the other machine.
func (p *Page) Invitation(invitation agent.Invitation) {
	p.Say("On the other machine, run:")
	p.Blank()
	p.line(bold.of("    hsync join %s --addr %s", invitation.Code, invitation.Addr))
	p.Blank()
	p.Say("The code works once, for %s. On the same network --addr can be left out. A paired host is trusted to run code on this one.",
		counted(int(time.Until(invitation.Expires).Round(time.Minute).Minutes()), "minute"))
	if !invitation.AgentRunning {
		p.warn("The agent is not running here. Start it, with `hsync service install` or `hsync agent`, before the other machine joins.")
	}
}

// Status writes a row for each host, and why any did not answer.
func (p *Page) Status(report agent.StatusReport) {
	rows := [][]span{{dim.of("HOST"), dim.of("SYSTEM"), dim.of("DOCTOR"), dim.of("TREE"), dim.of("SEEN")}}
	for _, host := range report.Hosts {
		tree := plain.of("%s", when(host.Reported, host.Tree.Short()))
		if host.Reported && host.Tree != report.Hosts[0].Tree {
			tree = yellow.of("%s differs", tree.text)
		}
		name := joined(" ", host.Name, when(host.Self, "(this host)"), when(host.Optional, "(optional)"))
		rows = append(rows, []span{bold.of("%s", name), plain.of("%s", systemOf(host.OS, host.Simulated)), health(host), tree, presence(host)})
	}
	p.table(rows)
	for _, host := range report.Hosts {
		p.unreached(host)
	}
}

func health(host agent.HostStatus) span {
	warnings := when(host.Warnings > 0, counted(host.Warnings, "warning"))
	switch {
	case !host.Reported:
		return yellow.of("? no word yet")
	case host.Online && host.Problem != "":
		return yellow.of("? cannot judge")
	case !host.Green:
		return red.of("✗ %s", joined(", ", counted(host.Failures, "failure"), warnings))
	case !host.Online && !host.Self && !host.Predicted:
		return dim.of("%s", joined(", ", "was green", warnings))
	}
	return green.of("✓ %s", joined(", ", "green", warnings))
}

func presence(host agent.HostStatus) span {
	switch {
	case host.Online:
		return plain.of("online")
	case host.Cause == agent.Busy:
		return yellow.of("busy")
	case host.Self:
		return yellow.of("agent not running")
	case host.Cause == agent.NotInRoster, host.Cause == agent.OtherVersion, host.Cause == agent.Cloned, host.Firewall != nil && host.Firewall.Certain:
		return yellow.of("cannot connect")
	}
	return yellow.of("offline, last seen %s", ago(host.Seen))
}

// absences explains each host that did not answer.
func (p *Page) absences(hosts []agent.HostStatus) {
	for _, host := range hosts {
		if host.Problem == "" || host.Self {
			continue
		}
		if host.Online {
			p.warn("%s answered that %s.", host.Name, host.Problem)
			continue
		}
		shown := "It has never reported: is `hsync agent` running there?"
		if host.Reported {
			shown = fmt.Sprintf("This is its last digest; it was last seen %s.", ago(host.Seen))
		}
		p.warn("%s did not answer (%s). %s", host.Name, host.Problem, shown)
	}
}

// GitHooks says what is now guarded.
func (p *Page) GitHooks(report agent.HooksReport) {
	p.succeed("Changes to the %s harness in %q are now gated before they reach the default branch.", report.As, report.Folder)
	for _, hook := range report.Hooks {
		p.line(dim.of("  %s", p.path(hook)))
	}
	p.Say("To let one change through anyway, set %s=\"the reason\" for that git command.", agent.OverrideVariable)
}
