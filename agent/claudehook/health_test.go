package claudehook

import (
	"strings"
	"testing"

	"hsync/agent/internal/health"
	"hsync/agent/internal/waiting"
	"hsync/agent/internal/wire"
)

var (
	mac = health.Host{Name: "mac", Current: true}
	pc  = health.Host{Name: "pc", Current: true}

	unsynced = health.Wait{Cause: waiting.Unsynced, Summary: "1 change waiting for pc", Next: "Run `hsync sync`."}
	away     = health.Wait{Cause: waiting.Away, Summary: "3 changes waiting for pc, last seen Tuesday", Next: "Wake it."}
	held     = health.Wait{Cause: wire.Breaks, Summary: "hook/ding held: osascript is not on Windows", Next: "Mend it."}
)

func TestTheFleetIsGreenOnlyWithACurrentDigestOfEveryRequiredHostAndNothingWaiting(t *testing.T) {
	for _, c := range []struct {
		want  string
		hosts []health.Host
		waits []health.Wait
	}{
		{"fleet unknown", nil, nil},
		{"fleet green", []health.Host{mac, pc}, nil},
		{"fleet unknown: pc", []health.Host{mac, {Name: "pc"}}, nil},
		{"fleet green", []health.Host{mac, {Name: "pc", Optional: true, Failures: 1}}, nil},
		{"fleet red: pc", []health.Host{mac, {Name: "pc", Failures: 1}}, nil},
		{"fleet red: pc", []health.Host{mac, {Name: "pc", Optional: true, Current: true, Failures: 1}, {Name: "box"}}, nil},
		{"fleet unknown: 4 hosts", []health.Host{mac, {Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}, nil},
		{"fleet: 1 change waiting for pc", []health.Host{mac, pc}, []health.Wait{unsynced}},
		{"fleet: hook/ding held: osascript is not on Windows (+1)", []health.Host{mac, pc}, []health.Wait{held, unsynced}},
		{"fleet unknown: pc · 3 changes waiting for pc, last seen Tuesday", []health.Host{mac, {Name: "pc"}}, []health.Wait{away}},
	} {
		if got := fleetSummary(health.Fleet{Hosts: c.hosts, Waiting: c.waits}); got != c.want {
			t.Errorf("%+v gives %q, want %q", c.hosts, got, c.want)
		}
	}
}

func TestOnlyAFleetThatSyncsIsToldToSync(t *testing.T) {
	const closing = " Tell the user once; `hsync status` lists what waits."
	for _, c := range []struct {
		synced bool
		wait   health.Wait
		want   string
	}{
		{true, unsynced, "hsync: 1 change waiting for pc. For the user to do: Run `hsync sync`." + closing},
		{true, away, "hsync: 3 changes waiting for pc, last seen Tuesday. For the user to do: Wake it." + closing},
		{true, health.Wait{Cause: waiting.Unheard, Summary: "no word"}, ""},
		{false, unsynced, "hsync: 1 change waiting for pc." + closing},
		{false, away, ""},
	} {
		if got := sessionLine(health.Fleet{Hosts: []health.Host{mac, pc}, Synced: c.synced, Waiting: []health.Wait{c.wait}}); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

func TestAFileNameStaysOneShortLineOfText(t *testing.T) {
	wait := health.Wait{Cause: wire.Unsent, Summary: "a\n\x1b[2Jb\u202e" + strings.Repeat("c", 5000)}
	f := health.Fleet{Hosts: []health.Host{mac}, Synced: true, Waiting: []health.Wait{wait, wait, wait, wait, wait}}
	for _, said := range []string{fleetSummary(f), sessionLine(f)} {
		if strings.ContainsAny(said, "\n\x1b\u202e") || len(said) > 1000 || !strings.Contains(said, "a [2Jb ccc") {
			t.Errorf("%q", said)
		}
	}
}
