// Package agent opens a host: it builds the parts that the commands use, and does nothing else. Each command is a
// method of one of them, and returns a report that is also its JSON.
package agent

import (
	"context"
	"errors"
	"io"

	"hsync/agent/claudehook"
	"hsync/agent/daemon"
	"hsync/agent/edit"
	"hsync/agent/fleet"
	"hsync/agent/gate"
	"hsync/agent/githook"
	"hsync/agent/inspect"
	"hsync/agent/internal/exchange"
	"hsync/agent/internal/history"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/agent/review"
	"hsync/agent/syncer"
	"hsync/agent/transfer"
	"hsync/internal/secret"
)

// Options say which harness a Host looks at. Each may be empty.
type Options struct {
	// ClaudeHome is the user harness, ClaudeState its .claude.json, and Project a workspace.
	ClaudeHome, ClaudeState, Project string
	// FromGit is set in a git hook, which names its state folder and works on that folder's harness.
	FromGit  bool
	Progress reports.Progress
	// Environ takes the place of the process's environment.
	Environ []string
}

// Host is this machine.
type Host struct {
	Gate      *gate.Gate
	Survey    *fleet.Survey
	Roster    *fleet.Roster
	Setup     *fleet.Setup
	Service   *fleet.Service
	Mailbox   *mailbox.Mailbox
	Inspector *inspect.Inspector
	Comparer  *inspect.Comparer
	Usage     *inspect.Usage
	History   *edit.History
	Archive   *edit.Archive
	Fixer     *edit.Fixer
	Amender   *edit.Amender
	GitHooks  *githook.Hooks
	Syncer    *syncer.Syncer
	Reviewer  *review.Reviewer
	Bundles   *claudehook.Installer
	Daemon    *daemon.Daemon
	Transfer  *transfer.Transfer

	state       *state.State
	workspace   *workspace.Workspace
	exchange    *exchange.Exchange
	clientHooks *claudehook.Hooks
}

// Version names this build of hsync.
func Version() string { return state.Version() }

// Open finds the harness and the state folder, from the options and the environment.
func Open(options Options) (*Host, error) {
	st, err := state.Open(state.Options{
		ClaudeHome: options.ClaudeHome, ClaudeState: options.ClaudeState, Project: options.Project, FromGit: options.FromGit,
		Environ: options.Environ,
	})
	if err != nil {
		return nil, err
	}
	h := open(st, options.Progress)
	if _, _, err := st.Policy.InForce(); errors.Is(err, state.ErrPolicyLost) {
		h.exchange.Share(context.Background())
	}
	st.AfterPolicy(context.Background())
	return h, nil
}

// open finishes what was cut short, and asks no other host.
func open(st *state.State, progress reports.Progress) *Host {
	if progress == nil {
		progress = func(string) {}
	}
	h := build(st, progress)
	_ = st.Recover()                    // Whatever writes tries again, and says what is wrong.
	_ = history.NewRunner(st).Recover() // So does the next plan.
	return h
}

// Close drops connections to peers.
func (h *Host) Close() { h.state.Member.Close() }

// Redactor removes what must not leave this host from text that is about to.
func (h *Host) Redactor() *secret.Redactor { return h.workspace.Redactor() }

// HostNames lists the roster, or nothing if it cannot be read. Unlike Open it writes nothing, not even to finish an
// interrupted change, so a shell can call it at every key.
func HostNames() (names []string) {
	st, err := state.Open(state.Options{})
	if err != nil {
		return nil
	}
	for _, host := range st.Member.Hosts() {
		names = append(names, host.Name)
	}
	return names
}

// Hook answers the client, which has written its payload to stdin. It gives what to print, which may be nothing.
func Hook(ctx context.Context, name string, stdin io.Reader) (string, error) {
	return claudehook.Answer(ctx, name, stdin, func() (*claudehook.Hooks, error) {
		st, err := state.Open(state.Options{FromClient: true})
		if err != nil {
			return nil, err
		}
		return open(st, nil).clientHooks, nil
	})
}

// HookRedactor is Redactor for what Hook says.
func HookRedactor() *secret.Redactor {
	st, err := state.Open(state.Options{FromClient: true})
	if err != nil {
		return nil // No hook has read a harness then.
	}
	return workspace.New(st).Redactor()
}
