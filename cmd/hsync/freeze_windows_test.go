package main

import (
	"os"
	"testing"
)

func freeze(t *testing.T, _ *os.Process) { t.Skip("Windows has no SIGSTOP") }
