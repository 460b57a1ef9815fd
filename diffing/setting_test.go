package diffing_test

import (
	"fmt"
	"slices"
	"testing"

	"hsync/diffing"
	"hsync/internal/jsondoc"
)

func TestSettingsAreTakenApartAndGraftedBack(t *testing.T) {
	stop := func(handlers string) string { return `{"hooks":{"Stop":[{"hooks":[` + handlers + `]}]}}` }
	const x, y, z = `{"command":"x"}`, `{"command":"y"}`, `{"command":"z"}`
	// The last of each is the second with only its first change taken back.
	for name, c := range map[string][4]string{
		"keys":                   {`{"a":1}`, `{"a":2,"b":1}`, "[a b]", `{"a":1,"b":1}`},
		"a collection's members": {`{}`, `{"env":{"A":"1","B":"2"}}`, "[env.A env.B]", `{"env":{"B":"2"}}`},
		"its last member":        {`{}`, `{"env":{"A":"1"},"z":1}`, "[env.A z]", `{"z":1}`},
		"a new object is whole":  {`{}`, `{"statusLine":{"command":"x","type":"command"}}`, "[statusLine]", `{}`},
		"a nested key":           {`{"s":{"a":1,"b":1}}`, `{"s":{"a":2,"b":2}}`, "[s.a s.b]", `{"s":{"a":1,"b":2}}`},
		"list entries":           {`{"l":["k","m","z"]}`, `{"l":["k","z","n"]}`, "[l[] l[]]", `{"l":["k","m","z","n"]}`},
		"arguments are whole":    {`{"args":["a"]}`, `{"args":["b","c"]}`, "[args]", `{"args":["a"]}`},
		"handlers":               {stop(x + "," + y), stop(y + "," + z), "[hooks.Stop[] hooks.Stop[]]", stop(x + "," + y + "," + z)},
	} {
		changes, err := diffing.SettingChanges([]byte(c[0]), []byte(c[1]))
		if err != nil || fmt.Sprint(changes) != c[2] {
			t.Fatalf("%s: got %v, %v", name, changes, err)
		}
		grafted, err := diffing.Graft([]byte(c[1]), []byte(c[0]), []diffing.Setting{changes[0].Setting})
		if got := jsondoc.Compact(jsondoc.RootOf(grafted).Value()); err != nil || got != c[3] {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestTheHalvesOfAnEditedHookAreKnown(t *testing.T) {
	hook := func(event, matcher, command string) []byte {
		return fmt.Appendf(nil, `{"hooks":{%q:[{"matcher":%q,"hooks":[{"command":%q}]}]}}`, event, matcher, command)
	}
	var got []bool
	for _, edited := range [][]byte{
		hook("PreToolUse", "Bash", "new"), hook("PreToolUse", "Edit", "old"), hook("PostToolUse", "Edit", "old"),
		hook("PreToolUse", "Edit", "new"), hook("PostToolUse", "Bash", "new"),
	} {
		changes, _ := diffing.SettingChanges(hook("PreToolUse", "Bash", "old"), edited)
		got = append(got, changes[0].Replaces(changes[1]))
	}
	if !slices.Equal(got, []bool{true, true, true, false, false}) {
		t.Errorf("got %v", got)
	}
}
