package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"hsync/agent/edit"
	"hsync/cmd/hsync/internal/render"
)

func consentFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "do not ask", DisableDefaultText: true},
		toggle("dry-run", "stop at the plan"),
	}
}

// dryRunFlags are for a command that never asks. It takes --yes too, so that a script can treat all alike.
func dryRunFlags(usage string) []cli.Flag {
	return []cli.Flag{toggle("dry-run", usage), &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Hidden: true}}
}

// carryOut shows a plan, gets the owner's consent and applies it, unless making it failed. report holds the plan, and
// is what --json prints.
func carryOut[Report any](s session, plan *edit.Plan, report Report, err error, describe func(*render.Page, Report)) error {
	if err != nil {
		return err
	}
	describe(s.aside(), report)
	err = s.applyWithConsent(plan)
	if s.Bool("json") && (err == nil || errors.Is(err, exitRed)) {
		return cmp.Or(printJSON(report), err)
	}
	return err
}

func (s session) applyWithConsent(plan *edit.Plan) error {
	page := s.aside()
	page.Warnings(plan.Warnings)
	warned := len(plan.Warnings)
	switch {
	case plan.Empty() && plan.Unfinished:
		page.Say("Nothing was changed.")
		return unless(s.Bool("dry-run"), exitRed, nil)
	case plan.Empty():
		page.Say("Nothing to change.")
		return nil
	}
	if goAhead, err := s.consent(s.Bool("yes")); !goAhead {
		return err
	}
	if err := plan.Apply(s.ctx()); err != nil {
		return err
	}
	page.Warnings(plan.Warnings[warned:])
	page.Say("%s", s.doneWith(plan))
	return unless(!plan.Unfinished, exitRed, nil)
}

// consent asks unless the owner has agreed already. If the plan is not to go ahead it says why, and gives the outcome.
func (s session) consent(agreed bool) (goAhead bool, outcome error) {
	switch {
	case s.Bool("dry-run"):
		s.aside().Say("Nothing was changed (--dry-run).")
		return false, nil
	case !agreed && !s.confirm():
		s.aside().Say("Nothing was changed. To go ahead without being asked, add --yes.")
		return false, exitRed
	}
	return true, nil
}

func (s session) doneWith(plan *edit.Plan) string {
	done := "Done"
	if plan.Unfinished {
		done = "Done only in part"
	}
	if plan.AwaitsCarrying() {
		done += " on this host; the others get it with the next `hsync sync`, pull or copy"
	}
	done += "."
	switch {
	case len(plan.Changes) == 0 && plan.Unfinished:
		return "No file was changed."
	case len(plan.Changes) == 0:
		return "Done. No file had to change."
	case s.Command.Name == "undo":
		return done + " Another `hsync undo` goes further back, and `hsync undo " + plan.Undo + "` redoes this."
	case s.Command.Name == "review":
		return done + " `hsync undo " + plan.Undo + "` takes back all that this command applies."
	}
	return done + " `hsync undo " + plan.Undo + "` takes it back."
}

// asOneCommand makes one change, for undo, of all that the command goes on to apply.
func (s session) asOneCommand() { s.Context.Context = edit.AsOneCommand(s.ctx()) }

func (s session) confirm() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && slices.Contains([]string{"y", "yes"}, s.ask("Go ahead? [y/N] "))
}
