//go:build unix

package clientenv

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// follow puts the environment back when the test ends.
func follow(t *testing.T, record Record, home string) (*Follower, *strings.Builder) {
	for name, value := range parse(os.Environ()) {
		t.Setenv(name, value)
	}
	var log strings.Builder
	follower := Follow(record, home, slog.New(slog.NewTextHandler(&log, nil)))
	t.Cleanup(func() { follower.apply(nil) })
	return follower, &log
}

func TestRealShellsAreReadThroughTheirChatter(t *testing.T) {
	const bourne = "printf 'PATH=/junk\\0\\033[2J no newline'\nread answer\ncase $- in *i*) export PATH=/nvm/bin:$PATH;; esac\n"
	for shell, files := range map[string]map[string]string{
		"sh":   {".profile": bourne},
		"bash": {".bash_profile": bourne, ".bash_logout": "echo Bye"},
		"zsh":  {".zshrc": bourne},
		"fish": {".config/fish/config.fish": "printf Hello\nstatus is-interactive; and set -x PATH /nvm/bin $PATH\n"},
	} {
		t.Run(shell, func(t *testing.T) {
			program, err := exec.LookPath(shell)
			if err != nil && os.Getenv("CI") != "" {
				t.Fatal(err)
			} else if err != nil {
				t.Skipf("%s is not installed", shell)
			}
			home := t.TempDir()
			write(t, filepath.Join(home, ".local/share/fish/generated_completions/none"), "") // Or fish makes them all.
			for name, text := range files {
				write(t, filepath.Join(home, name), text)
			}
			if login, err := freshLogin(t.Context(), program, home); err != nil || !strings.HasPrefix(login["PATH"], "/nvm/bin:") {
				t.Errorf("got %q, %v", login["PATH"], err)
			}
		})
	}
}

func TestAShellThatGivesNoAnswerLeavesTheTerminalsPath(t *testing.T) {
	for name, profile := range map[string]string{"hangs": "/bin/sleep 600", "ends": "exec /bin/echo Bye"} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			write(t, filepath.Join(home, ".profile"), profile)
			follower, _ := follow(t, Record{Shell: "/bin/sh", Terminal: variables{"PATH": "/recorded"}}, home)
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			if follower.Refresh(ctx); os.Getenv("PATH") != "/recorded" {
				t.Errorf("got %s", os.Getenv("PATH"))
			}
		})
	}
}

func TestVariablesFollowTheProfileAndOutlastItsBreaking(t *testing.T) {
	home := t.TempDir()
	profile := filepath.Join(home, ".profile")
	t.Setenv("HSYNC_HOME", "/state")
	follower, log := follow(t, Record{Shell: "/bin/sh"}, home)
	for _, step := range []struct{ profile, want string }{
		{"export HSYNC_TEST_PYENV=3.9 HSYNC_HOME=/elsewhere", "3.9"},
		{"export HSYNC_TEST_PYENV=3.13", "3.13"},
		{"exit", "3.13"},
		{"", ""},
	} {
		write(t, profile, "echo >>$HOME/asked\n"+step.profile)
		follower.Refresh(t.Context())
		follower.Refresh(t.Context())
		if got := os.Getenv("HSYNC_TEST_PYENV"); got != step.want || os.Getenv("HSYNC_HOME") != "/state" {
			t.Errorf("after %q got %q and %s", step.profile, got, os.Getenv("HSYNC_HOME"))
		}
	}
	if asked, _ := os.ReadFile(filepath.Join(home, "asked")); len(asked) != 4 || strings.Count(log.String(), "level=WARN") != 1 {
		t.Errorf("the shell ran %d times, and the log is\n%s", len(asked), log)
	}
}

func TestAProfileThatStartsADaemonEachTimeIsNotRunOnATimer(t *testing.T) {
	for pid, want := range map[string]int{"$$": 2, "1": 4} {
		home := t.TempDir()
		write(t, filepath.Join(home, ".profile"), "echo >>$HOME/asked\nexport SSH_AGENT_PID="+pid)
		follower, _ := follow(t, Record{Shell: "/bin/sh"}, home)
		for range 4 {
			follower.Refresh(t.Context())
			follower.asked = follower.asked.Add(-maxAge)
		}
		if asked, _ := os.ReadFile(filepath.Join(home, "asked")); len(asked) != want {
			t.Errorf("with %s the shell ran %d times", pid, len(asked))
		}
	}
}

func TestWhatIsTheTerminalsOwnStays(t *testing.T) {
	for name, c := range map[string]struct{ terminal, then, now, want string }{
		"nothing changed":       {"/b:/a:/venv", "/a:/b", "/a:/b", "/b:/a:/venv"},
		"another node":          {"/venv:/node18:/bin", "/node18:/bin", "/node20:/bin", "/node20:/venv:/bin"},
		"a folder was dropped":  {"/brew:/bin:/last", "/brew:/bin", "/bin", "/bin:/last"},
		"the login gained it":   {"/venv:/bin", "/bin", "/bin:/venv", "/bin:/venv"},
		"no login was asked":    {"/venv:/bin", "", "/brew:/bin", "/brew:/venv:/bin"},
		"relative ones are out": {".:/bin", "/bin", "/brew:/bin", "/brew:/bin"},
	} {
		record, login := Record{Terminal: variables{"PATH": c.terminal}, Login: variables{"PATH": c.then}}, variables{"PATH": c.now}
		if c.then == "" {
			record = record.since(login)
		}
		if got := record.over(login)["PATH"]; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyVariablesThatFindProgramsAreRecorded(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://me:hunter2@db")
	t.Setenv("PYENV_VERSION", "3.13")
	if data, _ := json.Marshal(OfTerminal()); strings.Contains(string(data), "hunter2") || !strings.Contains(string(data), `"PYENV_VERSION":"3.13"`) {
		t.Errorf("got %s", data)
	}
}
