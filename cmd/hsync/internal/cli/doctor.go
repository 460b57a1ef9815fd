package cli

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"hsync/agent/inspect"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

func doctorCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name:        "doctor",
			Usage:       "report what breaks or silently does nothing",
			Description: "Example: hsync doctor --target windows",
			Flags:       append([]cli.Flag{toggle("live", "also run the hooks and MCP servers, in a sandbox"), targetFlag()}, outputFlags()...),
			Action:      action(0, 0, doctor),
		},
		{
			Name:        "explain",
			Usage:       "say what a check looks for, what it finds here, and how to mend it",
			ArgsUsage:   "ID",
			Description: "Example: hsync explain twin.exit-code",
			Action: action(1, 1, func(s session) error {
				explanation, err := s.host.Inspector.Explain(s.ctx(), s.Args().First())
				return show(s, explanation, err, render.Explanation)
			}),
		},
		{
			Name:        "inventory",
			Usage:       "list what is configured, and whether it loads",
			Description: "Example: hsync inventory --project ~/code/shop",
			Action: action(0, 0, func(s session) error {
				report, err := s.host.Inspector.Inventory(s.ctx())
				return show(s, report, err, render.Inventory)
			}),
		},
		projectCommand(),
		{
			Name:        "fingerprint",
			Usage:       "print the id of the harness, which is the same on every host that has the same one",
			Description: "Example: hsync fingerprint --json",
			Action: action(0, 0, func(s session) error {
				fingerprint, err := s.host.Inspector.Fingerprint()
				return show(s, fingerprint, err, render.Fingerprint)
			}),
		},
	}
}

func doctor(s session) (err error) {
	// The run is short and keeps most of what it parses, so an early collection frees little.
	debug.SetGCPercent(200)
	options := inspect.DoctorOptions{Live: s.Bool("live")}
	if options.Targets, options.FailOn, err = s.reportFlags(); err != nil {
		return err
	}
	report, err := s.host.Inspector.Doctor(s.ctx(), options)
	if err != nil {
		return err
	}
	switch s.String("format") {
	case "json":
		err = printJSON(report)
	case "markdown":
		render.Markdown(output.Stdout, report, s.page.Verbose)
	case "sarif":
		err = render.SARIF(output.Stdout, report.Harness, report.Results, report.FailOn)
	case "html":
		err = printPage(s.host.Reviewer.ReviewOfDoctor(s.ctx(), report))
	default:
		err = show(s, report, nil, render.Doctor)
	}
	return unless(report.Green, exitRed, err)
}

var formats = []string{"text", "json", "markdown", "sarif", "html"}

func failOnFlag() cli.Flag {
	return &cli.StringFlag{Name: "fail-on", Usage: "the lowest `SEVERITY` that is red (default: the policy's, else high)"}
}

func outputFlags() []cli.Flag {
	return []cli.Flag{
		failOnFlag(),
		&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT`: text, json, markdown, sarif or html"},
	}
}

// reportFlags reads the flags that doctor and parity share, before either does any work.
func (s session) reportFlags() (targets []facts.OS, failOn checks.Severity, err error) {
	return s.reportFlagsAmong(formats)
}

func (s session) reportFlagsAmong(formats []string) (targets []facts.OS, failOn checks.Severity, err error) {
	if format, last := s.String("format"), len(formats)-1; !slices.Contains(formats, format) {
		return nil, "", fmt.Errorf("--format: unknown format %q: use %s or %s", format, strings.Join(formats[:last], ", "), formats[last])
	}
	if s.IsSet("fail-on") {
		if failOn, err = checks.ParseSeverity(s.String("fail-on")); err != nil {
			return nil, "", fmt.Errorf("--fail-on: %w", err)
		}
	}
	targets, err = s.targets()
	return targets, failOn, err
}

func projectCommand() *cli.Command {
	return &cli.Command{
		Name:        "project",
		Usage:       "set the workspaces that this host's doctor also covers",
		Description: "Example: hsync project add ~/code/shop",
		Subcommands: []*cli.Command{
			{
				Name: "add", Usage: "cover a workspace, by default the current folder", ArgsUsage: "[FOLDER]",
				Description: "Example: hsync project add ~/code/shop",
				Action:      action(0, 1, func(s session) error { return s.listProjects(s.host.Inspector.AddProject(s.Args().First())) }),
			},
			{
				Name: "remove", Usage: "stop covering a workspace", ArgsUsage: "[FOLDER]",
				Description: "Example: hsync project remove ~/code/shop",
				Action:      action(0, 1, func(s session) error { return s.listProjects(s.host.Inspector.RemoveProject(s.Args().First())) }),
			},
			{
				Name: "list", Usage: "list the workspaces",
				Action: action(0, 0, func(s session) error { return s.listProjects(nil) }),
			},
		},
	}
}

// listProjects shows the workspaces, unless changing them failed.
func (s session) listProjects(failed error) error {
	if failed != nil {
		return failed
	}
	projects, err := s.host.Inspector.Projects()
	return show(s, map[string][]string{"projects": projects}, err, func(page *render.Page, _ map[string][]string) { render.Projects(page, projects) })
}
