package permissions

import (
	"testing"

	"hsync/internal/checktest"
)

func TestAnEntryBecomesTheRulesThatItHolds(t *testing.T) {
	in := func(list, entries string) checktest.Case {
		return checktest.InSettings(entries, `{"permissions":{"`+list+`":["WebSearch",`+entries+`,"WebFetch"]}}`)
	}
	for before, want := range map[string]string{
		`"Bash(rm *), Bash(sudo *)"`: `"Bash(rm *)","Bash(sudo *)"`,
		`"Write(**/*.{pem,key})"`:    `"Edit(**/*.pem)","Edit(**/*.key)"`,
		`"Bash(command:rm *)"`:       `"Bash(rm *)"`,
	} {
		if got := in("deny", before).MustRepair(t, All).Files["settings.json"]; got != in("deny", want).Files["settings.json"] {
			t.Errorf("%s became %s", before, got)
		}
		in("allow", before).MustNotRepair(t, All)
	}
}

func TestARuleForTheCommandBuiltinStands(t *testing.T) {
	checktest.Run(t, All, []checktest.Case{checktest.InSettings("deny", `{"permissions":{"deny":["Bash(command:*)"]}}`)})
}
