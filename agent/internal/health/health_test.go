package health

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestANoteThatItsAgentStopsRenewingCountsForNothing(t *testing.T) {
	note := Note(filepath.Join(t.TempDir(), "health.json"))
	release, err := note.Own(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	if err := note.Write(Fleet{Hosts: []Host{{Name: "mac", Current: true}}}); err != nil {
		t.Fatal(err)
	}
	then := time.Now().Add(-time.Minute)
	if err := os.Chtimes(string(note), then, then); err != nil {
		t.Fatal(err)
	}
	if hosts := note.Read().Hosts; hosts != nil {
		t.Errorf("a stale note gives %v", hosts)
	}
	if note.Renew(); len(note.Read().Hosts) != 1 {
		t.Error("a renewed note gives nothing")
	}
}
