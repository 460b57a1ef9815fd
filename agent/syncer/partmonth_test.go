package syncer_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "hsync/agent/internal/hosttest"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/checks/policy"
)

const partSeeds = 8

var (
	someAudiences = []policy.Audience{everywhere, everywhere, onMacs, onHosts("mac"), onHosts("pc"), onHosts("air", "pc"), except("pc"), except("mac")}
	placeables    = []struct{ ref, file, text string }{
		{"hook/ding", "settings.json", "ding.sh"}, {"hook/ding", "hooks/ding.sh", ""}, {"hook/echo", "settings.json", "echo"}, {"skill/notes", notes, ""},
	}
)

// However things are placed, and whoever sleeps through it, each ends up on just its hosts and none is lost.
func TestPlacingAtRandomLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes under Wine, and nothing in it depends on the system")
	}
	for seed := range uint64(partSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			Run(t, func(t *testing.T) { placeAtRandom(t, seed) })
		})
	}
}

func placeAtRandom(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	mac, air, pc := twoMacsAndAPC(t, Merge(Healthy, hooksOn("Stop", "echo hi", "bash ~/.claude/hooks/ding.sh"), Files{"hooks/ding.sh": "exit 0\n"}))
	hosts, placed := []*Machine{mac, air, pc}, map[string]policy.Audience{}
	for step := range 14 {
		host := hosts[random.IntN(3)]
		if host.Stopped.Load() {
			t.Log(host.Name, "wakes")
			host.Restart()
			host.Syncer.Exchange.WithAll(t.Context())
		}
		switch act := random.IntN(6); {
		case act < 3:
			ref, audience := placeables[random.IntN(len(placeables))].ref, someAudiences[random.IntN(len(someAudiences))]
			plan, err := host.Amender.PlanOnly(t.Context(), ref, audience)
			if t.Log(host.Name, "places", ref, "on", audience, err); !reports.Refused(err) {
				Must(t, err)
				Must(t, plan.Apply(t.Context()))
				placed[ref] = audience
			}
		case act == 3:
			t.Log(host.Name, "edits and syncs")
			replaceIn(host, "settings.json", "{", fmt.Sprintf(`{"key%d": true, `, step))
			replaceIn(host, "settings.json", ", }", "}")
			host.Sync(syncer.Options{})
		case act == 4 && !mac.Stopped.Load() && !air.Stopped.Load() && !pc.Stopped.Load():
			t.Log(host.Name, "sleeps")
			host.Stopped.Store(true)
		default:
			t.Log(host.Name, "syncs")
			host.Sync(syncer.Options{})
		}
	}
	for _, host := range hosts {
		host.Restart()
	}
	mac.Sync(syncer.Options{})
	pc.Sync(syncer.Options{})
	t.Log(air.Sync(syncer.Options{}).Hosts)
	for _, thing := range placeables {
		var want []string
		for _, host := range hosts {
			if placed[thing.ref].Includes(host.Name, host.State.System()) {
				want = append(want, host.Name)
			}
		}
		wantIn(t, thing.file, thing.text, strings.Join(want, " "), hosts...)
	}
	wantRest(t, mac)
}
