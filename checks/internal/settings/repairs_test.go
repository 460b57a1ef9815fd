package settings

import (
	"testing"

	"hsync/internal/checktest"
	"hsync/internal/jsondoc"
)

func valueOf(text string) string { return jsondoc.Compact(jsondoc.RootOf([]byte(text)).Value()) }

func TestKeysMoveToTheirPlace(t *testing.T) {
	for before, want := range map[string]string{
		`{"deny":["Read(a)"]}`: `{"permissions":{"deny":["Read(a)"]}}`,
		"\ufeff{\r\n  \"disallowedTools\": [\"A\", \"B\"],\r\n  \"permissions\": {\"deny\": [\"B\"]}\r\n}": `{"permissions":{"deny":["B","A"]}}`,
		`{"permissions":{"model":"opus"},"MAX_THINKING_TOKENS":"1"}`:                                       `{"env":{"MAX_THINKING_TOKENS":"1"},"model":"opus","permissions":{}}`,
		`{"permissions":{"deny":["A"]},"permissions":{"deny":["B"],"allow":["C"]}}`:                        `{"permissions":{"allow":["C"],"deny":["A","B"]}}`,
	} {
		if got := valueOf(checktest.InSettings(before, before).MustRepair(t, All).Files["settings.json"]); got != want {
			t.Errorf("%s became %s", before, got)
		}
	}
}

func TestNoRepairGrantsAnythingOrChoosesBetweenValues(t *testing.T) {
	for _, text := range []string{
		`{"allowedTools":["Bash"]}`, `{"defaultMode":"bypassPermissions"}`, `{"permissions":{"alow":["Bash"]}}`, `{"permisssions":{"allow":["Bash"]}}`,
		`{"permissions":{"allow":["Bash"]},"permissions":{"deny":["B"]}}`, `{"model":"opus","model":"haiku"}`,
	} {
		checktest.InSettings(text, text).MustNotRepair(t, All)
	}
	for _, text := range []string{`{"env":{"TOKEN":"a"}}`, `{"permissions":{"defaultMode":"acceptEdits"}}`} {
		checktest.OneFile(text, "settings.local.json", text).MustNotRepair(t, All)
	}
}

func TestKeysMoveFromTheHomeFoldersLocalFile(t *testing.T) {
	after := checktest.OneFile("", "settings.local.json", `{"model":"opus","permissions":{"allow":["A"],"deny":["B"]}}`).MustRepair(t, All)
	if local, user := valueOf(after.Files["settings.local.json"]), valueOf(after.Files["settings.json"]); local != `{"permissions":{"allow":["A"]}}` ||
		user != `{"model":"opus","permissions":{"deny":["B"]}}` {
		t.Errorf("got %s and %s", local, user)
	}
}
