package probe

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

// ManagedDirVariable names a folder to read in place of every source of managed settings on this machine.
const ManagedDirVariable = "HSYNC_MANAGED_DIR"

// Managed reads what an administrator has set for the client.
func Managed() []facts.ManagedDocument {
	switch dir := os.Getenv(ManagedDirVariable); {
	case dir != "":
		return ManagedIn(dir)
	case testing.Testing():
		return nil // A test must come out the same on a machine that is managed.
	case thisOS == facts.Windows:
		return append(ManagedIn(`C:\Program Files\ClaudeCode`), managedRegistry()...)
	case thisOS == facts.Darwin:
		return append(ManagedIn("/Library/Application Support/ClaudeCode"), managedProfile()...)
	}
	return ManagedIn("/etc/claude-code")
}

// ManagedIn reads the managed files in one folder.
func ManagedIn(dir string) []facts.ManagedDocument {
	documents := managedFile(facts.ManagedFiles, filepath.Join(dir, "managed-settings.json"))
	dropIns := filepath.Join(dir, "managed-settings.d")
	entries, err := os.ReadDir(dropIns)
	if errors.Is(err, fs.ErrPermission) {
		documents = append(documents, facts.ManagedDocument{Source: facts.ManagedFiles, Name: filepath.ToSlash(dropIns), Problem: "it cannot be listed"})
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			documents = append(documents, managedFile(facts.ManagedFiles, filepath.Join(dropIns, name))...)
		}
	}
	return append(documents, managedFile(facts.ManagedServers, filepath.Join(dir, "managed-mcp.json"))...)
}

// maxManaged is the size of the largest managed file that is read.
const maxManaged = 4 << 20

// managedFile gives nothing for a file that is not there.
func managedFile(source facts.ManagedSource, path string) []facts.ManagedDocument {
	document := facts.ManagedDocument{Source: source, Name: filepath.ToSlash(path)}
	info, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrPermission):
		return nil
	case err == nil && !info.Mode().IsRegular():
		document.Problem = "it is not an ordinary file"
	case err == nil && info.Size() > maxManaged:
		document.Problem = "it is larger than 4 MiB"
	default:
		if document.Data, err = os.ReadFile(path); err != nil {
			document.Problem = "it cannot be opened"
		}
	}
	return []facts.ManagedDocument{document}
}

// managedProfile reads the preferences that a Mac's management installs, this user's before the machine's.
func managedProfile() []facts.ManagedDocument {
	const folder, name = "/Library/Managed Preferences/", "com.anthropic.claudecode.plist"
	paths := []string{folder + name}
	if me, err := user.Current(); err == nil {
		paths = []string{folder + me.Username + "/" + name, folder + name}
	}
	profile := lists.Find(paths, realpath.IsFile)
	if profile == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	document := facts.ManagedDocument{Source: facts.MachinePolicy, Name: profile}
	var err error
	if document.Data, err = exec.CommandContext(ctx, "/usr/bin/plutil", "-convert", "json", "-o", "-", "--", profile).Output(); err != nil {
		document.Problem = "plutil cannot convert it"
	}
	return []facts.ManagedDocument{document}
}
