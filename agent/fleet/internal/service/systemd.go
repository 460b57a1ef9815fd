package service

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"hsync/internal/durable"
	"hsync/internal/realpath"
)

// systemd keeps a user unit.
type systemd struct {
	unit, unitDir, stateDir string
	systemctl               runner
}

func (s systemd) file() string { return filepath.Join(s.unitDir, s.unit) }

func (s systemd) entry(program string) (Entry, error) {
	// systemd refuses a quote or a backslash in a program's path, but not in an argument.
	words := append([]string{"/bin/sh", "-c", `exec "$@"`, "hsync"}, supervisorLine(program, s.stateDir)...)
	literal := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$")
	for i, word := range words {
		words[i] = `"` + literal.Replace(word) + `"`
	}
	return Entry{Place: s.file(), Text: `# Written by "hsync service install".
[Unit]
Description=hsync agent

[Service]
ExecStart=` + strings.Join(words, " ") + `
Restart=on-failure
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
`}, nil
}

func (s systemd) reachable(ctx context.Context) error {
	if _, err := s.systemctl(ctx, "show", "--property=Version"); err != nil {
		return fmt.Errorf("no systemd user manager answers, as is usual in a container, under sudo and in WSL without systemd: "+
			"log in as yourself, or have your own start-up files run `hsync agent` (%w)", err)
	}
	return nil
}

func (s systemd) add(ctx context.Context, entry Entry, _ string) error {
	if err := durable.WriteFile(entry.Place, []byte(entry.Text), 0o644); err != nil {
		return err
	}
	// Given a path, the manager links a unit that lies where it does not look.
	if _, err := s.systemctl(ctx, "enable", entry.Place); err != nil {
		return err
	}
	_, _ = s.systemctl(ctx, "reset-failed", s.unit) // Several installs in a row would reach the limit on starts.
	_, err := s.systemctl(ctx, "start", s.unit)
	return err
}

func (s systemd) stop(ctx context.Context) { _, _ = s.systemctl(ctx, "stop", s.unit) }

func (s systemd) remove(ctx context.Context) error {
	// Without a manager these fail, and the files are all there is.
	_, _ = s.systemctl(ctx, "disable", s.unit)
	err := errors.Join(removeFile(filepath.Join(s.unitDir, "default.target.wants", s.unit)), removeFile(s.file()))
	_, _ = s.systemctl(ctx, "daemon-reload")
	return err
}

func (s systemd) find(ctx context.Context) (installed, enabled bool) {
	state, _ := s.systemctl(ctx, "is-enabled", s.unit)
	return realpath.Taken(s.file()) || state == "enabled", state != "disabled" && state != "linked" && state != "masked"
}
