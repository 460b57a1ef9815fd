package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"hsync/agent/gate"
	"hsync/agent/githook"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

func gateCommands() []*cli.Command {
	return []*cli.Command{{
		Name:        "gate",
		Usage:       "ask every host to judge a change, by default this host's harness",
		Description: "Example: hsync gate --rev my-branch --receipt change.receipt",
		Flags: append(sourceFlags(),
			toggle("as-is", "ask each host about its own harness"),
			timeoutFlag(),
			toggle("wait", "wait until the hosts that are away have answered"),
			&cli.StringFlag{Name: "receipt", Usage: "write the signed verdicts to `FILE`"},
			toggle("no-worse", "let through a change that adds no failure"),
			weakerFlag(),
			&cli.StringFlag{Name: "override", Usage: "let the change through whatever the hosts say, and log the `REASON`"},
			toggle("accept-policy", "first put the change's hsync.toml in force"),
		),
		Action: action(0, 1, runGate),
		Subcommands: []*cli.Command{
			{
				Name:        "verify",
				Usage:       "check a receipt offline, and with --dir, --rev or --staged that it is for that change",
				ArgsUsage:   "FILE",
				Description: "Example: hsync gate verify change.receipt --rev my-branch",
				Flags:       sourceFlags(),
				Action:      action(1, 1, verifyReceipt),
			},
			{
				Name:        "install",
				Usage:       "add git hooks that gate harness changes on their way to the default branch",
				Description: "Example: hsync gate install --harness claude",
				Flags: append(layoutFlags(),
					toggle("no-worse", "let through commits that add no failure"),
					toggle("remove", "take the hooks out again"),
				),
				Action: action(0, 0, installGitHooks),
			},
			{Name: "git-hook", Hidden: true, ArgsUsage: "HOOK", Action: gitHook},
		},
	}}
}

func sourceFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "dir", Usage: "the harness in `FOLDER`"},
		&cli.StringFlag{Name: "rev", Usage: "the harness at a git `REVISION`"},
		toggle("staged", "the harness as staged in git"),
	}, layoutFlags()...)
}

func layoutFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "harness", Usage: "the `FOLDER` of the repository that holds the harness, if hsync cannot tell"},
		&cli.StringFlag{Name: "as", Usage: "the `KIND` of harness, user or project, if hsync cannot tell"},
	}
}

// source also reports whether any was named.
func (s session) source() (gate.Source, bool, error) {
	var named []string
	for _, flag := range []string{"dir", "rev", "staged", "as-is"} {
		if !s.IsSet(flag) {
			continue
		}
		// An unset shell variable must not turn into a gate of something else.
		if s.String(flag) == "" {
			return gate.Source{}, false, fmt.Errorf("--%s is empty", flag)
		}
		named = append(named, "--"+flag)
	}
	if len(named) > 1 {
		return gate.Source{}, false, fmt.Errorf("choose one of %s", strings.Join(named, " and "))
	}
	source := gate.Source{Dir: s.String("dir"), Rev: s.String("rev"), Staged: s.Bool("staged"), Harness: s.String("harness"), As: s.String("as")}
	return source, len(named) > 0, nil
}

func runGate(s session) error {
	if s.Args().Present() {
		return misuse(s.Context, "unexpected argument %q: name a revision with --rev, or a folder with --dir", s.Args().First())
	}
	source, _, err := s.source()
	if err != nil {
		return err
	}
	timeout, err := parseTimeout(s.String("timeout"))
	if err != nil {
		return err
	}
	override := strings.TrimSpace(s.String("override"))
	if s.IsSet("override") && override == "" {
		return errors.New("--override needs a reason")
	}
	if override != "" && s.Bool("wait") {
		return misuse(s.Context, "choose one of --wait and --override")
	}
	report, err := s.host.Gate.Run(s.ctx(), gate.Options{
		Source: source, AsIs: s.Bool("as-is"), Timeout: timeout, Receipt: s.String("receipt"),
		NoWorse: s.Bool("no-worse"), AllowWeaker: s.Bool("allow-weaker"), Override: override, AcceptPolicy: s.Bool("accept-policy"), Wait: s.Bool("wait"),
	})
	return gateExit(report, show(s, report, err, render.Gate))
}

func weakerFlag() cli.Flag {
	return toggle("allow-weaker", "accept that a guard or a deny rule no longer stops what it did")
}

func timeoutFlag() cli.Flag {
	return &cli.StringFlag{Name: "timeout", Value: gate.DefaultTimeout.String(), Usage: "how long hosts have to answer, as a `DURATION`"}
}

// parseTimeout reads a bare number as seconds.
func parseTimeout(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("--timeout: %q is not a length of time such as 30s or 2m", text)
	}
	return timeout, nil
}

func gateExit(report gate.Report, err error) error {
	return unless(report.Outcome.Passes(), exitRed, unless(report.Outcome != gate.NoVerdict, exitNoVerdict, err))
}

func verifyReceipt(s session) error {
	source, named, err := s.source()
	if err != nil {
		return err
	}
	against := &source
	if !named {
		against = nil
	}
	report, err := s.host.Gate.VerifyReceipt(s.ctx(), s.Args().First(), against)
	return gateExit(report, show(s, report, err, render.Gate))
}

func installGitHooks(s session) error {
	if s.Bool("remove") {
		return s.done(s.host.GitHooks.Remove(s.ctx()), "This repository is no longer gated.")
	}
	report, err := s.host.GitHooks.Install(s.ctx(), gate.Source{Harness: s.String("harness"), As: s.String("as")}, s.Bool("no-worse"))
	return show(s, report, err, render.GitHooks)
}

// gitHook keeps an owner who has given a reason from being locked out of git by a fault in hsync's own state, and
// otherwise lets no fault leave git's files in place.
func gitHook(c *cli.Context) error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	hook, args, page := c.Args().First(), c.Args().Tail(), render.New(output.Stderr)
	options := gate.Options{
		Override: strings.TrimSpace(os.Getenv(githook.OverrideVariable)), NoWorse: os.Getenv(githook.NoWorseVariable) != "",
		AllowWeaker: os.Getenv(githook.WeakerVariable) == "1",
	}
	var report githook.Report
	err = action(1, 3, func(s session) (err error) {
		report, err = s.host.GitHooks.Run(s.ctx(), hook, args, bytes.NewReader(input), options)
		return err
	})(c)
	for _, gated := range report.Gates {
		render.GitGate(page, gated)
		err = gateExit(gated, err)
	}
	switch {
	case err == nil:
		return nil
	case options.Override != "" && c.Err() == nil:
		page.Say("hsync: overridden, not green, and the gate could not run: %v", err)
		return nil
	case report.Aftermath == "":
		report.Aftermath = githook.Abandon(c.Context, hook, args, bytes.NewReader(input))
	}
	render.GitStopped(page, report.Aftermath)
	return err
}
