package hooks

import (
	"testing"

	"hsync/internal/checktest"
	"hsync/internal/jsondoc"
)

func TestHooksArePutWhereTheClientReadsThem(t *testing.T) {
	const a, b = `{"hooks":[{"command":"a","type":"command"}]}`, `{"hooks":[{"command":"b","type":"command"}]}`
	for before, want := range map[string]string{
		`{"hooks":{"PreToolCall":[` + a + `]}}`:                       `{"hooks":{"PreToolUse":[` + a + `]}}`,
		`{"hooks":{"onStop":[` + a + `],"Stop":[` + b + `]}}`:         `{"hooks":{"Stop":[` + b + `,` + a + `]}}`,
		`{"Stop":[` + a + `]}`:                                        `{"hooks":{"Stop":[` + a + `]}}`,
		`{"Hooks":{"Stop":[` + a + `]},"hooks":{"Stop":[` + b + `]}}`: `{"hooks":{"Stop":[` + b + `,` + a + `]}}`,
		`{"hooks":{"PreToolUse":[{"matcher":"Bash(git push:*)","hooks":[{"type":"command","command":"a"},{"type":"command","command":"b"}]}]}}`: `{"hooks":{"PreToolUse":[{"hooks":[` +
			`{"command":"a","if":"Bash(git push:*)","type":"command"},{"command":"b","if":"Bash(git push:*)","type":"command"}],"matcher":"Bash"}]}}`,
		`{"hooks":{"Stop":[{"timeout":5,"hooks":[{"type":"command","command":"a"}]}]}}`: `{"hooks":{"Stop":[{"hooks":[{"command":"a","timeout":5,"type":"command"}]}]}}`,
	} {
		after := checktest.InSettings(before, before).MustRepair(t, All)
		if got := jsondoc.Compact(jsondoc.RootOf([]byte(after.Files["settings.json"])).Value()); got != want {
			t.Errorf("%s became %s", before, got)
		}
	}
	for _, text := range []string{
		`{"hooks":{"BeforeTool":[` + a + `]}}`,
		`{"hooks":{"PermissionReqest":[` + a + `]}}`,
		`{"oldHooksOfMine":{"Stop":[` + a + `]}}`,
		checktest.Hook("PreToolUse", "Bash(git push.*)", "a"),
		`{"hooks":{"PreToolUse":[{"async":true,"hooks":[{"type":"command","command":"a"}]}]}}`,
	} {
		checktest.InSettings(text, text).MustNotRepair(t, All)
	}
}
