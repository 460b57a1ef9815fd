package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"hsync/internal/lists"
)

const (
	// maxOutput is kept of each stream. A command that prints more is ended.
	maxOutput = 1 << 20
	// pipeGrace is how long a command's children may hold its output open after it exits, as a tee does.
	pipeGrace = 150 * time.Millisecond
	// endLimit bounds the wait for something that has been killed.
	endLimit = 2 * time.Second
)

// A Command is a program to start, with no shell in between.
type Command struct {
	// Path is looked up on the PATH of Env if it is a bare name.
	Path string
	// Args does not include the program's name.
	Args []string
	// NoScripts starts Path on Windows as the client starts a hook. Otherwise it is started as an MCP server is: a
	// script by its #! line, and a batch file by cmd.exe.
	NoScripts bool
	// Env is the whole environment, and the last entry for a name wins. Nil means Box.Env.
	Env []string
	// Dir defaults to Options.Dir.
	Dir   string
	Stdin []byte
	// Timeout is unlimited if zero.
	Timeout time.Duration
}

// An Outcome is what a Command did.
type Outcome struct {
	// Exit is 128 plus the signal for a command that was killed, and -1 for one that did not start.
	Exit           int
	Stdout, Stderr []byte
	TimedOut       bool
	// Truncated holds if the command was ended for printing over 1 MiB on one stream.
	Truncated bool
	Duration  time.Duration
	// StartError says why the command did not start. It works with errors.Is and fs.ErrNotExist or fs.ErrPermission.
	StartError error
	// Shimmed lists the shimmed programs that it called, sorted.
	Shimmed []string
}

// Run runs a command to its end. An error means that ctx ended or the sandbox itself failed. Children that outlive
// the command are ended at once if they hold its output open, and otherwise by Close.
func (b *Box) Run(ctx context.Context, command Command) (Outcome, error) {
	p, err := b.Start(ctx, command)
	if refused, ok := errors.AsType[*StartError](err); ok {
		return Outcome{Exit: -1, StartError: refused}, nil
	} else if err != nil {
		return Outcome{}, err
	}
	defer p.release()
	began := time.Now()
	go func() {
		_, _ = p.Stdin.Write(command.Stdin) // a hook need not read its input
		p.Stdin.Close()
	}()
	var outcome Outcome
	captured := p.capture(&outcome)
	if command.Timeout > 0 && !closesWithin(p.done, command.Timeout) {
		outcome.TimedOut = true
		p.task.end()
	}
	outcome.Exit, err = p.Wait()
	outcome.Duration = time.Since(began)
	p.finish(captured)
	outcome.Shimmed = p.Shimmed()
	return outcome, errors.Join(ctx.Err(), err)
}

// capture fills in an Outcome's output, which may be read once the channel is closed.
func (p *Process) capture(into *Outcome) <-chan struct{} {
	captured := make(chan struct{})
	go func() {
		defer close(captured)
		var readers sync.WaitGroup
		var cutOut, cutErr bool
		readers.Go(func() { into.Stdout, cutOut = p.read(p.Stdout) })
		readers.Go(func() { into.Stderr, cutErr = p.read(p.Stderr) })
		readers.Wait()
		into.Truncated = cutOut || cutErr
	}()
	return captured
}

func (p *Process) read(stream io.Reader) (kept []byte, cut bool) {
	kept, _ = io.ReadAll(io.LimitReader(stream, maxOutput+1)) // finish may close the stream
	if len(kept) <= maxOutput {
		return kept, false
	}
	p.task.end()
	return kept[:maxOutput], true
}

// finish ends whatever still holds the pipes before it gives up on them, so that nothing already written is lost.
func (p *Process) finish(captured <-chan struct{}) {
	if closesWithin(captured, pipeGrace) {
		return
	}
	p.task.end()
	if !closesWithin(captured, endLimit) {
		p.Stdout.Close()
		p.Stderr.Close()
		<-captured
	}
}

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// A StartError says that the system would not start a command, as opposed to a fault of the sandbox.
type StartError struct {
	path string
	err  error
}

func (e *StartError) Error() string { return "cannot start " + e.path + ": " + e.err.Error() }
func (e *StartError) Unwrap() error { return e.err }

// A Process is a running command and its pipes.
type Process struct {
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser

	task    *task
	calls   string
	unwatch func() bool
	done    chan struct{}
	exit    int
	err     error
}

// A launch is a Command made ready for an engine.
type launch struct {
	Command
	// Mark is the value of probeVariable in Env.
	Mark string
}

// Start starts a command that lives until it exits, ctx ends or it is closed. It ignores Stdin and Timeout.
func (b *Box) Start(ctx context.Context, command Command) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l, err := b.prepare(command)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := pipes()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirs)
	t, err := b.engine.start(l, theirs)
	if err != nil {
		closeAll(ours)
		return nil, err
	}
	p := &Process{Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], task: t, calls: l.Mark, done: make(chan struct{})}
	p.unwatch = context.AfterFunc(ctx, t.end)
	go func() {
		p.exit, p.err = t.wait()
		close(p.done)
	}()
	return p, nil
}

func (b *Box) prepare(command Command) (launch, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return launch{}, errClosed
	}
	b.runs++
	mark := filepath.Join(b.calls(), strconv.Itoa(b.runs)+".log")
	if command.Env == nil {
		command.Env = b.env
	}
	// Environ keeps the last entry for each name, by this system's rules.
	command.Env = (&exec.Cmd{Env: append(slices.Clone(command.Env), probeVariable+"="+mark)}).Environ()
	command.Dir, command.Stdin = cmp.Or(command.Dir, b.options.Dir), nil
	return launch{command, mark}, nil
}

// pipes returns both ends of standard input, output and error.
func pipes() (ours, theirs []*os.File, err error) {
	for stream := range 3 {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(append(ours, theirs...))
			return nil, nil, err
		}
		if stream == 0 {
			r, w = w, r
		}
		ours, theirs = append(ours, r), append(theirs, w)
	}
	return ours, theirs, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// Done is closed when the command has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the exit code. An error means that the sandbox itself failed.
func (p *Process) Wait() (int, error) {
	<-p.done
	return p.exit, p.err
}

// Shimmed lists the shimmed programs called so far, sorted.
func (p *Process) Shimmed() []string {
	// The command could have put anything in the log's place.
	if info, err := os.Lstat(p.calls); err != nil || !info.Mode().IsRegular() || info.Size() > maxOutput {
		return nil
	}
	log, _ := os.ReadFile(p.calls)
	names := slices.DeleteFunc(strings.Fields(string(log)), func(name string) bool { return shimFor(name) == nil })
	return lists.Distinct(names)
}

// Close ends the command and all that it started, and closes the pipes.
func (p *Process) Close() error {
	p.task.end()
	_, err := p.Wait()
	p.release()
	return err
}

func (p *Process) release() {
	p.unwatch()
	p.task.release()
	p.Stdin.Close()
	p.Stdout.Close()
	p.Stderr.Close()
}
