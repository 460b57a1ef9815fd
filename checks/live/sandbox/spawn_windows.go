package sandbox

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hsync/internal/lists"
	"hsync/internal/textual"
)

// Windows gives a program one line of text, which each splits by its own rules. So a command behaves as it does under
// the client only if that line is the same.

var (
	errNotAProgram   = errors.New("only a shell starts a batch file that is named with its ending")
	errBatchArgument = errors.New("an argument has a character that cannot be passed to a batch file")
)

// spawn finds the program to start, and writes its command line.
func (l launch) spawn() (program, line string, err error) {
	env := environment{"windows", l.Env}
	if program, err = env.lookPath(l.Path, l.Dir); err != nil {
		return "", "", err
	}
	args := l.Args
	if l.NoScripts {
		return program, commandLine(program, args), l.refusal(program)
	}
	if words := interpreterOf(program); len(words) > 0 {
		args = slices.Concat(words[1:], []string{program}, args)
		if program, err = env.lookPath(words[0], l.Dir); err != nil {
			return "", "", err
		}
	}
	if !isBatch(program) {
		return program, commandLine(program, args), nil
	}
	shell := filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
	return shell, quote(shell) + ` /d /s /c "` + batchLine(program, args) + `"`, nil
}

// refusal is why the client would not start a hook's program. It starts a batch file only by its bare name.
func (l launch) refusal(program string) error {
	switch {
	case !isBatch(program):
		return nil
	case isBatch(l.Path):
		return errNotAProgram
	case filepath.Base(l.Path) != l.Path:
		return fs.ErrNotExist
	case strings.ContainsAny(strings.Join(l.Args, ""), "\"%&|<>^\r\n"):
		return errBatchArgument
	}
	return nil
}

func isBatch(name string) bool {
	return textual.Among(strings.ToLower(filepath.Ext(name)), ".cmd .bat")
}

// interpreterOf reads a script's #! line, of whose program only the name counts.
func interpreterOf(script string) []string {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer file.Close()
	first, _ := bufio.NewReader(io.LimitReader(file, 150)).ReadString('\n')
	line, found := strings.CutPrefix(first, "#!")
	words := strings.Fields(line)
	if !found || len(words) == 0 {
		return nil
	}
	words[0] = path.Base(words[0])
	if words[0] == "env" {
		return words[1:]
	}
	return words
}

func commandLine(program string, args []string) string {
	return strings.Join(lists.Map(append([]string{program}, args...), quote), " ")
}

// quote differs from Go's own rule in wrapping an argument that has a quote and no space. Git Bash needs that.
func quote(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, " \t\"") {
		return arg
	}
	return wrap(arg)
}

var (
	beforeQuote = textual.Lazy(`(\\*)"`)
	atEnd       = textual.Lazy(`(\\+)$`)
	cmdSpecial  = textual.Lazy("[][()%!^\"`<>&|;, *?]")
)

func wrap(arg string) string {
	arg = beforeQuote().ReplaceAllString(arg, `$1$1\"`)
	return `"` + atEnd().ReplaceAllString(arg, `$1$1`) + `"`
}

// batchLine keeps cmd.exe from reading anything into the arguments.
func batchLine(program string, args []string) string {
	escape := func(text string) string { return cmdSpecial().ReplaceAllString(text, "^$0") }
	line := escape(program)
	for _, arg := range args {
		arg = escape(wrap(arg))
		if strings.HasSuffix(strings.ToLower(filepath.Dir(program)), `node_modules\.bin`) {
			arg = escape(arg) // npm's launchers there have cmd.exe read it again.
		}
		line += " " + arg
	}
	return line
}
