package hosttest

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"

	gocmp "github.com/google/go-cmp/cmp"

	"hsync/agent"
	"hsync/agent/fleet"
	"hsync/agent/gate"
	"hsync/agent/internal/peer"
	"hsync/agent/syncer"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/transport"
)

// Run runs a test of a fleet on synctest's clock, which moves only while every host waits. It must not be parallel.
func Run(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	leaveRealHome(t)
	emptyPools()
	defer emptyPools()
	synctest.Test(t, test)
}

// emptyPools drops the store's compressors, whose channels may not cross the edge of a bubble.
func emptyPools() {
	runtime.GC()
	runtime.GC()
}

// Files maps paths in a harness to their text.
type Files map[string]string

// Machine is a real host in a fleet that lives in one process. Its commands and its agent share only the disk, and
// reach the others through the real encoding. The agent answers calls, and starts nothing by itself. It
// simulates a system, as a host that runs hooks starts processes.
type Machine struct {
	// Host runs the commands.
	Host
	Faults
	Name string

	t       *testing.T
	network network
	// served is the host as its agent has it.
	served *agent.Host
}

// listen is never bound.
const listen = "127.0.0.1:1"

// Pair gives two hosts with the same harness. One simulates macOS and the other Windows.
func Pair(t *testing.T, harness Files) (mac, pc *Machine) {
	t.Helper()
	mac = Found(t, "mac", harness)
	return mac, mac.Add("pc", facts.Windows, harness)
}

// SyncedPair is Pair after a first sync.
func SyncedPair(t *testing.T, harness Files) (mac, pc *Machine) {
	t.Helper()
	mac, pc = Pair(t, harness)
	mac.MustSync()
	return mac, pc
}

// Found starts a fleet of one, which simulates macOS.
func Found(t *testing.T, name string, harness Files) *Machine {
	t.Helper()
	m := newMachine(t, network{}, name, harness)
	m.setUp(fleet.SetupOptions{Name: name, Listen: listen, Simulate: new(facts.Darwin)})
	return m
}

// Add has a new host join through this one. It simulates a system.
func (m *Machine) Add(name string, simulate facts.OS, harness Files) *Machine {
	m.t.Helper()
	added := newMachine(m.t, m.network, name, harness)
	member := added.State.Member
	var err error
	member.Fleet, err = transport.Enrol(m.t.Context(), m.State.Member.Fleet, member.Dir(), transport.Options{Name: name, Listen: listen})
	Must(m.t, err)
	accepted, _, err := m.State.Policy.InForce()
	Must(m.t, err)
	Must(m.t, added.State.Policy.Adopt(m.t.Context(), accepted))
	added.setUp(fleet.SetupOptions{Simulate: &simulate})
	return added
}

func newMachine(t *testing.T, network network, name string, harness Files) *Machine {
	m := &Machine{Name: name, t: t, network: network}
	m.Host = m.open(t.TempDir())
	Must(t, os.MkdirAll(m.State.HarnessDir, 0o755))
	m.Write(harness)
	return m
}

func (m *Machine) open(home string) Host {
	h := openIn(m.t, home)
	h.Syncer.Peers.Agent = func(to transport.HostID) peer.Peer { return peer.Remote(line{m}, to) }
	return h
}

func (m *Machine) setUp(options fleet.SetupOptions) {
	_, err := m.Setup.Init(m.t.Context(), options)
	Must(m.t, err)
	m.Restart()
	m.network[m.ID()] = m
}

// ID is the host's in the roster.
func (m *Machine) ID() transport.HostID { return m.State.Member.Self().ID }

// Write puts files in the harness.
func (m *Machine) Write(files Files) {
	m.t.Helper()
	files.write(m.t, m.State.HarnessDir)
}

func (f Files) write(t *testing.T, dir string) {
	for name, text := range f {
		if runtime.GOOS == "windows" && filepath.Base(name) == "aux.md" {
			t.Skip("this disk cannot hold the name")
		}
		Folder{name: Text(text)}.Write(t, dir)
	}
}

// Dir writes the files to a new folder.
func (f Files) Dir(t *testing.T) string {
	dir := t.TempDir()
	f.write(t, dir)
	return dir
}

// Remove takes files and folders out of the harness.
func (m *Machine) Remove(names ...string) {
	for _, name := range names {
		Must(m.t, os.RemoveAll(filepath.Join(m.State.HarnessDir, name)))
	}
}

// Files reads the whole harness.
func (m *Machine) Files() Files {
	files := Files{}
	for name, file := range FolderAt(m.t, m.State.HarnessDir) {
		files[name] = string(file.Data)
	}
	return files
}

// Holds ends the test unless the harness is these files, later ones in the place of earlier.
func (m *Machine) Holds(layers ...Files) {
	m.t.Helper()
	if diff := gocmp.Diff(Merge(layers...), m.Files()); diff != "" {
		m.t.Fatalf("the harness of %s differs (-want +got):\n%s", m.Name, diff)
	}
}

// Merge gives all the files, later ones in the place of earlier.
func Merge(layers ...Files) Files {
	merged := Files{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// MakeOptional lets the fleet decide without this host.
func (m *Machine) MakeOptional() { Must(m.t, m.Roster.SetOptional(m.t.Context(), m.Name, true)) }

// MustGate runs a gate, and ends the test unless that has the outcome.
func (m *Machine) MustGate(want gate.Outcome, options gate.Options) gate.Report {
	m.t.Helper()
	report, err := m.Gate.Run(m.t.Context(), options)
	if err != nil || report.Outcome != want || report.Green != (want == gate.Green) {
		m.t.Fatalf("the gate on %s is not %s: %+v, %v", m.Name, want, report, err)
	}
	for _, verdict := range report.Verdicts {
		if slices.ContainsFunc(verdict.Results, func(r checks.Result) bool { return r.ID == checks.Crashed.ID }) {
			m.t.Fatalf("a check crashed: %+v", verdict)
		}
	}
	return report
}

// Sync plans a sync and applies it.
func (m *Machine) Sync(options syncer.Options) *syncer.Plan {
	m.t.Helper()
	plan, err := m.Syncer.Plan(m.t.Context(), options)
	Must(m.t, err)
	Must(m.t, plan.Apply(m.t.Context()))
	return plan
}

// MustSync ends the test unless a sync leaves nothing undone.
func (m *Machine) MustSync() *syncer.Plan {
	m.t.Helper()
	plan := m.Sync(syncer.Options{})
	if !plan.Applied || plan.HoldsBack() {
		m.t.Fatalf("the sync on %s is not complete: %s\n%+v", m.Name, plan.Trouble(), plan.Hosts)
	}
	return plan
}

// FinishSync has the agent make a move that it missed, as it does when it hears of a later round.
func (m *Machine) FinishSync(from *Machine) (finished bool, err error) {
	return m.served.Daemon.Mover.FinishSync(m.t.Context(), from.ID())
}

// Restart has the commands and the agent forget all that is not on the disk.
func (m *Machine) Restart() {
	m.Host = m.open(m.State.Home)
	served := m.open(m.State.Home)
	served.State.Serving = true
	Must(m.t, errors.Join(m.State.Member.Require(), served.State.Member.Require()))
	m.served = served.Host
	m.Stopped.Store(false)
}
