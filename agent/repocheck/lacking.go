package repocheck

import (
	"context"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/installed"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// missingFiles are the checks whose first related path is one that does not exist.
const missingFiles = "hook.script-missing script.dead-path import.dead skill.dead-link"

func notJudged(file, why, hint string) checks.Result {
	return catalog.NotInRepository.Outside(file, checks.Finding{Status: checks.Warn, Message: why + ", so it was not judged.", Hint: hint})
}

// excuseLacking keeps what a checkout merely lacks, and a machine that uses it may well have, from counting as a fault.
func (c *checker) excuseLacking(ctx context.Context, exams []*exam) error {
	var missing []string
	for _, e := range exams {
		for _, results := range e.results {
			for i := range results {
				if file := missingFile(&results[i]); isInRepository(file) {
					missing = append(missing, file)
				}
			}
		}
	}
	ignored, err := c.ignoredAmong(ctx, missing)
	for _, e := range exams {
		for _, results := range e.results {
			for i := range results {
				e.excuse(&results[i], ignored)
			}
		}
	}
	return err
}

// isSample reports a file among tests or reference material, whose secrets are mostly made up.
func isSample(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return textual.Among(name, samples+" fixtures references") })
}

func missingFile(r *checks.Result) string {
	if !textual.Among(r.ID, missingFiles) || len(r.Related) == 0 {
		return ""
	}
	return r.Related[0]
}

// ignoredAmong leaves out what the base has, so that ignoring a file is no excuse for deleting it.
func (c *checker) ignoredAmong(ctx context.Context, paths []string) (map[string]bool, error) {
	if c.repo == nil {
		return nil, nil
	}
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(file string) bool {
		return c.before != nil && exists(c.before, file)
	})
	return c.repo.Ignored(ctx, paths)
}

func (e *exam) excuse(r *checks.Result, ignored map[string]bool) {
	note := func(why string) {
		r.Status, r.Severity, r.Hint = checks.Skip, checks.Info, why
	}
	warn := func(hint string) {
		r.Status, r.Hint = checks.Warn, hint
	}
	switch file := missingFile(r); {
	case r.ID == "plugin.not-installed" && r.Status == checks.Warn, r.ID == catalog.MissingPackages.ID && (e.Kind != Plugin || r.Status == checks.Warn):
		note("Each machine installs this for itself.")
	case r.ID == catalog.MissingPackages.ID:
		warn("Bundle the packages with the plugin, or have it install them before the guard needs them.")
	case !r.IsFinding():
	case r.ID == "secret.in-file" && e.Kind == Plugin:
		r.Hint = "Take it out, and replace it if the plugin was ever published. If it is no secret, waive this in hsync.toml."
		if isSample(strings.TrimPrefix(r.Path, e.Dir+"/")) {
			r.Status = checks.Warn
		}
	case r.ID == "reference.missing" && e.Kind != User:
		warn("Correct the name, unless it is meant to come from the user's own harness or from another plugin.")
	case r.ID == "file.unreadable" && e.files.IsElsewhere(r.Path):
		*r = e.scoped(notJudged(r.Path, "It is a submodule, or a link to what is outside the repository or private",
			"Run `hsync check` on what it leads to, or `hsync doctor` on a machine that has it."))
	case file == "":
	case e.chezmoi != nil && exists(e.files, file):
		note("chezmoi makes it.")
	case e.Kind == Plugin && !isInRepository(file):
		note("It is the user's own, and no part of the plugin.")
	case e.Kind == Plugin && !realpath.InFolder(file, e.Dir) && exists(e.files, file):
		r.Hint = "An installed plugin is a copy of its own folder, with nothing beside it. Move the file into the plugin, or link to it from there."
	case e.Kind != Plugin && installed.FolderOf(file) != "":
		note("Each machine installs this for itself.")
	case ignored[file] && e.Kind == Plugin:
		r.Hint = "Git ignores it, so no one who installs the plugin gets it. Commit it."
	case ignored[file]:
		warn("Git ignores it, so each clone has to make its own. If none does, commit it.")
	}
}
