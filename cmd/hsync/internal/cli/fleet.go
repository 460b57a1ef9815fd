package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"hsync/agent/fleet"
	"hsync/checks/facts"
	"hsync/cmd/hsync/internal/render"
)

func fleetCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "init",
			Usage:       "make this host's key and a fleet of one",
			Description: "Example: hsync init --name mac",
			Flags: append(setupFlags(),
				toggle("moved", "the harness has moved here, or the state folder comes from a machine that this one replaces"),
				toggle("new-key", "start a new fleet in place of a key that is lost or damaged"),
			),
			Action: action(0, 0, setUp),
		},
		{
			Name:  "invite",
			Usage: "make a code with which one more machine can join",
			Flags: []cli.Flag{toggle("mailbox", "for a machine that joins through the mailbox, within a week")},
			Action: action(0, 0, func(s session) error {
				invitation, err := s.host.Setup.Invite(s.ctx(), s.Bool("mailbox"))
				return show(s, invitation, err, render.Invitation)
			}),
		},
		{
			Name:        "join",
			Usage:       "pair with the host that made an invite",
			ArgsUsage:   "CODE",
			Description: "Example: hsync join CODE --name pc --addr 192.168.1.20:7439",
			Flags: append(setupFlags(),
				&cli.StringFlag{Name: "addr", Usage: "the inviter's `ADDRESS`, where discovery does not reach"},
				&cli.StringFlag{Name: "mailbox", Usage: "ask through the inviter's mailbox, at this `FOLDER` or git address"},
				toggle("new-key", "give up this host's key and fleet, and join as a new host"),
			),
			// A code may be typed with spaces in it.
			Action: action(1, 8, setUp),
		},
		agentCommand(),
		serviceCommand(),
		hostCommand(),
		mailboxCommand(),
	}
}

func setupFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "this host's `NAME` (default: the machine's)"},
		&cli.StringFlag{Name: "listen", Usage: "the agent's `ADDRESS` (default: port 7439 on every interface)"},
		&cli.StringFlag{Name: "simulate", Usage: "judge as a stock `SYSTEM`: windows, darwin or linux, or off"},
		toggle("no-live", "never run hooks for other hosts' gates; =false allows it again"),
	}
}

func setUp(s session) (err error) {
	options := fleet.SetupOptions{
		Name: s.String("name"), Listen: s.String("listen"), Moved: s.Bool("moved"), NewKey: s.Bool("new-key"),
		Mailbox: s.String("mailbox"),
	}
	if s.IsSet("mailbox") && (options.Mailbox == "" || s.IsSet("addr")) {
		return misuse(s.Context, "--mailbox takes a folder or a git address, and no --addr")
	}
	if s.IsSet("no-live") {
		options.NoLive = new(s.Bool("no-live"))
	}
	if s.IsSet("simulate") {
		options.Simulate = new(facts.OS)
	}
	if s.IsSet("simulate") && s.String("simulate") != "off" {
		if *options.Simulate, err = facts.ParseOS(s.String("simulate")); err != nil {
			return fmt.Errorf("--simulate: %w", err)
		}
	}
	var report fleet.SetupReport
	if s.Args().Present() {
		report, err = s.host.Setup.Join(s.ctx(), options, strings.Join(s.Args().Slice(), ""), s.String("addr"))
	} else {
		report, err = s.host.Setup.Init(s.ctx(), options)
	}
	return show(s, report, err, render.Setup)
}

func hostCommand() *cli.Command {
	return &cli.Command{
		Name:        "host",
		Usage:       "change the roster, which `hsync status` lists",
		Description: "Example: hsync host set old-laptop --optional",
		Subcommands: []*cli.Command{
			{
				Name: "remove", Usage: "revoke a host's key, or rule against one of two that have removed each other", ArgsUsage: "HOST",
				Description: "Example: hsync host remove old-laptop",
				Action: action(1, 1, func(s session) error {
					removal, err := s.host.Roster.Remove(s.ctx(), s.Args().First())
					return show(s, removal, err, render.Removal)
				}),
			},
			{
				Name: "log", Usage: "list every change of the roster, and who made it",
				Action: action(0, 0, func(s session) error {
					report, err := s.host.Roster.Log()
					return show(s, report, err, render.Roster)
				}),
			},
			{
				Name: "rename", Usage: "give a host another name", ArgsUsage: "HOST NAME",
				Description: "Example: hsync host rename desktop-4f2a pc",
				Action: action(2, 2, func(s session) error {
					from, to := s.Args().Get(0), s.Args().Get(1)
					return s.done(s.host.Roster.Rename(s.ctx(), from, to), "%s is now %s.", from, to)
				}),
			},
			{
				Name: "set", Usage: "say whether gates need a host, and which way it syncs", ArgsUsage: "HOST",
				Description: "Example: hsync host set old-laptop --optional",
				Flags: []cli.Flag{
					toggle("optional", "gates may pass while it is absent"), toggle("required", "gates need its verdict"),
					&cli.StringFlag{Name: "role", Usage: "its `ROLE` in a sync: both, send-only or receive-only"},
				},
				Action: action(1, 1, setHost),
			},
		},
	}
}

func setHost(s session) (err error) {
	name, optional, required := s.Args().First(), s.Bool("optional"), s.Bool("required")
	if optional && required || !optional && !required && !s.IsSet("role") {
		return misuse(s.Context, "choose --optional, --required or --role")
	}
	var now []string
	if optional {
		now = append(now, "Gates now go ahead while "+name+" is away, and a sync without it counts as complete.")
	} else if required {
		now = append(now, "Gates now need "+name+", and a sync without it exits 3.")
	}
	if s.IsSet("role") {
		now = append(now, "The role of "+name+" is now "+s.String("role")+".")
		err = s.host.Roster.SetRole(s.ctx(), name, s.String("role"))
	}
	if err == nil && optional != required {
		err = s.host.Roster.SetOptional(s.ctx(), name, optional)
	}
	return s.done(err, "%s Hosts that are asleep hear of it when they return.", strings.Join(now, " "))
}
