package main

import (
	"os"
	"testing"

	"golang.org/x/sys/windows"
)

// freeze stops a process until the test ends. Its port stays open and nothing answers.
func freeze(t *testing.T, process *os.Process) {
	handle, err := windows.OpenProcess(windows.PROCESS_SUSPEND_RESUME, false, uint32(process.Pid))
	must(t, err)
	ntdll := windows.NewLazySystemDLL("ntdll.dll")
	if status, _, _ := ntdll.NewProc("NtSuspendProcess").Call(uintptr(handle)); status != 0 {
		t.Fatal(windows.NTStatus(status))
	}
	t.Cleanup(func() {
		_, _, _ = ntdll.NewProc("NtResumeProcess").Call(uintptr(handle))
		_ = windows.CloseHandle(handle)
	})
}
