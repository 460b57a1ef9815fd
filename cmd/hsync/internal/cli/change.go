package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"hsync/agent/edit"
	"hsync/checks"
	"hsync/cmd/hsync/internal/render"
)

func changeCommands() []*cli.Command {
	return []*cli.Command{{
		Name:        "fix",
		Usage:       "make the mechanical repairs, and have the doctor confirm them",
		ArgsUsage:   "[ID [PATH]]",
		Description: "Example: hsync fix --skip hook.timeout-ms --diff --dry-run",
		Flags: append(consentFlags(),
			toggle("diff", "show each edit"),
			&cli.StringSliceFlag{Name: "only", Usage: "make only the repairs with these `IDS`, with commas"},
			&cli.StringSliceFlag{Name: "skip", Usage: "leave out the repairs with these `IDS`"},
			toggle("live", "run the hooks before and after, in a sandbox, and leave out a repair that changes a decision"),
		),
		Action: action(0, 2, fix),
	}, {
		Name:        "archive",
		Usage:       "take a component out, so that any host can bring it back",
		ArgsUsage:   "KIND/NAME",
		Description: "Example: hsync archive skill/rotate-keys --reason \"unused since spring\"",
		Flags: append(consentFlags(),
			&cli.StringFlag{Name: "reason", Usage: "why it goes, as `TEXT` for whoever finds it later"},
			toggle("list", "show what is in the archive"),
		),
		Action: action(0, 1, archive),
	}, {
		Name:        "restore",
		Usage:       "bring back an archived component, or the files of a snapshot",
		ArgsUsage:   "KIND/NAME | --snapshot ID [PATH]",
		Description: "Example: hsync restore skill/rotate-keys",
		Flags: append(consentFlags(),
			&cli.StringFlag{Name: "snapshot", Usage: "the `ID` of a snapshot in the log"},
			&cli.BoolFlag{Name: "overwrite", Aliases: []string{"force"}, Usage: "replace what has since taken the component's place", DisableDefaultText: true},
		),
		Action: action(0, 1, restore),
	}, {
		Name:      "undo",
		Usage:     "take back the latest change, or one from the log",
		ArgsUsage: "[ID]",
		Flags:     consentFlags(),
		Action:    action(0, 1, undo),
	}, {
		Name:        "waive",
		Usage:       "accept a finding, on every host",
		ArgsUsage:   "ID [PATH]",
		Description: "Example: hsync waive twin.missing hooks/notify.ps1 --reason \"only the Mac needs it\"",
		Flags: append(consentFlags(),
			&cli.StringFlag{Name: "reason", Usage: "why it is acceptable, as `TEXT` kept in hsync.toml"},
			&cli.StringFlag{Name: "expires", Usage: "the last `DAY` on which the waiver holds, as 2027-03-31"},
			toggle("failures", "accept all that turns a host red today, except what is critical"),
			toggle("all", "the same, and today's warnings too"),
		),
		Action: action(0, 2, waive),
	}, {
		Name:        "share",
		Usage:       "let a value or a file travel that would stay on this host",
		ArgsUsage:   "KEY|PATH",
		Description: "Example: hsync share env.TEAM_ID",
		Flags:       consentFlags(),
		Action:      action(1, 1, share),
	}}
}

func archive(s session) error {
	if s.Bool("list") == s.Args().Present() {
		return misuse(s.Context, "name a component as KIND/NAME, or give --list")
	}
	if s.Bool("list") {
		report, err := s.host.Archive.List(s.ctx())
		return show(s, report, err, render.Archive)
	}
	plan, err := s.host.Archive.PlanArchive(s.ctx(), s.Args().First(), strings.TrimSpace(s.String("reason")))
	return carryOut(s, plan.Plan, plan, err, render.Archiving)
}

func restore(s session) (err error) {
	var plan *edit.Plan
	switch {
	case s.IsSet("snapshot"):
		plan, err = s.host.History.PlanRestoreSnapshot(s.String("snapshot"), s.Args().First())
	case s.Args().Present():
		plan, err = s.host.Archive.PlanRestore(s.ctx(), s.Args().First(), s.Bool("overwrite"))
	default:
		err = misuse(s.Context, "expected %s: `hsync archive --list` and `hsync log` show what there is", s.Command.ArgsUsage)
	}
	return carryOut(s, plan, plan, err, func(page *render.Page, plan *edit.Plan) {
		page.Heading("Restore %s", strings.TrimSpace(s.String("snapshot")+" "+s.Args().First()))
		render.Changes(page, plan.Changes)
	})
}

func undo(s session) error {
	plan, err := s.host.History.PlanUndo(s.Args().First())
	return carryOut(s, plan.Plan, plan, err, func(page *render.Page, plan edit.UndoPlan) {
		page.Heading("Undo: %s", plan.Undoes)
		render.Changes(page, plan.Changes)
	})
}

func waive(s session) (err error) {
	options := edit.WaiveOptions{
		ID: s.Args().Get(0), Path: s.Args().Get(1), All: s.Bool("all"), Failures: s.Bool("failures"), Reason: strings.TrimSpace(s.String("reason")),
	}
	switch sweeps := options.All || options.Failures; {
	case sweeps == s.Args().Present(), options.All && options.Failures:
		return misuse(s.Context, "name a finding's id, or give --failures or --all")
	case sweeps:
		options.Reason = cmp.Or(options.Reason, "present on "+time.Now().Format(time.DateOnly))
	case options.Reason == "":
		return misuse(s.Context, "say why with --reason")
	}
	if day := s.String("expires"); day != "" {
		if options.Expires, err = time.Parse(time.DateOnly, day); err != nil || time.Since(options.Expires) > 24*time.Hour {
			return fmt.Errorf("--expires: %q is not a day to come, written as 2027-03-31", day)
		}
	}
	plan, err := s.host.Amender.PlanWaive(s.ctx(), options)
	return carryOut(s, plan.Plan, plan, err, func(page *render.Page, plan edit.WaivePlan) {
		render.Waivers(page, plan)
		if options.All && slices.ContainsFunc(plan.Waived, func(r checks.Result) bool { return !r.Blocks(plan.FailOn) }) {
			page.Say("Some of these are warnings, which turn no host red. --failures in place of --all leaves them in view.")
		}
	})
}

func share(s session) error {
	plan, err := s.host.Amender.PlanShare(s.ctx(), s.Args().First())
	return carryOut(s, plan.Plan, plan, err, render.Sharing)
}
