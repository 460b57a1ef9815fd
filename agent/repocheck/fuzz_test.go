package repocheck

import (
	"encoding/pem"
	"testing"
	"time"

	"hsync/snapshots"
	"hsync/transport"
)

// FuzzCommittedFiles reads what anyone may put in a pull request. None of it is signed, so none may stand.
func FuzzCommittedFiles(f *testing.F) {
	f.Add([]byte(`{"format": 1, "hosts": [{"name": "mac", "id": "00"}], "entries": "gA=="}`))
	f.Add([]byte(`{"format": 1, "hosts": [], "entries": "gaA="}`))
	f.Add([]byte{0xa1, 0x64, 'b', 'o', 'd', 'y', 0x41, 0xa0})
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := parseRoster(data); err == nil {
			t.Error("it passed for a roster")
		}
		for _, text := range [][]byte{data, pem.EncodeToMemory(&pem.Block{Type: pemType, Bytes: data})} {
			if verified, err := openAttached(text, transport.Roster{}, snapshots.ID{}, time.Time{}); err == nil || verified.Green {
				t.Error("it passed for a receipt")
			}
		}
	})
}
