//go:build linux && netns

// These tests run real agent processes, with the default timers, in network namespaces that have no route
// out. They need root and iproute2: go test -tags netns -run Network -v ./transport

package transport

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const roleVariable = "TRANSPORT_TEST_ROLE"

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		if err := play(role, os.Args[1], os.Args[2:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// play is the whole of a child process.
func play(role, dir string, args []string) error {
	if role == "join" {
		_, err := Join(context.Background(), dir, Options{Name: "b"}, args[0], "")
		return err
	}
	f := must(Open(dir))
	if role == "call" {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		return f.Call(ctx, HostID(args[0]), "echo", "", nil)
	}
	node := must(f.Listen(Config{
		Handlers: map[string]Handler{"echo": echo},
		OnHint:   func(_ HostID, h Hint) { _ = os.WriteFile(filepath.Join(dir, "heard"), h.Hash, 0o600) },
	}))
	for last := ""; ; time.Sleep(10 * time.Millisecond) {
		if word, _ := os.ReadFile(filepath.Join(dir, "say")); string(word) != last {
			last = string(word)
			node.Announce(Hint{Hash: word})
		}
	}
}

type machine struct {
	t                    *testing.T
	ns, hub, port, state string
}

func ip(t *testing.T, format string, args ...any) {
	t.Helper()
	line := fmt.Sprintf(format, args...)
	if out, err := exec.Command("ip", strings.Fields(line)...).CombinedOutput(); err != nil {
		t.Fatalf("ip %s: %v: %s", line, err, out)
	}
}

func namespace(t *testing.T, name string) string {
	ns := fmt.Sprintf("hsync-%d-%s", os.Getpid(), name)
	ip(t, "netns add %s", ns)
	t.Cleanup(func() { ip(t, "netns del %s", ns) })
	return ns
}

func newMachine(t *testing.T, hub string, n int) machine {
	m := machine{t, namespace(t, strconv.Itoa(n)), hub, fmt.Sprint("p", n), t.TempDir()}
	ip(t, "-n %s link add %s type veth peer name eth0 netns %s", hub, m.port, m.ns)
	ip(t, "-n %s link set %s master br0 up", hub, m.port)
	// A second interface that leads nowhere, listed first.
	ip(t, "-n %s link add dead0 type veth peer name dead1", m.ns)
	ip(t, "-n %s addr add 10.%d.0.1/24 dev dead0", m.ns, n)
	for _, link := range []string{"lo", "eth0", "dead0", "dead1"} {
		ip(t, "-n %s link set %s up", m.ns, link)
	}
	m.moveTo(n)
	return m
}

func (m machine) moveTo(n int) {
	ip(m.t, "-n %s addr flush dev eth0", m.ns)
	ip(m.t, "-n %s addr add 10.77.0.%d/24 dev eth0", m.ns, n)
	ip(m.t, "-n %s route replace 224.0.0.0/4 dev eth0", m.ns)
}

func (m machine) cut()  { ip(m.t, "-n %s link set %s nomaster", m.hub, m.port) }
func (m machine) heal() { ip(m.t, "-n %s link set %s master br0", m.hub, m.port) }

func (m machine) command(role string, args ...string) *exec.Cmd {
	cmd := exec.Command("ip", append([]string{"netns", "exec", m.ns, must(os.Executable()), m.state}, args...)...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

func (m machine) run(role string, args ...string) error {
	if out, err := m.command(role, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %s", role, out)
	}
	return nil
}

func (m machine) startAgent() *os.Process {
	cmd := m.command("agent")
	cmd.Stderr = os.Stderr
	check(m.t, cmd.Start())
	m.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process
}

func TestNetwork(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("network namespaces need root")
	}
	hub := namespace(t, "hub")
	ip(t, "-n %s link add br0 up type bridge mcast_snooping 0", hub)
	a, b := newMachine(t, hub, 1), newMachine(t, hub, 2)
	fleet := must(Create(a.state, Options{Name: "a"}))
	a.startAgent()
	check(t, b.run("join", must(fleet.Invite(time.Minute))))
	agent := b.startAgent()
	peer, _ := fleet.Roster().Find("b")

	// through has both speak during a fault, and waits until each has heard the other once it has ended.
	through := func(fault string, lasts time.Duration, end func()) {
		for _, m := range []machine{a, b} {
			check(t, os.WriteFile(filepath.Join(m.state, "say"), []byte(fault), 0o600))
		}
		time.Sleep(lasts)
		end()
		ended := time.Now()
		for _, m := range []machine{a, b} {
			eventually(t, "they meet after "+fault, func() bool {
				heard, _ := os.ReadFile(filepath.Join(m.state, "heard"))
				return string(heard) == fault
			})
		}
		t.Logf("%s: in touch after %v", fault, time.Since(ended).Round(10*time.Millisecond))
		check(t, a.run("call", string(peer.ID)))
		check(t, b.run("call", string(fleet.id)))
	}
	through("pairing", 0, func() {})

	b.cut()
	through("a partition", 15*time.Second, b.heal)

	check(t, agent.Signal(syscall.SIGSTOP))
	wantError(t, a.run("call", string(peer.ID)), "timed out")
	b.cut()
	through("sleep and a new address", 12*time.Second, func() {
		b.moveTo(12)
		b.heal()
		check(t, agent.Signal(syscall.SIGCONT))
	})

	b.cut()
	through("new addresses for both", time.Second, func() {
		a.moveTo(21)
		b.moveTo(22)
		b.heal()
	})

	check(t, agent.Kill())
	a.moveTo(31)
	eventually(t, "a command with no agent finds a peer that moved", func() bool { return b.run("call", string(fleet.id)) == nil })
}
