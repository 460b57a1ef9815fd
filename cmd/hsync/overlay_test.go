//go:build linux && netns

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// buildWith builds hsync as if these source files, named in full, held this text.
func buildWith(t *testing.T, changed files) string {
	t.Helper()
	dir, replace := t.TempDir(), files{}
	for path, text := range changed {
		replace[path] = filepath.Join(files{"source": text}.folder(t), "source")
	}
	overlay, err := json.Marshal(map[string]files{"Replace": replace})
	must(t, err)
	files{"overlay": string(overlay)}.writeTo(t, dir)
	program := filepath.Join(dir, "hsync")
	if out, err := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay"), "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func patched(t *testing.T, path, pattern, replacement string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	changed := regexp.MustCompile(pattern).ReplaceAllLiteralString(string(text), replacement)
	if changed == string(text) {
		t.Fatalf("%s no longer has %s", path, pattern)
	}
	return changed
}
