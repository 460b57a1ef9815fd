package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/shell"

	"hsync/parity"
)

// walk visits every command that help shows, with its full name.
func walk(prefix string, commands []*cli.Command, visit func(name string, command *cli.Command)) {
	for _, command := range commands {
		if name := prefix + " " + command.Name; !command.Hidden {
			visit(name, command)
			walk(name, command.Subcommands, visit)
		}
	}
}

// parse hands a line to the real parser, and returns the command that it would have run.
func parse(t *testing.T, words ...string) (reached string, operands []string, printed string) {
	t.Helper()
	var out strings.Builder
	app := newApp()
	app.Writer, app.ErrWriter = &out, io.Discard
	walk("hsync", app.Commands, func(name string, command *cli.Command) {
		command.Action = func(c *cli.Context) error {
			reached, operands = name, c.Args().Slice()
			return nil
		}
	})
	if err := app.Run(flagsFirst(app, words)); err != nil {
		t.Errorf("%q: %v", words, err)
	}
	return reached, operands, out.String()
}

func TestEveryCommandsHelpHasAnExampleThatParses(t *testing.T) {
	commands, checks := map[string]*cli.Command{}, map[string]bool{}
	walk("hsync", newApp().Commands, func(name string, command *cli.Command) { commands[name] = command })
	for _, check := range parity.Catalog() {
		checks[check.ID] = true
	}
	for name := range commands {
		_, _, help := parse(t, strings.Fields(name+" --help")...)
		examples := strings.Split(help, "Example: ")[1:]
		if len(examples) == 0 {
			t.Errorf("%s has no example:\n%s", name, help)
		}
		for _, example := range examples {
			example, _, _ = strings.Cut(example, "\n")
			words, err := shell.Fields(example, nil)
			if err != nil {
				t.Fatalf("%s: %v", example, err)
			}
			reached, operands, _ := parse(t, words...)
			command := commands[reached]
			switch {
			case !strings.HasPrefix(reached+" ", name+" "):
				t.Errorf("the example for %s runs %q", name, reached)
			case len(operands) > len(strings.Fields(command.ArgsUsage)):
				t.Errorf("%s: %s takes %q", example, reached, command.ArgsUsage)
			case len(operands) > 0 && operandKind(command, 0) == "CHECK" && !checks[operands[0]]:
				t.Errorf("%s: there is no such check", example)
			}
		}
	}
}
