package wire

import (
	"slices"
	"testing"

	"hsync/checks/policy"
)

func waive(t *testing.T, p Policy, finding string) Policy {
	text, err := policy.AddWaivers(p.Text, []policy.Waiver{{ID: "a.b", Finding: finding, Reason: "fine"}})
	if err != nil {
		t.Fatal(err)
	}
	return p.Then("mac", text, []string{finding})
}

func TestHostsThatActApartSettleOnOnePolicy(t *testing.T) {
	shared := waive(t, Policy{}.Then("mac", nil, nil), "old")
	for name, c := range map[string]struct {
		mac, pc Policy
		want    []string
	}{
		"one is behind":            {waive(t, shared, "mac"), shared, []string{"mac", "old"}},
		"one has just joined":      {shared, Policy{}, []string{"old"}},
		"both waive":               {waive(t, shared, "mac"), waive(t, waive(t, shared, "pc"), "more"), []string{"mac", "more", "old", "pc"}},
		"one takes a waiver back":  {shared.Then("mac", nil, nil), shared, nil},
		"while the other adds one": {shared.Then("mac", nil, nil), waive(t, shared, "pc"), []string{"pc"}},
	} {
		merged := c.mac.Merge(c.pc)
		rules, err := policy.Parse(merged.Text)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, waiver := range rules.Waivers {
			got = append(got, waiver.Finding)
		}
		if slices.Sort(got); !slices.Equal(got, c.want) || c.pc.Merge(c.mac).ID() != merged.ID() || c.pc.Merge(merged).ID() != merged.ID() {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
