package diffing_test

import (
	"fmt"
	"strings"
	"testing"

	"hsync/diffing"
	"hsync/internal/jsondoc"
)

func TestMergeText(t *testing.T) {
	const conflict = "conflict"
	for name, c := range map[string][4]string{
		"apart":                   {"1\n2\n3\n", "a\n2\n3\n", "1\n2\n3\nb\n", "a\n2\n3\nb\n"},
		"neighbouring lines":      {"1\n2\n", "a\n2\n", "1\nb\n", "a\nb\n"},
		"the same edit":           {"1\n2\n3\n", "1\nx\n2\n3\n", "1\nx\n2\nb\n", "1\nx\n2\nb\n"},
		"CRLF, no final newline":  {"1\r\n2\r\n3", "a\r\n2\r\n3", "1\r\n2\r\nb", "a\r\n2\r\nb"},
		"two inserts at one spot": {"1\n2\n", "1\na\n2\n", "1\nb\n2\n", conflict},
		"edit against delete":     {"1\n2\n3\n", "1\n3\n", "1\nb\n3\n", conflict},
		"append to an open line":  {"1\n", "1", "1\nb\n", conflict},
		"binary":                  {"1\n\x00\n3\n", "a\n\x00\n3\n", "1\n\x00\nb\n", conflict},
	} {
		for _, sides := range [][2]string{{c[1], c[2]}, {c[2], c[1]}} {
			got, ok := diffing.MergeText("notes.md", []byte(c[0]), []byte(sides[0]), []byte(sides[1]))
			if ok == (c[3] == conflict) || ok && string(got) != c[3] {
				t.Errorf("%s: got %q, %v", name, got, ok)
			}
		}
	}
}

func TestLineEndsAndMarksMergeToTheFormThatWorks(t *testing.T) {
	const bom, conflict = "\xef\xbb\xbf", "conflict"
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	const script, front, batch, both = "#!/bin/sh\nexit 0\n", "---\nname: a\n---\n", "@echo off\nexit\n", ": << 'CMD'\nexit /b\nCMD\n"
	// Each has the file's name, the base, the sides and the result.
	for name, c := range map[string][5]string{
		"no base":               {"a.md", "", "1\n2\n", bom + "1\r\n2\r\n", "1\n2\n"},
		"no base, another text": {"a.md", "", "1\n2\n", "1\r\n2\r\n3\r\n", conflict},
		"no base, one is empty": {"a.md", "", "", "1\n", conflict},
		"what both have stays":  {"a.md", "", "1\r\n", bom + "1\r\n", "1\r\n"},
		"script":                {"guard", "", bom + script, crlf(script), script},
		"sourced script":        {"lib.sh", "", bom + "a=1\r\n", "a=1\r\n", "a=1\n"},
		"frontmatter":           {"SKILL.md", "", bom + front, bom + crlf(front), front},
		"batch file":            {"a.CMD", "", batch, bom + batch, crlf(batch)},
		"batch file for sh too": {"a.cmd", "", both, crlf(both), both},
		"PowerShell":            {"a.ps1", "", "'é'\n", "'é'\r\n", bom + "'é'\n"},
		"PowerShell in ASCII":   {"a.ps1", "", "'e'\n", "'e'\r\n", "'e'\n"},
		"PowerShell in ANSI":    {"a.ps1", "", "'\xe9'\n", "'\xe9'\r\n", "'\xe9'\n"},
		"edit and conversion":   {"a.md", "1\n2\n", "1\n2\n3\n", "1\r\n2\r\n", "1\n2\n3\n"},
		"edits in two forms":    {"a.md", "1\n2\n3\n", "a\n2\n3\n", bom + "1\r\n2\r\nb\r\n", "a\n2\nb\n"},
		"both converted":        {"a.md", "1\n2\n3\n", "a\r\n2\r\n3\r\n", "1\r\n2\r\nb\r\n", "a\r\n2\r\nb\r\n"},
		"one line, two edits":   {"a.md", "1\n2\n", "a\n2\n", "b\r\n2\r\n", conflict},
		"mixed on purpose":      {"a.patch", "1\n2\r\n3\n", "a\n2\r\n3\n", "1\n2\r\nb\n", "a\n2\r\nb\n"},
		"mixed by accident":     {"a.md", "", "1\n2\r\n", "1\r\n2\r\n", "1\n2\n"},
		"binary":                {"a.bin", "", "\x00\n", "\x00\r\n", conflict},
		"binary with no NUL":    {"a.bin", "", "\x01\n", "\x01\r\n", conflict},
		"UTF-16 with no NUL":    {"a.txt", "", "\xff\xfe\x2d\x4e\n\x4e", "\xff\xfe\x2d\x4e\r\n\x4e", conflict},
	} {
		for _, sides := range [][2]string{{c[2], c[3]}, {c[3], c[2]}} {
			got, ok := diffing.MergeText(c[0], []byte(c[1]), []byte(sides[0]), []byte(sides[1]))
			if ok == (c[4] == conflict) || ok && string(got) != c[4] {
				t.Errorf("%s: got %q, %v", name, got, ok)
			}
		}
	}
}

func TestThreeFormsMergeAlikeInAnyOrder(t *testing.T) {
	for name, text := range map[string]string{"a.md": "é\n", "a.ps1": "é\n", "b.ps1": "e\n", "a.cmd": "e\n", "a": "#!/bin/sh\n"} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		forms := []string{text, crlf, "\xef\xbb\xbf" + text, "\xef\xbb\xbf" + crlf}
		merge := func(a, b string) string {
			merged, _ := diffing.MergeText(name, nil, []byte(a), []byte(b))
			return string(merged)
		}
		for i := range 4 * 4 * 4 {
			a, b, c := forms[i%4], forms[i/4%4], forms[i/16]
			if left, right := merge(merge(a, b), c), merge(a, merge(b, c)); left != right || left == "" {
				t.Errorf("%s: %q, %q and %q give %q or %q", name, a, b, c, left, right)
			}
		}
	}
}

func TestJoinText(t *testing.T) {
	const refused = "refused"
	block := func(text string) string { return "```sh\n" + text + "\n```\n" }
	for name, c := range map[string][4]string{
		"two additions":         {"1\n", "1\na\n", "1\nb\n", "1\na\nb\n"},
		"no final newline":      {"1", "1\na", "1\nb", "1\na\nb\n"},
		"one line, two edits":   {"1\n2\n3\n4\n", "1\na\n3\n", "1\nb\n3\n4\n", "1\na\nb\n3\n"},
		"edits that overlap":    {"1\n2\n3\n", "a\nb\n3\n", "1\nc\nd\n", "a\nb\nc\nd\n"},
		"edit against delete":   {"1\n2\n3\n", "1\n3\n", "1\nb\n3\n", "1\nb\n3\n"},
		"shared lines are once": {"1\n", "1\n# Title\na\nThe end.\n", "1\n# Title\nb\nThe end.\n", "1\n# Title\na\nb\nThe end.\n"},
		"blocks stay whole":     {"1\n", "1\n" + block("a"), "1\n" + block("b"), "1\n" + block("a") + block("b")},
		"no base":               {"", "Top\na\nEnd\n", "Top\r\nb\r\nEnd\r\nc\r\n", "Top\na\nb\nEnd\nc\n"},
		"no base, paragraphs":   {"", "# A\n\na\n", "# B\n\nb\n", "# A\n\na\n# B\n\nb\n"},
		"one frontmatter":       {"", "---\nk: 1\n---\na\n", "---\nk: 1\n---\nb\n", "---\nk: 1\n---\na\nb\n"},
		"frontmatter on one":    {"", "a\n", "---\nk: 1\n---\nb\n", "---\nk: 1\n---\na\nb\n"},
		"two frontmatters":      {"", "---\nk: 1\n---\n", "---\nk: 2\n---\n", refused},
		"two interpreters":      {"", "#!/bin/sh\na\n", "#!/bin/bash\nb\n", refused},
		"binary":                {"", "a\x00", "b\x00", refused},
	} {
		got, err := diffing.JoinText("notes.md", []byte(c[0]), []byte(c[1]), []byte(c[2]))
		if (err != nil) != (c[3] == refused) || err == nil && string(got) != c[3] {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestMergeSettings(t *testing.T) {
	stop := func(handlers string) string { return `{"hooks":{"Stop":[{"hooks":[` + handlers + `]}]}}` }
	const x, y, z, slowX = `{"command":"x"}`, `{"command":"y"}`, `{"command":"z"}`, `{"command":"x","timeout":9}`
	// The last of each is the result, or the keys in conflict.
	for name, c := range map[string][4]string{
		"no base":                {``, `{"env":{"A":"1"}}`, `{"env":{"B":null}}`, `{"env":{"A":"1","B":null}}`},
		"one key":                {`{"env":{"A":"1"}}`, `{"env":{"A":"2"}}`, `{}`, "env.A"},
		"list entries":           {`{"l":["m","n"]}`, `{"l":["z","m"]}`, `{"l":["m","n","a"]}`, `{"l":["z","m","a"]}`},
		"a reorder is kept":      {`{"l":["m","n"]}`, `{"l":["n","m"]}`, `{"l":["m","n","a"]}`, `{"l":["n","m","a"]}`},
		"args are whole":         {`{"args":["m"]}`, `{"args":["a","m"]}`, `{"args":["m","b"]}`, "args"},
		"no object in pieces":    {`{"statusLine":{"command":"x"}}`, `{}`, `{"statusLine":{"command":"x","padding":1}}`, "statusLine"},
		"two new hooks":          {stop(x), stop(x + "," + z), stop(x + "," + y), stop(x + "," + y + "," + z)},
		"the last hook removed":  {stop(x), `{}`, stop(x + "," + y), stop(y)},
		"fields of one handler":  {stop(x), stop(slowX), stop(`{"async":true,"command":"x"}`), stop(`{"async":true,"command":"x","timeout":9}`)},
		"timeout against delete": {stop(x + "," + y), stop(slowX + "," + y), stop(y), "hooks.Stop[]"},
	} {
		for _, sides := range [][2]string{{c[1], c[2]}, {c[2], c[1]}} {
			merged, keys, err := diffing.MergeSettings([]byte(c[0]), []byte(sides[0]), []byte(sides[1]))
			if err != nil {
				t.Fatal(err)
			}
			got := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(keys), "["), "]")
			if doc, _ := jsondoc.Parse(merged); got == "" {
				got = jsondoc.Compact(doc.Root().Value())
			}
			if got != c[3] {
				t.Errorf("%s: got %s", name, got)
			}
		}
	}
}
