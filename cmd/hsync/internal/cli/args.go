package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// commandLine is the words after "hsync", sorted by what they are.
type commandLine struct {
	path, flags, operands []string
	// command is the last that path names, if any, and subcommands are those that may follow it.
	command     *cli.Command
	subcommands []*cli.Command
	// wantsValue is a flag that ends the line without its value.
	wantsValue string
	flagsEnded bool
}

func readLine(app *cli.App, words []string) commandLine {
	takesValue := map[string]bool{}
	noteValueFlags(app.Commands, takesValue)
	line := commandLine{subcommands: app.Commands}
	for _, word := range words {
		at := slices.IndexFunc(line.subcommands, func(command *cli.Command) bool { return command.HasName(word) })
		switch {
		case line.wantsValue != "":
			line.flags, line.wantsValue = append(line.flags, line.wantsValue, word), ""
		case line.flagsEnded:
			line.operands = append(line.operands, word)
		case word == "--":
			line.flagsEnded = true
		case takesValue[strings.TrimLeft(word, "-")] && word[0] == '-':
			line.wantsValue = word
		case len(word) > 1 && word[0] == '-':
			line.flags = append(line.flags, word)
		case at >= 0 && len(line.operands) == 0:
			line.command = line.subcommands[at]
			line.path, line.subcommands = append(line.path, word), line.command.Subcommands
		default:
			line.operands = append(line.operands, word)
		}
	}
	return line
}

// flagsFirst reorders a command line into command, flags, arguments, which is the only order that the library reads.
func flagsFirst(app *cli.App, args []string) []string {
	line := readLine(app, args[1:])
	switch {
	case line.wantsValue != "":
		return slices.Concat(args[:1], line.path, line.flags, []string{line.wantsValue})
	case len(line.path) == 0 && len(line.operands) > 0:
		return slices.Concat(args[:1], line.operands) // The unknown command is the thing to report, not its flags.
	case len(line.operands) > 0:
		line.flags = append(line.flags, "--")
	}
	return slices.Concat(args[:1], line.path, line.flags, line.operands)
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
