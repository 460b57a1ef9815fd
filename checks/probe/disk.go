package probe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hsync/checks/facts"
	"hsync/internal/lists"
	"hsync/internal/realpath"
)

// measureDisk writes nothing: it asks for names that are there by another spelling. Where no name has another
// spelling, as is usual for Unicode, the system's habit stands.
func measureDisk(dir string) facts.Disk {
	disk := facts.Disk{FoldsCase: thisOS != facts.Linux, FoldsUnicode: thisOS == facts.Darwin}
	dir, names := nearestNames(realpath.OrClean(dir))
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	disk.FoldsCase = folds(names, otherCase, exists, disk.FoldsCase)
	disk.FoldsUnicode = folds(names, otherForm, exists, disk.FoldsUnicode)
	return disk
}

// nearestNames lists dir or, while that is empty or missing, the folder above it.
func nearestNames(dir string) (string, []string) {
	entries, _ := os.ReadDir(dir)
	names := lists.Map(entries, os.DirEntry.Name)
	if parent := filepath.Dir(dir); len(names) == 0 && parent != dir {
		return nearestNames(parent)
	}
	return dir, names
}

func folds(names []string, respell func(string) string, exists func(string) bool, otherwise bool) bool {
	for _, name := range names {
		// The client may have removed a name since it was listed.
		if other := respell(name); other != name && exists(name) {
			return !slices.Contains(names, other) && exists(other)
		}
	}
	return otherwise
}

// otherCase keeps to ASCII, the only letters on which all disks agree.
func otherCase(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r ^ ('a' - 'A')
		}
		return r
	}, name)
}

func otherForm(name string) string {
	if composed := norm.NFC.String(name); composed != name {
		return composed
	}
	return norm.NFD.String(name)
}
