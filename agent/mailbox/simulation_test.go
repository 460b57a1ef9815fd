package mailbox_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"hsync/agent/gate"
	"hsync/agent/internal/carrier"
	"hsync/agent/internal/hosttest"
	"hsync/checks/facts"
)

var seeds = flag.Int("seeds", 2, "how many fleets the simulation runs")

// simulation is three real hosts that never meet. Each has its own copy of the folder, which a bad carrier keeps.
type simulation struct {
	*testing.T
	random *rand.Rand
	hosts  []*machine
	dirs   map[*machine]string
	// ever has every file that any host has written, and order their names.
	ever  map[string][]byte
	order []string
	// versions has all that each file's one author has put in it, with "" for none. reached is how far each host has got.
	versions map[string][]string
	reached  map[*machine]map[string]int
}

func TestSimulation(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			hosttest.Run(t, func(t *testing.T) {
				s := newSimulation(t, seed)
				for range 40 {
					s.step()
				}
				s.heal()
			})
		})
	}
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	mac, pc := hosttest.Pair(t, hosttest.Healthy)
	s := &simulation{
		T: t, random: rand.New(rand.NewPCG(seed, 0)), hosts: []*machine{mac, pc, mac.Add("box", facts.Linux, hosttest.Healthy)},
		dirs: map[*machine]string{}, ever: map[string][]byte{}, versions: map[string][]string{}, reached: map[*machine]map[string]int{},
	}
	mac.MustSync()
	for _, host := range s.hosts {
		host.Stopped.Store(true)
		s.dirs[host], s.reached[host] = filepath.Join(t.TempDir(), carrier.FolderName), map[string]int{}
		s.versions[fileOf(host)] = []string{""}
	}
	for _, host := range s.hosts {
		set(t, host, s.dirs[host])
		s.noteFiles(host)
	}
	return s
}

func fileOf(author *machine) string { return "rules/zebra-" + author.Name + ".md" }

func (s *simulation) step() {
	host := s.hosts[s.random.IntN(len(s.hosts))]
	time.Sleep(time.Duration(s.random.IntN(600)) * time.Second)
	if s.random.IntN(4) > 0 {
		s.carryTo(host, true)
	}
	if s.random.IntN(2) == 0 {
		s.edit(host)
	}
	if s.random.IntN(8) == 0 {
		s.gate(host)
	}
	s.sync(host)
}

// edit also deletes, and goes back to an earlier version.
func (s *simulation) edit(host *machine) {
	name := fileOf(host)
	text := fmt.Sprintf("Zebra %d.\n", len(s.versions[name]))
	if s.random.IntN(3) == 0 {
		text = s.versions[name][s.random.IntN(len(s.versions[name]))]
	}
	if text == "" {
		host.Remove(name)
	} else {
		host.Write(files{name: text})
	}
	s.versions[name] = append(s.versions[name], text)
	s.reached[host][name] = len(s.versions[name]) - 1
	s.Logf("%s writes %q", host.Name, text)
}

// gate proposes what the PC alone refuses.
func (s *simulation) gate(host *machine) {
	options := gate.Options{Source: gate.Source{Dir: hosttest.Merge(hosttest.Healthy, hosttest.NotForWindows).Dir(s.T)}}
	report, err := host.Gate.Run(s.Context(), options)
	if err != nil || report.Outcome.Passes() {
		s.Fatalf("the gate on %s passes, or cannot run: %+v, %v", host.Name, report, err)
	}
}

func (s *simulation) sync(host *machine) (done bool) {
	plan := sync(host)
	held := host.Files()
	s.Logf("%s syncs to round %d %s: %q", host.Name, plan.Round().Number, plan.Round().ID().Short(), []string{held[fileOf(s.hosts[0])], held[fileOf(s.hosts[1])], held[fileOf(s.hosts[2])]})
	if len(plan.Conflicts) > 0 || plan.MailboxProblem != "" {
		s.Fatalf("%s has trouble of the carrier's making: %s", host.Name, plan.Trouble())
	}
	for name, versions := range s.versions {
		later := slices.Index(versions[s.reached[host][name]:], held[name])
		if later < 0 {
			s.Fatalf("%s on %s has gone back to %q", name, host.Name, held[name])
		}
		s.reached[host][name] += later
		for _, other := range s.hosts {
			if plan.Applied && !slices.Contains(versions[:s.reached[other][name]+1], held[name]) {
				s.Fatalf("%s takes %s to hold a version of %s that it has never had", host.Name, other.Name, name)
			}
		}
	}
	s.noteFiles(host)
	return plan.Applied
}

// noteFiles puts a host's new files in an order that does not depend on its random keys.
func (s *simulation) noteFiles(host *machine) {
	all := filesIn(s, s.dirs[host])
	for _, reader := range s.hosts {
		for _, kind := range []string{"parcel", "letter"} {
			for name, data := range all {
				if to, _, is := carrier.Name(name).Parts(); !s.wrote(host, name) || to != tagOf(reader) || is != kind {
					continue
				}
				earlier, again := s.ever[name]
				if again && !bytes.Equal(earlier, data) || bytes.Contains(bytes.ToLower(data), []byte("zebra")) {
					s.Fatalf("%s is written twice, or can be read", name)
				}
				if !again {
					s.ever[name], s.order = data, append(s.order, name)
				}
			}
		}
	}
}

func tagOf(host *machine) string { return host.State.Member.Roster().Tag(host.ID()) }

func (s *simulation) wrote(host *machine, name string) bool {
	return carrier.Name(name).Writer() == tagOf(host)
}

// carryTo brings a host the others' files.
func (s *simulation) carryTo(to *machine, badly bool) {
	put := func(name string, data []byte) { must(s.T, os.WriteFile(filepath.Join(s.dirs[to], name), data, 0o600)) }
	current := map[string][]byte{}
	for _, from := range s.hosts {
		for name, data := range filesIn(s, s.dirs[from]) {
			if s.wrote(from, name) {
				current[name] = data
			}
		}
	}
	for name := range filesIn(s, s.dirs[to]) {
		if current[name] == nil {
			must(s.T, os.Remove(filepath.Join(s.dirs[to], name)))
		}
	}
	names := slices.SortedFunc(maps.Keys(current), func(a, b string) int { return s.rank(a) - s.rank(b) })
	dealer := rand.New(rand.NewPCG(s.random.Uint64(), 0))
	for _, name := range names {
		data, fault := bytes.Clone(current[name]), dealer.IntN(14)
		switch {
		case s.wrote(to, name):
		case !badly || fault > 3:
			put(name, data)
		case fault == 0: // late, or withheld
		case fault == 1:
			put(name, data[:len(data)/2])
		case fault == 2:
			data[len(data)/2] ^= 1
			put(name, data)
		case fault == 3:
			put(name+" (conflicted copy)", data)
			put(name, data)
		}
	}
	for _, name := range s.order {
		if badly && dealer.IntN(8) == 0 && current[name] == nil {
			put(name, s.ever[name])
		}
	}
}

func (s *simulation) rank(name string) int { return slices.Index(s.order, name) }

// heal has the carrier work from now on. Every edit must then get everywhere, and the parcels go.
func (s *simulation) heal() {
	for round, quiet := 0, 0; quiet < 2; round++ {
		if round == 12 {
			s.Fatal("the hosts do not settle")
		}
		quiet++
		for _, host := range s.hosts {
			s.carryTo(host, false)
			if !s.sync(host) {
				quiet = 0
			}
		}
	}
	last := files{}
	for name, versions := range s.versions {
		if text := versions[len(versions)-1]; text != "" {
			last[name] = text
		}
	}
	for _, host := range s.hosts {
		host.Holds(hosttest.Healthy, last)
		s.carryTo(host, false)
		exchange(s.T, host)
	}
	for _, host := range s.hosts {
		s.carryTo(host, false)
		exchange(s.T, host)
		if left := slices.DeleteFunc(parcelsIn(s.T, s.dirs[host]), func(name string) bool { return !s.wrote(host, name) }); len(left) > 0 {
			s.Errorf("%s has not cleared away %v", host.Name, left)
		}
	}
}
