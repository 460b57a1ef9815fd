package change

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"hsync/checks"
	"hsync/checks/harness"
)

func TestARepairCanRenameAFolder(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"old/a": {}, "old/deep/b": {}, "taken/a": {}}); err != nil {
		t.Fatal(err)
	}
	renameTo := func(set *Set, name string) error {
		return applyEdits(set, []checks.Edit{{Path: harness.Path{Name: "old"}, RenameTo: name}})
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

func TestRepairsInOneFileAreJudgedTogether(t *testing.T) {
	for text, want := range map[string]struct {
		text     string
		rejected int
		judged   int
	}{
		"a b c d e f g h": {"AA BB CC DD EE FF GG HH", 0, 2},
		"a b c x e f":     {"AA BB CC x EE FF", 1, 8},
	} {
		root, judged := t.TempDir(), 0
		if err := os.WriteFile(filepath.Join(root, "words"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		// Each small letter is a fault that is mended by two capitals, and a capital X is another fault.
		judge := func(set *Set) (open []checks.Result, _ error) {
			judged++
			file, err := set.Read("words")
			for at, letter := range string(file.Bytes()) {
				if edit := (checks.Edit{Path: harness.Path{Name: "words"}, Start: at, End: at + 1}); unicode.IsLower(letter) {
					edit.Text = strings.Repeat(string(unicode.ToUpper(letter)), 2)
					open = append(open, checks.Result{ID: "small", Finding: string(letter), Edits: []checks.Edit{edit}})
				} else if letter == 'X' {
					open = append(open, checks.Result{ID: "cross", Finding: "X"})
				}
			}
			return open, err
		}
		repairs, err := Fixer{Judge: judge, Wanted: func(checks.Result) bool { return true }}.Run(NewSet(root))
		file, _ := repairs.Set.Read("words")
		if err != nil || string(file.Bytes()) != want.text || len(repairs.Rejected) != want.rejected || judged > want.judged {
			t.Errorf("%q became %q after %d runs, with %v rejected: %v", text, file.Bytes(), judged, repairs.Rejected, err)
		}
		if want.rejected > 0 && !strings.Contains(repairs.Rejected[0].Hint, "finds cross") {
			t.Errorf("the hint is %q", repairs.Rejected[0].Hint)
		}
	}
}
