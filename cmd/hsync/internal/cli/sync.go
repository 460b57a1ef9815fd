package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/shell"

	"hsync/agent"
	"hsync/cmd/hsync/internal/render"
)

// replans bounds how often a sync that was agreed to in advance starts over, because a host was edited meanwhile.
const replans = 4

func syncCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "sync",
			Usage:       "merge every host's changes, and land them once every host is green",
			Description: "Example: hsync sync --dry-run --verbose",
			Flags: append(consentFlags(), timeoutFlag(), memoryFlag(),
				toggle("allow-deletes", "pass on an emptied harness, a mass deletion or the loss of most hooks"),
				toggle("no-worse", "land a merge that adds no failure"),
			),
			Action: action(0, 0, func(s session) error { return s.sync(s.Bool("yes"), s.Bool("memory")) }),
		},
		{
			Name:        "conflicts",
			Usage:       "show both sides of what a sync holds back",
			Description: "Example: hsync conflicts",
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Conflicts(s.ctx())
				return unless(len(report.Conflicts) == 0, exitRed, show(s, report, err, s.page.Conflicts))
			}),
		},
		{
			Name:        "resolve",
			Usage:       "settle a conflict for every host, and sync",
			ArgsUsage:   "PATH",
			Description: "Example: hsync resolve CLAUDE.md --take mac",
			Flags: append(consentFlags(), timeoutFlag(),
				&cli.StringFlag{Name: "take", Usage: "the `HOST` whose version wins"},
				toggle("edit", "write the result in your editor"),
				toggle("no-worse", "land a merge that adds no failure"),
			),
			Action: action(1, 1, resolve),
		},
	}
}

func memoryFlag() cli.Flag {
	return toggle("memory", "also sync the notes that Claude Code keeps for each project")
}

// aside is where text goes that is not the report: stderr, when stdout is JSON.
func (s session) aside() *render.Page {
	if s.Bool("json") {
		return render.New(os.Stderr)
	}
	return s.page
}

func (s session) sync(agreed, memory bool) error {
	timeout, err := parseTimeout(s.String("timeout"))
	if err != nil {
		return err
	}
	options := agent.SyncOptions{AllowDeletes: s.Bool("allow-deletes"), NoWorse: s.Bool("no-worse"), Timeout: timeout, Memory: memory, Installs: true}
	for attempt := 1; ; attempt++ {
		plan, err := s.host.PlanSync(s.ctx(), options)
		if err != nil {
			return s.syncFailed(err)
		}
		declined := s.applySync(plan, agreed)
		if _, said := errors.AsType[exitCode](declined); declined != nil && !said {
			return declined
		}
		if plan.Outdated() && agreed && attempt < replans {
			continue
		}
		// After a refusal, its reason is the last thing on the screen.
		if declined == nil && (plan.Gate == nil || plan.Gate.Outcome.Passes()) {
			s.aside().Installs(plan)
		}
		if s.Bool("json") {
			err = printJSON(plan)
		}
		return cmp.Or(err, declined, syncExit(plan, s.Bool("dry-run")))
	}
}

// syncFailed still gives a script its object when a host is silent or the sync is refused.
func (s session) syncFailed(err error) error {
	host, silent := errors.AsType[*agent.SilentError](err)
	if silent && host.Away() {
		err = fmt.Errorf("%w. Nothing was synced. %s", err, render.IfOftenAway(host.Host))
	}
	if s.Bool("json") && (silent || agent.Refused(err)) {
		return cmp.Or(printJSON(map[string]any{"applied": false, "conflicts": []any{}, "problem": err.Error()}), err)
	}
	return err
}

func (s session) applySync(plan *agent.SyncPlan, agreed bool) error {
	page := s.aside()
	page.SyncPlan(plan)
	switch {
	case s.Bool("dry-run"):
		page.Say(onlyPlanned)
		return nil
	case (plan.Writes() || plan.Memory.Writes()) && !agreed && !s.confirm():
		page.Say(notAgreed)
		return exitRed
	}
	if err := plan.Apply(s.ctx()); err != nil {
		return err
	}
	page.Synced(plan)
	return nil
}

func syncExit(plan *agent.SyncPlan, dryRun bool) error {
	switch {
	case plan.Gate != nil && plan.Gate.Outcome == agent.Red, plan.HoldsBack(), plan.Outdated():
		return exitRed
	case !plan.Applied && !dryRun:
		return exitNoVerdict
	}
	return nil
}

func resolve(s session) error {
	options := agent.ResolveOptions{Path: s.Args().First(), Take: s.String("take")}
	if s.Bool("edit") == (options.Take != "") {
		return usageError(s.Context, errors.New("choose --take HOST or --edit"), false)
	}
	if s.Bool("edit") {
		options.Edit = func(draft []byte) ([]byte, error) { return edit(filepath.Base(options.Path), draft) }
	}
	resolution, err := s.host.PlanResolve(s.ctx(), options)
	if err != nil {
		return err
	}
	s.aside().Sides(resolution.Loses)
	if s.Bool("dry-run") || !s.Bool("yes") && !s.confirm() {
		s.aside().Say("%s", map[bool]string{true: onlyPlanned, false: notAgreed}[s.Bool("dry-run")])
		return unless(s.Bool("dry-run"), exitRed, show(s, resolution, nil, func(*agent.Resolution) {}))
	}
	if err := resolution.Settle(s.ctx()); err != nil {
		return err
	}
	s.aside().Say("Settled for every host. It lands with the next sync, which starts now.")
	return s.sync(s.Bool("yes"), resolution.Memory)
}

// edit opens a draft in the owner's editor, outside the harness so that the client never loads it.
func edit(name string, draft []byte) ([]byte, error) {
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
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("the editor failed: %w", err)
	}
	return os.ReadFile(file)
}
