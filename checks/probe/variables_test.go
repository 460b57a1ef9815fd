package probe

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func TestAVariableIsSetByTheEnvironmentOrAProfile(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".zshrc"), []byte("export IN_PROFILE=1\n# export IN_COMMENT=1\nexport NOT_PART=1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := New(Options{Home: home, Env: []string{"INHERITED=1"}}).Variables([]string{"INHERITED", "IN_PROFILE", "IN_COMMENT", "PART"})
	if want := map[string]bool{"INHERITED": true, "IN_PROFILE": true, "IN_COMMENT": false, "PART": false}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
