package demo

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"hsync/agent"
	"hsync/cmd/hsync/internal/render"
)

// stage runs hsync as the hosts of the story. After the first error its methods do nothing.
type stage struct {
	ctx    context.Context
	dir    string
	page   *render.Page
	agents []*exec.Cmd
	err    error
}

func (s *stage) command(host string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	home := filepath.Join(s.dir, host)
	cmd := exec.CommandContext(s.ctx, self, args...)
	cmd.Dir, cmd.Err = s.dir, err
	cmd.Env = append(os.Environ(), "HOME="+home, "USERPROFILE="+home, "HSYNC_HOME="+filepath.Join(home, "hsync"), "CLAUDE_CONFIG_DIR=")
	return cmd
}

func (s *stage) tell(heading, text string) {
	if s.err == nil {
		s.page.Blank()
		s.page.Heading("%s", heading)
		s.page.Say("%s", text)
	}
}

func (s *stage) quietly(host string, args ...string) []byte {
	if s.err != nil {
		return nil
	}
	var complaint bytes.Buffer
	cmd := s.command(host, args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		s.err = fmt.Errorf("the demo's %s failed (%w): %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return out
}

func (s *stage) invite(host string) (invitation agent.Invitation) {
	if out := s.quietly(host, "invite", "--json"); s.err == nil {
		s.err = json.Unmarshal(out, &invitation)
	}
	return invitation
}

// show runs a command in the open, and holds it to the exit code that the story needs.
func (s *stage) show(host string, exit int, args ...string) {
	if s.err != nil {
		return
	}
	s.page.Blank()
	s.page.Heading("%s$ hsync %s", host, strings.Join(args, " "))
	cmd := s.command(host, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exit {
		s.err = errors.Join(fmt.Errorf("the demo's %s should have exited %d", args[0], exit), err)
	}
}

// startAgent returns once the agent is listening.
func (s *stage) startAgent(host string) {
	if s.err != nil {
		return
	}
	cmd := s.command(host, "agent")
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if s.err = err; err != nil {
		return
	}
	s.agents = append(s.agents, cmd)
	lines, last := bufio.NewScanner(log), ""
	for lines.Scan() {
		if last = lines.Text(); strings.Contains(last, "msg=listening") {
			go io.Copy(io.Discard, log) //nolint:errcheck // It only keeps the pipe from filling.
			return
		}
	}
	s.err = fmt.Errorf("the demo's agent did not start: %s", last)
}

// strike ends the agents and removes the folder.
func (s *stage) strike() error {
	for _, cmd := range s.agents {
		_ = cmd.Process.Kill() // It may have ended with the context.
		_ = cmd.Wait()
	}
	return os.RemoveAll(s.dir)
}
