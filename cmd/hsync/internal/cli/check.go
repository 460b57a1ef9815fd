package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"hsync/agent/gate"
	"hsync/agent/repocheck"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

// hostless are the commands that open no host, and so have none of the flags that name one.
var hostless = []string{"hsync check", "hsync receipt verify"}

var checkFormats = []string{"text", "json", "markdown", "github", "sarif"}

func repositoryCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "check",
			Usage:       "judge a repository's harness, plugins or marketplace for the stock systems",
			ArgsUsage:   "[FOLDER]",
			Description: "Example: hsync check --base origin/main --format github",
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "base", Usage: "fail only for what was added since `REVISION`, and follow its hsync.toml"},
				&cli.StringSliceFlag{Name: "target", Usage: "the stock `SYSTEMS`: windows, darwin, linux or all, with commas (default: all)"},
				failOnFlag(),
				&cli.StringFlag{Name: "format", Value: "text", Usage: "`OUTPUT`: " + strings.Join(checkFormats, ", ")},
				&cli.StringFlag{Name: "as", Usage: "the `KIND` of a .claude folder, user or project, if hsync takes it for the other"},
				toggle("json", "print one JSON object"),
				toggle("verbose", "show everything in full"),
			},
			Action: withoutHost(1, check),
		},
		receiptCommand(),
	}
}

func receiptCommand() *cli.Command {
	return &cli.Command{
		Name:        "receipt",
		Usage:       "let CI see that every host has passed a commit",
		Description: "Example: hsync receipt verify --base origin/main",
		Subcommands: []*cli.Command{
			{
				Name: "roster", Usage: "write the hosts' names and public keys to " + repocheck.RosterFile,
				Action: action(0, 0, func(s session) error {
					written, err := repocheck.WriteRoster(s.ctx(), s.host.Gate, ".")
					return show(s, written, err, render.RosterWritten)
				}),
			},
			{
				Name: "attach", Usage: "write a green receipt for a commit to " + repocheck.ReceiptFile, ArgsUsage: "FILE",
				Description: "Example: hsync receipt attach ../change.receipt",
				Flags:       append(layoutFlags(), &cli.StringFlag{Name: "rev", Value: "HEAD", Usage: "the `REVISION` that was gated"}),
				Action: action(1, 1, func(s session) error {
					source := gate.Source{Rev: s.String("rev"), Harness: s.String("harness"), As: s.String("as")}
					written, err := repocheck.Attach(s.ctx(), s.host.Gate, s.Args().First(), source)
					return show(s, written, err, render.ReceiptWritten)
				}),
			},
			{
				Name: "verify", Usage: "check a commit's receipt against the roster of another, with no init", ArgsUsage: "[FOLDER]",
				Description: "Example: hsync receipt verify --base origin/main",
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "base", Usage: "the `REVISION` whose roster is trusted"},
					&cli.StringFlag{Name: "rev", Value: "HEAD", Usage: "the `REVISION` to verify"},
					toggle("json", "print one JSON object"),
				},
				Action: withoutHost(1, verifyAttached),
			},
		},
	}
}

// withoutHost is action for a command that reads neither the home nor the state folder.
func withoutHost(most int, run func(session) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.NArg() > most {
			return misuse(c, "unexpected argument %q", c.Args().Get(most))
		}
		// An unset shell variable must not turn into a check of something else.
		if c.IsSet("base") && c.String("base") == "" {
			return misuse(c, "--base is empty")
		}
		page := render.New(output.Stdout)
		page.Verbose = c.Bool("verbose")
		return run(session{Context: c, page: page})
	}
}

func check(s session) (err error) {
	options := repocheck.Options{Folder: s.Args().First(), Base: s.String("base"), As: repocheck.Kind(s.String("as"))}
	if options.Targets, options.FailOn, err = s.reportFlagsAmong(checkFormats); err != nil {
		return err
	}
	report, err := repocheck.Check(s.ctx(), options)
	if err != nil {
		return err
	}
	switch s.String("format") {
	case "json":
		err = printJSON(report)
	case "markdown":
		render.CheckMarkdown(output.Stdout, report, s.page.Verbose)
	case "github":
		render.Annotations(output.Stdout, report)
	case "sarif":
		err = render.CheckSARIF(output.Stdout, report)
	default:
		err = show(s, report, nil, render.Check)
	}
	return unless(report.Green, exitRed, err)
}

func verifyAttached(s session) error {
	if !s.IsSet("base") {
		return misuse(s.Context, "--base must name the revision whose roster is trusted")
	}
	verified, err := repocheck.Verify(s.ctx(), cmp.Or(s.Args().First(), "."), s.String("base"), s.String("rev"), time.Now())
	return unless(verified.Green, exitRed, show(s, verified, err, render.Verified))
}
