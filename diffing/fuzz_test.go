package diffing

import (
	"bytes"
	"testing"
)

func FuzzMergeIsTheSameFromBothSides(f *testing.F) {
	f.Add([]byte("a\nb\nc\n"), []byte("A\nb\nc\n"), []byte("a\nb\nc\nd"))
	f.Add([]byte("a\nb\n"), []byte("\xef\xbb\xbfa\r\nb\r\n"), []byte("a\né\r\n"))
	f.Add([]byte(`{"permissions":{"deny":["a"]}}`), []byte(`{"permissions":{"deny":["a","b"]}}`), []byte(`{"hooks":{"Stop":[{"hooks":[{}]}]}}`))
	f.Fuzz(func(t *testing.T, base, ours, theirs []byte) {
		here, clean := MergeText("a.ps1", base, ours, theirs)
		if there, also := MergeText("a.ps1", base, theirs, ours); clean != also || clean && !bytes.Equal(here, there) {
			t.Errorf("text is %q and %q", here, there)
		}
		here, conflicts, err := MergeSettings(base, ours, theirs)
		there, others, _ := MergeSettings(base, theirs, ours)
		if err == nil && (len(conflicts) != len(others) || len(conflicts) == 0 && !bytes.Equal(here, there)) {
			t.Errorf("settings are %s and %s", here, there)
		}
	})
}
