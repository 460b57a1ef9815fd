// Package repocheck judges a repository for the stock systems. It opens no host: it reads nothing outside the
// repository, starts no program but git, and writes nothing.
package repocheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/state"
	"hsync/agent/reports"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/parity"
)

// Options say what is judged.
type Options struct {
	// Folder is a repository or a part of one, by default the current folder.
	Folder string
	// Base is a revision whose faults do not count, and whose policy does.
	Base string
	// Targets are by default all the stock systems.
	Targets []facts.OS
	// FailOn takes the place of the policy's.
	FailOn checks.Severity
	// As is User or Project, and says what a .claude folder is.
	As Kind
}

// Report has the doctor's fields. Every result has a path, which is from the repository's root.
type Report struct {
	Green      bool            `json:"green"`
	FailOn     checks.Severity `json:"failOn"`
	Targets    []facts.OS      `json:"targets"`
	Judged     []Part          `json:"judged"`
	Components int             `json:"components"`
	Results    []checks.Result `json:"results"`
	// Unjudged lists the guards that were not read to the end, of which Green says nothing.
	Unjudged []parity.UnjudgedGuard `json:"unjudgedGuards"`

	// Base is the commit that was compared with, and Existing the findings that it had too. They are not in Results.
	Base     string          `json:"base,omitempty"`
	Existing []checks.Result `json:"existing,omitempty"`
	// PolicyLoosens lists what the change's hsync.toml and platform marks would let through. None of it was applied.
	PolicyLoosens []string `json:"policyLoosens,omitempty"`
}

// checker is one run.
type checker struct {
	Options
	now time.Time
	// repo is nil for a folder that is in none. dir is the folder's path in the files that are judged.
	repo *gitsource.Repo
	dir  string
	head *gitsource.Snapshot
	// tip is the base revision, and before its merge base with HEAD. Both are nil without one.
	tip, before *gitsource.Snapshot
	mergeBase   string
	// earlier are the exams of the merge base.
	earlier []*exam
}

// Check judges a folder as it is now.
func Check(ctx context.Context, options Options) (Report, error) {
	if options.As != "" && options.As != User && options.As != Project {
		return Report{}, fmt.Errorf("--as takes user or project, not %q", options.As)
	}
	options.Folder = cmp.Or(options.Folder, ".")
	if len(options.Targets) == 0 {
		options.Targets = facts.Systems()
	}
	c := &checker{Options: options, now: time.Now()}
	defer c.close()
	if err := c.open(ctx); err != nil {
		return Report{}, err
	}
	if err := c.openBase(ctx); err != nil {
		return Report{}, err
	}
	report, err := c.check(ctx)
	return report, cmp.Or(ctx.Err(), err)
}

func (c *checker) open(ctx context.Context) error {
	if err := state.RequireFolder("folder", c.Folder); err != nil {
		return err
	}
	repo, err := gitsource.Open(ctx, c.Folder)
	if err == nil {
		err = c.openWorkTree(ctx, repo)
	}
	switch isPlain := errors.Is(err, gitsource.ErrNoRepository) || errors.Is(err, gitsource.ErrNoGit); {
	case isPlain && c.Base != "":
		return fmt.Errorf("--base: %w", err)
	case isPlain:
		c.head, c.dir = gitsource.Folder(c.Folder), "."
		return nil
	}
	return err
}

func (c *checker) openWorkTree(ctx context.Context, repo *gitsource.Repo) error {
	files, err := repo.WorkTree(ctx)
	if err != nil {
		return err
	}
	dir, inside := repo.PathOf(c.Folder)
	if !inside || !isFolder(files, dir) {
		files.Close()
		return fmt.Errorf("git tracks nothing in %s, so it is %w", c.Folder, gitsource.ErrNoRepository)
	}
	c.repo, c.head, c.dir = repo, files, dir
	return nil
}

func (c *checker) openBase(ctx context.Context) error {
	if c.Base == "" {
		return nil
	}
	tip, err := c.repo.Commit(ctx, c.Base)
	if err == nil {
		c.mergeBase, err = c.repo.MergeBase(ctx, tip)
	}
	if err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	c.tip, c.before = c.repo.At(ctx, tip), c.repo.At(ctx, c.mergeBase)
	if c.earlier, err = c.examine(ctx, c.before); err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	return nil
}

func (c *checker) close() {
	for _, files := range []*gitsource.Snapshot{c.head, c.tip, c.before} {
		if files != nil {
			files.Close()
		}
	}
}

func (c *checker) check(ctx context.Context) (Report, error) {
	exams, err := c.examine(ctx, c.head)
	if err != nil {
		return Report{}, err
	}
	if !slices.ContainsFunc(exams, (*exam).saysAnything) {
		return Report{}, fmt.Errorf("nothing to judge in %s: it holds no user harness, project, plugin or marketplace that git would track", c.Folder)
	}
	report := Report{Targets: c.Targets, Base: c.mergeBase, Unjudged: []parity.UnjudgedGuard{}}
	policies, err := c.policiesOf(exams)
	if err != nil {
		return Report{}, err
	}
	report.FailOn, report.PolicyLoosens = cmp.Or(c.FailOn, policies.failOn), policies.loosens
	for _, e := range exams {
		e.apply(policies.at[e.policyFile()], c.now)
		report.Judged = append(report.Judged, e.Part)
		report.Components += e.components
		report.Unjudged = append(report.Unjudged, e.unjudged...)
		report.PolicyLoosens = append(report.PolicyLoosens, slices.Compact(slices.Sorted(slices.Values(e.narrowed)))...)
	}
	runs := bySystem(exams, c.Targets)
	if c.before != nil {
		runs, report.Existing = c.added(runs)
	}
	report.Results, report.Existing = unscoped(reports.OrEmpty(checks.Merge(runs...))), unscoped(report.Existing)
	slices.SortStableFunc(report.Results, checks.WorstFirst(report.FailOn))
	report.Green = checks.Green(report.Results, report.FailOn)
	return report, nil
}

func unscoped(results []checks.Result) []checks.Result {
	for i := range results {
		results[i].Project = ""
	}
	return results
}

// bySystem has a list of results for each of the targets.
func bySystem(exams []*exam, targets []facts.OS) [][]checks.Result {
	runs := make([][]checks.Result, len(targets))
	for i, system := range targets {
		for _, e := range exams {
			runs[i] = append(runs[i], e.results[system]...)
		}
		runs[i] = checks.Merge(runs[i]) // Plugins may share a folder.
	}
	return runs
}
