package inspect_test

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hsync/agent/inspect"
	"hsync/agent/internal/hosttest"
	"hsync/agent/reports"
	"hsync/checks/facts"
	"hsync/diffing"
)

// keysOf lists the members of a report's JSON, which are documented.
func keysOf(t *testing.T, report any) string {
	t.Helper()
	data, err := json.Marshal(report)
	var members map[string]any
	hosttest.Must(t, errors.Join(err, json.Unmarshal(data, &members)))
	return strings.Join(slices.Sorted(maps.Keys(members)), " ")
}

func TestTheDoctorPredictsOnlyForTheTargetsItIsGiven(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac := hosttest.Found(t, "mac", hosttest.Merge(hosttest.Healthy, hosttest.NotForWindows))
		if report, err := mac.Inspector.Doctor(t.Context(), inspect.DoctorOptions{}); err != nil || !report.Green {
			t.Errorf("for this host: %+v, %v", report.Results, err)
		}
		report, err := mac.Inspector.Doctor(t.Context(), inspect.DoctorOptions{Targets: []facts.OS{facts.Windows}})
		if err != nil || report.Green || report.Results[0].Path != "skills/notes/aux.md" {
			t.Fatalf("for Windows: %+v, %v", report.Results, err)
		}
		if keys := keysOf(t, report); keys != "components facts failOn fixable green harness host results targets unjudgedGuards" {
			t.Errorf("the JSON has %s", keys)
		}

		worst := report.Results[0]
		if explained, err := mac.Inspector.Explain(t.Context(), worst.Finding); err != nil || explained.ID != worst.ID || len(explained.Results) != 1 {
			t.Errorf("explained %+v, %v", explained, err)
		}
		if _, err := mac.Inspector.Explain(t.Context(), worst.ID+"x"); err == nil || !strings.Contains(err.Error(), "did you mean "+worst.ID) {
			t.Errorf("a mistyped id gives %v", err)
		}
	})
}

func TestParityTakesACarriedDigest(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, far := hosttest.Found(t, "mac", hosttest.Healthy), hosttest.Found(t, "mac", hosttest.Merge(hosttest.Healthy, hosttest.Nameless))
		file := filepath.Join(t.TempDir(), "digest")
		_, err := far.Comparer.ExportDigest(t.Context(), file)
		hosttest.Must(t, err)
		report, err := mac.Comparer.Parity(t.Context(), inspect.ParityOptions{With: []string{file}})
		hosttest.Must(t, err)
		if len(report.Hosts) != 2 || report.Green || !report.Hosts[0].Green || report.Hosts[1].Green || report.Hosts[1].Name != "mac-2" {
			t.Errorf("got %+v", report.Hosts)
		}
		if keys := keysOf(t, report); keys != "failOn fixable gaps green harness hosts unjudgedGuards" {
			t.Errorf("the JSON has %s", keys)
		}
	})
}

func TestAHostThatNeverReportedIsNotGreen(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac, pc := hosttest.Pair(t, hosttest.Healthy)
		pc.Stopped.Store(true)
		report, err := mac.Comparer.Parity(t.Context(), inspect.ParityOptions{})
		if err != nil || report.Hosts[1].Green || !report.Hosts[1].Silent() {
			t.Errorf("got %+v, %v", report.Hosts, err)
		}
		_, err = mac.Comparer.Diff(t.Context(), inspect.DiffOptions{With: "pc"})
		if _, silent := errors.AsType[*reports.SilentError](err); !silent {
			t.Errorf("diff gives %v", err)
		}
	})
}

func TestDiffRunsFromASnapshotToNowAndFromHereToAFolder(t *testing.T) {
	hosttest.Run(t, func(t *testing.T) {
		mac := hosttest.Found(t, "mac", hosttest.Healthy)
		snapshot, err := mac.History.Snapshot(t.Context(), "")
		hosttest.Must(t, err)
		mac.Write(hosttest.Merge(hosttest.NewRule, hosttest.Files{"CLAUDE.md": "Be briefer.\n"}))
		for want, options := range map[diffing.Kind]inspect.DiffOptions{
			diffing.Added:   {With: snapshot.ID.Short(), Path: "rules/"},
			diffing.Removed: {Dir: hosttest.Healthy.Dir(t), Path: "rules"},
		} {
			report, err := mac.Comparer.Diff(t.Context(), options)
			if err != nil || len(report.Changes) != 1 || report.Changes[0].Kind != want || report.Changes[0].Component != "rule/new" {
				t.Errorf("%+v gives %+v, %v", options, report.Changes, err)
			}
		}
		for _, path := range []string{"rule", "/"} {
			if _, err := mac.Comparer.Diff(t.Context(), inspect.DiffOptions{With: snapshot.ID.Short(), Path: path}); err == nil {
				t.Errorf("%s was taken for a path of the harness", path)
			}
		}
	})
}
