package gate_test

import (
	"testing"

	"hsync/agent/gate"
	"hsync/checks"
	"hsync/checks/facts"
)

func TestAHookThatFailsLiveIsOfferedOnlyIfItsFileIsForOneSystem(t *testing.T) {
	ran := checks.Result{ID: "live.crash", Finding: "ran", Component: "hook/ding", Path: "hooks/ding.sh", Status: checks.Fail, Severity: checks.High}
	read := checks.Result{ID: "program.other-system", Finding: "read", Path: ran.Path, Status: checks.Warn, OS: []facts.OS{facts.Windows, facts.Linux}}
	elsewhere := read
	elsewhere.Path = "hooks/other.sh"
	for name, c := range map[string]struct {
		results []checks.Result
		want    string
	}{
		"its file is for the Mac": {[]checks.Result{ran, read}, "hsync only hook/ding --os macos"},
		"another file is":         {[]checks.Result{ran, elsewhere}, ""},
		"no file is":              {[]checks.Result{ran}, ""},
	} {
		report := gate.Report{Verdicts: make([]gate.Verdict, 2)}
		mac, pc := &report.Verdicts[0], &report.Verdicts[1]
		mac.Host, mac.OS = "mac", facts.Darwin
		pc.Host, pc.OS, pc.FailOn, pc.Results = "pc", facts.Windows, checks.High, c.results
		if got := report.OnlyCommand(ran); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
