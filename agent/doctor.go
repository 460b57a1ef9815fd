package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"hsync/agent/internal/local"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/snapshots"
)

// DoctorOptions widen or tighten the doctor.
type DoctorOptions struct {
	// Targets are stock profiles to judge for, besides this host.
	Targets []facts.OS
	// FailOn takes the place of the policy's.
	FailOn checks.Severity
	// Live runs the hooks and MCP servers too, in a sandbox.
	Live bool
}

// DoctorReport is the doctor's word on this host.
type DoctorReport struct {
	Green  bool            `json:"green"`
	FailOn checks.Severity `json:"failOn"`
	Host   string          `json:"host"`
	// Harness is the folder that was judged.
	Harness    string          `json:"harness"`
	Facts      *facts.Facts    `json:"facts"`
	Targets    []facts.OS      `json:"targets,omitempty"`
	Components int             `json:"components"`
	Results    []checks.Result `json:"results"`
	// Fixable lists the findings for which fix has a repair to try.
	Fixable []string `json:"fixable"`
	// Live is set when hooks were run.
	Live *LiveReport `json:"live,omitempty"`
	// PolicyUnaccepted is set when hsync.toml, which the doctor follows, is not the policy that gates follow.
	PolicyUnaccepted bool `json:"policyUnaccepted,omitempty"`
}

// Doctor judges this host's harness.
func (h *Host) Doctor(ctx context.Context, options DoctorOptions) (DoctorReport, error) {
	doctor, err := h.machine.Doctor(local.View{})
	if err != nil {
		return DoctorReport{}, err
	}
	rules, err := h.machine.Working()
	if err != nil {
		return DoctorReport{}, err
	}
	own := doctor.Host(ctx)
	if options.Live {
		if own.Facts.Stock {
			return DoctorReport{}, errors.New("a host that simulates a system runs no hooks, so --live has nothing to show")
		}
		doctor.Live(ctx, &own, local.Live{Policy: rules, Windows: slices.Contains(options.Targets, facts.Windows), Progress: h.liveProgress})
		h.progress("")
	}
	runs := [][]checks.Result{rules.Apply(own.Results, h.name(), own.Facts.OS, time.Now())}
	for _, exam := range doctor.Predict(ctx, options.Targets...) {
		runs = append(runs, rules.Apply(exam.Results, "", exam.Facts.OS, time.Now()))
	}
	report := DoctorReport{
		FailOn: cmp.Or(options.FailOn, rules.FailOn), Host: h.name(), Harness: h.machine.HarnessDir,
		Facts: own.Facts, Targets: options.Targets, Results: orEmpty(checks.Merge(runs...)),
		Live: liveReport(own.Live), PolicyUnaccepted: h.policyUnaccepted(),
	}
	slices.SortStableFunc(report.Results, worstFirst(report.FailOn))
	report.Green, report.Fixable = checks.Green(report.Results, report.FailOn), h.fixable(runs...)
	if own.Inventory != nil {
		report.Components = len(own.Inventory.Components)
	}
	return report, ctx.Err()
}

func (h *Host) policyUnaccepted() bool {
	accepted, _, _ := h.machine.InForce()
	working, err := h.machine.WorkingText()
	return err == nil && len(accepted.History) > 0 && !bytes.Equal(accepted.Text, working)
}

// Fingerprint names this host's harness in portable form.
type Fingerprint struct {
	Tree  snapshots.ID `json:"tree"`
	Files int          `json:"files"`
	// Unknown lists the paths whose content is no part of the id.
	Unknown []UnknownPath `json:"unknown,omitempty"`
}

// UnknownPath is a path that could not be read, or may not travel.
type UnknownPath struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Fingerprint hashes the harness. Equal harnesses have equal ids on every host.
func (h *Host) Fingerprint() (Fingerprint, error) {
	rules, err := h.policy()
	if err != nil {
		return Fingerprint{}, err
	}
	summary, err := h.machine.Fingerprint(rules)
	return fingerprintOf(summary), err
}

func fingerprintOf(summary local.Fingerprint) Fingerprint {
	fingerprint := Fingerprint{Tree: summary.Tree, Files: summary.Files}
	for path, reason := range summary.Unknown {
		fingerprint.Unknown = append(fingerprint.Unknown, UnknownPath{Path: path, Reason: reason})
	}
	slices.SortFunc(fingerprint.Unknown, func(a, b UnknownPath) int { return cmp.Compare(a.Path, b.Path) })
	return fingerprint
}

// policy decides what a tree holds: the policy in force, so that paired hosts agree, or before init the file's.
// A malformed hsync.toml is an error either way.
func (h *Host) policy() (*policy.Policy, error) {
	if err := h.machine.RequireHarness(); err != nil {
		return nil, err
	}
	working, err := h.machine.Working()
	if err != nil {
		return nil, err
	}
	accepted, inForce, err := h.machine.InForce()
	if len(accepted.History) == 0 {
		return working, err
	}
	return inForce, err
}

// orEmpty keeps an empty list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
