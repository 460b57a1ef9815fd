package main

import (
	"slices"
	"strings"
	"testing"

	"hsync/agent/fleet"
)

func (h *host) awaitStatusLine(ending string) {
	h.t.Helper()
	eventually(h.t, "the status line says "+ending, func() bool { return strings.HasSuffix(h.hook("statusline", payload{}), ending+"\n") })
}

func TestStatusAndTheHooksSayWhatIsWaiting(t *testing.T) {
	t.Parallel()
	mac, pc := bundledPair(t)
	mac.run(0, "sync", "--yes")
	mac.run(0, "status").says("Nothing is waiting: everything is everywhere").omits(mac.tree()[:8])
	mac.run(0, "status", "--verbose").says(mac.tree()[:8])
	mac.run(0, "status", "--json").says(`"waiting": []`, mac.tree())

	mac.write(files{"skills/later/SKILL.md": skill("Comes later."), "skills/later/more.md": "More.\n", "rules/extra.md": "Be brief.\n"})
	const unsynced = "2 changes waiting for pc"
	mac.awaitStatusLine("fleet: " + unsynced)
	pc.awaitStatusLine("fleet: " + unsynced)
	saysAll(t, mac.hook("session-start", payload{}), unsynced, "hsync sync")
	said := mac.run(0, "status").says(unsynced, "rule/extra and skill/later", "Run `hsync sync`").stdout
	if strings.Count(said, "✓") != 1 {
		t.Errorf("only the Mac has all that it should:\n%s", said)
	}
	waiting := decoded[fleet.StatusReport](pc.run(0, "status", "--json")).Waiting
	if len(waiting) != 1 || !slices.Equal(waiting[0].Hosts, []string{"pc"}) || waiting[0].Why == "" {
		t.Errorf("%+v", waiting)
	}

	pc.killAgent()
	const away = unsynced + ", last seen "
	mac.run(3, "status").says(away, "when pc wakes")
	eventually(t, "the hook hears that pc is away", func() bool { return strings.Contains(mac.hook("session-start", payload{}), away) })

	pc.startAgent()
	mac.run(0, "sync", "--yes")
	mac.awaitFleet("green")
	saysAll(t, mac.hook("session-start", payload{}))

	// A sync that holds its only change writes nothing, and no digest comes of it.
	mac.write(files{"skills/later/aux.md": "A name that Windows keeps.\n"})
	mac.awaitStatusLine("1 change waiting for pc")
	mac.run(1, "sync", "--yes")
	for _, h := range []*host{mac, pc} {
		h.run(0, "status").says("✗ skill", " held").omits("✓", "change waiting")
		eventually(t, "the status line says what is held", func() bool { return strings.Contains(h.hook("statusline", payload{}), " held") })
	}
}
