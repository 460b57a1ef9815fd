package live

import (
	"os"
	"path/filepath"
	"testing"
)

// withHollowPowerShell puts first on PATH a pwsh that runs nothing. The facts still trust it.
func (m *machine) withHollowPowerShell() {
	program := filepath.Join(m.options.Home, ".local", "bin", "pwsh")
	must(m.t, os.MkdirAll(filepath.Dir(program), 0o700))
	must(m.t, os.WriteFile(program, []byte("#!/bin/sh\n"), 0o700))
	m.options.Env = append(m.options.Env, "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
}

func TestAHookWhosePowerShellRunsNothingIsNotGreen(t *testing.T) {
	t.Parallel()
	const guard = "REAL_HOME/.claude/hooks/guard.ps1"
	for name, h := range map[string]handler{
		"the client's": {"shell": "powershell", "command": `& "` + guard + `"`},
		"exec form":    {"command": "pwsh", "args": []string{"-File", guard}},
		"from a shell": {"command": `exec pwsh -File "` + guard + `"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, files{"settings.json": settings("PreToolUse", "Read", h), "hooks/guard.ps1": twinGuard})
			m.withHollowPowerShell()
			report := m.run()
			want(t, report, "live.crash critical fail")
			wantDecision(t, report.Behaviour, "Read .env", "")
		})
	}
}

func TestAPowerShellHookThatSaysNothingIsHealthy(t *testing.T) {
	t.Parallel()
	need(t, "pwsh")
	report := newMachine(t, files{"settings.json": settings("Stop", "", handler{"shell": "powershell", "command": "$null = 1"})}).run()
	want(t, report)
	wantDecision(t, report.Behaviour, "Stop", Allow)
}

func TestAPowerShellThatRunsNothingBlamesNoTwin(t *testing.T) {
	t.Parallel()
	m := newMachine(t, files{
		"settings.json": settings("PreToolUse", "Read", handler{"command": `bash "$HOME/.claude/hooks/run.sh"`}),
		"hooks/run.sh": `d=$(dirname "$0"); case $(uname) in MINGW*) exec powershell -File "$d/guard.ps1";; esac; ` +
			`exec bash "$d/guard.sh"`,
		"hooks/guard.sh": `case $(cat) in *.env*) exit 2;; esac`, "hooks/guard.ps1": twinGuard,
	})
	m.predicts = true
	m.withHollowPowerShell()
	want(t, m.run(), "skip")
}
