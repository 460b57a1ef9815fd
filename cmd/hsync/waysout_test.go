package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// waysOut lists, for each name that gets text past the redactor, the only files that may use it.
var waysOut = map[string][]string{
	// The sandbox's helpers are other processes, and what they say is read by hsync.
	"os.Stderr":           {"internal/output/output.go", "checks/live/sandbox/warden_unix.go", "checks/live/sandbox/shim_windows.go"},
	"os.Stdout":           {"internal/output/output.go"},
	"output.Binary":       {"cmd/hsync/internal/cli/transfer.go"},
	"output.Lend":         {"cmd/hsync/internal/cli/resolve.go", "cmd/hsync/internal/demo/demo.go"},
	"output.Spare":        {"cmd/hsync/internal/cli/review.go"},
	"slog.NewTextHandler": {"agent/internal/agentlog/agentlog.go"},
	"http.ResponseWriter": {"cmd/hsync/internal/web/server.go", "transport/", "internal/mockapi/"},
	"fmt.Print":           nil, "fmt.Printf": nil, "fmt.Println": nil, "print": nil, "println": nil,
	"log.Print": nil, "log.Printf": nil, "log.Println": nil, "log.Fatal": nil, "log.Fatalf": nil,
	"slog.Default": nil, "slog.Info": nil, "slog.Warn": nil, "slog.Error": nil, "slog.NewJSONHandler": nil,
}

func TestNothingIsPrintedAroundTheRedactor(t *testing.T) {
	t.Parallel()
	const root = "../../"
	seen := 0
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), root)
		servesTests := strings.HasSuffix(name, "_test.go") || strings.Contains(name, "test/") || strings.HasSuffix(name, "_gen.go")
		if err != nil || !strings.HasSuffix(name, ".go") || servesTests {
			return err
		}
		file, err := parser.ParseFile(gotoken.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			allowed, isWayOut := waysOut[nameUsed(node)]
			if !isWayOut {
				continue
			}
			seen++
			if !slices.ContainsFunc(allowed, func(place string) bool { return strings.HasPrefix(name, place) }) {
				t.Errorf("%s uses %s: write through package output", name, nameUsed(node))
			}
		}
		return nil
	}))
	if seen == 0 {
		t.Error("not even package output was seen to print")
	}
}

func nameUsed(node ast.Node) string {
	switch node := node.(type) {
	case *ast.SelectorExpr:
		if from, ok := node.X.(*ast.Ident); ok {
			return fmt.Sprint(from.Name, ".", node.Sel.Name)
		}
	case *ast.CallExpr:
		if builtin, ok := node.Fun.(*ast.Ident); ok {
			return builtin.Name
		}
	}
	return ""
}
