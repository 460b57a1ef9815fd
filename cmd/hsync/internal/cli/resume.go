package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"hsync/cmd/hsync/internal/render"
)

func resumeCommand() *cli.Command {
	return &cli.Command{
		Name:  "resume",
		Usage: "sync this host's files as git has left them, such as on another branch",
		Flags: append(consentFlags(), timeoutFlag(), weakerFlag(),
			toggle("allow-deletes", "also if that is a mass deletion or the loss of most hooks"),
		),
		Action: action(0, 0, resume),
	}
}

func resume(s session) error {
	resumption, err := s.host.Syncer.PlanResume(s.ctx())
	if err != nil {
		return err
	}
	render.Resumption(s.aside(), resumption)
	if resumption.Why == "" {
		return showJSON(s, resumption)
	}
	if goAhead, outcome := s.consent(s.Bool("yes")); !goAhead {
		return cmp.Or(showJSON(s, resumption), outcome)
	}
	if err := resumption.Accept(s.ctx()); err != nil {
		return err
	}
	return s.sync(true, false)
}
