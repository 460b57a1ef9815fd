package cli

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"hsync/agent/daemon"
	"hsync/agent/fleet"
	"hsync/cmd/hsync/internal/render"
)

// supervisedFlag is given only by the service.
const supervisedFlag = "supervised"

func syncFlags() []cli.Flag {
	return []cli.Flag{toggle("sync", "also sync after every settled change, without asking"), memoryFlag(), installFlag()}
}

func installFlag() cli.Flag {
	return toggle("install", "also have each host's Claude Code add, change and remove plugins and MCP servers")
}

func agentCommand() *cli.Command {
	return &cli.Command{
		Name:  "agent",
		Usage: "run the peer: publish this host's digest and answer gates",
		Flags: append(syncFlags(), &cli.BoolFlag{Name: supervisedFlag, Hidden: true}),
		Action: action(0, 0, func(s session) error {
			if err := s.checkSyncFlags(); err != nil {
				return err
			}
			return s.host.Daemon.Run(s.ctx(), daemon.Options{
				Sync: s.Bool("sync"), Memory: s.Bool("memory"), Install: s.Bool("install"),
				Verbose: s.Bool("verbose"), Supervised: s.Bool(supervisedFlag),
			})
		}),
	}
}

func (s session) checkSyncFlags() error {
	for _, name := range []string{"memory", "install"} {
		if s.Bool(name) && !s.Bool("sync") {
			return misuse(s.Context, "--%s needs --sync", name)
		}
	}
	return nil
}

func serviceCommand() *cli.Command {
	return &cli.Command{
		Name:        "service",
		Usage:       "run the agent from login on, without admin rights",
		Description: "Example: hsync service install",
		Subcommands: []*cli.Command{
			{
				Name: "install", Usage: "start the agent now and at every login; run again, it updates and restarts",
				Description: "Example: hsync service install --sync",
				Flags:       append(syncFlags(), dryRunFlags("show what would be written")...),
				Action:      action(0, 0, installService),
			},
			{
				Name: "remove", Usage: "stop the agent, and start it at login no more",
				Flags: dryRunFlags("show what would be removed"),
				Action: action(0, 0, func(s session) error {
					report, err := s.host.Service.Remove(s.ctx(), s.Bool("dry-run"))
					return show(s, report, err, render.ServiceRemoval)
				}),
			},
			{
				Name: "status", Usage: "say whether it is installed and running, and where its log is",
				Action: action(0, 0, func(s session) error { return s.showService(s.host.Service.Status(s.ctx()), nil) }),
			},
			{
				Name: "run", Usage: "keep the agent running; the system starts this at login", ArgsUsage: "HSYNC_HOME", Hidden: true,
				Description: "Example: hsync service run ~/.local/state/hsync",
				Action:      func(c *cli.Context) error { return fleet.RunService(c.Context, c.Args().First()) },
			},
		},
	}
}

func installService(s session) error {
	if err := s.checkSyncFlags(); err != nil {
		return err
	}
	args := []string{"agent", "--" + supervisedFlag}
	for _, name := range []string{"sync", "memory", "install", "verbose"} {
		if s.Bool(name) {
			args = append(args, "--"+name)
		}
	}
	for _, name := range []string{"claude-home", "claude-state", "project"} {
		if s.String(name) == "" {
			continue
		}
		path, err := filepath.Abs(s.String(name))
		if err != nil {
			return err
		}
		args = append(args, "--"+name, path)
	}
	report, err := s.host.Service.Install(s.ctx(), fleet.ServiceOptions{Args: args, DryRun: s.Bool("dry-run")})
	if s.Bool("dry-run") {
		return show(s, report, err, render.ServicePlan)
	}
	return s.showService(report, err)
}

func (s session) showService(report fleet.ServiceReport, err error) error {
	return unless(report.Problem == "", exitRed, show(s, report, err, render.Service))
}
