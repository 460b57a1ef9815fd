package render

import "hsync/agent/mailbox"

// Mailbox says how letters stand with each host.
func Mailbox(p *Page, report mailbox.Report) {
	if report.Problem != "" {
		p.fail("The mailbox %s cannot be used: %s.", p.path(report.Place), report.Problem)
		return
	}
	p.succeed("The mailbox is %s.%s", p.path(report.Place), when(report.Judged > 0, " This host has judged "+counted(report.Judged, "change")+" for others."))
	var unheard []string
	var rows [][]span
	for _, host := range report.Hosts {
		if host.Heard.IsZero() && host.Problem == "" {
			unheard = append(unheard, host.Name)
		}
		if host.Heard.IsZero() {
			continue
		}
		rows = append(rows, []span{
			bold.of("  %s", host.Name), plain.of("wrote %s", ago(host.Heard)),
			dim.of("%s", either(host.Taken, "has taken all from this host", "has yet to take this host's last letter")),
		})
	}
	p.table(rows)
	for _, host := range report.Hosts {
		if host.Problem != "" {
			p.warn("%s: %s.", host.Name, host.Problem)
		}
	}
	if len(unheard) > 0 {
		p.Say("No letter yet from %s. Each host needs `hsync mailbox set` with the same place, unless it joins through that.", list(unheard))
	}
}

// MailboxRemoval says whether this host's files are gone.
func MailboxRemoval(p *Page, removal mailbox.Removal) {
	if removal.Place == "" {
		p.Say("This host has no mailbox.")
		return
	}
	p.succeed("This host no longer uses the mailbox %s.", p.path(removal.Place))
	if removal.Problem != "" {
		p.warn("Its encrypted files are still there: %s.", removal.Problem)
	}
}

func writeMailboxProblem(p *Page, problem string) {
	if problem != "" {
		p.warn("The mailbox cannot be used: %s.", problem)
	}
}
