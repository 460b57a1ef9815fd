// Package mounttest gives tests disks that behave as others do: one that folds names, and one whose writes fail.
//
// Each is a FUSE mount over a folder, in a mount namespace of the calling test's own. Only that test's goroutine and
// the processes it starts see the mount, so not its subtests. Start processes in a folder outside the mount: Go holds
// a thread while a child changes folder, and the mount's server may need it.
//
// A test is skipped where it may not mount, except in CI as root on Linux.
package mounttest

import (
	"syscall"
	"testing"
)

// Fold makes dir ignore case and Unicode form in names but preserve both, as a Mac's disk does, until the test ends.
func Fold(t *testing.T, dir string) {
	t.Helper()
	fold(t, dir)
}

// Fail asks fault before each change below dir, until unmount is called. fault gets the process that makes the
// change, and returns zero to let it through.
func Fail(t *testing.T, dir string, fault func(pid int) syscall.Errno) (unmount func()) {
	t.Helper()
	return fail(t, dir, fault)
}
