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

func TestAConditionBecomesOneHandlerForEachRule(t *testing.T) {
	group := func(event, matcher string, rules ...string) string {
		var handlers []map[string]string
		for _, rule := range rules {
			handler := map[string]string{"type": "command", "command": "a", "if": rule}
			if rule == "" {
				delete(handler, "if")
			}
			handlers = append(handlers, handler)
		}
		return jsondoc.Compact(map[string]any{"hooks": map[string]any{event: []any{map[string]any{"matcher": matcher, "hooks": handlers}}}})
	}
	const pre, post, typed = "PreToolUse", "PostToolUse", `tool == "Edit" && tool_input.file_path matches "\\.(ts|tsx)$"`
	for before, want := range map[string]string{
		group(pre, "Edit|Write", "Write(*) || Edit(*)", ""): group(pre, "Edit|Write", "Write(*)", "Edit(*)", ""),
		group(pre, "Bash", "", "Bash(rm *)|Bash(mv *)"):     group(pre, "Bash", "", "Bash(rm *)", "Bash(mv *)"),
		group(post, "Edit", "Edit(*.{ts,js})"):              group(post, "Edit", "Edit(*.ts)", "Edit(*.js)"),
		group(pre, `tool == "Bash"`, ""):                    group(pre, "Bash", ""),
		group(pre, `tool matches '^Web'`, ""):               group(pre, "^Web", ""),
		group(post, typed, ""):                              group(post, "Edit", "Edit(*.ts)", "Edit(*.tsx)"),
	} {
		after := checktest.InSettings(before, before).MustRepair(t, All)
		if got := jsondoc.Compact(jsondoc.RootOf([]byte(after.Files["settings.json"])).Value()); got != want {
			t.Errorf("%s became %s", before, got)
		}
	}
	for _, text := range []string{
		group(pre, "Bash", "Bash(rm *) && Bash(mv *)"), group(pre, "Bash", "Bash(rm *) || Edit(*)"), group("Stop", "", "Edit || Write"),
		group("PermissionRequest", "Edit|Write", "Edit || Write"), group(pre, typed, ""),
		group(post, `tool == "Bash" && tool_input.command matches "git push"`, ""),
	} {
		checktest.InSettings(text, text).MustNotRepair(t, All)
	}
}
