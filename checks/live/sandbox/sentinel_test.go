package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hsync/internal/realpath"
)

// sparse writes a large file that is empty but for head, and text at the given offset.
func sparse(t testing.TB, path, head, text string, at, size int64) string {
	file, err := os.OpenFile(write(t, path, head), os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	must(t, file.Truncate(size))
	_, err = file.WriteAt([]byte(text), at)
	must(t, err)
	return path
}

func TestTheSentinelFindsItsIDAndNothingElse(t *testing.T) {
	home, stores := realpath.OrClean(t.TempDir()), realpath.OrClean(t.TempDir())
	at := func(name string) string { return filepath.Join(home, name) }
	s := NewSentinel(home, filepath.Join(stores, "named.db"), filepath.Join(stores, "absent"))
	id, wide := s.ID(), strings.Join(strings.Split(s.ID(), ""), "\x00")
	if !regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$`).MatchString(id) {
		t.Errorf("%s is no UUID", id)
	}
	want := []string{
		write(t, at(".claude/logs/hook.log"), "seen "+id),
		write(t, at(".claude/state/"+id+".count"), ""),
		write(t, at("AppData/Roaming/app/little-endian.log"), "\xff\xfe"+wide+"\x00"),
		write(t, at("Library/Logs/big-endian.log"), "\xfe\xff\x00"+wide),
		write(t, filepath.Join(stores, "named.db-wal"), "\x37\x7f"+id),
		sparse(t, at(".local/share/app/usage.db"), "SQLite format 3\x00", id, 10<<20, 20<<20),
		sparse(t, at("appended.jsonl"), "", id, 20<<20, 20<<20),
		sparse(t, at("across-two-reads"), "", id, 256<<10-10, 1<<20),
	}
	write(t, at(".claude/projects/p/live.jsonl"), `{"sessionId":"`+NewSentinel().ID()+`"}`)
	write(t, filepath.Join(stores, "unnamed.db"), id)
	longAgo := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(write(t, at("unchanged"), id), longAgo, longAgo))

	slices.Sort(want)
	got, unfinished := s.Search()
	if diff := cmp.Diff(want, got); diff != "" || len(unfinished) > 0 {
		t.Error(diff)
	}
}

func TestTheSentinelFollowsAHarnessIntoDotfiles(t *testing.T) {
	harness, dotfiles := t.TempDir(), realpath.OrClean(t.TempDir())
	if link := filepath.Join(harness, "hooks"); os.Symlink(dotfiles, link) != nil || !realpath.Exists(link) {
		t.Skip("this system makes no symbolic links")
	}
	must(t, os.Symlink(harness, filepath.Join(dotfiles, "loop")))
	s := NewSentinel(harness)
	leak := write(t, filepath.Join(dotfiles, "log"), s.ID())
	if got, _ := s.Search(); !slices.Equal(got, []string{leak}) {
		t.Errorf("found %q", got)
	}
}

func TestTidyingSparesWhatWasThereBefore(t *testing.T) {
	temp := realpath.OrClean(t.TempDir())
	at := func(name string) string { return filepath.Join(temp, name) }
	birth := born(write(t, at("old.log"), "the owner's lines\n"))
	time.Sleep(3 * birthSlack)
	s := NewSentinel()
	kept := []string{write(t, at("old.log"), "the owner's lines\n"+s.id), write(t, at("other"), "x"), write(t, at("home/leak"), s.id)}
	gone := []string{write(t, at("hooks/state/"+s.id+"/count"), "1"), write(t, at("hooks/new.log"), s.id)}
	if birth.IsZero() || !birth.Equal(born(at("old.log"))) {
		t.Skip("this disk does not keep the time at which a file was made, as under Wine")
	}
	s.tidy(temp, []string{at("home")})
	for _, path := range append(gone, kept...) {
		if realpath.Exists(path) != slices.Contains(kept, path) {
			t.Errorf("%s: exists is %v", path, realpath.Exists(path))
		}
	}
}

// BenchmarkSearch looks through 5,000 transcripts of 2 MiB and one of 2 GiB that a live session has just written to.
func TestTheSentinelSaysWhereItStopped(t *testing.T) {
	large, small := realpath.OrClean(t.TempDir()), t.TempDir()
	for _, name := range []string{"a", "b", "c", "d/e"} {
		write(t, filepath.Join(large, name), "")
	}
	s := NewSentinel(large, small)
	s.limit = 4
	if _, unfinished := s.Search(); !slices.Equal(unfinished, []string{large}) {
		t.Errorf("got %v", unfinished)
	}
}

func TestOnlyASealedRunIsSearchedLess(t *testing.T) {
	place := t.TempDir()
	for i := range sealedLimit {
		write(t, filepath.Join(place, fmt.Sprint(i)), "")
	}
	for want, c := range []Confinement{
		{Files: true, Network: true, Processes: true, Gaps: []string{"sockets"}},
		{Files: true, Network: true, Processes: true},
	} {
		if _, unfinished := NewSentinel(place).After(c).Search(); len(unfinished) != want {
			t.Errorf("after a run %s, the search left %v", c, unfinished)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	home, longAgo := b.TempDir(), time.Now().Add(-time.Hour)
	for i := range 5000 {
		path := sparse(b, filepath.Join(home, ".claude/projects", fmt.Sprint(i%50), fmt.Sprint(i)), "", "", 0, 2<<20)
		must(b, os.Chtimes(path, longAgo, longAgo))
	}
	s := NewSentinel(home)
	sparse(b, filepath.Join(home, ".claude/projects/0/live"), "", "", 0, 2<<30)
	for b.Loop() {
		s.Search()
	}
}

func TestOnAMacTheSearchStaysOutOfPlacesThatRaiseADialog(t *testing.T) {
	home := realpath.OrClean(t.TempDir())
	at := func(name string) string { return filepath.Join(home, filepath.FromSlash(name)) }
	write(t, at("Documents/project/README"), "")
	s := NewSentinel(home, at("Documents/project"))
	s.guarded = guardedOn("darwin", home, s.places)
	want := []string{at("Documents/project/log"), at("Library/Application Support/tool/log")}
	for _, path := range append(want, at("Documents/log"), at("Library/Application Support/AddressBook/log"), at("Library/CloudStorage/Drive/log")) {
		write(t, path, s.ID())
	}
	_ = os.Symlink(at("Library/CloudStorage/Drive"), at("Drive")) // Windows may refuse.
	if got, _ := s.Search(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
