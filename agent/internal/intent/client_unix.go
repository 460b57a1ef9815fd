//go:build unix

package intent

import (
	"os/exec"
	"syscall"
)

// detach keeps the client and its git from asking at the terminal, and ends them together.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
