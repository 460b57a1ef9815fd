package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"hsync/agent"
	"hsync/checks"
	"hsync/cmd/hsync/internal/render"
	"hsync/parity"
)

func doctorCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "doctor",
			Usage:       "report what breaks or silently does nothing",
			Description: "Example: hsync doctor --target windows",
			Flags: []cli.Flag{
				toggle("live", "also run the hooks and MCP servers, in a sandbox"),
				targetFlag(),
				&cli.StringFlag{Name: "fail-on", Usage: "the lowest `SEVERITY` that is red (default: the policy's, else high)"},
				&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT`: text, json, markdown, sarif or html"},
			},
			Action: action(0, 0, doctor),
		},
		{
			Name:        "explain",
			Usage:       "say what a check looks for, what it finds here, and how to mend it",
			ArgsUsage:   "ID",
			Description: "Example: hsync explain twin.exit-code",
			Action: action(1, 1, func(s session) error {
				explanation, err := s.host.Explain(s.ctx(), s.Args().First())
				return show(s, explanation, err, s.page.Explanation)
			}),
		},
		{
			Name:        "inventory",
			Usage:       "list what is configured, and whether it loads",
			Description: "Example: hsync inventory --project ~/code/shop",
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Inventory(s.ctx())
				return show(s, report, err, s.page.Inventory)
			}),
		},
		projectCommand(),
		{
			Name:        "fingerprint",
			Usage:       "print the id of the harness, which is the same on every host that has the same one",
			Description: "Example: hsync fingerprint --json",
			Action: action(0, 0, func(s session) error {
				fingerprint, err := s.host.Fingerprint()
				return show(s, fingerprint, err, s.page.Fingerprint)
			}),
		},
	}
}

func doctor(s session) (err error) {
	options := agent.DoctorOptions{Live: s.Bool("live")}
	if options.Targets, err = s.targets(); err != nil {
		return err
	}
	if s.IsSet("fail-on") {
		if options.FailOn, err = checks.ParseSeverity(s.String("fail-on")); err != nil {
			return fmt.Errorf("--fail-on: %w", err)
		}
	}
	write, err := s.doctorFormat()
	if err != nil {
		return err
	}
	report, err := s.host.Doctor(s.ctx(), options)
	if err != nil {
		return err
	}
	return unless(report.Green, exitRed, write(report))
}

func (s session) doctorFormat() (func(agent.DoctorReport) error, error) {
	switch format := s.String("format"); format {
	case "text":
		return func(report agent.DoctorReport) error { return show(s, report, nil, s.page.Doctor) }, nil
	case "json":
		return func(report agent.DoctorReport) error { return printJSON(report) }, nil
	case "markdown":
		return func(report agent.DoctorReport) error {
			render.Markdown(os.Stdout, report, s.page.Verbose)
			return nil
		}, nil
	case "sarif":
		return func(report agent.DoctorReport) error { return render.SARIF(os.Stdout, report, parity.Catalog()) }, nil
	case "html":
		return func(report agent.DoctorReport) error { return printPage(s.host.ReviewOfDoctor(s.ctx(), report)) }, nil
	default:
		return nil, fmt.Errorf("--format: unknown format %q: use text, json, markdown, sarif or html", format)
	}
}
