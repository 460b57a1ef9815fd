package gitsource

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Evident lists the harnesses that any of the revisions plainly holds. Layout guesses more boldly, as whoever asks it
// has said that there is one; unasked, a folder named hooks or commands is most likely code.
func (r *Repo) Evident(ctx context.Context, revisions []string, claudeHome string) (found []Layout, err error) {
	if saved, ok, err := r.savedLayout(ctx); err != nil || ok {
		return []Layout{saved}, err
	}
	store := r.objects(ctx)
	defer store.close()
	for _, revision := range revisions {
		id, err := r.resolve(ctx, revision)
		if err != nil {
			continue // git refuses such a merge itself.
		}
		t := store.tree(id)
		layouts := r.liveLayouts(ctx, t, claudeHome)
		if len(layouts) == 0 {
			if layouts, err = t.evidentShapes(namedForClaude(r.top)); err != nil {
				return nil, err
			}
		}
		for _, l := range layouts {
			if !slices.Contains(found, l) {
				found = append(found, l)
			}
		}
	}
	return found, ctx.Err()
}

func (t tree) evidentShapes(topIsNamed bool) ([]Layout, error) {
	found, err := t.shapes()
	found = slices.DeleteFunc(found, func(l Layout) bool {
		return !l.Project && !namedForClaude(l.Dir) && (l.Dir != "" || !topIsNamed) && !t.holdsClaudeFiles(l.Dir)
	})
	if len(found) == 0 && count(t.entriesOf(""), projectEntries) > 0 {
		found = []Layout{{Project: true}}
	}
	return found, err
}

func (t tree) holdsClaudeFiles(dir string) bool {
	entries := t.entriesOf(dir)
	if _, ok := entries["settings.json"]; ok && count(entries, harnessEntries)+count(entries, []string{"CLAUDE.md"}) > 1 {
		return true
	}
	for name := range t.entriesOf(path.Join(dir, "skills")) {
		if _, ok := t.entriesOf(path.Join(dir, "skills", name))["SKILL.md"]; ok {
			return true
		}
	}
	for _, folder := range []string{"agents", "commands"} {
		for name := range t.entriesOf(path.Join(dir, folder)) {
			if path.Ext(name) == ".md" && name != strings.ToUpper(strings.TrimSuffix(name, ".md"))+".md" { // README.md is none.
				return true
			}
		}
	}
	return false
}

func (t tree) entriesOf(dir string) map[string]entry {
	n, err := t.find(t.root, dir)
	if err != nil || !n.isDir() {
		return nil
	}
	entries, _ := t.list(n.id)
	return entries
}

// Override gives the flags that name a layout.
func (l Layout) Override() Override { return Override{Harness: path.Clean(l.Dir), As: l.kind()} }
