package gitstate

import (
	"fmt"
	"slices"
	"strings"
)

// PullWarning is what to tell the owner if these files, which a sync has written, would be in the way of a pull.
// Otherwise it is empty.
func (v *View) PullWarning(written []string) string {
	var paths []string
	for _, name := range written {
		paths = append(paths, v.paths(name)...)
	}
	if len(paths) == 0 || !v.hasUpstream() || !slices.ContainsFunc(paths, v.concernsGit) {
		return ""
	}
	return fmt.Sprintf("Sync has written files in the clone %s, where a plain `git pull` will refuse to overwrite them. "+
		"Pull with `git pull --autostash`; if git names untracked files that are in the way, `git add` those first. "+
		"Or commit and push from there before you do on another host.", v.where)
}

func (v *View) hasUpstream() bool {
	section, inSection := fmt.Sprintf("[branch %q]", v.head().branch), false
	for line := range strings.Lines(v.Main().Config()) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inSection = line == section
		} else if key, _, _ := strings.Cut(line, "="); inSection && strings.TrimSpace(key) == "merge" {
			return true
		}
	}
	return false
}

// concernsGit is false for a file that is ignored, or that lies in a harness of which git tracks nothing.
func (v *View) concernsGit(inRepo string) bool {
	ignored, err := v.ask("check-ignore", "--", "./"+inRepo)
	return err == nil && ignored == "" && len(v.tracked()) > 0
}
