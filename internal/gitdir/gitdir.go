// Package gitdir finds the git repository around a path from its files alone, so it works without git and runs nothing.
package gitdir

import (
	"iter"
	"os"
	"path/filepath"
	"strings"

	"hsync/internal/realpath"
)

// Checkout is a working tree.
type Checkout struct {
	// GitDir is its .git folder, or the one that a worktree's or submodule's .git file names. That one may be gone.
	Top, GitDir string
}

// At gives the checkout whose top is a folder, or else the zero Checkout.
func At(top string) (_ Checkout, exists bool) {
	found := Checkout{top, filepath.Join(top, ".git")}
	if !realpath.Exists(found.GitDir) {
		return Checkout{}, false
	}
	if link, linked := strings.CutPrefix(Text(found.GitDir), "gitdir:"); linked {
		found.GitDir = from(top, strings.TrimSpace(link))
	}
	return found, true
}

// Around yields each checkout that holds a path, nearest first.
func Around(path string) iter.Seq[Checkout] {
	return func(yield func(Checkout) bool) {
		for top := path; ; top = filepath.Dir(top) {
			found, exists := At(top)
			if exists && !yield(found) || top == filepath.Dir(top) {
				return
			}
		}
	}
}

// Main is the checkout that a worktree belongs to. Of a bare repository it keeps the worktree's own top.
func (c Checkout) Main() Checkout {
	if common := Text(filepath.Join(c.GitDir, "commondir")); common != "" {
		c.GitDir = realpath.OrClean(from(realpath.OrClean(c.GitDir), common))
		if filepath.Base(c.GitDir) == ".git" {
			c.Top = filepath.Dir(c.GitDir)
		}
	}
	return c
}

// Config is the text of the repository's own configuration.
func (c Checkout) Config() string { return Text(filepath.Join(c.GitDir, "config")) }

// Text is that of one of git's files. It is empty for anything but a regular file, as a pipe would keep it waiting.
func Text(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(name) // Git then says what is wrong with it.
	return strings.TrimSpace(string(data))
}

func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
