package intent

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps the client from opening a console.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
