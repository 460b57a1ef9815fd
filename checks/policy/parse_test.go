package policy

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"hsync/checks"
	"hsync/checks/facts"
)

func mustParse(t *testing.T, text string) *Policy {
	t.Helper()
	policy, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func manualExample(t *testing.T) string {
	page, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	return example
}

// savedAs gives text as editors and PowerShell write it.
func savedAs(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{"plain": text, "CRLF": crlf, "BOM": "\uFEFF" + text, "UTF-16LE": little, "UTF-16BE": big}
}

func TestDefaults(t *testing.T) {
	policy, err := Parse(nil)
	if err != nil || policy.FailOn != checks.High || len(policy.Excluded("mac", facts.Darwin)) > 0 {
		t.Errorf("got %+v, %v", policy, err)
	}
}

func TestManualExample(t *testing.T) {
	want := mustParse(t, manualExample(t))
	if want.FailOn != checks.Medium || !slices.Equal(want.Include, []string{"prompts/**"}) || len(want.Ignore) != 2 ||
		len(want.NotSecret) != 1 || want.Waivers[0].lastDay() != "2027-03-31" ||
		!slices.Equal(want.HostKeys(), []string{"env.HTTPS_PROXY"}) {
		t.Errorf("got %+v", want)
	}
	for form, text := range savedAs(manualExample(t)) {
		if diff := cmp.Diff(want, mustParse(t, text), cmp.AllowUnexported(Policy{})); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	const waiver = "[[waiver]]\nid = 'a.b'\nreason = 'r'\n"
	for _, c := range [][2]string{
		{"\nfail-on = 'low'", `:2: unknown key "fail-on": did you mean fail_on?`},
		{"[live]\nrequire = 'yes'", ":2: require must be true or false"},
		{"[live]\nstores = 'notes.db'", `:2: "notes.db" must be absolute`},
		{"[live]\nexempt = 'a['", "not a valid pattern"},
		{"[[expect]]\ndecision = 'block'", ":1: [[expect]] needs hook"},
		{"[[expect]]\nhook = 'g'\ndecision = 'deny'", `:3: [[expect]] needs a decision of "allow", "block" or "ask"`},
		{"[[expect]]\nhook = 'g'\ndecision = 'block'\ninput = 'ls'", ":4: input must be a table"},
		{"FAIL_ON = 'low'", "did you mean fail_on?"},
		{"\n[[waivers]]\nid = 'a'", `:2: unknown key "waivers": did you mean waiver?`},
		{waiver + waiver + "expiry = 2027-01-01", `:7: unknown key "expiry": did you mean expires?`},
		{"waiver = [\n{id = 'a', reason = 'r'},\n{id = 'a', pth = 'x'}]", `:3: unknown key "pth": did you mean path?`},
		{"[[only]]\nos = 'mac'\npath = 'x'", "did you mean paths?"},
		{"[files]\nbanana = 1", "the keys here are include, ignore, not_secret"},
		{waiver + "fail_on = 'low'", `:4: unknown key "fail_on": it belongs at the top`},
		{"[routes]\nfail_on = 'low'", ":2: fail_on is not a route"},
		{"[routes]\n'a.*' = ''", ":2: the route for \"a.*\" needs an owner"},
		{"fail_on = 'hgih'", `:1: unknown severity "hgih"`},
		{"fail_on = 3", "must be text in quotes"},
		{"\n\nfail_on = high", ":3: "},
		{"fail_on = 'low'\nfail_on = 'high'", ":2: "},
		{"version = 2\nnovelty = 1", ":1: this hsync reads only version = 1"},
		{"\n[waiver]\nid = 'a'", ":2: start each waiver with [[waiver]]"},
		{"files = ['a']", "write [files]"},
		{waiver + "[[waiver]]\nid = 'a.b'", ":4: a waiver needs a reason"},
		{waiver + "path = 'hooks/*'", "cannot be patterns"},
		{waiver + "expires = '01/02/2027'", ":4: expires must be a date"},
		{waiver + "expires = 0001-01-01", ":4: expires must be a date"},
		{"[[only]]\npaths = ['a']", "needs either os or host"},
		{"[[only]]\nos = 'linux'", "needs paths or keys"},
		{"[[only]]\nos = 'beos'\npaths = 'a'", `:2: unknown system "beos"`},
		{"[[only]]\nhost = ''\npaths = 'a'", "none empty"},
		{"[files]\nignore = ['hooks\\x']", "forward slashes"},
		{"[files]\nignore = [\"hooks\\my\"]", "forward slashes"},
		{"[files]\nignore = ['~/.claude/x']", "relative to the harness"},
		{"[files]\ninclude = ['../.ssh/*']", "relative to the harness"},
		{"[files]\nignore = ['a[']", "not a valid pattern"},
		{"fail_on =\u00a0'low'", "no-break space"},
		{"fail_on = “low”", "curly quotes"},
		{"fail_on = 'low'\rversion = 1", "line endings"},
		{"\n# caf\xe9\n", "save the file as UTF-8"},
		{`"a\n\u001b[2J" = 1`, "unknown key"},
		{"a = " + strings.Repeat("[", 100_000), ":1: "},
		{strings.Repeat("a.", 50_000) + "a = 1", ":1: "},
		{strings.Repeat("#", maxSize+1), "limit of 256 KiB"},
	} {
		_, err := Parse([]byte(c[0]))
		if err == nil || !strings.Contains(err.Error(), c[1]) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("%.80q: got %.200v, want %q", c[0], err, c[1])
		}
	}
}
