package digests

import (
	"os"
	"testing"
)

func FuzzImport(f *testing.F) {
	genuine, err := os.ReadFile("../../../testdata/formats/host-v1/mac.digest")
	if err != nil {
		f.Fatal(err)
	}
	want, _, err := Import(genuine)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(genuine)
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, _, err := Import(data); err == nil && (got.Name != want.Name || got.Tree.ID() != want.Tree.ID()) {
			t.Errorf("an altered digest was taken: %+v", got)
		}
	})
}
