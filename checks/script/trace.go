// Package script follows each command that a harness starts the way one host would run it, without running anything.
package script

import (
	"hsync/checks/harness"
)

// Trace is everything that one command reaches on one host.
type Trace struct {
	Command *harness.Command
}

// Programs lists the programs that the traces name, for a host to probe.
func Programs(traces []*Trace) []string { return nil }

// Reach lists every file that the traces run, source, import or read, whether or not it exists.
func Reach(traces []*Trace) []harness.Path { return nil }
