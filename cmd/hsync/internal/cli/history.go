package cli

import "github.com/urfave/cli/v2"

func historyCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "snapshot",
			Usage:       "record the harness as it is now",
			Description: "Example: hsync snapshot -m \"before the clean-up\"",
			Flags:       []cli.Flag{&cli.StringFlag{Name: "message", Aliases: []string{"m"}, Usage: "`TEXT` for the log"}},
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Snapshot(s.ctx(), s.String("message"))
				return show(s, report, err, s.page.Snapshot)
			}),
		},
		{
			Name:        "log",
			Usage:       "list the snapshots: who, when, what and why",
			Description: "Example: hsync log --limit 5",
			Flags:       []cli.Flag{&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 50, Usage: "the `NUMBER` to show, or 0 for all"}},
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Log(s.Int("limit"))
				return show(s, report, err, s.page.Log)
			}),
		},
		{
			Name:        "verify",
			Usage:       "check that every snapshot and archive can still be read",
			Description: "Example: hsync verify",
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Verify()
				return unless(report.Sound, exitRed, show(s, report, err, s.page.Verification))
			}),
		},
	}
}
