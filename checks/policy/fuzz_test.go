package policy

import "testing"

func FuzzParse(f *testing.F) {
	f.Add([]byte("fail_on = \"high\"\n[routes]\nhook = \"me\"\n[[waiver]]\nid = \"a.b\"\nreason = \"r\"\n[[only]]\npaths = [\"x/**\"]\nos = [\"darwin\"]\n"))
	f.Add([]byte("\xff\xfef\x00a\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Parse(data); err == nil && len(Loosens(p, p)) > 0 {
			t.Errorf("it loosens itself: %v", Loosens(p, p))
		}
	})
}
