package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst reorders a command line into command, flags, arguments, which is the only order that the library reads.
func flagsFirst(app *cli.App, args []string) []string {
	takesValue := map[string]bool{}
	noteValueFlags(app.Commands, takesValue)
	commands := app.Commands
	var path, flags, operands []string
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		at := slices.IndexFunc(commands, func(command *cli.Command) bool { return command.HasName(arg) })
		switch {
		case arg == "--":
			operands, rest = append(operands, rest[1:]...), rest[:1]
		case takesValue[strings.TrimLeft(arg, "-")] && arg[0] == '-':
			if len(rest) == 1 {
				return slices.Concat(args[:1], path, flags, rest)
			}
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		case len(arg) > 1 && arg[0] == '-':
			flags = append(flags, arg)
		case at >= 0 && len(operands) == 0:
			path, commands = append(path, arg), commands[at].Subcommands
		default:
			operands = append(operands, arg)
		}
	}
	switch {
	case len(path) == 0 && len(operands) > 0:
		return slices.Concat(args[:1], operands) // The unknown command is the thing to report, not its flags.
	case len(operands) > 0:
		flags = append(flags, "--")
	}
	return slices.Concat(args[:1], path, flags, operands)
}

func noteValueFlags(commands []*cli.Command, takesValue map[string]bool) {
	for _, command := range commands {
		for _, flag := range command.Flags {
			_, isSwitch := flag.(*cli.BoolFlag)
			for _, name := range flag.Names() {
				takesValue[name] = !isSwitch
			}
		}
		noteValueFlags(command.Subcommands, takesValue)
	}
}
