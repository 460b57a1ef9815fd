package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"hsync/internal/durable"
)

const (
	runKeyPath = `Software\Microsoft\Windows\CurrentVersion\Run`
	// approvedKeyPath is where Task Manager notes a start-up program as switched off, by an odd first byte.
	approvedKeyPath = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`
)

// runKey keeps a value under the user's Run key.
type runKey struct{ name, launcher, home string }

func systemManager(name, stateDir, home string) manager {
	return runKey{name: name, launcher: folder(stateDir).path(launcherName), home: home}
}

// windowless gives the agent a console that has no window. Its children share it, so git opens none of its own, and
// PowerShell has the console that it needs.
func windowless() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

func (r runKey) entry(string) (Entry, error) {
	line, err := runLine(r.launcher)
	return Entry{Place: `HKCU\` + runKeyPath + `\` + r.name, Text: line}, err
}

func (runKey) reachable(context.Context) error { return nil }

// stop has nobody to ask. The supervisor ends when it sees its spec change.
func (runKey) stop(context.Context) {}

func (r runKey) add(_ context.Context, entry Entry, program string) error {
	if err := r.writeLauncher(program); err != nil {
		return fmt.Errorf("cannot copy %s: %w", program, err)
	}
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKeyPath, registry.SET_VALUE)
	if err != nil {
		return fmt.Errorf("cannot open the Run key: %w", err)
	}
	defer key.Close()
	if err := errors.Join(key.SetStringValue(r.name, entry.Text), r.deleteValue(approvedKeyPath)); err != nil {
		return fmt.Errorf("cannot write %s: %w", entry.Place, err)
	}
	// A terminal's job would end it with the terminal, but not every job lets a process leave.
	if r.start(entry.Text, windows.CREATE_BREAKAWAY_FROM_JOB) == nil {
		return nil
	}
	return r.start(entry.Text, 0)
}

func (r runKey) writeLauncher(program string) error {
	image, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	if err := markAsDesktopProgram(image); err != nil {
		return err
	}
	return durable.WriteFile(r.launcher, image, 0o700)
}

func (r runKey) start(line string, flags uint32) error {
	cmd := exec.Command(r.launcher)
	cmd.Dir, cmd.SysProcAttr = r.home, &syscall.SysProcAttr{CmdLine: line, CreationFlags: flags | windows.DETACHED_PROCESS}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

func (r runKey) remove(context.Context) error {
	return errors.Join(r.deleteValue(runKeyPath), r.deleteValue(approvedKeyPath), removeFile(r.launcher))
}

func (r runKey) deleteValue(path string) error {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.SET_VALUE)
	if err == nil {
		defer key.Close()
		err = key.DeleteValue(r.name)
	}
	if errors.Is(err, registry.ErrNotExist) {
		return nil
	}
	return err
}

func (r runKey) find(context.Context) (installed, enabled bool) {
	approval := r.value(approvedKeyPath)
	return r.value(runKeyPath) != nil, len(approval) == 0 || approval[0]&1 == 0
}

func (r runKey) value(path string) []byte {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	data := make([]byte, 4*runLineLimit)
	size, _, err := key.GetValue(r.name, data)
	if err != nil {
		return nil
	}
	return data[:size]
}
