// Package service starts the agent at login, without admin rights.
//
// The system's entry only runs `hsync service run` on a state folder. That reads the Spec there and keeps an agent
// running, so flags, restarts and the log work alike under launchd, systemd and the Windows Run key.
package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/internal/wake"
)

// patience is how long an agent may take to start or to stop.
const patience = 30 * time.Second

// manager is one system's way of starting a program at login.
type manager interface {
	// entry gives the place and text of what would start program.
	entry(program string) (Entry, error)
	// reachable says why nothing can be started, if that is so.
	reachable(ctx context.Context) error
	// add writes the entry and starts it.
	add(ctx context.Context, entry Entry, program string) error
	// stop ends the service, if the manager is there and knows it.
	stop(ctx context.Context)
	// remove deletes the entry, if there is one.
	remove(ctx context.Context) error
	// find reports whether there is an entry, and whether the owner has left it switched on.
	find(ctx context.Context) (installed, enabled bool)
}

// Entry is what the system reads at login.
type Entry struct {
	Place, Text string
}

// Service is the one that belongs to a state folder.
type Service struct {
	// Name is the system's name for it.
	Name    string
	folder  folder
	manager manager
}

// For names the service of a state folder, and touches nothing.
func For(stateDir, home string) *Service {
	sum := sha256.Sum256([]byte(resolveExisting(stateDir)))
	name := fmt.Sprintf("hsync-%x", sum[:4])
	return &Service{Name: name, folder: folder(stateDir), manager: systemManager(name, stateDir, home)}
}

// resolveExisting is realpath.OfExisting, but follows no junction, which would rename an installed service.
func resolveExisting(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	if parent := filepath.Dir(dir); parent != dir {
		return filepath.Join(resolveExisting(parent), filepath.Base(dir))
	}
	return dir
}

// Plan gives the entry that Install would write.
func (s *Service) Plan(spec Spec) (Entry, error) {
	for _, path := range []string{spec.Program, string(s.folder)} {
		if !isPrintable(path) {
			return Entry{}, fmt.Errorf("a service cannot name %q, which is not printable text: choose another folder", path)
		}
	}
	return s.manager.entry(spec.Program)
}

// Reachable says why this system can start no service, if that is so.
func (s *Service) Reachable(ctx context.Context) error { return s.manager.reachable(ctx) }

// Install replaces any earlier service, and returns once the new agent listens or has failed.
func (s *Service) Install(ctx context.Context, spec Spec) error {
	entry, err := s.Plan(spec)
	if err != nil {
		return err
	}
	spec.ID = rand.Text()
	if err := writeJSON(s.folder.spec(), spec); err != nil {
		return err
	}
	s.manager.stop(ctx)
	if err := await(ctx, "the running service did not stop", func() bool { return !s.folder.supervised() || s.folder.state().Spec == spec.ID }); err != nil {
		return err
	}
	if err := s.manager.add(ctx, entry, spec.Program); err != nil {
		return err
	}
	return await(ctx, "the service is installed, but did not start", func() bool {
		state := s.folder.state()
		return state.Spec == spec.ID && (state.Listening || state.Failure != "")
	})
}

// Remove stops the service and deletes its entry. The log stays.
func (s *Service) Remove(ctx context.Context) error {
	// The supervisor ends when its spec goes, even where the manager cannot be reached.
	if err := removeFile(s.folder.spec()); err != nil {
		return err
	}
	s.manager.stop(ctx)
	stopped := await(ctx, "the service did not stop", func() bool { return !s.folder.supervised() })
	if err := errors.Join(s.manager.remove(ctx), stopped); err != nil {
		return err
	}
	_ = os.RemoveAll(s.folder.path("")) // What is left there starts nothing.
	return nil
}

// Status is how a service stands.
type Status struct {
	Installed, Enabled bool
	// Spec is zero if it cannot be read, and State when no supervisor runs.
	Spec  Spec
	State State
}

// Status changes nothing.
func (s *Service) Status(ctx context.Context) Status {
	var status Status
	status.Installed, status.Enabled = s.manager.find(ctx)
	status.Spec, _ = readJSON[Spec](s.folder.spec())
	if s.folder.supervised() {
		status.State = s.folder.state()
	}
	return status
}

func await(ctx context.Context, otherwise string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !holds() {
		if !wake.Sleep(ctx, 20*time.Millisecond) {
			return fmt.Errorf("%s within %s", otherwise, patience)
		}
	}
	return nil
}

// supervisorLine is what launchd and systemd run.
func supervisorLine(program, stateDir string) []string {
	return []string{program, "service", "run", stateDir}
}

// runner runs a manager's own tool and gives what it printed.
type runner func(ctx context.Context, args ...string) (string, error)

func tool(program string, leading ...string) runner {
	return func(ctx context.Context, args ...string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		output, err := exec.CommandContext(ctx, program, slices.Concat(leading, args)...).CombinedOutput()
		said := strings.TrimSpace(string(output))
		if err != nil {
			return said, fmt.Errorf("%s %s: %s", program, args[0], cmp.Or(said, err.Error()))
		}
		return said, nil
	}
}
