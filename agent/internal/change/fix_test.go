package change

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"hsync/checks"
	"hsync/checks/harness"
)

func TestARepairCanRenameAFolder(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"old/a": {}, "old/deep/b": {}, "taken/a": {}}); err != nil {
		t.Fatal(err)
	}
	renameTo := func(set *Set, name string) error {
		var b batch
		b.add(checks.Result{Edits: []checks.Edit{{Path: harness.Path{Name: "old"}, RenameTo: name}}})
		return b.apply(set)
	}
	set := NewSet(root)
	err := renameTo(set, "new")
	var paths []string
	for _, step := range set.Steps() {
		paths = append(paths, step.Path)
	}
	if err != nil || !slices.Equal(paths, []string{"new/a", "new/deep/b", "old/a", "old/deep/b"}) {
		t.Errorf("got %q, %v", paths, err)
	}
	if renameTo(NewSet(root), "taken") == nil {
		t.Error("it would replace a file")
	}
	if os.Symlink("a", filepath.Join(root, "old", "link")) == nil && set.Target("old/link") != "" && renameTo(NewSet(root), "new") == nil {
		t.Error("it would turn a link into a copy")
	}
}
