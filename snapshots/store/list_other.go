//go:build !linux

package store

import (
	"os"
	"path/filepath"
)

func listFolder(dir string, visit func([]dirEntry, statFunc)) error {
	entries, err := os.ReadDir(dir)
	if err == nil {
		visit(dirEntries(entries), func(name string) (stamp, error) { return statFile(dir + string(filepath.Separator) + name) })
	}
	return err
}
