package render

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"hsync/agent"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/parity"
)

var update = flag.Bool("update", false, "rewrite docs/checks.md")

func TestTheManualListsTodaysChecks(t *testing.T) {
	const page = "../../../../docs/checks.md"
	var want bytes.Buffer
	Manual(&want, parity.Catalog())
	if *update {
		if err := os.WriteFile(page, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(page); !bytes.Equal(got, want.Bytes()) {
		t.Error("docs/checks.md is out of date: run go test ./cmd/hsync/internal/render -update")
	}
}

func TestHarnessTextStaysText(t *testing.T) {
	const hostile = "\x1b]0;title\a\r\u009b2J\u202e<img src=x> [a](b) `` \n# heading"
	report := agent.DoctorReport{FailOn: checks.High, Facts: facts.Stock(facts.Linux), Results: []checks.Result{{
		ID: "a.b", Severity: checks.High, Status: checks.Fail,
		Title: hostile, Path: hostile, Component: hostile, Message: hostile, Evidence: hostile, Hint: hostile,
	}}}
	var text, markdown bytes.Buffer
	New(&text).Doctor(report)
	Markdown(&markdown, report, false)
	if out := text.String() + markdown.String(); strings.ContainsAny(out, "\x1b\a\r\u009b\u202e") || strings.Contains(out, "\n# heading") {
		t.Errorf("got %q", out)
	}
	if got := prose(hostile); !strings.Contains(got, `\<img src=x\> \[a\](b)`) {
		t.Errorf("prose gave %s", got)
	}
	if got := code("a `` b"); got != "``` a `` b ```" {
		t.Errorf("code gave %s", got)
	}
}

func TestLongLinesWrapUnderTheirStart(t *testing.T) {
	var out bytes.Buffer
	(&Page{out: &out, width: 30}).wrapped(plain.of("  → "), plain.of("one two three four five six seven eight"))
	if want := "  → one two three four five\n    six seven eight\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
