package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"hsync/agent"
	"hsync/checks/facts"
)

func fleetCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "init",
			Usage:       "make this host's key and a fleet of one",
			Description: "Example: hsync init --name mac",
			Flags:       setupFlags(),
			Action:      action(0, 0, setUp),
		},
		{
			Name:        "invite",
			Usage:       "make a code with which one more machine can join",
			Description: "Example: hsync invite",
			Action: action(0, 0, func(s session) error {
				invitation, err := s.host.Invite(s.ctx())
				return show(s, invitation, err, s.page.Invitation)
			}),
		},
		{
			Name:        "join",
			Usage:       "pair with the host that made an invite",
			ArgsUsage:   "CODE",
			Description: "Example: hsync join CODE --name pc --addr 192.168.1.20:7439",
			Flags:       append(setupFlags(), &cli.StringFlag{Name: "addr", Usage: "the inviter's `ADDRESS`, where discovery does not reach"}),
			// A code may be typed with spaces in it.
			Action: action(1, 8, setUp),
		},
		{
			Name:        "agent",
			Usage:       "run the peer: publish this host's digest and answer gates",
			Description: "Example: hsync agent",
			Flags:       []cli.Flag{toggle("sync", "also sync after every settled change, without asking"), memoryFlag()},
			Action:      action(0, 0, serve),
		},
		hostCommand(),
	}
}

func setupFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "this host's `NAME` (default: the machine's)"},
		&cli.StringFlag{Name: "listen", Usage: "the agent's `ADDRESS` (default: port 7439 on every interface)"},
		&cli.StringFlag{Name: "simulate", Usage: "judge as a stock `SYSTEM`: windows, darwin or linux"},
		toggle("no-live", "never run hooks for other hosts' gates"),
	}
}

func setUp(s session) (err error) {
	options := agent.SetupOptions{Name: s.String("name"), Listen: s.String("listen"), NoLive: s.Bool("no-live")}
	if s.IsSet("simulate") {
		if options.Simulate, err = facts.ParseOS(s.String("simulate")); err != nil {
			return fmt.Errorf("--simulate: %w", err)
		}
	}
	var report agent.SetupReport
	if s.Args().Present() {
		report, err = s.host.Join(s.ctx(), options, strings.Join(s.Args().Slice(), ""), s.String("addr"))
	} else {
		report, err = s.host.Init(s.ctx(), options)
	}
	return show(s, report, err, s.page.Setup)
}

func serve(s session) error {
	if s.Bool("memory") && !s.Bool("sync") {
		return usageError(s.Context, errors.New("--memory needs --sync"), false)
	}
	level := slog.LevelInfo
	if s.Bool("verbose") {
		level = slog.LevelDebug
	}
	return s.host.Serve(s.ctx(), slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})), s.Bool("sync"), s.Bool("memory"))
}

func hostCommand() *cli.Command {
	return &cli.Command{
		Name:        "host",
		Usage:       "change the roster",
		Description: "Example: hsync host set old-laptop --optional",
		Subcommands: []*cli.Command{
			{
				Name: "remove", Usage: "revoke a host's key", ArgsUsage: "HOST",
				Description: "Example: hsync host remove old-laptop",
				Action: action(1, 1, func(s session) error {
					return s.done(s.host.RemoveHost(s.ctx(), s.Args().First()), "%s is no longer in the fleet.", s.Args().First())
				}),
			},
			{
				Name: "rename", Usage: "give a host another name", ArgsUsage: "HOST NAME",
				Description: "Example: hsync host rename desktop-4f2a pc",
				Action: action(2, 2, func(s session) error {
					from, to := s.Args().Get(0), s.Args().Get(1)
					return s.done(s.host.RenameHost(s.ctx(), from, to), "%s is now %s.", from, to)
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
		return usageError(s.Context, errors.New("choose --optional, --required or --role"), false)
	}
	if s.IsSet("role") {
		err = s.host.SetRole(s.ctx(), name, s.String("role"))
	}
	if err == nil && optional != required {
		err = s.host.SetOptional(s.ctx(), name, optional)
	}
	return s.done(err, "%s is set, on every host that is awake. The rest hear when they return.", name)
}
