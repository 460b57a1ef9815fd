package overlay

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
)

func TestShowsTheFolderAfterTheChange(t *testing.T) {
	base := fstest.MapFS{
		"kept.md":            {Data: []byte("kept")},
		"hooks/guard.sh":     {Data: []byte("old")},
		"hooks/note.sh":      {Data: []byte("note")},
		"skills/a/SKILL.md":  {Data: []byte("a")},
		"skills/b/SKILL.md":  {Data: []byte("b")},
		"becomes-a-folder":   {Data: []byte("file")},
		"becomes-a-file/one": {Data: []byte("one")},
	}
	landed := New(base, map[string]*File{
		"hooks/guard.sh":       {Data: []byte("new"), Exec: true},
		"agents/deep/new.md":   {Data: []byte("agent")},
		"skills/a/SKILL.md":    nil,
		"becomes-a-folder":     nil,
		"becomes-a-folder/two": {Data: []byte("two")},
		"becomes-a-file/one":   nil,
		"becomes-a-file":       {Data: []byte("file")},
	})
	err := fstest.TestFS(landed, "kept.md", "hooks/guard.sh", "hooks/note.sh", "agents/deep/new.md",
		"skills/b/SKILL.md", "becomes-a-folder/two", "becomes-a-file")
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := fs.ReadFile(landed, "hooks/guard.sh"); string(data) != "new" {
		t.Errorf("guard.sh holds %q", data)
	}
	if stat, _ := fs.Stat(landed, "hooks/guard.sh"); stat.Mode()&0o100 == 0 {
		t.Error("guard.sh lost its execute bit")
	}
	if _, err := fs.Stat(landed, "skills/a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the emptied folder is still there: %v", err)
	}
}
