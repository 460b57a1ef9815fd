package intent_test

import (
	"strings"
	"testing"

	"hsync/agent/reports"
)

func TestAServerIsNotGivenOnlyToHostsThatLackIt(t *testing.T) {
	withPair(t, func(t *testing.T, mac, pc machine) {
		mac.serve(object{"mv": web("1")})
		_, err := mac.Amender.PlanOnly(t.Context(), "mcp/mv", onHosts("pc"))
		if !reports.Refused(err) || !strings.Contains(err.Error(), "`hsync only mcp/mv --host mac --host pc` and `hsync sync --install`") {
			t.Fatalf("got %v", err)
		}
		mac.place("mcp/mv", onHosts("mac", "pc"))
		mac.install()
		pc.place("mcp/mv", onHosts("pc"))
		mac.install()
		mac.serves(nil)
		pc.serves(object{"mv": web("1")})
	})
}
