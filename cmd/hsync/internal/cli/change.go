package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"hsync/agent"
	"hsync/cmd/hsync/internal/render"
)

func changeCommands() []*cli.Command {
	return []*cli.Command{{
		Name:        "waive",
		Usage:       "accept a finding, on every host",
		ArgsUsage:   "ID [PATH]",
		Description: "Example: hsync waive twin.missing hooks/notify.ps1 --reason \"only the Mac needs it\"",
		Flags: append(consentFlags(),
			&cli.StringFlag{Name: "reason", Usage: "why it is acceptable, as `TEXT` kept in hsync.toml"},
			&cli.StringFlag{Name: "expires", Usage: "the last `DAY` on which the waiver holds, as 2027-03-31"},
			toggle("all", "accept all of today's findings, except the critical ones"),
		),
		Action: action(0, 2, waive),
	}}
}

func waive(s session) (err error) {
	options := agent.WaiveOptions{ID: s.Args().Get(0), Path: s.Args().Get(1), All: s.Bool("all"), Reason: strings.TrimSpace(s.String("reason"))}
	switch {
	case options.All == s.Args().Present():
		return usageError(s.Context, errors.New("name a finding's id, or give --all"), false)
	case options.All:
		options.Reason = cmp.Or(options.Reason, "present on "+time.Now().Format(time.DateOnly))
	case options.Reason == "":
		return usageError(s.Context, errors.New("say why with --reason"), false)
	}
	if day := s.String("expires"); day != "" {
		if options.Expires, err = time.Parse(time.DateOnly, day); err != nil || time.Since(options.Expires) > 24*time.Hour {
			return fmt.Errorf("--expires: %q is not a day to come, written as 2027-03-31", day)
		}
	}
	plan, err := s.host.PlanWaive(s.ctx(), options)
	if err != nil {
		return err
	}
	return s.carryOut(plan.Plan, plan, func(page *render.Page) { page.Waivers(plan) })
}
