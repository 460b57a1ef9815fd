package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hsync/agent/inspect"
	"hsync/checks"
	"hsync/checks/facts"
)

// A fault is a harness from a public report, broken and mended. Each is one JSON file, since some of its names
// could not be checked out on Windows or macOS. One with no broken side is a healthy harness that looks like a fault.
type fault struct {
	Name string
	Kind string
	// Check, if given, is the one that must fire.
	Check    string
	BreaksOn []facts.OS `json:"breaks_on"`
	Paths    []string
	Broken   faultSide
	Fixed    faultSide
}

type faultSide map[string]struct{ Text, Mode string }

func faults(t *testing.T) []fault {
	paths, err := filepath.Glob("../../testdata/cases/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases: ", err)
	}
	all := make([]fault, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(data, &all[i]))
		all[i].Name = strings.TrimSuffix(filepath.Base(path), ".json")
	}
	return all
}

// host puts the harness in a home with a space in its name.
func (side faultSide) host(t *testing.T) *host {
	if runtime.GOOS != "linux" {
		t.Skip("the cases hold names and modes that only a Linux disk keeps")
	}
	h := newHost(t, "dev home", nil)
	for name, file := range side {
		h.write(files{name: file.Text})
		mode, err := strconv.ParseUint(file.Mode, 8, 32)
		must(t, err)
		must(t, os.Chmod(h.path(name), os.FileMode(mode)))
	}
	return h
}

func (f fault) doctor(h *host) []checks.Result {
	args := []string{"doctor", "--target", "all", "--json"}
	if f.Kind == "live" {
		args = append(args, "--live")
	}
	return decoded[inspect.DoctorReport](h.try(args...)).Results
}

func (f fault) isNamedBy(result checks.Result) bool {
	inPaths := slices.ContainsFunc(append(result.Related, result.Path), func(path string) bool { return slices.Contains(f.Paths, path) })
	onSystem := len(result.OS) == 0 || slices.ContainsFunc(result.OS, func(system facts.OS) bool { return slices.Contains(f.BreaksOn, system) })
	return result.IsFinding() && inPaths && onSystem && (f.Check == "" || result.ID == f.Check)
}

func TestEveryKnownFaultIsNamedAndEveryMendedOneIsSilent(t *testing.T) {
	t.Parallel()
	for _, f := range faults(t) {
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			if results := f.doctor(f.Broken.host(t)); f.Broken != nil && !slices.ContainsFunc(results, f.isNamedBy) {
				t.Errorf("missed it, and found %q", findings(results))
			}
			// A mended hook may still need a program that this machine lacks.
			noise := slices.DeleteFunc(f.doctor(f.Fixed.host(t)), func(r checks.Result) bool { return r.ID == "program.missing" && !r.Predicted })
			if found := findings(noise); len(found) > 0 {
				t.Errorf("false alarm: %q", found)
			}
		})
	}
}
