package main

import (
	"go/parser"
	gotoken "go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for each top-level folder, the others that it may use. All may use internal.
var mayImport = map[string][]string{
	"cmd":       {"agent", "parity", "checks", "diffing", "snapshots"},
	"agent":     {"parity", "checks", "diffing", "snapshots", "transport"},
	"parity":    {"checks", "diffing", "snapshots"},
	"checks":    {"diffing", "snapshots"},
	"diffing":   {"snapshots"},
	"snapshots": {},
	"transport": {},
	"internal":  {},
}

func TestImportsRunOneWay(t *testing.T) {
	const root = "../../"
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), root)
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "internal/checktest/") {
			return err
		}
		from, _, _ := strings.Cut(name, "/")
		allowed, known := mayImport[from]
		if !known {
			t.Errorf("%s is outside the layout", name)
		}
		file, err := parser.ParseFile(gotoken.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			inside, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "hsync/")
			to, _, _ := strings.Cut(inside, "/")
			if ours && to != from && to != "internal" && !slices.Contains(allowed, to) {
				t.Errorf("%s imports %s", name, inside)
			}
		}
		return nil
	}))
}
