package service

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"howett.net/plist"

	"hsync/internal/durable"
	"hsync/internal/realpath"
)

// launchd keeps a LaunchAgent.
type launchd struct {
	// domain is the user's desktop session, as in gui/501.
	label, domain, home, stateDir string
	launchctl                     runner
}

type launchAgent struct {
	Label            string
	ProgramArguments []string
	RunAtLoad        bool
	KeepAlive        struct{ SuccessfulExit bool }
	// ProcessType is Interactive, the only one that launchd does not throttle: the agent times hooks and answers gates.
	ProcessType string
}

func (l launchd) file() string {
	return filepath.Join(l.home, "Library", "LaunchAgents", l.label+".plist")
}
func (l launchd) target() string { return l.domain + "/" + l.label }

func (l launchd) entry(program string) (Entry, error) {
	// With SuccessfulExit false, launchd starts it again only after a failure.
	job := launchAgent{Label: l.label, ProgramArguments: supervisorLine(program, l.stateDir), RunAtLoad: true, ProcessType: "Interactive"}
	text, err := plist.MarshalIndent(job, plist.XMLFormat, "\t")
	return Entry{Place: l.file(), Text: string(text) + "\n"}, err
}

func (l launchd) reachable(ctx context.Context) error {
	if _, err := l.launchctl(ctx, "print", l.domain); err != nil {
		return fmt.Errorf("this user has no desktop session: log in at the Mac's screen, and do not use sudo (%w)", err)
	}
	return nil
}

func (l launchd) add(ctx context.Context, entry Entry, _ string) error {
	if err := durable.WriteFile(entry.Place, []byte(entry.Text), 0o644); err != nil {
		return err
	}
	// A label stays taken for a moment after bootout returns, and bootstrap then fails.
	err := await(ctx, "launchd did not unload the old service", func() bool {
		_, unknown := l.launchctl(ctx, "print", l.target())
		return unknown != nil
	})
	if err != nil {
		return err
	}
	_, _ = l.launchctl(ctx, "enable", l.target()) // If it stays disabled, bootstrap says so.
	_, err = l.launchctl(ctx, "bootstrap", l.domain, entry.Place)
	return err
}

func (l launchd) stop(ctx context.Context) { _, _ = l.launchctl(ctx, "bootout", l.target()) }

func (l launchd) remove(context.Context) error { return removeFile(l.file()) }

func (l launchd) find(ctx context.Context) (installed, enabled bool) {
	overrides, _ := l.launchctl(ctx, "print-disabled", l.domain)
	// Older systems say true.
	disabled := strings.Contains(overrides, `"`+l.label+`" => disabled`) || strings.Contains(overrides, `"`+l.label+`" => true`)
	return realpath.Taken(l.file()), !disabled
}
