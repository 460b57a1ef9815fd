package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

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
			Usage:       "settle conflicts for every host, and sync",
			ArgsUsage:   "PATH...",
			Description: "A PATH is a file, a folder or a pattern.\nExample: hsync resolve CLAUDE.md --take mac",
			Flags: append(consentFlags(), timeoutFlag(), weakerFlag(),
				&cli.StringFlag{Name: "take", Usage: "the `HOST` whose version wins"},
				toggle("both", "keep the lines of every side"),
				toggle("edit", "write the result in your editor"),
				toggle("all", "settle every conflict"),
				toggle("no-worse", "land a merge that adds no failure"),
			),
			Action: action(0, math.MaxInt, resolve),
		},
		resumeCommand(),
	}
}

func resolve(s session) error {
	options := syncer.ResolveOptions{Paths: s.Args().Slice(), Take: s.String("take"), Both: s.Bool("both")}
	if s.Bool("all") == s.Args().Present() {
		return misuse(s.Context, "expected PATH... or --all")
	}
	ways := slices.DeleteFunc([]bool{options.Take != "", options.Both, s.Bool("edit")}, func(chosen bool) bool { return !chosen })
	if len(ways) != 1 {
		return misuse(s.Context, "choose --take HOST, --both or --edit")
	}
	if s.Bool("edit") {
		options.Edit = func(path string, draft []byte) ([]byte, error) { return editDraft(filepath.Base(path), draft) }
	}
	resolution, err := s.host.Syncer.PlanResolve(s.ctx(), options)
	if err != nil {
		return err
	}
	render.Resolution(s.aside(), resolution)
	if len(resolution.Settles) == 0 {
		return unless(len(resolution.Leaves) == 0, exitRed, showJSON(s, resolution))
	}
	if goAhead, outcome := s.consent(s.Bool("yes")); !goAhead {
		return cmp.Or(showJSON(s, resolution), outcome)
	}
	s.asOneCommand()
	if err := resolution.Settle(s.ctx()); err != nil {
		return err
	}
	s.aside().Say("Your choice is saved. It lands with the next sync, which starts now.")
	return s.sync(true, resolution.Memory)
}

// showJSON is show for a plan that people have seen already.
func showJSON[Plan any](s session, plan Plan) error {
	return show(s, plan, nil, func(*render.Page, Plan) {})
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
