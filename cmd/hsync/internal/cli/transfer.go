package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"hsync/agent/transfer"
	"hsync/checks/facts"
	"hsync/cmd/hsync/internal/render"
	"hsync/internal/output"
)

// pipe stands for stdin or stdout in the place of a file.
const pipe = "-"

func transferCommands() []*cli.Command {
	return []*cli.Command{{
		Name:        "export",
		Usage:       "write the harness to one file, for a machine that is no member",
		Description: "Example: hsync export -o setup.hsync",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "the `FILE` to write, or - for a pipe"},
			&cli.StringFlag{Name: "os", Usage: "also take what is only for this `SYSTEM`: windows, macos or linux"},
		},
		Action: action(0, 0, export),
	}, {
		Name:        "import",
		Usage:       "take in an export, and land what breaks nothing here",
		ArgsUsage:   "FILE",
		Description: "Example: hsync import setup.hsync --install",
		Flags: append(consentFlags(), weakerFlag(),
			toggle("install", "also have Claude Code add, change and remove plugins and MCP servers"),
			toggle("allow-deletes", "take in a mass deletion or the loss of most hooks"),
			toggle("accept-policy", "let its hsync.toml widen what is written, run unconfined or left untried"),
			&cli.StringFlag{Name: "take", Usage: "the `SIDE` that wins each conflict: file or here"},
		),
		Action: action(1, 1, importFile),
	}}
}

func export(s session) (err error) {
	file := s.String("output")
	switch _, isTerminal := output.Stdout.Terminal(); {
	case file == "":
		return misuse(s.Context, "say where with -o FILE, or -o - for a pipe")
	case file == pipe && s.Bool("json"):
		return misuse(s.Context, "with -o - the export itself goes to stdout, so there can be no --json")
	case file == pipe && isTerminal:
		return misuse(s.Context, "an export is not text: pipe it on, or name a file")
	}
	var system facts.OS
	if s.IsSet("os") {
		if system, err = facts.ParseOS(s.String("os")); err != nil {
			return fmt.Errorf("--os: %w", err)
		}
	}
	exported, err := s.host.Transfer.Export(system)
	if err != nil {
		return err
	}
	if file != pipe {
		return show(s, exported, exported.Save(file), func(page *render.Page, report *transfer.Exported) { render.Exported(page, report, file) })
	}
	if _, err := exported.WriteTo(output.Binary()); err != nil {
		return err
	}
	page := render.New(output.Stderr)
	page.Verbose = s.Bool("verbose")
	render.Exported(page, exported, "the pipe")
	return nil
}

func importFile(s session) error {
	options := transfer.Options{
		Take: transfer.Side(s.String("take")), AllowDeletes: s.Bool("allow-deletes"), AllowWeaker: s.Bool("allow-weaker"), Install: s.Bool("install"),
		AcceptPolicy: s.Bool("accept-policy"), ShowsAdded: s.Bool("verbose"),
	}
	if s.IsSet("take") && options.Take != transfer.File && options.Take != transfer.Here {
		return misuse(s.Context, "--take is file or here")
	}
	export, err := readExport(s.ctx(), s.Args().First())
	if err != nil {
		return err
	}
	plan, err := s.host.Transfer.PlanImport(s.ctx(), export, options)
	if err != nil {
		return err
	}
	if s.Args().First() == pipe {
		askAtTerminal()
	}
	err = s.applyImport(plan)
	if _, said := errors.AsType[exitCode](err); err != nil && !said {
		return err
	}
	err = unless(!plan.FallsShort(), exitRed, err)
	if s.Bool("json") {
		return cmp.Or(printJSON(plan), err)
	}
	return err
}

func (s session) applyImport(plan *transfer.Plan) error {
	page := s.aside()
	agreed := s.Bool("yes") || !plan.NeedsConsent()
	// With nothing to ask, the plan is shown as the live checks have passed it.
	showsFirst := !agreed || s.Bool("dry-run")
	if showsFirst {
		render.ImportPlan(page, plan)
	}
	shown := troubleIn(plan)
	if goAhead, err := s.consent(agreed); !goAhead {
		return err
	}
	if err := plan.Apply(s.ctx()); err != nil {
		return err
	}
	if !showsFirst || troubleIn(plan) != shown {
		render.ImportPlan(page, plan)
	}
	render.Imported(page, plan)
	return nil
}

// troubleIn counts what the live checks can add to a plan.
func troubleIn(plan *transfer.Plan) [3]int {
	return [3]int{len(plan.Waiting), len(plan.Findings), len(plan.Weakened)}
}

// readExport gives up on an interrupt, though the other end of a pipe may never write.
func readExport(ctx context.Context, file string) (*transfer.Export, error) {
	type result struct {
		export *transfer.Export
		err    error
	}
	done := make(chan result, 1)
	go func() {
		export, err := openExport(file)
		done <- result{export, err}
	}()
	select {
	case read := <-done:
		return read.export, read.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func openExport(file string) (*transfer.Export, error) {
	input, name := os.Stdin, "what came through the pipe"
	if file != pipe {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		input, name = opened, file
	}
	if term.IsTerminal(int(input.Fd())) {
		return nil, errors.New("an export cannot come from a terminal: pipe it in, and give ssh or docker no -t")
	}
	export, err := transfer.Read(input)
	if err != nil {
		return nil, fmt.Errorf("cannot import %s: %w", name, err)
	}
	return export, nil
}

// askAtTerminal has the owner's answer read from the terminal, if there is one, now that stdin has brought the file.
func askAtTerminal() {
	if _, seen := output.Stderr.Terminal(); !seen {
		return
	}
	device := "/dev/tty"
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	if terminal, err := os.OpenFile(device, os.O_RDWR, 0); err == nil {
		os.Stdin = terminal
	}
}
