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
			got, ok := diffing.MergeText([]byte(c[0]), []byte(sides[0]), []byte(sides[1]))
			if ok == (c[3] == conflict) || ok && string(got) != c[3] {
				t.Errorf("%s: got %q, %v", name, got, ok)
			}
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
