package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"hsync/agent/fleet"
	"hsync/agent/inspect"
	"hsync/agent/reports"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

func compareCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:   "status",
			Usage:  "say whether everything is everywhere, and how each host is",
			Action: action(0, 0, status),
		},
		{
			Name:        "parity",
			Usage:       "show the gaps between hosts, or between stock systems when there are no peers",
			Description: "Example: hsync parity --with pc.digest",
			Flags: append([]cli.Flag{
				toggle("live", "have every host run its hooks first, and compare what they decide"),
				targetFlag(),
				&cli.StringSliceFlag{Name: "with", Usage: "add the host whose digest is in `FILE`"},
			}, outputFlags()...),
			Action: action(0, 0, compareHosts),
		},
		{
			Name:        "diff",
			Usage:       "show how another host, a snapshot or a folder differs from this harness",
			ArgsUsage:   "HOST|SNAPSHOT|--dir FOLDER [PATH]",
			Description: "Example: hsync diff pc settings.json",
			Flags:       []cli.Flag{&cli.StringFlag{Name: "dir", Usage: "compare with the harness in `FOLDER`"}},
			Action:      action(0, 2, diff),
		},
		{
			Name:        "digest",
			Usage:       "write this host's digest, to carry to a host it cannot reach",
			Description: "Example: hsync digest -o pc.digest",
			Flags:       []cli.Flag{&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "the `FILE` to write"}},
			Action:      action(0, 0, digest),
		},
	}
}

// fleetExit is 1 for red, and otherwise 3 when a required host did not answer.
func fleetExit(green bool, hosts []fleet.HostStatus, err error) error {
	return unless(!slices.ContainsFunc(hosts, fleet.HostStatus.Silent), exitNoVerdict, unless(green, exitRed, err))
}

func status(s session) error {
	report, err := s.host.Survey.Status(s.ctx())
	anyRed := slices.ContainsFunc(report.Hosts, func(host fleet.HostStatus) bool { return host.Failures > 0 })
	err = show(s, report, err, render.Status)
	return unless(report.Dispute == nil, exitNoVerdict, fleetExit(!anyRed, report.Hosts, err))
}

func compareHosts(s session) (err error) {
	options := inspect.ParityOptions{With: s.StringSlice("with"), Live: s.Bool("live")}
	if options.Targets, options.FailOn, err = s.reportFlags(); err != nil {
		return err
	}
	report, err := s.host.Comparer.Parity(s.ctx(), options)
	if err != nil {
		return err
	}
	switch s.String("format") {
	case "json":
		err = printJSON(report)
	case "markdown":
		render.ParityMarkdown(output.Stdout, report, s.page.Verbose)
	case "sarif":
		err = render.SARIF(output.Stdout, report.Harness, render.Results(report.Gaps), report.FailOn)
	case "html":
		err = printPage(s.host.Reviewer.ReviewOfParity(s.ctx(), report))
	default:
		err = show(s, report, nil, render.Parity)
	}
	return fleetExit(report.Green, report.Hosts, err)
}

func diff(s session) error {
	options := inspect.DiffOptions{With: s.Args().Get(0), Path: s.Args().Get(1)}
	if s.IsSet("dir") {
		options = inspect.DiffOptions{Dir: s.String("dir"), Path: s.Args().Get(0)}
	}
	if options.With+options.Dir == "" || s.IsSet("dir") && s.NArg() > 1 {
		return misuse(s.Context, "expected %s", s.Command.ArgsUsage)
	}
	report, err := s.host.Comparer.Diff(s.ctx(), options)
	err = unless(len(report.Changes) == 0, exitRed, show(s, report, err, render.Diff))
	return unless(report.Asleep == nil, exitNoVerdict, err)
}

func digest(s session) error {
	file := s.String("output")
	if file == "" {
		return misuse(s.Context, "name the file to write with -o")
	}
	written, err := s.host.Comparer.ExportDigest(s.ctx(), file)
	return show(s, written, err, func(*render.Page, reports.Fingerprint) {
		s.page.Say("Wrote %s. It has file names, hashes and findings, but no file. On the other host: hsync parity --with %[1]s", file)
	})
}
