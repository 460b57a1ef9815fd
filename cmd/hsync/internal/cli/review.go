package cli

import (
	"github.com/urfave/cli/v2"
)

func usageCommand() *cli.Command {
	return &cli.Command{
		Name:        "usage",
		Usage:       "count the uses of each component, on all hosts",
		Description: "Example: hsync usage --archive ~/backups/claude-projects",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "archive", Usage: "from now on, also read the transcripts in `FOLDER`"},
			&cli.StringSliceFlag{Name: "forget-archive", Usage: "stop reading `FOLDER`; what it showed still counts"},
		},
		Action: action(0, 0, func(s session) error {
			if err := s.host.SetArchives(s.StringSlice("archive"), s.StringSlice("forget-archive")); err != nil {
				return err
			}
			report, err := s.host.Usage(s.ctx())
			return show(s, report, err, s.page.Usage)
		}),
	}
}
