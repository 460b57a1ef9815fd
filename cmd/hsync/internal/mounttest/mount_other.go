//go:build !linux

package mounttest

import (
	"syscall"
	"testing"
)

func fold(t *testing.T, _ string) { t.Skip("mount namespaces need Linux") }

func fail(t *testing.T, _ string, _ func(int) syscall.Errno) func() {
	t.Skip("mount namespaces need Linux")
	return nil
}
