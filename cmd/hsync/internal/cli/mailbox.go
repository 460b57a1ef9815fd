package cli

import (
	"github.com/urfave/cli/v2"

	"hsync/agent/mailbox"
	"hsync/cmd/hsync/internal/render"
)

func mailboxCommand() *cli.Command {
	return &cli.Command{
		Name:        "mailbox",
		Usage:       "sync and gate with hosts that are never on together",
		Description: "Example: hsync mailbox set ~/Dropbox",
		Subcommands: []*cli.Command{
			{
				Name: "set", Usage: "name a folder that something else carries, or a git remote", ArgsUsage: "FOLDER|GIT-URL",
				Description: "Example: hsync mailbox set ~/Dropbox",
				Action: action(1, 1, func(s session) error {
					report, err := s.host.Mailbox.Set(s.ctx(), s.Args().First())
					return s.showMailbox(report, err)
				}),
			},
			{
				Name: "exchange", Usage: "read the letters, judge what they ask and write back, without a sync",
				Action: action(0, 0, func(s session) error {
					report, err := s.host.Mailbox.Exchange(s.ctx())
					return s.showMailbox(report, err)
				}),
			},
			{
				Name: "remove", Usage: "stop using the mailbox, and take this host's files out of it",
				Action: action(0, 0, func(s session) error {
					removal, err := s.host.Mailbox.Remove(s.ctx())
					return show(s, removal, err, render.MailboxRemoval)
				}),
			},
		},
	}
}

func (s session) showMailbox(report mailbox.Report, err error) error {
	return unless(report.Problem == "", exitFailed, show(s, report, err, render.Mailbox))
}
