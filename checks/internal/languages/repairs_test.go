package languages

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/checks/facts"
	"hsync/internal/checktest"
)

// runFile starts one of a case's hooks with a real interpreter, in the environment that its settings give.
func runFile(t *testing.T, c checktest.Case, input string, words ...string) string {
	t.Helper()
	folder := t.TempDir()
	c.Files.Lay(t, folder)
	cmd := exec.CommandContext(t.Context(), checktest.Program(t, words[0]), words[1:]...)
	cmd.Dir, cmd.Stdin = filepath.Join(folder, "hooks"), strings.NewReader(input)
	// In the C locale Python elsewhere is as narrow as it is on Windows.
	cmd.Env = append(os.Environ(), "LC_ALL=C", "PYTHONCOERCECLOCALE=0", "PYTHONUTF8=0", "POWERSHELL_TELEMETRY_OPTOUT=1",
		"XDG_CACHE_HOME="+folder, "XDG_DATA_HOME="+folder, "XDG_CONFIG_HOME="+folder, "PATH="+cmd.Dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	for name, value := range c.Subject(facts.Linux).Traces[0].Command.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, err := cmd.Output()
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(output))
}

func TestOneSettingMendsEveryCodePageOfPython(t *testing.T) {
	for name, source := range map[string]string{
		"stdin": "import json, sys\nprint(json.load(sys.stdin)['prompt'] == 'caf\\u00e9')",
		"print": "import sys\nsys.stdout.write('\\u2705\\r')\nprint(True)",
		"file":  "from pathlib import Path\nprint((Path(__file__).parent / 'words.txt').read_text() == 'caf\\u00e9')",
		"child": "import subprocess, sys\nchild = subprocess.run([sys.executable, '-c', 'print(chr(0x2705))'], capture_output=True, text=True)\n" +
			"print(child.stdout.strip() == chr(0x2705))",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := py(name, source)
			after := c.MustRepair(t, All)
			before, got := runFile(t, c, `{"prompt": "café"}`, "python3", "a.py"), runFile(t, after, `{"prompt": "café"}`, "python3", "a.py")
			if strings.HasSuffix(before, "True") || !strings.HasSuffix(got, "True") || after.Files["hooks/a.py"] != source {
				t.Errorf("it prints %q, and then %q: %v", before, got, after.Files)
			}
		})
	}
}

func TestAnnotationsArePostponed(t *testing.T) {
	// No release of Python can join a string and None.
	const plain = "import sys\ndef first(text: 'str' | None): return text\nprint(first(__doc__))\n"
	for want, source := range map[string]string{
		"Doc.":     "#!/usr/bin/env python3\n# -*- coding: utf-8 -*-\n\"\"\"Doc.\"\"\"\n" + plain,
		"One two.": "'One ' 'two.'\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"None":     "\ufefffrom __future__ import division\n" + plain,
	} {
		c := coded("a.py", source)
		if got := runFile(t, c.MustRepair(t, All), "", "python3", "a.py"); got != want {
			t.Errorf("%q prints %q", source, got)
		}
		isLazy := runFile(t, c, "", "python3", "-c", "import sys; print(sys.version_info >= (3, 14))") == "True"
		if !isLazy && runFile(t, c, "", "python3", "a.py") == want {
			t.Errorf("%q works before the repair", source)
		}
	}
}

func TestACatchThatNamesInputStarvesTheScript(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("under Wine PowerShell needs a console")
	}
	c := coded("7.ps1", "try {\n  $inputJson = [Console]::In.ReadToEnd()\n} catch {\n  $inputJson = $input | Out-String\n}\nWrite-Output \"got $inputJson\"\n")
	before, after := runFile(t, c, "café", "pwsh", "-NoProfile", "-File", "7.ps1"), runFile(t, c.MustRepair(t, All), "café", "pwsh", "-NoProfile", "-File", "7.ps1")
	if before != "got" || after != "got café" {
		t.Errorf("it prints %q, and then %q", before, after)
	}
}

func TestPowerShellChangesBothEndsOfItsConsole(t *testing.T) {
	after := coded("a.ps1", "$text = [Console]::In.ReadToEnd()\nWrite-Output $text").MustRepair(t, All).Files["hooks/a.ps1"]
	if !strings.Contains(after, "OutputEncoding") || !strings.Contains(after, "OpenStandardInput") {
		t.Error(after)
	}
}

func TestBatchFilesAreStarted(t *testing.T) {
	c := py("", "import subprocess\nsubprocess.run(['npx', 'tsc', '--noEmit'])\n")
	c.Files["hooks/npx.cmd"] = "@echo started %*\r\n"
	if runtime.GOOS != "windows" {
		c.Files["hooks/npx"] = "#!/bin/sh\necho started \"$@\"\n"
	}
	before, after := runFile(t, c, "", "python3", "a.py"), runFile(t, c.MustRepair(t, All), "", "python3", "a.py")
	if after != "started tsc --noEmit" || (before == after) == (runtime.GOOS == "windows") {
		t.Errorf("it prints %q, and then %q", before, after)
	}
	for _, source := range []string{"spawnSync('npx', ['tsc'])", "spawnSync('npx', ['tsc'], { cwd: '.' })"} {
		if got := coded("a.js", source).MustRepair(t, All).Files["hooks/a.js"]; !strings.Contains(got, `{ shell: process.platform === "win32"`) {
			t.Error(got)
		}
	}
}

func TestHalfARepairIsNotMade(t *testing.T) {
	const annotated = "def f(a: str | None): pass\n"
	for _, c := range []checktest.Case{
		coded("a.py", annotated+"Name = str | None\n"),
		coded("a.py", "from pydantic import BaseModel\nclass A(BaseModel):\n  name: str | None\n"),
		coded("a.py", "import typing\n"+annotated+"typing.get_type_hints(f)\n"),
		commanded("py -I ~/.claude/hooks/a.py", py("", "print('\u2705')")),
		commanded("PYTHONUTF8=0 py ~/.claude/hooks/a.py", py("", "print('\u2705')")),
		py("cmd would read the payload", "import subprocess, sys\nsubprocess.run(['npx', 'prettier', sys.stdin.buffer.read()])"),
		coded("a.ps1", "'x' | Out-File -Append notes.txt"),
	} {
		c.MustNotRepair(t, All)
	}
}

func TestReadsThatGarblingDoesNotDisturb(t *testing.T) {
	checktest.Run(t, textChecks, []checktest.Case{
		py("errors", "p.read_text(errors='ignore')"),
		py("only searched", "print('## Role' in p.read_text())", "codepage.python-files info"),
		py("written back", "q.write_text(p.read_text())", "codepage.python-files medium"),
		py("transcript", "open(event['transcript_path']).read()", "codepage.python-files medium"),
	})
}
