//go:build unix

package main

import (
	"os"
	"syscall"
	"testing"
)

// freeze stops a process until the test ends. Its port stays open and nothing answers.
func freeze(t *testing.T, process *os.Process) {
	must(t, process.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = process.Signal(syscall.SIGCONT) })
}
