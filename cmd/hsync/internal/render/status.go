package render

import (
	"fmt"
	"time"

	"hsync/agent/fleet"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
)

// Status writes a row for each host, what is waiting, and why any host did not answer.
func Status(p *Page, report fleet.StatusReport) {
	rows := [][]span{{dim.of("HOST"), dim.of("SYSTEM"), dim.of("DOCTOR"), dim.of("SYNC"), dim.of("SEEN"), dim.of("%s", when(p.Verbose, "TREE"))}}
	for _, host := range report.Hosts {
		name := bold.of("%s", joined(" ", host.Name, when(host.Self, "(this host)"), when(host.Optional, "(optional)")))
		system := plain.of("%s", systemOf(host.OS, host.Simulated))
		tree := dim.of("%s", when(p.Verbose && host.Reported, host.Tree.Short()))
		rows = append(rows, []span{name, system, health(host), syncCell(host), presence(host), tree})
	}
	p.table(rows)
	if len(report.Dispute) > 0 {
		writeDispute(p, report.Dispute)
		return
	}
	p.Blank()
	writeWaits(p, report)
	for _, host := range report.Hosts {
		writeUnreached(p, host)
		if len(host.Unjudged) > 0 {
			p.warn("%s has neither read to the end nor run %s. `hsync doctor --live` there says more.", host.Name, aFew(host.Unjudged))
		}
		if host.ClientUpdate != nil {
			p.warn("%s `hsync doctor --live` there says more.", host.ClientUpdate.Sentence(host.Name))
		}
	}
}

func health(host fleet.HostStatus) span {
	warnings := when(host.Warnings > 0, counted(host.Warnings, "warning"))
	switch {
	case !host.Reported:
		return yellow.of("? no word yet")
	case host.Online && host.Problem != "":
		return yellow.of("? cannot judge")
	case !host.Green:
		return red.of("✗ %s", joined(", ", counted(host.Failures, "failure"), warnings))
	case len(host.Unjudged) > 0:
		return yellow.of("? %s", joined(", ", "not all judged", warnings))
	case !host.Online && !host.Self && !host.Predicted:
		return dim.of("%s", joined(", ", "was green", warnings))
	case host.Held+host.Waiting > 0:
		return plain.of("%s", joined(", ", "green", warnings))
	}
	return green.of("✓ %s", joined(", ", "green", warnings))
}

func presence(host fleet.HostStatus) span {
	switch {
	case host.Online:
		return plain.of("online")
	case host.Cause == reports.Busy:
		return yellow.of("busy")
	case host.Cause == reports.Disputed:
		return yellow.of("awaits a ruling")
	case host.Self:
		return yellow.of("agent not running")
	case host.Cause == reports.NotInRoster, host.Cause == reports.OtherVersion, host.Cause == reports.Cloned, host.Firewall != nil && host.Firewall.Certain:
		return yellow.of("cannot connect")
	case !host.Letter.IsZero():
		return plain.of("by mailbox, last seen %s", ago(host.Seen))
	}
	return yellow.of("offline, last seen %s", ago(host.Seen))
}

// writeAbsences explains each host that did not answer.
func writeAbsences(p *Page, hosts []fleet.HostStatus) {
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

var causeWords = map[reports.Cause]string{
	reports.PortRefused: "connection refused", reports.TimedOut: "timed out", reports.Unreachable: "no route to host",
}

// writeUnreached says why a host does not connect, and what to do. An optional host that may be asleep needs nothing.
func writeUnreached(p *Page, host fleet.HostStatus) {
	if host.LocalNetwork {
		p.warn("The agent on %s can be called, but its own calls get no route, so it sends nothing. That is how macOS refuses "+
			"a program the local network: on that Mac, %s. If hsync is not listed there, run `hsync agent` in Terminal instead of the service.",
			host.Name, fleet.LocalNetworkAdvice)
	}
	certain := host.Firewall != nil && host.Firewall.Certain
	failure := joined(" at ", causeWords[host.Cause], host.Addr)
	ifFirewall := func(text string) string { return when(host.Firewall != nil, text) }
	switch {
	case host.Self && certain:
		advice := either(len(host.Firewall.Rules) > 0, "Open the firewall here:", "This host listens only on loopback: choose another address with `hsync init --listen`.")
		p.warn("%s cannot reach this host, so gates started there get no verdict from it. %s", aFew(host.Firewall.Blocks), advice)
	case host.Self, host.Problem == "", host.Optional && host.Cause.MayBeAsleep() && !certain:
		return
	case !host.Letter.IsZero() && !certain:
		// Any other reason why its letter does not count is among what waits.
		if time.Since(host.Letter).Abs() > mailbox.LetterLife {
			p.warn("%s is away, and its last letter is too old to count as its answer.", host.Name)
		}
		return
	case host.Online:
		p.warn("%s answered that %s.", host.Name, host.Problem)
	case certain:
		p.warn("%s reaches this host, but calls to it are blocked (%s). Open the firewall there:", host.Name, failure)
	case host.Cause == reports.Busy:
		p.warn("%s: %s. Try again in a moment, or see its log.", host.Name, host.Problem)
	case host.Cause == reports.PortRefused:
		p.warn("%s: %s. Start `hsync agent` there.%s", host.Name, failure, ifFirewall(" If it is running, open the firewall there:"))
	case host.Cause.MayBeAsleep():
		p.warn("%s: %s. It may be asleep or away.%s", host.Name, failure, ifFirewall(" If not, open the firewall there:"))
	case host.Cause == reports.NoAddress:
		p.warn("%s: %s. Start `hsync agent` on both hosts, on one network.", host.Name, host.Problem)
	case host.Cause == reports.NotInRoster:
		p.warn("%s: %s. To return, stop the agent here and run `hsync join --new-key CODE`.", host.Name, host.Problem)
	default:
		p.warn("%s: %s.", host.Name, host.Problem)
	}
	if host.Firewall != nil {
		for _, rule := range host.Firewall.Rules {
			p.line(dim.of("    %s: ", rule.Firewall), plain.of("%s", rule.Command))
		}
	}
}
