package fleet_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"hsync/agent/internal/digests"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/wire"
	"hsync/agent/syncer"
	"hsync/checks/facts"
)

// publishing gives a host's agent the digest that a running one has.
type publishing struct {
	peer.Peer
	host *Machine
}

func (p publishing) Digest(ctx context.Context, _ wire.DigestRequest) (wire.DigestReply, error) {
	accepted, rules, err := p.host.State.Policy.InForce()
	if err != nil {
		return wire.DigestReply{}, err
	}
	digest, err := p.host.Survey.Digests.Own(ctx, rules)
	if err != nil {
		return wire.DigestReply{}, err
	}
	entry, err := p.host.Survey.Digests.Publish(ctx, digest)
	return wire.DigestReply{Digest: new(entry.Pack(digests.Entry{})), Policy: accepted}, err
}

var harness = Merge(Healthy, Files{"settings.json": `{"model": "opus"}`})

// trio is three hosts that have synced.
func trio(t *testing.T) (mac, box, pc *Machine) {
	mac, pc = Pair(t, harness)
	box = mac.Add("box", facts.Linux, harness)
	for _, m := range []*Machine{mac, box, pc} {
		m.Wrap = func(honest peer.Peer) peer.Peer { return publishing{honest, m} }
	}
	mac.MustSync()
	return mac, box, pc
}

func wantWaiting(t *testing.T, on *Machine, want ...string) {
	t.Helper()
	report, err := on.Survey.Status(t.Context())
	Must(t, err)
	var got []string
	for _, item := range report.Waiting {
		got = append(got, item.What+" for "+joinSorted(item.For))
	}
	slices.Sort(got)
	if report.Waiting == nil || !slices.Equal(got, want) {
		t.Fatalf("on %s:\n got %q\nwant %q\n%+v", on.Name, got, want, report.Waiting)
	}
}

func joinSorted(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }

func TestEveryHostGivesTheSameDirection(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, box, pc := trio(t)
		wantWaiting(t, mac)
		pc.MakeOptional()
		pc.Stopped.Store(true)
		mac.Remove("rules/style.md")
		mac.Write(Files{"settings.json": `{"model": "haiku"}`})
		mac.MustSync()
		wantWaiting(t, mac, "model and rule/style for pc")

		pc.Stopped.Store(false)
		pc.Write(NewRule)
		for _, m := range []*Machine{mac, box, pc} {
			wantWaiting(t, m, "model and rule/style for pc", "rule/new for box mac")
		}
		pc.MustSync()
		wantWaiting(t, box)
	})
}

func TestAHostThatJoinedLaterKnowsWhoIsBehind(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, _, pc := trio(t)
		pc.MakeOptional()
		pc.Stopped.Store(true)
		mac.Write(Files{"CLAUDE.md": "Be briefer.\n"})
		mac.MustSync()
		late := mac.Add("late", facts.Linux, nil)
		late.Wrap = func(honest peer.Peer) peer.Peer { return publishing{honest, late} }
		mac.MustSync()
		pc.Stopped.Store(false)
		wantWaiting(t, late, "CLAUDE.md for pc")
	})
}

func TestWhatRolesKeepDifferentDoesNotWait(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, box, pc := trio(t)
		Must(t, mac.Roster.SetRole(t.Context(), "box", "send-only"))
		Must(t, mac.Roster.SetRole(t.Context(), "pc", "receive-only"))
		mac.Write(Files{"CLAUDE.md": "Be briefer.\n", "settings.json": `{"model": "haiku"}`})
		pc.Write(NewRule)
		mac.MustSync()
		for _, m := range []*Machine{mac, box, pc} {
			wantWaiting(t, m)
		}
		box.Write(Files{"settings.json": `{"model": "opus", "language": "french"}`})
		wantWaiting(t, mac, "language for mac pc")
	})
}

func TestALackingValueWaitsUntilItIsSetAndAKeptOneDoesNot(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, box, pc := trio(t)
		withToken := Files{"settings.json": `{"model": "opus", "env": {"API_TOKEN": "` + Token() + `"}}`}
		mac.Write(withToken)
		mac.Sync(syncer.Options{})
		wantWaiting(t, mac, "env.API_TOKEN for box pc")
		box.Write(withToken)
		pc.Write(withToken)
		wantWaiting(t, mac)

		mac.Sync(syncer.Options{})
		mac.Write(harness)
		mac.Sync(syncer.Options{})
		pc.Holds(harness, withToken)
		wantWaiting(t, mac)
	})
}

func TestAWithheldFileWaitsOnEveryHost(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, _, pc := trio(t)
		pc.Write(Files{"rules/leak.md": Token(), "settings.json": `{"model": `})
		report, err := mac.Survey.Status(t.Context())
		Must(t, err)
		var got []string
		for _, item := range report.Waiting {
			got = append(got, item.Summary)
		}
		if want := []string{"rules/leak.md held: it holds a secret on pc", "settings.json held: it does not parse on pc"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAHostThatSleepsRightAfterASyncHasIt(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, _, pc := trio(t)
		wantWaiting(t, mac)
		mac.Write(NewRule)
		mac.MustSync()
		pc.Stopped.Store(true)
		wantWaiting(t, mac)

		pc.Stopped.Store(false)
		Must(t, pc.Survey.Ledger.Forget())
		pc.Remove("rules/new.md")
		wantWaiting(t, mac, "rule/new for pc")
		pc.Stopped.Store(true)
		wantWaiting(t, mac, "rule/new for pc")
	})
}

func TestEveryHostListsAHeldChangeUntilItIsMended(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, box, pc := trio(t)
		mac.Write(Merge(NotForWindows, NewRule))
		mac.Sync(syncer.Options{})
		for _, m := range []*Machine{mac, box, pc} {
			report, err := m.Survey.Status(t.Context())
			Must(t, err)
			if len(report.Waiting) != 1 || !report.Waiting[0].Held || !slices.Equal(report.Waiting[0].Hosts, []string{"pc"}) {
				t.Fatalf("on %s: %+v", m.Name, report.Waiting)
			}
		}
		mac.Remove("skills/notes/aux.md")
		wantWaiting(t, box)
	})
}
