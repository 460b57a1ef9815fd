package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each driver loads the script as the help says to, presses Tab at the end of each line of the file "lines", and
// prints "got:" and the line that results. bash and zsh complete only in their line editors, so they get real keys.
var tabDrivers = map[string]struct{ program, script string }{
	"bash": {"bash", `
		{
			echo 'eval "$(hsync completion bash)"'
			while IFS= read -r line; do printf '%s\t\001echo got:\n' "$line"; done <lines
		} | INPUTRC=/dev/null HISTFILE=/dev/null bash --norc -i`},
	"zsh": {"zsh", `
		zmodload zsh/zpty
		zpty shell zsh -f -i
		zpty -w shell 'bindkey -e; autoload compinit; compinit -u -D; source <(hsync completion zsh); echo rea""dy'
		zpty -r shell seen '*ready*'
		while IFS= read -r line; do
			zpty -w shell "$line"$'\t\001''echo got:'$'\005'' >>result; echo rea""dy'
			zpty -r shell seen '*ready*'
		done <lines
		cat result; rm result`},
	"fish": {"fish", `
		hsync completion fish | source
		while read line
			set -l choices (complete -C $line | string replace -r '\t.*' '')
			echo got:(string replace -r '\S*$' '' -- $line)"$choices"
		end <lines`},
	"powershell": {"pwsh", `
		hsync completion powershell | Out-String | Invoke-Expression
		foreach ($line in Get-Content lines) {
			$found = TabExpansion2 $line $line.Length
			'got:' + $line.Substring(0, $found.ReplacementIndex) + ($found.CompletionMatches.CompletionText -replace '^\./')
		}`},
}

func TestTabCompletesInEveryShell(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the test binary gets the name hsync through a link")
	}
	// What is typed, then a bar, then what Tab adds.
	lines := []string{
		"hsync doc|tor", "hsync gate ver|ify", "hsync project add --claude-h|ome", "hsync explain twin.exit-c|ode",
		"hsync host rename |laptop", "hsync doctor --format=sa|rif", "hsync doctor --target linux,win|dows",
		"hsync init --listen 127.0.0.1:0 --simulate da|rwin", "hsync gate --receipt prov|en.receipt",
		`hsync snapshot -m "a b" --js|on`, "hsync resolve CLAUDE.md --yes --take lap|top",
	}
	laptop := newHost(t, "laptop", healthy)
	laptop.run(0, "init", "--name", "laptop", "--listen", "127.0.0.1:0")
	typed, want := "", ""
	for _, line := range lines {
		start, added, _ := strings.Cut(line, "|")
		typed, want = typed+start+"\n", want+start+added+"\n"
	}
	files{"lines": typed, "proven.receipt": ""}.writeTo(t, laptop.dir)
	bin := t.TempDir()
	must(t, os.Symlink(laptop.program, filepath.Join(bin, "hsync")))
	laptop.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "TERM=vt100", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"}
	state, harness := contents(t, laptop.state()), contents(t, laptop.path())

	for name, driver := range tabDrivers {
		t.Run(name, func(t *testing.T) {
			needs(t, driver.program)
			shell := *laptop
			shell.t = t
			out, got := shell.exec(driver.program, "-c", driver.script), ""
			for line := range strings.Lines(out.stdout) {
				if line, ok := strings.CutPrefix(line, "got:"); ok {
					got += strings.TrimSpace(line) + "\n"
				}
			}
			unquoted := strings.NewReplacer(`"`, "").Replace // echo drops them.
			if diff := cmp.Diff(unquoted(want), unquoted(got)); diff != "" {
				t.Errorf("(-want +got):\n%s\n%s", diff, out.stderr)
			}
		})
	}
	if laptop.holds(harness); !cmp.Equal(state, contents(t, laptop.state())) {
		t.Error("completing changed the state folder")
	}
}

func TestCompletingOnANewMachineMakesNothing(t *testing.T) {
	t.Parallel()
	fresh := newHost(t, "fresh", nil)
	fresh.run(0, "__complete", "diff", "_")
	fresh.run(0, "__complete", "init", "--", "_").omits("fresh")
	if made := contents(t, fresh.root); len(made) > 0 {
		t.Errorf("completing made %v", made)
	}
}
