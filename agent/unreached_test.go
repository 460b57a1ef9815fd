package agent

import (
	"errors"
	"strings"
	"testing"

	"hsync/checks/facts"
	"hsync/transport"
)

func TestTheFirewallRuleSuitsTheHost(t *testing.T) {
	const lan = "192.168.1.20:7500"
	for name, c := range map[string]struct {
		status       HostStatus
		addr, system string
		want         []string
	}{
		"by its digest":        {HostStatus{Cause: TimedOut, OS: facts.Windows}, lan, "", []string{"protocol=TCP localport=7500"}},
		"by its own call":      {HostStatus{Cause: PortRefused}, lan, "darwin", []string{"--unblockapp"}},
		"not by a simulation":  {HostStatus{Cause: Unreachable, OS: facts.Windows, Simulated: true}, lan, "linux", []string{"allow 7500/tcp", "--add-port=7500/tcp"}},
		"of an unknown system": {HostStatus{Cause: TimedOut}, lan, "", []string{"netsh", "socketfilterfw", "ufw", "firewall-cmd"}},
		"not on loopback":      {HostStatus{Cause: PortRefused, OS: facts.Linux}, "127.0.0.1:7500", "", nil},
		"not while it is busy": {HostStatus{Cause: causeOf(errors.Join(transport.ErrTimeout, transport.ErrBusy)), OS: facts.Linux}, lan, "", nil},
		"not once it answers":  {HostStatus{Cause: NotInRoster, OS: facts.Linux}, lan, "", nil},
	} {
		c.status.diagnose(transport.Reach{Addr: c.addr, System: c.system})
		var rules []FirewallRule
		if c.status.Firewall != nil {
			rules = c.status.Firewall.Rules
		}
		if len(rules) != len(c.want) {
			t.Errorf("%s: got %v", name, rules)
			continue
		}
		for i, part := range c.want {
			if !strings.Contains(rules[i].Command, part) {
				t.Errorf("%s: %s lacks %q", name, rules[i].Command, part)
			}
		}
	}
}
