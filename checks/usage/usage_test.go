package usage

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const captured = "../../testdata/transcripts"

var today = DayOf(time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC))

func scanned(t testing.TB, l *Ledger, folders ...string) map[string]int {
	t.Helper()
	if _, unread := l.Scan(t.Context(), folders, today, func(int64, int64) {}); unread != nil {
		t.Fatal(unread)
	}
	counts := map[string]int{}
	for key, series := range l.Uses {
		if len(series) > 0 {
			counts[key] = series.Count(today).All
		}
	}
	return counts
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func same(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func allCaptured(t testing.TB) string {
	paths, _ := filepath.Glob(captured + "/*.jsonl")
	var all []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, data...)
	}
	return string(all)
}

var inCaptured = map[string]int{
	"invoked/greet": 2, "invoked/alias": 1, "invoked/model": 1, "invoked/wrap-up": 1, "invoked/w-meta": 1,
	"agent/scout": 1, "tool/mcp__demo__echo": 1,
	hookKey("PreToolUse", "echo out #loud"): 1, hookKey("PreToolUse", "echo oops >&2; exit 1"): 1,
	hookKey("PreToolUse", "Checking"): 1, hookKey("PreToolUse", "sleep 9"): 1, hookKey("Stop", "true #stop"): 1,
	hookKey("PostToolUse", "echo fix it >&2; exit 2"): 1, hookKey("PreToolUse", "echo refused >&2; exit 2"): 1,
}

func call(id, skill, padding string, day Day) string {
	return fmt.Sprintf(`{"message":{"content":[{"type":"tool_use","id":%q,"input":{"args":"%s","skill":%q},"name":"Skill"}]},"type":"assistant","timestamp":"%sT12:00:00Z"}`+"\n", id, padding, skill, day)
}

func TestCapturedRecords(t *testing.T) { same(t, inCaptured, scanned(t, new(Ledger), captured)) }

func TestATranscriptCountsTheSameHoweverItWasSaved(t *testing.T) {
	text := allCaptured(t)
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = zip.Write([]byte(text))
	_ = zip.Close()
	for name, saved := range map[string]string{
		"crlf.jsonl": strings.ReplaceAll(text, "\n", "\r\n"), "bom.jsonl": "\uFEFF" + text, "unended.jsonl": strings.TrimSpace(text),
		"twice.jsonl": text + text, "zipped.jsonl.gz": zipped.String(),
		"junk.jsonl": "\x00\xff\n[]\n{\"type\":\"assistant\",\"message\":7}\n{\"type\":\"new-kind\",\"name\":\"mcp__a__b\"}\n" + text,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, filepath.Join(dir, name), saved)
			same(t, inCaptured, scanned(t, new(Ledger), dir))
		})
	}
}

func TestATranscriptMayBeReadWhileItIsWritten(t *testing.T) {
	text, dir := allCaptured(t), t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		var l Ledger
		for end := 0; end < len(text); {
			end = min(len(text), end+rapid.IntRange(1500, 9000).Draw(r, "written"))
			write(t, filepath.Join(dir, "a.jsonl"), text[:end])
			scanned(t, &l, dir)
		}
		if diff := cmp.Diff(inCaptured, scanned(t, &l, dir)); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestOnlyWhatIsNewIsRead(t *testing.T) {
	dir := t.TempDir()
	path, first, second := filepath.Join(dir, "a.jsonl"), call("1", "a", "", today), call("2", "b", "", today)
	var l Ledger
	read := func() (bytes int64) {
		l.Scan(t.Context(), []string{dir}, today, func(done, _ int64) { bytes = done })
		return bytes
	}
	write(t, path, first)
	same(t, []int64{int64(len(first)), 0}, []int64{read(), read()})
	write(t, path, first+second)
	same(t, int64(len(second)), read())

	write(t, path, call("3", "c", strings.Repeat("x", 400), today))
	same(t, map[string]int{"invoked/a": 1, "invoked/b": 1, "invoked/c": 1}, scanned(t, &l, dir))
}

func TestAHugeLineStillCounts(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.jsonl"), call("1", "a", strings.Repeat(`ab\"\u00e9\\`, 50<<20/12), today)+call("2", "a", "", today))
	same(t, map[string]int{"invoked/a": 2}, scanned(t, new(Ledger), dir))
}

func TestTextIsNoRecord(t *testing.T) {
	dir := t.TempDir()
	pasted, _ := json.Marshal("Why does this say\n" + allCaptured(t) + "<command-name>/greet</command-name>")
	write(t, filepath.Join(dir, "a.jsonl"), fmt.Sprintf(`{"type":"user","uuid":"1","message":{"role":"user","content":%s}}
{"type":"user","uuid":"2","message":{"role":"user","content":"/etc/hosts is broken"}}
{"type":"user","uuid":"3","message":{"role":"user","content":[{"type":"tool_result","content":"<command-name>/greet</command-name>"}]}}
{"type":"assistant","uuid":"4","message":{"content":[{"type":"text","text":%[1]s}]}}
`, pasted))
	same(t, map[string]int{}, scanned(t, new(Ledger), dir))
}

func TestWindows(t *testing.T) {
	dir, text := t.TempDir(), ""
	for _, age := range []int{-1, 0, 7, 29, 30, 89, 90, 400} {
		text += call(fmt.Sprint(age), "a", "", Day(int(today)-age))
	}
	write(t, filepath.Join(dir, "a.jsonl"), text)
	var l Ledger
	scanned(t, &l, dir)
	same(t, Counts{D30: 4, D90: 6, All: 8, Last: "2026-12-25", Weeks: [13]int{0: 1, 8: 2, 11: 1, 12: 2}}, l.Uses["invoked/a"].Count(today))
	same(t, today-400, l.Since)
}

func TestWhatCannotBeReadIsNamedAndTheRestCounts(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.jsonl.gz"), "not zipped")
	write(t, filepath.Join(dir, "b.jsonl"), call("1", "a", "", today))
	var l Ledger
	if _, unread := l.Scan(t.Context(), []string{dir}, today, func(int64, int64) {}); len(unread) != 1 || !strings.Contains(unread[0].Error(), "a.jsonl.gz") {
		t.Errorf("unread: %v", unread)
	}
	same(t, 1, l.Uses["invoked/a"].Count(today).All)
}

func FuzzSqueezingKeepsJSONWhole(f *testing.F) {
	f.Add(`a\"\u00e9\\`, uint16(3000))
	f.Fuzz(func(t *testing.T, part string, times uint16) {
		line := []byte(`{"a":"` + strings.Repeat(part, int(times)%(2*longestString/max(len(part), 1)+1)) + `","b":1}`)
		var s squeezer
		s.write(line[:len(line)/2])
		s.write(line[len(line)/2:])
		if json.Valid(line) && !json.Valid(s.kept) {
			t.Errorf("it ends as %q", s.kept[max(0, len(s.kept)-60):])
		}
		newSightings().read([]byte(part))
	})
}

func TestATranscriptInAnotherFormIsNamedEachTime(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(allCaptured(t)), "\n")
	for cause, text := range map[string]string{
		"CR alone":   strings.Join(lines, "\r") + "\r",
		"JSON array": "[\n" + strings.Join(lines, ",\n") + "\n]\n",
		"indented":   "{\n  " + lines[0][1:],
		"UTF-16":     "\xff\xfe{\x00}\x00",
	} {
		dir, ledger := t.TempDir(), Ledger{}
		write(t, filepath.Join(dir, "a.jsonl"), text)
		for range 2 {
			_, unread := ledger.Scan(t.Context(), []string{dir}, today, func(int64, int64) {})
			if said := fmt.Sprint(unread); !strings.Contains(said, cause) || !strings.Contains(said, "a.jsonl") {
				t.Errorf("%s: got %s", cause, said)
			}
		}
	}
}
