package render

import (
	"hsync/agent"
)

// Removal says who has yet to hear of a revocation.
func (p *Page) Removal(removal agent.Removal) {
	p.succeed("%s is no longer in the fleet, and its key is revoked.", removal.Host)
	if len(removal.Unaware) > 0 {
		p.warn("No answer from %s. A host trusts the key until its agent is back in touch with one that has heard.",
			list(removal.Unaware))
	}
}

// Roster writes a row for each change of the roster.
func (p *Page) Roster(report agent.RosterReport) {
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
