package code

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestCallsAreFoundInCodeOnly(t *testing.T) {
	for _, c := range []struct {
		language     Language
		source, want string
	}{
		{Python, "# a()\n'''\nb()\n'''\nx = r'\\'c()'\nos.path.join(d(), k=1).strip()", "os.path.join d .strip"},
		{Python, "from subprocess import run as go\ndef f(a): go(f'{a:#x} }} e()')", "subprocess.run"},
		{JavaScript, "/* a() */ const r = /[/']b()/g; c(`d() ${'}'}`) // e()\nx = y / f(2) / 3", "c f"},
		{PowerShell, "<# a #>\n$x = Get-Content 'it''s' | Out-Null # b\n@'\nc\n'@\nif ($x) { .\\d.ps1; [IO.File]::Open(1) }", "get-content out-null & .open"},
	} {
		file := Parse(c.language, c.source)
		var names []string
		for _, i := range slices.Sorted(maps.Keys(file.Calls)) {
			names = append(names, file.Calls[i].Name)
		}
		if got := strings.Join(names, " "); got != c.want || file.Unclosed {
			t.Errorf("%q: calls %q, want %q (unclosed: %v)", c.source, got, c.want, file.Unclosed)
		}
	}
}

func TestTypographicQuoteEndsAPowerShellString(t *testing.T) {
	if !Parse(PowerShell, "echo \"a \u201d b\"").Unclosed {
		t.Error("the last quote should open a string that never ends")
	}
}
