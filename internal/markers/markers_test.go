package markers

import (
	"strings"
	"testing"

	"hsync/internal/charset"
)

func conflict(ours, theirs string) string {
	return "<<<<<<< HEAD\n" + ours + "=======\n" + theirs + ">>>>>>> topic\n"
}

func TestOnlyARealConflictIsFound(t *testing.T) {
	marked := conflict("a\n", "b\n")
	for what, c := range map[string]struct {
		name, text string
		line       int
	}{
		"plain":                   {"a.md", "x\n" + marked, 2},
		"CRLF and a mark":         {"a.md", charset.BOM + strings.ReplaceAll(marked, "\n", "\r\n"), 1},
		"UTF-16":                  {"a.ps1", charset.UTF16LE + charset.Mark(charset.UTF16LE).Encode(marked), 1},
		"with the base":           {"a.md", conflict("a\n||||||| base\nx\n", ""), 1},
		"longer, no labels":       {"a.md", "<<<<<<<<<\na\n=========\n>>>>>>>>>", 1},
		"a script has no fences":  {"a.sh", "```\n" + marked + "```\n", 2},
		"after an example":        {"a.md", "```\n" + marked + "```\n" + marked, 8},
		"fences in its sides":     {"a.md", conflict("```sh\n", "```bash\n") + "```\n", 1},
		"across a fence's end":    {"a.md", "```\n" + conflict("a\n```\n", "b\n```\n"), 2},
		"a fence that stays open": {"a.md", "```\n" + marked, 2},

		"an example":         {"a.md", "```diff\n" + marked + "```\n", 0},
		"in a longer fence":  {"a.md", "````\n```\n" + marked + "```\n````\n", 0},
		"in tildes":          {"a.md", "1. ~~~\n" + marked + "   ~~~\n", 0},
		"indented":           {"a.md", "    " + strings.ReplaceAll(marked, "\n", "\n    "), 0},
		"a heading":          {"a.md", "Install\n=======\n", 0},
		"a banner":           {"a.md", "<<<<<<< start\n>>>>>>> end\nInstall\n=======\n", 0},
		"a format for edits": {"a.md", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n", 0},
		"binary":             {"a.bin", marked + "\x00", 0},
	} {
		if line := Find(c.name, []byte(c.text)); line != c.line {
			t.Errorf("%s: line %d, want %d", what, line, c.line)
		}
	}
	if line := FindAny([]byte("```\n" + marked + "```\n")); line != 2 {
		t.Errorf("in a fence, any conflict is on line %d", line)
	}
}

func TestSamplesAreToldByTheirPath(t *testing.T) {
	for name, want := range map[string]bool{
		"skills/merge/fixtures/a.txt": true, "CLAUDE.md.orig": true, "hooks/testdata/a.sh": true,
		"skills/examples/SKILL.md": false, "docs/merge.md": false, "CLAUDE.md": false,
	} {
		if IsSample(name) != want {
			t.Errorf("%s is a sample: %v", name, !want)
		}
	}
}
