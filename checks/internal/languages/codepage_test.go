package languages

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/internal/checktest"
)

type files = checktest.Files

const (
	bypass = "powershell -NoProfile -ExecutionPolicy Bypass "
	runPS1 = bypass + `-File "$HOME/.claude/hooks/guard.ps1"`
)

var textChecks = []*checks.Check{pathListSeparator, pythonStdin, pythonFiles, pythonSubprocess, pythonPrint, powerShellBOM}

// codeChecks leaves out the code pages, which nearly any script that reads its input falls foul of.
var codeChecks = slices.DeleteFunc(slices.Clone(All), func(c *checks.Check) bool { return slices.Contains(textChecks, c) })

func hook(name, command string, tree files, want ...string) checktest.Case {
	all := files{"settings.json": checktest.Hook("PreToolUse", "Write", command)}
	for path, text := range tree {
		all["hooks/"+path] = text
	}
	return checktest.Case{Name: name, Files: all, Want: want}
}

func py(name, source string, want ...string) checktest.Case {
	return hook(name, `py "$HOME/.claude/hooks/a.py"`, files{"a.py": source, "words.txt": "café"}, want...)
}

func on(c checktest.Case, adjust func(*facts.Facts)) checktest.Case {
	c.On, c.Host = []facts.OS{facts.Windows}, adjust
	return c
}

func TestCodePages(t *testing.T) {
	const stdin = "import json, sys\nevent = json.load(sys.stdin)"
	page := func(n int) func(*facts.Facts) { return func(f *facts.Facts) { f.CodePage.ANSI = n } }
	ps1 := func(name, source string, want ...string) checktest.Case {
		return hook(name, runPS1, files{"guard.ps1": source}, want...)
	}
	checktest.Run(t, textChecks, []checktest.Case{
		py("stdin", stdin, "codepage.python-stdin hooks/a.py:2 medium windows"),
		py("stdin by line", "for line in sys.stdin:\n  pass", "codepage.python-stdin"),
		py("bytes", "json.load(sys.stdin.buffer)"),
		py("drained", "sys.stdin.read()"),
		py("reconfigured", "sys.stdin.reconfigure(encoding='utf-8')\n"+stdin),
		py("other systems only", "if sys.platform == 'win32':\n  sys.exit(0)\n"+stdin),
		on(py("UTF-8 host", stdin), page(facts.UTF8)),
		hook("PYTHONUTF8", "PYTHONUTF8=1 py ~/.claude/hooks/a.py", files{"a.py": stdin}),
		hook("PYTHONUTF8 for another", "PYTHONUTF8=1 py -V; sh -c 'py ~/.claude/hooks/a.py'", files{"a.py": stdin}, "codepage.python-stdin"),
		hook("PYTHONUTF8 from Node", "node ~/.claude/hooks/a.js", files{"a.py": stdin, "a.js": "spawn('py', [__dirname + '/a.py'], {env: {PYTHONUTF8: '1'}})"}),
		hook("-X utf8", "py -X utf8 ~/.claude/hooks/a.py", files{"a.py": stdin}),
		hook("PYTHONIOENCODING leaves files", "export PYTHONIOENCODING=utf-8; py ~/.claude/hooks/a.py", files{"a.py": stdin + "\nopen(p).read()"}, "codepage.python-files warn"),
		hook("inline filter", `py -c "import json,sys; print(json.load(sys.stdin)['cwd'])"`, nil),
		py("file seen to break", "(Path(__file__).parent / 'words.txt').read_text()", "codepage.python-files fail"),
		py("files with encodings", "open(p, 'rb'); open(p, encoding='utf-8'); p.read_text('utf-8'); webbrowser.open(u)"),
		py("its own JSON", "with open(p) as f: log = json.load(f)\nwith open(p, 'w') as f: json.dump(log, f)"),
		py("subprocess", "from subprocess import run\nrun(['git', 'log'], capture_output=True, text=True)", "codepage.python-subprocess"),
		py("subprocess as bytes", "subprocess.run(['git', 'log'], capture_output=True)"),
		py("print crashes", `print(f"\u2705 {n}")`, "codepage.python-print high"),
		py("print garbles", "m = 'café'\nprint(m)", "codepage.python-print medium"),
		py("print escaped", "# ✅\nprint(json.dumps({'m': '✅'}))"),
		ps1("dash in a string", "$a = 'é'\nWrite-Output \"a — b\"", "codepage.ps1-without-bom hooks/guard.ps1:2 critical windows"),
		ps1("two dashes in an argument", `Write-Output "a — b — c"`, "codepage.ps1-without-bom medium"),
		ps1("two dashes in an expression", `$x = "a — b — c"`, "codepage.ps1-without-bom critical"),
		ps1("dash in single quotes", "Write-Output 'a — b'", "codepage.ps1-without-bom medium"),
		ps1("dash in a comment", "# a — b\nexit 0"),
		ps1("with a mark", "\ufeffWrite-Output \"a — b\""),
		on(ps1("page 932 eats the quote", "$a = \"あ`\"\"", "codepage.ps1-without-bom critical"), page(932)),
		hook("pwsh reads UTF-8", "pwsh ~/.claude/hooks/guard.ps1", files{"guard.ps1": `echo "a — b"`}),
	})
}

func TestListsOfFolders(t *testing.T) {
	checktest.Run(t, textChecks, []checktest.Case{
		py("colon", "raw = os.getenv('EXTRA_DIRS', '')\nraw.split(':')", "path.list-separator hooks/a.py:2 windows"),
		py("colon by system", "os.environ['PATH'].split(';' if os.name == 'nt' else ':')"),
		py("colon in text", "os.environ['HOST'].split(':'); line.split(':')"),
		hook("colon in Node", "node ~/.claude/hooks/a.js", files{"a.js": "(process.env.PATH || '').split(':')"}, "path.list-separator"),
	})
}

func TestEditsMendWhatTheyReport(t *testing.T) {
	for want, c := range map[string]checktest.Case{
		`split(os.pathsep)`: py("", "import os\nos.environ['PATH'].split(':')"),
		"\ufeffecho":        hook("", runPS1, files{"guard.ps1": `echo "—"`}),
	} {
		for _, result := range c.Results(t, textChecks) {
			for _, edit := range slices.Backward(result.Edits) {
				text := c.Files[edit.Path.Name]
				c.Files[edit.Path.Name] = text[:edit.Start] + edit.Text + text[edit.End:]
			}
		}
		if all := strings.Join(slices.Collect(maps.Values(c.Files)), "\n"); !strings.Contains(all, want) {
			t.Errorf("no %s in:\n%s", want, all)
		}
		if !checks.Green(c.Results(t, textChecks), checks.Low) {
			t.Errorf("still failing after the edit that gives %s", want)
		}
	}
}
