package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustAdd(t *testing.T, text string, waivers ...Waiver) string {
	t.Helper()
	grown, err := AddWaivers([]byte(text), waivers)
	if err != nil {
		t.Fatalf("%+v: %v", waivers, err)
	}
	return string(grown)
}

func TestAddWaiversKeepsTheFileAsSaved(t *testing.T) {
	const (
		before = "# Mine, café.\nfail_on = 'low' # no final newline"
		added  = "\n\n[[waiver]]\nid = 'a.b'\npath = 'x.sh'\nfinding = 'f1'\nreason = 'déjà vu'\nexpires = 2027-03-31\n"
	)
	waiver := Waiver{ID: "a.b", Path: "x.sh", Finding: "f1", Reason: "déjà vu", Expires: today}
	for form, text := range savedAs(before) {
		got := mustAdd(t, text, waiver, waiver)
		if want := savedAs(before + added)[form]; got != want {
			t.Errorf("%s: got %q, want %q", form, got, want)
		}
		if mustAdd(t, got, waiver) != got {
			t.Errorf("%s: added twice", form)
		}
	}
}

func TestAddWaiversRenews(t *testing.T) {
	waiver := Waiver{ID: "a.b", Finding: "f1", Reason: "old", Expires: today}
	text := mustAdd(t, "", waiver)
	waiver.Reason, waiver.Expires = "new", time.Time{}
	if got := newWaiverSet(mustParse(t, mustAdd(t, text, waiver)).Waivers)[waiver.target()]; got != waiver {
		t.Errorf("got %+v", got)
	}
}

func TestAnyReasonStaysText(t *testing.T) {
	reasons := []string{"'''\"\"\"\n[[waiver]]\nid = 'x'", `C:\new`, "a\r\nb\x00\x7f\x1b", "\uFEFFx"}
	for seed := range 200 {
		reasons = append(reasons, "x"+rapid.String().Example(seed))
	}
	for _, reason := range reasons {
		want := []Waiver{{ID: "a.b", Finding: "f", Path: reason, Reason: reason}}
		for form, text := range savedAs("# mine\n") {
			if got := mustParse(t, mustAdd(t, text, want...)).Waivers; !slices.Equal(got, want) {
				t.Errorf("%s: got %+v, want %+v", form, got, want)
			}
		}
	}
}

func TestAddWaiversRefuses(t *testing.T) {
	for _, c := range []struct{ text, reason, want string }{
		{"", " ", "needs a reason"},
		{"failon = 'low'", "r", "did you mean"},
		{"waiver = []", "r", "cannot add a [[waiver]] table"},
	} {
		if _, err := AddWaivers([]byte(c.text), []Waiver{{ID: "a.b", Reason: c.reason}}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
