package intent

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/transport"
)

const simulated = "mcp/db"

// model is a host with one server, whose address is empty while it has none.
type model struct {
	name, address string
	ledger        ledger
	// past has the edits that its server is known to follow from.
	past []string
}

func (m *model) host() Host {
	servers := object{}
	if m.address != "" {
		servers["db"] = object{"type": "http", "url": m.address}
	}
	m.ledger = m.ledger.observe(reading{st: &state.State{}, clientState: nodeOf(object{"mcpServers": servers})}, all, "")
	return Host{ID: transport.HostID(m.name), Name: m.name, Intent: m.ledger.Intent}
}

func fleetOf(models []*model) Fleet {
	fleet := Fleet{Belongs: func(string, string, facts.OS) bool { return true }}
	for _, m := range models {
		fleet.Hosts = append(fleet.Hosts, m.host())
	}
	return fleet
}

// syncModels has the hosts learn, and calls take for each step.
func syncModels(models []*model, take func(*model, Step)) {
	fleet := fleetOf(models)
	agreed := fleet.agreed()
	for i, m := range models {
		m.ledger.Intent = learn(m.ledger.Intent, fleet.news(fleet.Hosts[i], agreed))
		for _, step := range fleet.Steps(fleet.Hosts[i]) {
			take(m, step)
		}
		m.host()
	}
}

func addressIn(step Step) string { return nodeOf(fieldsOf(step.Want.Definition)).Get("url").Text() }

func someOf(random *rand.Rand, models []*model) []*model {
	return slices.DeleteFunc(slices.Clone(models), func(*model) bool { return random.IntN(3) == 0 })
}

func TestNoEditIsOverwrittenByOneThatDidNotFollowIt(t *testing.T) {
	for seed := range uint64(200) {
		random, models := rand.New(rand.NewPCG(seed, 1)), []*model{{name: "a"}, {name: "b"}, {name: "c"}}
		pastOf, removed := map[string][]string{}, map[string]bool{}
		for turn := range 30 {
			switch m := models[random.IntN(len(models))]; random.IntN(8) {
			case 0, 1:
				m.address = fmt.Sprintf("https://h.invalid/%d", turn)
				m.past = append(slices.Clone(m.past), m.address)
				pastOf[m.address] = m.past
			case 2:
				for _, edit := range m.past {
					removed[edit] = removed[edit] || m.address != ""
				}
				m.address = ""
			case 3:
				m.ledger = ledger{}
			default:
				syncModels(someOf(random, models), func(m *model, step Step) {
					if !step.ForClient() || random.IntN(4) == 0 {
						return
					}
					// Whoever makes a server anew after a removal has not seen what was removed, and may still replace it.
					if next := addressIn(step); m.address != "" && !slices.Contains(pastOf[next], m.address) && !removed[m.address] {
						t.Fatalf("seed %d: %s loses %s to %q", seed, m.name, m.address, next)
					}
					m.address = addressIn(step)
					m.past = union(m.past, pastOf[m.address])
				})
			}
		}
	}
}

func TestEditsInTurnArriveWithNoConflict(t *testing.T) {
	addresses := []string{"", "https://h.invalid/x", "https://h.invalid/y"}
	for seed := range uint64(200) {
		random, models := rand.New(rand.NewPCG(seed, 2)), []*model{{name: "a"}, {name: "b"}, {name: "c"}}
		take := func(m *model, step Step) {
			if step.Action == wire.Resolve {
				t.Fatalf("seed %d: a conflict on %s: %+v", seed, m.name, step.Sides)
			}
			m.address = addressIn(step)
		}
		// The owner moves between hosts, and syncs the one left with the one taken up. The third sleeps.
		at, want := models[0], ""
		for range 20 {
			want = addresses[random.IntN(len(addresses))]
			at.address = want
			if next := models[random.IntN(len(models))]; next != at {
				syncModels([]*model{at, next}, take)
				at = next
			} else {
				at.host()
			}
			if at.address != want {
				t.Fatalf("seed %d: %s has %q, want %q", seed, at.name, at.address, want)
			}
		}
		syncModels(models, take)
		if fleet := fleetOf(models); len(fleet.Waits()) > 0 || models[0].address != want || len(fleet.heads(simulated)) > 1 {
			t.Fatalf("seed %d: the hosts end with %+v", seed, fleet.Waits())
		}
	}
}
