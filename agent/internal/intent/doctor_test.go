package intent_test

import (
	"fmt"
	"strings"
	"testing"

	"hsync/agent/gate"
	"hsync/agent/internal/hosttest"
	"hsync/checks/policy"
)

func python(module string) object {
	return object{"command": "python3", "args": []string{"-m", module}}
}

func TestAServerThatWouldTurnAHostRedWaits(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		laptop := mac.addLaptop()
		mac.serve(object{"db": web("1")})
		mac.install()
		mac.serve(object{"db": python("db"), "new": python("new"), "web": web("1")})
		mac.place("mcp/new", policy.Audience{Except: []string{"laptop"}})
		plan := mac.install("pc add mcp/new: program.python-name", "pc change mcp/db: program.python-name")
		if !plan.InstallsWait(false) {
			t.Error("the sync counts as complete")
		}
		pc.serves(object{"db": web("1"), "web": web("1")})
		laptop.serves(object{"db": python("db"), "web": web("1")})
		if got := waits(t, mac, pc); !strings.Contains(got, "uv run. Or keep it from pc with `hsync only mcp/db --except pc`") {
			t.Errorf("status says %q", got)
		}
		if said := fmt.Sprint(plan.Hosts); !strings.Contains(said, "`hsync only mcp/new --except laptop --except pc`") {
			t.Errorf("the sync says %s", said)
		}
	})
}

func TestAServerIsBlamedOnlyForOpenFailuresThatItAdds(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.serve(object{"db": python("db")})
		pc.serve(object{"db": python("db")})
		mac.install()
		changed := object{"db": python("db2"), "web": web("1")}
		mac.serve(changed)
		mac.install()
		pc.serves(changed)
	})
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.Write(hosttest.Files{"hsync.toml": "[[waiver]]\nid = \"program.python-name\"\npath = \"~/.claude.json\"\nreason = \"It is there.\"\n"})
		mac.MustGate(gate.Green, gate.Options{AcceptPolicy: true})
		mac.serve(object{"db": python("db")})
		mac.install()
		pc.serves(object{"db": python("db")})
	})
}
