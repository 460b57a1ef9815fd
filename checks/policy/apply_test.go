package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hsync/checks"
	"hsync/checks/facts"
)

var today = time.Date(2027, 3, 31, 23, 59, 0, 0, time.UTC)

func failure(id, path, finding string) checks.Result {
	return checks.Result{ID: id, Path: path, Finding: finding, Severity: checks.High, Status: checks.Fail, Hint: "Mend it."}
}

func TestWaiverNamesOneFinding(t *testing.T) {
	policy := mustParse(t, "[[waiver]]\nid = 'a.b'\npath = 'x.sh'\nfinding = 'f1'\nreason = 'known'")
	results := []checks.Result{failure("a.b", "x.sh", "f1"), failure("a.b", "x.sh", "f2")}
	results[1].Waived = "by a peer's policy"
	got := policy.Apply(results, "mac", facts.Darwin, today)
	if got[0].Waived != "known" || got[1].Waived != "" {
		t.Errorf("got %+v", got)
	}
	if results[0].Waived != "" || results[1].Waived == "" {
		t.Error("the input was changed")
	}
}

func TestWaiverWithoutFindingHoldsWhileUnique(t *testing.T) {
	policy := mustParse(t, "[[waiver]]\nid = 'a.b'\npath = 'hooks\\x.sh'\nreason = 'known'")
	results := []checks.Result{failure("a.b", "hooks/x.sh", "f1"), failure("a.b", "hooks/y.sh", "f2")}
	if got := policy.Apply(results, "", facts.Linux, today); got[0].Waived == "" || got[1].Waived != "" {
		t.Errorf("got %+v", got)
	}
	results[1].Path = "hooks/x.sh"
	for _, got := range policy.Apply(results, "", facts.Linux, today) {
		if got.Waived != "" || !strings.Contains(got.Hint, "more than one") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestExpiry(t *testing.T) {
	policy := mustParse(t, "[[waiver]]\nid = 'a.b'\nfinding = 'f1'\nreason = 'known'\nexpires = 2027-03-31")
	results := []checks.Result{failure("a.b", "x.sh", "f1")}
	if got := policy.Apply(results, "", facts.Linux, today.In(time.FixedZone("", 9*3600))); got[0].Waived == "" {
		t.Error("a waiver holds through its last day, in any time zone")
	}
	for range 2 {
		results = policy.Apply(results, "", facts.Linux, today.Add(time.Minute))
		if results[0].Waived != "" || results[0].Hint != "Mend it. Its waiver in hsync.toml expired after 2027-03-31." {
			t.Errorf("got %+v", results[0])
		}
	}
}

func TestCrashCannotBeWaived(t *testing.T) {
	policy := mustParse(t, "[[waiver]]\nid = 'doctor.crashed'\nreason = 'known'")
	if checks.Green(policy.Apply([]checks.Result{failure(checks.Crashed.ID, "", "f")}, "", facts.Linux, today), checks.High) {
		t.Error("green")
	}
}

func TestReasonIsRedacted(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	policy := mustParse(t, "[[waiver]]\nid = 'a.b'\nreason = 'uses "+token+"'")
	if got := policy.Apply([]checks.Result{failure("a.b", "", "f")}, "", facts.Linux, today)[0]; got.Waived == "" || strings.Contains(got.Waived, token) {
		t.Errorf("got %q", got.Waived)
	}
}

func TestRoutes(t *testing.T) {
	policy := mustParse(t, "[routes]\n'hook.*' = 'ops'\nhook.timeout = 'timers'\n'skills/billing' = 'billing'")
	for _, c := range [][3]string{
		{"hook.missing", "settings.json", "ops"},
		{"hook.timeout", "settings.json", "timers"},
		{"hook.missing", "skills/billing/SKILL.md", "billing"},
		{"skill.name", "plugins/cache/market/p/1.0/skills/s/SKILL.md", "plugin author"},
		{"plugin.path", "plugins/installed_plugins.json", "owner"},
	} {
		if got := policy.Apply([]checks.Result{failure(c[0], c[1], "f")}, "", facts.Linux, today)[0].Route; got != c[2] {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestOnly(t *testing.T) {
	policy := mustParse(t, "[[only]]\nos = 'macOS'\npaths = ['mac', 'both']\n[[only]]\nhost = 'PC'\npaths = ['mac/shared', 'both']")
	inProject := failure("a.b", "mac/x", "project")
	inProject.Project = "/shop"
	results := []checks.Result{failure("a.b", "mac/x", "x"), failure("a.b", "mac/shared", "shared"), failure("a.b", "both", "both"), inProject}
	for _, c := range []struct {
		host           string
		os             facts.OS
		kept, excluded []string
	}{
		{"air", facts.Darwin, []string{"x", "shared", "both", "project"}, []string{"mac/shared"}},
		{"pc", facts.Windows, []string{"shared", "both", "project"}, []string{"mac"}},
		{"", facts.Linux, []string{"project"}, []string{"both", "mac", "mac/shared"}},
	} {
		var kept []string
		for _, result := range policy.Apply(results, c.host, c.os, today) {
			kept = append(kept, result.Finding)
		}
		if excluded := policy.Excluded(c.host, c.os); !slices.Equal(kept, c.kept) || !slices.Equal(excluded, c.excluded) {
			t.Errorf("%s: kept %v, excluded %v", c.os, kept, excluded)
		}
	}
}

func TestLoosens(t *testing.T) {
	const (
		waiver = "[[waiver]]\nid = 'a.b'\npath = 'x'\nreason = 'r'\n"
		mac    = "[[only]]\nos = 'mac'\npaths = 'hooks/'\n"
		pc     = "[[only]]\nhost = 'pc'\npaths = 'hooks/x'\n"
	)
	for _, c := range []struct {
		strict, loose, want string
	}{
		{"", "fail_on = 'critical'", "fail_on rises from high to critical, so high failures pass"},
		{"", waiver, `"a.b" in "x" is now waived for good, because "r"`},
		{waiver + "expires = 2027-01-01", waiver + "expires = 2028-01-01", `"a.b" in "x" is now waived until 2028-01-01 instead of until 2027-01-01, because "r"`},
		{"", "files.ignore = 'a'", `"a" is now ignored`},
		{"", "files.not_secret = 'a'", `"a" now travels even if it seems to hold a secret`},
		{"live.require = true", "", "live checks are no longer required"},
		{"", "live.exempt = 'guard'", `"hook/guard" is now exempt from live checks`},
		{"", "live.mcp = 'mcp/*'", `"mcp/*" may now be started or contacted, confined or not`},
		{"live.stores = '~/a.db'", "", `"~/a.db" is no longer searched for what a probe left`},
		{"[[expect]]\nhook = 'g'\ntool = 'Bash'\ninput.command = 'ls'\ndecision = 'block'", "", `"hook/g" is no longer expected to block Bash {"command":"ls"}`},
		{"", mac, `"hooks/**" is now judged only on macOS`},
		{"[[only]]\nos = ['mac', 'linux']\npaths = 'hooks/'", mac, `"hooks/**" is now judged only on macOS`},
		{"", "[[only]]\nos = 'mac'\nkeys = 'hooks'", `the setting "hooks" now stays on each host, so changes to it are not gated`},
	} {
		strict, loose := mustParse(t, c.strict), mustParse(t, c.loose)
		if diff := cmp.Diff([]string{c.want}, Loosens(strict, loose)); diff != "" {
			t.Error(diff)
		}
		if got := slices.Concat(Loosens(loose, strict), Loosens(loose, loose)); len(got) > 0 {
			t.Errorf("not loosened, but got %q", got)
		}
	}
	for _, c := range [][2]string{{mac + pc, mac}, {"files.include = 'a'", ""}, {"", "files.include = 'a'"}} {
		if got := Loosens(mustParse(t, c[0]), mustParse(t, c[1])); len(got) != 1 {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
