package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"hsync/agent/gate"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/cmd/hsync/internal/render"
)

// replans bounds how often a sync that was agreed to in advance starts over, because a host was edited meanwhile.
const replans = 4

func syncCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "sync",
			Usage:       "merge every host's changes, and land those that break nothing",
			Description: "Example: hsync sync --dry-run --verbose",
			Flags: append(consentFlags(), timeoutFlag(), memoryFlag(), installFlag(), weakerFlag(),
				toggle("allow-deletes", "pass on an emptied harness, a mass deletion or the loss of most hooks"),
				toggle("no-worse", "excuse the failures that a host had before"),
			),
			Action: action(0, 0, func(s session) error { return s.sync(s.Bool("yes"), s.Bool("memory")) }),
		},
	}
}

func memoryFlag() cli.Flag {
	return toggle("memory", "also sync the notes that Claude Code keeps for each project")
}

func (s session) sync(agreed, memory bool) error {
	timeout, err := parseTimeout(s.String("timeout"))
	if err != nil {
		return err
	}
	options := syncer.Options{AllowDeletes: s.Bool("allow-deletes"), NoWorse: s.Bool("no-worse"), AllowWeaker: s.Bool("allow-weaker"), Timeout: timeout, Memory: memory, Installs: true}
	options.Install = s.Bool("install")
	s.asOneCommand()
	for attempt := 1; ; attempt++ {
		plan, err := s.host.Syncer.Plan(s.ctx(), options)
		if err != nil {
			return s.syncFailed(err)
		}
		declined := s.applySync(plan, agreed)
		if _, said := errors.AsType[exitCode](declined); declined != nil && !said {
			return declined
		}
		if plan.Outdated() && agreed && attempt < replans {
			options.Earlier = plan.Sifted()
			continue
		}
		// After a refusal, its reason is the last thing on the screen.
		if declined == nil && !plan.Refused() {
			render.Installs(s.aside(), plan, s.Bool("dry-run"))
		}
		if s.Bool("json") {
			err = printJSON(plan)
		}
		return cmp.Or(err, declined, syncExit(plan, s.Bool("dry-run")))
	}
}

// syncFailed still gives a script its object when a host is silent or the sync is refused.
func (s session) syncFailed(err error) error {
	host, silent := errors.AsType[*reports.SilentError](err)
	if silent && host.Away() {
		err = fmt.Errorf("%w. Nothing was synced. %s", err, render.IfOftenAway(host.Host))
	}
	if s.Bool("json") && (silent || reports.Refused(err)) {
		return cmp.Or(printJSON(map[string]any{"applied": false, "conflicts": []any{}, "problem": err.Error()}), err)
	}
	return err
}

func (s session) applySync(plan *syncer.Plan, agreed bool) error {
	page := s.aside()
	agreed = agreed || !plan.Writes() && !plan.Memory.Writes() && !plan.Installs()
	// With nothing to ask, the plan is shown as the hosts have passed it.
	showsFirst := !agreed || s.Bool("dry-run")
	if showsFirst {
		render.SyncPlan(page, plan)
	}
	render.InstallPlan(page, plan)
	if goAhead, err := s.consent(agreed); !goAhead {
		return err
	}
	if err := plan.Apply(s.ctx()); err != nil {
		return err
	}
	if !showsFirst {
		render.SyncPlan(page, plan)
	}
	render.Synced(page, plan)
	return nil
}

func syncExit(plan *syncer.Plan, dryRun bool) error {
	switch {
	case plan.Refused() && plan.Gate.Outcome == gate.Red, plan.HoldsBack(), plan.Outdated():
		return exitRed
	case !plan.Applied && !dryRun, slices.ContainsFunc(plan.Silent(), func(host syncer.HostSync) bool { return !host.Optional }):
		return exitNoVerdict
	case plan.InstallsWait(dryRun):
		return exitRed
	}
	return nil
}
