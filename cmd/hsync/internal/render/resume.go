package render

import "hsync/agent/syncer"

// Resumption writes why this host is paused, and what going on would send.
func Resumption(p *Page, resumption *syncer.Resumption) {
	if resumption.Why == "" {
		p.succeed("Git does not pause this host.")
		return
	}
	p.warn("This host is paused, as %s.", resumption.Why)
	if len(resumption.Files) == 0 {
		p.Say("Going on syncs it in that state from now on. It has nothing to send.")
		return
	}
	p.Say("Going on syncs it in that state from now on. The other hosts get these as they are here, or lose those that are gone:")
	for _, file := range resumption.Files {
		p.line(indent(2), cyan.of("%s", file))
	}
}
