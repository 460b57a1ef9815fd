package intent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hsync/agent/internal/state"
	"hsync/internal/opaque"
	"hsync/internal/realpath"
	"hsync/internal/secret"
)

// callLimit allows for cloning a marketplace.
const callLimit = 3 * time.Minute

// client is this host's Claude Code, pointed at this host's harness.
type client struct {
	program string
	env     []string
}

func findClient(st *state.State, program string) (client, error) {
	if program == "" {
		return client{}, errors.New("Claude Code was not found") //nolint:staticcheck // It is a name.
	}
	// npm's launcher on Windows would have cmd read the arguments.
	if native := filepath.Join(filepath.Dir(program), "node_modules/@anthropic-ai/claude-code/bin/claude.exe"); isBatch(program) && realpath.IsFile(native) {
		program = native
	}
	const moved = "CLAUDE_CONFIG_DIR="
	env := slices.DeleteFunc(st.Environ(), func(entry string) bool { return strings.HasPrefix(strings.ToUpper(entry), moved) })
	env = append(env, "GIT_TERMINAL_PROMPT=0")
	switch usual := filepath.Join(st.Home, ".claude"); {
	case st.ClientState == filepath.Join(st.HarnessDir, ".claude.json"):
		env = append(env, moved+st.HarnessDir)
	case st.ClientState != usual+".json" || st.HarnessDir != usual && !realpath.Same(st.HarnessDir, usual):
		return client{}, errors.New("the client cannot be pointed at this harness and its .claude.json")
	}
	return client{program, env}, nil
}

func isBatch(program string) bool {
	return slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(program)))
}

// meansSomethingToCmd reports text that cmd may not pass on as it is, however it is quoted.
func meansSomethingToCmd(word string) bool { return strings.ContainsAny(word, "\"%!^&|<>()\r\n") }

// run starts the client with no shell, in a folder that is no project.
func (c client) run(ctx context.Context, call call) error {
	if isBatch(c.program) && slices.ContainsFunc(call.words, meansSomethingToCmd) {
		return errors.New("its client is a batch file, to which this cannot be passed safely")
	}
	dir, err := os.MkdirTemp("", "hsync-install")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.program, call.words...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = dir, c.env, strings.NewReader(call.input), time.Second
	detach(cmd)
	printed, err := cmd.CombinedOutput()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the client did not finish in %v", callLimit)
	}
	return refusal{cause: err, said: gist(string(printed))}
}

// refusal is a run of the client that failed.
type refusal struct {
	cause error
	said  string
}

func (r refusal) Error() string {
	if r.said == "" {
		return "the client failed: " + r.cause.Error()
	}
	return "the client failed: " + r.said
}

// gist is the line of the client's that says what went wrong, with nothing opaque, since other hosts are told.
func gist(printed string) string {
	const longest = 300
	if _, marked, found := strings.Cut(printed, "✘"); found {
		printed = marked
	}
	line, _, _ := strings.Cut(strings.TrimSpace(printed), "\n")
	shown := []rune(opaque.Hide(secret.Redact(strings.TrimSpace(line))))
	return string(shown[:min(len(shown), longest)])
}
