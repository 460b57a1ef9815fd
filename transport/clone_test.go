package transport

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"hsync/transport/internal/machine"
)

// clone copies a host's state folder, and gives the copy a port of its own as another machine would.
func (h *testHost) clone() *testHost {
	dir := h.t.TempDir()
	for _, name := range []string{"fleet.cbor", "peers.cbor"} {
		check(h.t, os.WriteFile(dir+"/"+name, must(os.ReadFile(h.dir+"/"+name)), 0o644))
	}
	f, err := Open(dir)
	twin := wrap(h.t, f, err)
	check(h.t, twin.SetListen(anyLoopbackPort))
	return twin
}

func (h *testHost) fromAnotherMachine() *testHost {
	if machine.Mark() == "" {
		h.t.Skip("this system has no machine id")
	}
	check(h.t, h.update(h.t.Context(), func(s *state) error {
		s.Machine = "another"
		return nil
	}))
	return h
}

func TestACopiedFolderNeitherCallsNorListens(t *testing.T) {
	mac := create(t, "mac").start()
	copied := mac.add("pc").clone().fromAnotherMachine()
	if err := copied.ping(mac); !errors.Is(err, ErrCloned) {
		t.Errorf("a call gives %v", err)
	}
	_, err := copied.Listen(Config{})
	wantError(t, err, "copied from another machine, with the key of pc")
	check(t, copied.Claim())
	check(t, copied.start().ping(mac))
}

func TestACopiedFolderJoinsWithAKeyOfItsOwn(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc")
	copied := pc.clone().fromAnotherMachine()
	f, err := Join(t.Context(), copied.dir, Options{Name: "laptop", Listen: anyLoopbackPort}, mac.invite(), mac.Addr())
	check(t, wrap(t, f, err).ping(mac))
	wantNames(t, mac.Roster(), "laptop mac pc")
	check(t, pc.ping(mac))
}

func TestTwoAgentsWithOneKeyAreNotBelieved(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc").start()
	pc.node.Announce(Hint{Number: 1})
	mac.awaitHint(pc, 1)
	twin := pc.clone().start()
	eventually(t, "the twin is noticed", func() bool { return errors.Is(mac.command().ping(pc), ErrCloned) })
	wantError(t, pc.ping(mac), "another machine has this host's key")
	wantError(t, twin.ping(mac), "join --new-key")

	_, err := Join(t.Context(), twin.dir, Options{NewKey: true}, mac.invite(), mac.Addr())
	wantError(t, err, "stop it first")
	twin.stop()
	f, err := Join(t.Context(), twin.dir, Options{Name: "vm", Listen: anyLoopbackPort, NewKey: true}, mac.invite(), mac.Addr())
	vm := wrap(t, f, err).start()
	eventually(t, "all three are believed", func() bool { return errors.Join(mac.ping(pc), pc.ping(mac), mac.ping(vm)) == nil })
}

func TestANewKeyKeepsTheNameAndTheAddress(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc")
	listen := pc.current().Listen
	check(t, mac.Remove(pc.id))
	f, err := Join(t.Context(), pc.dir, Options{NewKey: true}, mac.invite(), mac.Addr())
	back := wrap(t, f, err)
	if back.id == pc.id || back.current().Listen != listen {
		t.Errorf("%s on %s came back as %s on %s", pc.id, listen, back.id, back.current().Listen)
	}
	wantNames(t, mac.Roster(), "mac pc")
}

func TestARestartAtANewAddressIsNoTwin(t *testing.T) {
	mac := create(t, "mac").start()
	pc := mac.add("pc").start()
	before := pc.Addr()
	pc.stop()
	check(t, pc.SetListen(anyLoopbackPort))
	pc.start()
	for _, at := range [][2]string{{before, pc.Addr()}, {pc.Addr(), pc.Addr()}, {mac.Addr(), pc.Addr()}} {
		mac.node.confirmTwins(pc.Self(), at)
	}
	check(t, mac.twinned(pc.id))
}

func TestAKeyIsForItsOwnerAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has access lists, which package durable tests")
	}
	mac := create(t, "mac").start()
	for _, path := range []string{mac.state.path, mac.add("pc").clone().state.path} {
		if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}
