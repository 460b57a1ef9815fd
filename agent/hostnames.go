package agent

import "hsync/agent/internal/local"

// HostNames lists the roster, or nothing if it cannot be read. Unlike Open it writes nothing, not even to finish an
// interrupted change, so a shell can call it at every key.
func HostNames() (names []string) {
	machine, err := local.Open(local.Options{})
	if err != nil {
		return nil
	}
	h := &Host{machine: machine}
	if paired, _ := h.paired(); paired {
		for _, host := range h.fleet.Roster().Hosts() {
			names = append(names, host.Name)
		}
	}
	return names
}
