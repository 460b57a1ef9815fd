// Package cli turns a command line into one call of package agent, and its report into output and an exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"hsync/agent"
	"hsync/agent/reports"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	exitRed       exitCode = 1
	exitFailed    exitCode = 2
	exitNoVerdict exitCode = 3
)

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Main runs hsync and returns its exit code.
func Main(args []string) int {
	app := newApp()
	if len(args) > 1 && args[1] == completeVerb {
		complete(output.Stdout, app, args[2:])
		return 0
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second interrupt ends the process at once.
	err := app.RunContext(ctx, flagsFirst(app, args))
	if err == nil {
		return 0
	}
	if code, said := errors.AsType[exitCode](err); said {
		return int(code)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(output.Stderr, "hsync:", render.Plain(secret.Redact(strings.ReplaceAll(err.Error(), "\n", "; "))))
	if _, silent := errors.AsType[*reports.SilentError](err); silent || errors.Is(err, reports.ErrDisputed) {
		return int(exitNoVerdict)
	}
	if reports.Refused(err) {
		return int(exitRed)
	}
	return int(exitFailed)
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "hsync",
		Usage:   "keep one Claude Code setup working on every machine you own",
		Version: agent.Version(),
		Writer:  output.Stdout, ErrWriter: output.Stderr,
		Description: "Start with `hsync demo`, or with `hsync parity` to see what would break on other systems.\n" +
			"Exit codes: 0 green or done, 1 red, differs or refused, 2 could not run, 3 a required host did not answer.",
		Commands: slices.Concat(
			inCategory("Check this host", doctorCommands()),
			inCategory("Compare and gate", compareCommands(), gateCommands()),
			inCategory("In a repository", repositoryCommands()),
			inCategory("Decide", []*cli.Command{usageCommand(), reviewCommand()}),
			inCategory("Change the harness", syncCommands(), conflictCommands(), changeCommands(), partCommands(), historyCommands()),
			inCategory("Carry it to a machine that is no member", transferCommands()),
			inCategory("Inside Claude Code", bundleCommands()),
			inCategory("Run a fleet", fleetCommands()),
			[]*cli.Command{demoCommand()},
		),
		Action:                    unknownCommand,
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	equip("hsync", app.Commands)
	app.Commands = append(app.Commands, selftestCommand(), completionCommand()) // They read no harness, so they have none of the shared flags.
	return app
}

func inCategory(category string, lists ...[]*cli.Command) []*cli.Command {
	commands := slices.Concat(lists...)
	for _, command := range commands {
		command.Category = category
	}
	return commands
}

// equip gives every command the flags and the errors that all share. One with no example is its own.
func equip(parent string, commands []*cli.Command) {
	for _, command := range commands {
		name := parent + " " + command.Name
		if command.Description == "" && !command.Hidden {
			command.Description = "Example: " + name
		}
		command.HideHelpCommand = true
		if command.Name == hookVerb {
			continue
		}
		command.OnUsageError = usageError
		if command.Action == nil {
			command.Action = unknownCommand
		} else if !slices.Contains(hostless, name) {
			command.Flags = append(command.Flags, commonFlags()...)
		}
		equip(name, command.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	if typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		var names []string
		for _, flag := range c.Command.VisibleFlags() {
			names = append(names, "--"+flag.Names()[0])
		}
		err = unknownWord("flag", "--"+typed, names)
	}
	return fmt.Errorf("%w (see `%s --help`)", err, c.Command.HelpName)
}

// misuse is a usageError that a command finds for itself.
func misuse(c *cli.Context, format string, args ...any) error {
	return usageError(c, fmt.Errorf(format, args...), false)
}

func unknownCommand(c *cli.Context) error {
	if !c.Args().Present() {
		if c.Command.Name == c.App.Name {
			return cli.ShowAppHelp(c)
		}
		return cli.ShowSubcommandHelp(c)
	}
	var names []string
	for _, command := range c.Command.VisibleCommands() {
		names = append(names, command.Name)
	}
	return usageError(c, unknownWord("command", c.Args().First(), names), false)
}

func unknownWord(kind, typed string, names []string) error {
	if nearest := textual.Nearest(typed, names); nearest != "" {
		return fmt.Errorf("unknown %s %q: did you mean %s?", kind, typed, nearest)
	}
	return fmt.Errorf("unknown %s %q", kind, typed)
}
