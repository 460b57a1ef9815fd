package transport

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"hsync/transport/internal/lan"
)

func TestHintsNeedNoTimer(t *testing.T) {
	mac := create(t, "mac")
	mac.interval = time.Hour
	pc := mac.start().add("pc")
	pc.interval = time.Hour
	pc.start()
	for n := range uint64(100) {
		mac.node.Announce(Hint{Number: n, Hash: make([]byte, 10*n)}) // the last are too large to gossip
	}
	pc.awaitHint(mac, 99)
}

func TestRejoinAfterRestart(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc").start()
	pc.node.Announce(Hint{Number: 5})
	mac.awaitHint(pc, 5)
	check(t, mac.ping(pc))

	pc.stop()
	mac.node.Announce(Hint{Number: 1})
	pc = pc.command().start()
	check(t, mac.ping(pc))
	pc.awaitHint(mac, 1)
	pc.node.Announce(Hint{Number: 2})
	mac.awaitHint(pc, 2)
	eventually(t, "they gossip", func() bool { return mac.gossipsWith(pc) && pc.gossipsWith(mac) })
}

func TestPeerAtANewAddressIsAccepted(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc").start()
	eventually(t, "they gossip", func() bool { return mac.gossipsWith(pc) })
	pc.stop()
	check(t, pc.update(t.Context(), func(s *state) (err error) {
		s.Listen, err = lan.ListenAddr(anyLoopbackPort)
		return err
	}))
	pc.start().node.Announce(Hint{Number: 1})
	mac.awaitHint(pc, 1)
	check(t, mac.command().ping(pc))
	eventually(t, "they gossip", func() bool { return mac.gossipsWith(pc) })
}

// asleepThroughAJoin returns a stopped host, and a newcomer that it has not heard of.
func asleepThroughAJoin(t *testing.T) (mac, sleeper, newcomer *testHost) {
	mac = create(t, "mac").start()
	sleeper = mac.add("sleeper")
	newcomer = mac.add("newcomer")
	wantNames(t, sleeper.Roster(), "mac sleeper")
	return mac, sleeper, newcomer
}

func TestSleeperCatchesUpByItself(t *testing.T) {
	mac, sleeper, newcomer := asleepThroughAJoin(t)
	sleeper.start()
	eventually(t, "rosters agree", func() bool { return sleeper.Roster().ID() == mac.Roster().ID() })
	newcomer.start().node.Announce(Hint{Number: 3})
	sleeper.awaitHint(newcomer, 3)

	check(t, newcomer.command().Rename(sleeper.id, "laptop"))
	check(t, mac.command().SetOptional(sleeper.id, true))
	eventually(t, "both changes arrive", func() bool { return sleeper.Self() == Host{sleeper.id, "laptop", true} })
}

func TestNewcomerIsAcceptedWhileItsInviterIsAway(t *testing.T) {
	for _, size := range []int{0, 8 << 20} {
		mac, sleeper, newcomer := asleepThroughAJoin(t)
		mac.stop()
		sleeper.start()
		check(t, newcomer.Call(t.Context(), sleeper.id, "echo", strings.Repeat("x", size), nil))
		wantNames(t, sleeper.Roster(), "mac newcomer sleeper")
	}
}

func TestRemoval(t *testing.T) {
	mac := create(t, "mac").start()
	stolen, sleeper := mac.add("stolen").start(), mac.add("sleeper")
	eventually(t, "they gossip", func() bool { return mac.gossipsWith(stolen) })
	check(t, stolen.CatchUp(t.Context(), mac.id))
	wantError(t, mac.Remove(mac.id), "cannot remove itself")

	check(t, mac.command().Remove(stolen.id))
	if err := stolen.ping(mac); !errors.Is(err, ErrNotInRoster) {
		t.Errorf("a removed host's open connection gives %v", err)
	}
	if err := stolen.add("accomplice").ping(mac); !errors.Is(err, ErrNotInRoster) {
		t.Errorf("a host that it then invited gives %v", err)
	}
	if told := mac.newsFor(stolen.id); told.Gossip.Key != nil {
		t.Error("a catching-up that had begun would give it the new gossip key")
	}
	eventually(t, "gossip drops it", func() bool { return !mac.gossipsWith(stolen) })

	sleeper.start()
	eventually(t, "the sleeper has the new key", func() bool {
		return bytes.Equal(sleeper.node.gossip.keys.GetPrimaryKey(), mac.current().Gossip.Key) && sleeper.gossipsWith(mac)
	})
	wantNames(t, sleeper.Roster(), "mac sleeper")
	wantError(t, stolen.ping(sleeper), "not in the roster")
	if bytes.Equal(stolen.current().Gossip.Key, mac.current().Gossip.Key) {
		t.Error("the removed host has the gossip key")
	}
}

func TestGossipCarriesAHintWhereGreetingsCannot(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc").start()
	pc.node.Announce(Hint{Number: 1})
	mac.awaitHint(pc, 1)
	eventually(t, "they gossip", func() bool { return mac.gossipsWith(pc) && pc.gossipsWith(mac) })
	mac.node.link(pc.id).stop()
	pc.node.link(mac.id).stop()
	pc.node.Announce(Hint{Number: 2})
	eventually(t, "gossip brings the note", func() bool {
		return mac.node.link(pc.id).lastNote().Hint.Number == 2
	})
}

func TestIdlePairKeepsInTouchWithoutWriting(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc").start()
	eventually(t, "they gossip", func() bool { return mac.gossipsWith(pc) && pc.gossipsWith(mac) })
	check(t, mac.ping(pc))
	before, later := contents(t, mac.dir), time.Now().Add(5*testInterval)
	eventually(t, "the peer is seen again", func() bool { return mac.LastSeen(pc.id).After(later) })
	check(t, mac.ping(pc))
	if !maps.Equal(before, contents(t, mac.dir)) {
		t.Error("an idle host wrote to disk")
	}
	pc.stop()
	command := mac.command()
	eventually(t, "its leaving is saved", func() bool { return command.LastSeen(pc.id).After(later) })
}

// BenchmarkAnnounce times a hint from one agent until every other has it.
func BenchmarkAnnounce(b *testing.B) {
	for _, size := range []int{2, 50} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			first := create(b, "first")
			first.interval = 0
			first.start()
			var others []*testHost
			for i := range size - 1 {
				others = append(others, first.add(fmt.Sprint("host", i)))
			}
			for _, h := range others {
				h.interval = 0
				check(b, h.CatchUp(b.Context(), first.id))
				h.start()
			}
			for _, h := range others {
				eventually(b, "all gossip", func() bool { return h.node.gossip.list.NumMembers() == size })
			}
			for n := uint64(1); b.Loop(); n++ {
				first.node.Announce(Hint{Number: n})
				for _, h := range others {
					h.awaitHint(first, n)
				}
			}
		})
	}
}
