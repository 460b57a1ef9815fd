package cli

import (
	"embed"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"hsync/agent"
	"hsync/agent/claudehook"
	"hsync/checks/catalog"
	"hsync/internal/output"
)

//go:embed completions
var scripts embed.FS

var scriptFor = map[string]string{"bash": "hsync.bash", "zsh": "hsync.zsh", "fish": "hsync.fish", "powershell": "hsync.ps1"}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script for bash, zsh, fish or powershell",
		ArgsUsage: "SHELL",
		Description: "Add the line for your shell to its start-up file:\n" +
			"  bash        eval \"$(hsync completion bash)\"\n" +
			"  zsh         source <(hsync completion zsh)\n" +
			"  fish        hsync completion fish | source\n" +
			"  powershell  hsync completion powershell | Out-String | Invoke-Expression\n" +
			"Example: hsync completion zsh",
		OnUsageError: usageError, HideHelpCommand: true,
		Action: func(c *cli.Context) error {
			name, known := scriptFor[c.Args().First()]
			if !known || c.NArg() > 1 {
				return misuse(c, "name one shell: bash, zsh, fish or powershell")
			}
			script, err := scripts.ReadFile("completions/" + name)
			if err == nil {
				_, err = output.Stdout.Write(script)
			}
			return err
		},
	}
}

// The completion scripts run `hsync __complete WORD... _PARTIAL`, and read one choice a line, with a tab before its
// description, or else the one line ":files". The underscore is there because Windows PowerShell drops an empty argument.
const completeVerb, wantFiles = "__complete", ":files"

type choice struct{ text, about string }

// inert matches what no shell needs quoted. A host's name comes from a peer, and lands on the owner's command line.
var inert = regexp.MustCompile(`^[\pL\pN._-]+$`)

// complete answers a script. It never hands the line to the library, so no command can run.
func complete(out io.Writer, app *cli.App, words []string) {
	if len(words) == 0 {
		return
	}
	line, partial := readLine(app, words[:len(words)-1]), strings.TrimPrefix(words[len(words)-1], "_")
	typed := ""
	if flag, value, joined := strings.Cut(partial, "="); joined && line.wantsValue == "" && line.startsFlag(flag) {
		line.wantsValue, typed, partial = flag, flag+"=", value
	}
	var choices []choice
	var kind string
	switch {
	case line.wantsValue != "":
		kind = valueKind(line.flagsOnOffer(app), strings.TrimLeft(line.wantsValue, "-"))
	case line.startsFlag(partial):
		choices = flagChoices(line.flagsOnOffer(app))
	case len(line.operands) == 0 && len(line.subcommands) > 0:
		for _, command := range (&cli.Command{Subcommands: line.subcommands}).VisibleCommands() {
			choices = append(choices, choice{command.Name, command.Usage})
		}
	case line.command != nil:
		kind = operandKind(line.command, len(line.operands))
	}
	switch kind {
	case "FILE", "FOLDER":
		fmt.Fprintln(out, wantFiles)
	case "SYSTEMS":
		at := strings.LastIndex(partial, ",") + 1
		typed, partial = typed+partial[:at], partial[at:]
	}
	for _, c := range append(choices, valueChoices(kind)...) {
		if strings.HasPrefix(c.text, partial) && inert.MatchString(c.text) {
			fmt.Fprintln(out, strings.TrimSpace(typed+c.text+"\t"+c.about))
		}
	}
}

func (l commandLine) startsFlag(word string) bool {
	return !l.flagsEnded && strings.HasPrefix(word, "-")
}

func (l commandLine) flagsOnOffer(app *cli.App) []cli.Flag {
	if l.command == nil {
		return slices.Concat(app.Flags, []cli.Flag{cli.HelpFlag, cli.VersionFlag})
	}
	return slices.Concat(l.command.Flags, []cli.Flag{cli.HelpFlag})
}

func flagChoices(flags []cli.Flag) (choices []choice) {
	for _, flag := range flags {
		if shown, ok := flag.(cli.VisibleFlag); ok && shown.IsVisible() {
			choices = append(choices, choice{"--" + flag.Names()[0], strings.ReplaceAll(usageOf(flag), "`", "")})
		}
	}
	return choices
}

// usageOf relies on the library, all of whose flags are documented.
func usageOf(flag cli.Flag) string { return flag.(cli.DocGenerationFlag).GetUsage() }

// valueKind is the placeholder that a flag's help has in backticks.
func valueKind(flags []cli.Flag, name string) string {
	for _, flag := range flags {
		if parts := strings.Split(usageOf(flag), "`"); slices.Contains(flag.Names(), name) && len(parts) > 2 {
			return parts[1]
		}
	}
	return ""
}

// operandKind is the placeholder that a command's help has at that position, or the first of several.
func operandKind(command *cli.Command, position int) string {
	first, _, _ := strings.Cut(command.ArgsUsage, "|")
	placeholders := strings.Fields(first)
	switch {
	case position >= len(placeholders):
		return ""
	case position == 0 && slices.Contains([]string{"explain", "fix", "waive"}, command.Name):
		return "CHECK"
	}
	return strings.Trim(placeholders[position], "[]")
}

func valueChoices(kind string) (choices []choice) {
	var values []string
	switch kind {
	case "CHECK":
		for _, check := range catalog.All() {
			choices = append(choices, choice{check.ID, check.Title})
		}
	case "HOST":
		values = agent.HostNames()
	case "BUNDLE":
		values = claudehook.Bundles()
	case "HOOK":
		values = claudehook.Names()
	case "SHELL":
		values = slices.Sorted(maps.Keys(scriptFor))
	default:
		values = strings.Fields(fixedValues[kind])
	}
	for _, value := range values {
		choices = append(choices, choice{text: value})
	}
	return choices
}

var fixedValues = map[string]string{
	"FORMAT":   "text json markdown sarif html",
	"OUTPUT":   strings.Join(checkFormats, " "),
	"KIND":     "user project",
	"ROLE":     "both send-only receive-only",
	"SEVERITY": "critical high medium low info",
	"SYSTEM":   "windows darwin linux",
	"SYSTEMS":  "windows darwin linux all",
}
