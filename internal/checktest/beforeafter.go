package checktest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/checks/facts"
)

// Lay writes files below a folder, all of them executable.
func (f Files) Lay(t *testing.T, folder string) {
	t.Helper()
	for name, text := range f {
		file := filepath.Join(folder, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
}

// StartFirst really runs the case's first command, as the client does on macOS and Linux, in a throwaway home whose name
// has a space. Its PATH has the given programs and a few basic ones.
func (c Case) StartFirst(t *testing.T, programs Files, input string) (exit int, output string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell that forks")
	}
	home, bin := filepath.Join(t.TempDir(), "Ana Lima"), t.TempDir()
	c.Files.Lay(t, filepath.Join(home, ".claude"))
	c.Project.Lay(t, filepath.Join(home, "shop"))
	programs.Lay(t, bin)
	for _, name := range strings.Fields("sh bash env cat dirname grep") {
		if err := os.Symlink(Program(t, name), filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	subject := c.Subject(facts.Linux)
	command := subject.Traces[0].Command
	words := []string{"sh", "-c", command.Text}
	if command.Exec {
		words = append([]string{"env", command.Text}, command.Args...)
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", filepath.Join(home, "shop"))
		}
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), words[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Env = home, strings.NewReader(input), []string{"HOME=" + home, "PATH=" + bin}
	for name, value := range command.Env {
		cmd.Env = append(cmd.Env, name+"="+strings.Replace(value, subject.Facts.Home, home, 1))
	}
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}
