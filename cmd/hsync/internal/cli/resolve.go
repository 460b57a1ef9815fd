package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/shell"

	"hsync/agent/syncer"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

func conflictCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:  "conflicts",
			Usage: "show both sides of what a sync holds back",
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Syncer.Conflicts(s.ctx())
				return unless(len(report.Conflicts) == 0, exitRed, show(s, report, err, render.Conflicts))
			}),
		},
		{
			Name:        "resolve",
			Usage:       "settle a conflict for every host, and sync",
			ArgsUsage:   "PATH",
			Description: "Example: hsync resolve CLAUDE.md --take mac",
			Flags: append(consentFlags(), timeoutFlag(), weakerFlag(),
				&cli.StringFlag{Name: "take", Usage: "the `HOST` whose version wins"},
				toggle("edit", "write the result in your editor"),
				toggle("no-worse", "land a merge that adds no failure"),
			),
			Action: action(1, 1, resolve),
		},
	}
}

func resolve(s session) error {
	options := syncer.ResolveOptions{Path: s.Args().First(), Take: s.String("take")}
	if s.Bool("edit") == (options.Take != "") {
		return misuse(s.Context, "choose --take HOST or --edit")
	}
	if s.Bool("edit") {
		options.Edit = func(draft []byte) ([]byte, error) { return editDraft(filepath.Base(options.Path), draft) }
	}
	resolution, err := s.host.Syncer.PlanResolve(s.ctx(), options)
	if err != nil {
		return err
	}
	render.Sides(s.aside(), resolution.Loses)
	if goAhead, outcome := s.consent(s.Bool("yes")); !goAhead {
		return cmp.Or(show(s, resolution, nil, func(*render.Page, *syncer.Resolution) {}), outcome)
	}
	s.asOneCommand()
	if err := resolution.Settle(s.ctx()); err != nil {
		return err
	}
	s.aside().Say("Your choice is saved. It lands with the next sync, which starts now.")
	return s.sync(s.Bool("yes"), resolution.Memory)
}

// editDraft opens a draft in the owner's editor, outside the harness so that the client never loads it.
func editDraft(name string, draft []byte) ([]byte, error) {
	fallback := map[bool]string{true: "notepad", false: "vi"}[runtime.GOOS == "windows"]
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), fallback)
	words := []string{editor}
	if _, err := exec.LookPath(editor); err != nil {
		if words, err = shell.Fields(editor, nil); err != nil || len(words) == 0 {
			return nil, fmt.Errorf("cannot make sense of the editor %q", editor)
		}
	}
	dir, err := os.MkdirTemp("", "hsync-resolve")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, name)
	if err := os.WriteFile(file, draft, 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(words[0], append(words[1:], file)...)
	cmd.Stdin = os.Stdin
	output.Lend(cmd, output.Stderr)
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("the editor failed: %w", err)
	}
	return os.ReadFile(file)
}
