package service

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	"hsync/agent/internal/agentlog"
	"hsync/agent/internal/state"
	"hsync/internal/durable"
	"hsync/internal/secret"
	"hsync/internal/wake"
)

const (
	checkEvery = 250 * time.Millisecond
	// The pause before another try doubles while the agent keeps failing.
	firstPause, longestPause = 250 * time.Millisecond, 30 * time.Second
	// stopGrace lets an agent finish the write it is in.
	stopGrace = 10 * time.Second
	// lastWordsKept bounds how much of a crash is logged.
	lastWordsKept = 64 << 10
)

// Supervise keeps the agent of a state folder running, until ctx ends or the service is removed or installed anew.
// The agent must end when its stdin closes, which also ends it if this process is killed.
func Supervise(ctx context.Context, stateDir string) error {
	if _, err := os.Stat(stateDir); err != nil {
		return err
	}
	file := agentlog.File(state.AgentLog.In(stateDir))
	s := &supervisor{folder: folder(stateDir), file: file, log: agentlog.New(slog.LevelInfo, file)}
	err := s.run(ctx)
	if err != nil {
		s.log.Error("the service cannot start", "cause", err)
	}
	return err
}

type supervisor struct {
	folder folder
	spec   Spec
	file   io.Writer
	log    *slog.Logger
	// failure is why the last agent ended. The same one is not logged twice running.
	failure string
}

func (s *supervisor) run(ctx context.Context) (err error) {
	if s.spec, err = readJSON[Spec](s.folder.spec()); err != nil {
		return fmt.Errorf("%w: run `hsync service install` again", err)
	}
	ctx, stop := until(ctx, s.superseded)
	defer stop()
	// A second login of the same user waits here, and takes over when the first logs out.
	unlock, err := durable.Lock(ctx, s.folder.lock())
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		started := time.Now()
		running, ended := until(ctx, s.upgradeCheck())
		lastWords, err := s.runAgent(running)
		upgraded := running.Err() != nil
		ended()
		switch {
		case ctx.Err() != nil:
			s.log.Info("the service stopped")
			return nil
		case upgraded:
			s.log.Info("hsync was replaced, so the agent starts again")
			s.publish(State{})
		default:
			s.noteFailure(lastWords, err)
		}
		if time.Since(started) > longestPause {
			pause = firstPause
		}
		if !wake.Sleep(ctx, pause) {
			return nil
		}
	}
}

func (s *supervisor) superseded() bool {
	now, err := readJSON[Spec](s.folder.spec())
	return errors.Is(err, fs.ErrNotExist) || err == nil && now.ID != s.spec.ID
}

// upgradeCheck returns a test for whether the program has been replaced since this call.
func (s *supervisor) upgradeCheck() func() bool {
	was, missing := os.Stat(s.spec.Program)
	return func() bool {
		now, err := os.Stat(s.spec.Program)
		return missing == nil && err == nil && (now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()))
	}
}

// until gives a context that also ends once something holds.
func until(ctx context.Context, holds func() bool) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		for !holds() {
			if !wake.Sleep(ctx, checkEvery) {
				return
			}
		}
	}()
	return ctx, stop
}

// runAgent passes the agent's log on. It returns whatever else the agent wrote, such as a stack trace.
func (s *supervisor) runAgent(ctx context.Context) (lastWords string, err error) {
	cmd := exec.CommandContext(ctx, s.spec.Program, s.spec.Args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), s.spec.Env...), windowless()
	stdin, inErr := cmd.StdinPipe()
	stderr, outErr := cmd.StderrPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return "", err
	}
	cmd.Cancel, cmd.WaitDelay = stdin.Close, stopGrace
	if err := cmd.Start(); err != nil {
		return "", err
	}
	s.publish(State{PID: cmd.Process.Pid, Failure: s.failure})
	var other strings.Builder
	for lines := bufio.NewReader(stderr); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		switch {
		case strings.HasPrefix(line, "time=") && isPrintable(strings.TrimSuffix(line, "\n")):
			_, _ = io.WriteString(s.file, line) // A full disk is no reason to stop answering.
			if strings.Contains(line, " level=INFO msg=listening ") {
				s.failure = ""
				s.publish(State{PID: cmd.Process.Pid, Listening: true})
			}
		case other.Len() < lastWordsKept:
			other.WriteString(line)
		}
	}
	return other.String(), cmd.Wait()
}

func (s *supervisor) noteFailure(lastWords string, exit error) {
	// A key may span lines, so the whole is redacted before it is split.
	lines := strings.Split(strings.TrimSpace(secret.Redact(lastWords)), "\n")
	failure := strings.TrimPrefix(lines[0], "hsync: ")
	switch {
	case failure == "" && exit == nil:
		failure = "it was told to end"
	case failure == "":
		failure = secret.Redact(exit.Error())
	}
	if failure != s.failure {
		s.log.Error("the agent ended, and will be started again", "cause", failure)
		for _, line := range lines[1:] {
			s.log.Error("trace", "line", strings.TrimSpace(line))
		}
	}
	s.failure = failure
	s.publish(State{Failure: failure})
}

func (s *supervisor) publish(state State) {
	state.Spec = s.spec.ID
	if err := s.folder.setState(state); err != nil {
		s.log.Warn("cannot note the state of the service", "cause", err)
	}
}
