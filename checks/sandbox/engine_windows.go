package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// engine gives each command a job object, which no descendant can leave and which ends with hsync.
type engine struct {
	mu     sync.Mutex
	closed bool
	jobs   []windows.Handle
}

type task struct {
	engine *engine
	job    windows.Handle
	cmd    *exec.Cmd
}

func underWarden() bool { return false }

func openEngine(context.Context, Options, string) (*engine, Confinement, error) {
	// A command that cannot be put in a job never runs, so this holds for every one that does.
	return &engine{}, Confinement{Processes: true, Names: []string{"job objects"}}, nil
}

func (e *engine) newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	e.jobs = append(e.jobs, job)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return job, err
}

func (e *engine) start(l launch, stdio []*os.File) (*task, error) {
	path, err := environment{"windows", l.Env}.lookPath(l.Path, l.Dir)
	if err != nil {
		return nil, &StartError{l.Path, err}
	}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{path}, l.Args...), Env: l.Env, Dir: l.Dir,
		Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2],
		// Suspended, it can start nothing before it is in the job.
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW},
	}
	if err := cmd.Start(); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return nil, &StartError{l.Path, err}
	}
	job, err := e.adopt(cmd.Process)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("putting %s in a job object: %w", l.Path, err)
	}
	return &task{e, job, cmd}, nil
}

func (e *engine) adopt(process *os.Process) (windows.Handle, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return 0, errClosed
	}
	job, err := e.newJob()
	if err != nil {
		return 0, err
	}
	held := process.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(job, windows.Handle(handle)); err != nil {
			return
		}
		if status, _, _ := resumeProcess.Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return job, errors.Join(held, err)
}

func (e *engine) close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	var err error
	for _, job := range e.jobs {
		err = errors.Join(err, terminate(job), windows.CloseHandle(job))
	}
	return err
}

// terminate waits until the job is empty, since a dying process still holds its folder.
func terminate(job windows.Handle) error {
	if err := windows.TerminateJobObject(job, 128+uint32(syscall.SIGKILL)); err != nil {
		return err
	}
	var accounts struct {
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	for deadline := time.Now().Add(endLimit); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
		if err != nil || accounts.active == 0 {
			return err
		}
	}
	return errors.New("a process in the sandbox would not end")
}

func (t *task) wait() (int, error) {
	if err := t.cmd.Wait(); t.cmd.ProcessState == nil {
		return -1, err
	}
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	if t.engine.closed {
		return -1, errClosed
	}
	return t.cmd.ProcessState.ExitCode(), nil
}

func (t *task) end() {
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	if !t.engine.closed {
		_ = terminate(t.job) // close tries again and reports
	}
}

// release keeps the job, whose remaining processes live until the Box closes.
func (*task) release() {}
