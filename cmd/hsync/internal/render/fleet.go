package render

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"hsync/agent/fleet"
)

const leftBehindShown = 20

// Setup welcomes a host after init or join.
func Setup(p *Page, report fleet.SetupReport) {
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
		p.Say("Harness: %s in %s%s.", counted(report.Files, "file"), p.path(report.Harness), when(p.Verbose, ", tree "+report.Tree.Short()))
	}
	writeUnknown(p, report.Unknown)
	writeUnacceptedPolicy(p, report.PolicyUnaccepted)
	if left := report.LeftBehind; len(left) > 0 {
		more := when(len(left) > leftBehindShown, fmt.Sprintf(" and %d more (--json lists them)", len(left)-leftBehindShown))
		p.Say("Stays on this host: %s%s", strings.Join(left[:min(len(left), leftBehindShown)], ", "), more)
	}
	p.Blank()
	next := "`hsync invite` adds another machine."
	if len(report.Peers) > 0 {
		next = "`hsync parity` shows the gaps, and `hsync sync` closes them."
	}
	switch {
	case report.AgentAddr == "":
		p.Say("Next: start the agent here, with `hsync service install` or `hsync agent`. Then %s", next)
	case report.HarnessMoved:
		p.warn("The agent still looks in the old place. Stop and start `hsync agent`, or run `hsync service install` again with the same flags.")
	case report.AgentAddr == report.Addr:
		p.Say("The agent is running, and needs no restart. %s", next)
	default:
		p.warn("The agent still listens on %s. Restart it to move to %s: stop and start `hsync agent`, or run `hsync service install` again with the same flags.",
			report.AgentAddr, report.Addr)
	}
}

// Invitation says what to type on the other machine.
func Invitation(p *Page, invitation fleet.Invitation) {
	p.Say("On the other machine, run:")
	p.Blank()
	if invitation.Mailbox != "" {
		p.line(bold.of("    hsync join %s --mailbox PLACE", invitation.Code))
		p.Blank()
		p.Say("PLACE is where that machine finds %s. This host answers when its agent, a sync or `hsync mailbox exchange` next runs, "+
			"and the same command then completes the join. The code works once, until %s. A paired host is trusted to run code on this one.",
			p.path(invitation.Mailbox), invitation.Expires.Local().Format(time.DateOnly))
		return
	}
	p.line(bold.of("    hsync join %s --addr %s", invitation.Code, invitation.Addr))
	p.Blank()
	p.Say("The code works once, for %s. On the same network --addr can be left out. A paired host is trusted to run code on this one.",
		counted(int(time.Until(invitation.Expires).Round(time.Minute).Minutes()), "minute"))
	if !invitation.AgentRunning {
		p.warn("The agent is not running here. Start it, with `hsync service install` or `hsync agent`, before the other machine joins.")
	}
}

// plainName means the same to every shell.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

// Removal says who has yet to hear of a revocation.
func Removal(p *Page, removal fleet.Removal) {
	p.succeed("%s is no longer in the fleet, and its key is revoked.", removal.Host)
	if removal.Ruling {
		p.Say("This host gives verdicts and syncs again. What %s synced here stays: look through `hsync log` before the next sync. "+
			"Any other host that has heard of the dispute needs the same ruling.", removal.Host)
	}
	if len(removal.Unaware) > 0 {
		p.warn("No answer from %s. A host trusts the key until its agent is back in touch with one that has heard, or it reads a letter from one.",
			list(removal.Unaware))
	}
}

// writeDispute says how to rule between two hosts.
func writeDispute(p *Page, hosts []fleet.DisputedHost) {
	p.fail("%s and %s have each removed the other, so one of the keys may be stolen. This host gives no verdict and does not sync "+
		"until you say here which is out:", hosts[0].Name, hosts[1].Name)
	for _, host := range hosts {
		word := either(plainName.MatchString(host.Name), host.Name, string(host.ID))
		p.line(plain.of("    hsync host remove %s", word), dim.of("    # %s has the key %.10s", host.Name, host.ID))
	}
}

// Roster writes a row for each change of the roster.
func Roster(p *Page, report fleet.RosterReport) {
	rows := [][]span{{dim.of("WHEN"), dim.of("HOST"), dim.of("CHANGE"), dim.of("BY"), dim.of("KEY")}}
	for _, change := range report.Changes {
		what := plain.of("%s", joined(" to ", change.What, change.To))
		if change.Void {
			what = yellow.of("%s (void: its signer was removed)", what.text)
		}
		moment := when(!change.Time.IsZero(), change.Time.Local().Format("2006-01-02 15:04"))
		rows = append(rows, []span{plain.of("%s", moment), bold.of("%s", change.Host), what, plain.of("%s", change.By), dim.of("%.10s", change.ID)})
	}
	p.table(rows)
}
