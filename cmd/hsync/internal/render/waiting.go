package render

import (
	"fmt"
	"slices"
	"strings"

	"hsync/agent/fleet"
)

// waitsShown keeps the answer on one screen.
const waitsShown = 12

// writeWaits answers "is everything everywhere?".
func writeWaits(p *Page, report fleet.StatusReport) {
	if len(report.Waiting) == 0 {
		writeNothingWaits(p, report.Hosts)
	}
	for i, item := range report.Waiting {
		if i == waitsShown && !p.Verbose {
			p.line(dim.of("  and %d more (--verbose shows each)", len(report.Waiting)-i))
			return
		}
		sign := yellow.of("… ")
		if item.Held {
			sign = red.of("✗ ")
		}
		p.wrapped(sign, bold.of("%s", item.Summary))
		switch {
		case len(item.Changes) > 0:
			p.wrapped(indent(2), plain.of("%s (%s)", either(p.Verbose, list(item.Changes), item.What), item.Why))
		case !strings.Contains(item.Summary, item.Why):
			p.wrapped(indent(2), plain.of("%s", item.Why))
		}
		if len(item.Paths) > 0 {
			p.wrapped(indent(2), dim.of("Held together: %s.", either(p.Verbose, list(item.Paths), aFew(item.Paths))))
		}
		if item.Next != "" {
			p.wrapped(green.of("  → "), plain.of("%s", item.Next))
		}
	}
}

// writeNothingWaits gives no tick while a host is silent, as that may have been edited since.
func writeNothingWaits(p *Page, hosts []fleet.HostStatus) {
	silent := slices.DeleteFunc(slices.Clone(hosts), func(host fleet.HostStatus) bool { return host.Self || host.Problem == "" })
	names := mapped(silent, func(host fleet.HostStatus) string { return host.Name })
	switch {
	case len(hosts) == 1:
		p.Say("Nothing is waiting: this is the only host.")
	case len(silent) > 0:
		p.Say("Nothing is waiting, as of the last word from %s.", aFew(names))
	default:
		p.Say("Nothing is waiting: everything is everywhere that it belongs.")
	}
}

// syncCell is a host's cell in the column SYNC.
func syncCell(host fleet.HostStatus) span {
	switch {
	case host.Held+host.Waiting > 0:
		return yellow.of("%s", joined(", ", when(host.Held > 0, fmt.Sprint(host.Held, " held")), when(host.Waiting > 0, fmt.Sprint(host.Waiting, " waiting"))))
	case host.FilesUnknown:
		return yellow.of("unknown")
	case host.Problem != "" && !host.Self:
		return dim.of("nothing waiting")
	}
	return plain.of("up to date")
}
