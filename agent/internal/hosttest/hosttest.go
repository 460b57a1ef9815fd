// Package hosttest opens hosts for tests, each in a home of its own, and joins them into fleets with no sockets.
package hosttest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"hsync/agent"
	"hsync/agent/internal/change"
	"hsync/agent/internal/state"
)

// Host is an open host, and its state.
type Host struct {
	*agent.Host
	State *state.State
}

// Must ends a test that has an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Folder maps paths to bytes and modes.
type Folder map[string]change.File

// Write puts the files under dir.
func (f Folder) Write(t testing.TB, dir string) {
	t.Helper()
	for name, file := range f {
		name = filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		Must(t, errors.Join(os.WriteFile(name, file.Data, 0o600), os.Chmod(name, file.Mode)))
	}
}

// Text is a plain file.
func Text(content string) change.File { return change.File{Data: []byte(content), Mode: 0o644} }

// FolderAt reads all files under dir.
func FolderAt(t *testing.T, dir string) Folder {
	t.Helper()
	held := Folder{}
	Must(t, filepath.Walk(dir, func(name string, stat fs.FileInfo, err error) error {
		if err != nil || stat.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		held[filepath.ToSlash(name[len(dir)+1:])] = change.File{Data: data, Mode: stat.Mode()}
		return err
	}))
	return held
}

// MustHold ends a test whose harness is not as wanted.
func (h Host) MustHold(t *testing.T, want Folder) {
	t.Helper()
	if diff := gocmp.Diff(want, FolderAt(t, h.State.HarnessDir)); diff != "" {
		t.Fatalf("the harness differs (-want +got):\n%s", diff)
	}
}

// With opens a host in a home of its own, which also becomes the process's.
func With(t testing.TB, harness Folder) Host {
	t.Helper()
	h := openIn(t, leaveRealHome(t))
	Must(t, os.MkdirAll(h.State.HarnessDir, 0o755))
	harness.Write(t, h.State.HarnessDir)
	return h
}

// openIn gives the host no programs to probe, and nothing else of this process's environment.
func openIn(t testing.TB, home string) Host {
	t.Helper()
	h, err := agent.Open(agent.Options{Environ: append(homeVariables(home), "PATH=")})
	Must(t, err)
	t.Cleanup(h.Close)
	return Host{h, h.Inspector.State}
}

func homeVariables(home string) []string {
	return []string{
		"HOME=" + home, "USERPROFILE=" + home,
		"HSYNC_HOME=" + filepath.Join(home, "state"), "CLAUDE_CONFIG_DIR=" + filepath.Join(home, ".claude"),
	}
}

// leaveRealHome gives the process a new home, so that nothing that goes by its environment finds the developer's.
func leaveRealHome(t testing.TB) string {
	home := t.TempDir()
	for _, variable := range homeVariables(home) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return home
}
