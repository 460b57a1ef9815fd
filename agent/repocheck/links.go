package repocheck

import (
	"io/fs"
	"path"
	"slices"

	"hsync/checks"
	"hsync/checks/catalog"
	"hsync/checks/client"
	"hsync/checks/facts"
)

// linksOnWindows warns of the links among what the client loads of a part. It cannot fail, as git can be set to make them.
func (e *exam) linksOnWindows() (results []checks.Result) {
	if !e.files.InRepository() || e.chezmoi != nil {
		return nil
	}
	loaded := client.Names(client.Authored)
	switch e.Kind {
	case Project:
		loaded = []string{dotClaude, "CLAUDE.md", ".mcp.json"}
	case Plugin: // Its instructions are for its authors.
		loaded = append(slices.DeleteFunc(slices.Clone(loaded), func(name string) bool { return !client.Top(name).Is(client.Folder) }), ".mcp.json")
	}
	for _, name := range loaded {
		// The checks report what is missing or cannot be read.
		_ = fs.WalkDir(e.files, path.Join(e.Dir, name), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !e.files.IsLink(file) {
				return err
			}
			warning := catalog.LinkInRepository.Outside(file, checks.Finding{
				Status: checks.Warn, Message: "Git for Windows by default writes this link as a text file that holds its target's path.",
			})
			warning.OS, warning.Predicted = []facts.OS{facts.Windows}, true
			results = append(results, warning)
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return results
}
