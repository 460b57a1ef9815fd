//go:build unix

package clientenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// maxAge bounds how long an edit goes unseen in a file that the usual start-up files read in turn.
	maxAge       = 10 * time.Minute
	shellTimeout = 5 * time.Second
	shortPath    = "/usr/bin:/bin:/usr/sbin:/sbin"
	// marker sets the variables apart from whatever start-up and logout files print.
	marker = "--hsync-environment--"
	// printEnvironment means the same to sh, zsh, fish and tcsh.
	printEnvironment = "/bin/echo " + marker + "; /usr/bin/env -0; /bin/echo " + marker
)

// freshLogin starts the shell as a new terminal would. It gets the same few variables whoever asks, so that two
// answers differ only if the owner's files do.
func freshLogin(ctx context.Context, shell, home string) (variables, error) {
	if InsideLogin() {
		return nil, errors.New("the shell's start-up files run this agent")
	}
	if !filepath.IsAbs(shell) {
		return nil, errors.New("SHELL names no login shell")
	}
	ctx, cancel := context.WithTimeout(ctx, shellTimeout)
	defer cancel()
	// nvm and the like are set up only for an interactive shell. The C shells take -l only on its own.
	args := []string{"-l", "-i", "-c", printEnvironment}
	if strings.HasSuffix(shell, "csh") {
		args = args[1:]
	}
	cmd := exec.CommandContext(ctx, shell, args...)
	cmd.Env = []string{"HOME=" + home, "SHELL=" + shell, "PATH=" + shortPath, "TERM=dumb", askingVariable + "=1"}
	for _, name := range []string{"USER", "LOGNAME"} {
		if value := os.Getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	var output tail
	cmd.Dir, cmd.Stdout, cmd.WaitDelay = home, &output, 100*time.Millisecond
	// In a session of its own it cannot take the terminal, and can be ended with all that it started.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = cmd.Wait() // Only the output counts.
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)

	parts := bytes.Split(output, []byte(marker+"\n"))
	if len(parts) >= 3 {
		if login := parse(strings.Split(string(parts[len(parts)-2]), "\x00")); login["PATH"] != "" {
			return login, nil
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s did not finish starting within %s", shell, shellTimeout)
	}
	return nil, fmt.Errorf("%s ended without running a command", shell)
}

// tail keeps the end of a program's output.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const limit = 2 << 20
	*t = append(*t, data...)
	*t = (*t)[max(len(*t)-limit, 0):]
	return len(data), nil
}
