package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"hsync/checks/facts"
	"hsync/checks/internal/diskcache"
	"hsync/internal/lists"
	"hsync/internal/realpath"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

// answer is what running a program showed. Its state is Unknown when that showed nothing.
type answer struct {
	State   facts.ToolState `json:"state"`
	Version string          `json:"version,omitempty"`
	Flavor  facts.Flavor    `json:"flavor,omitempty"`
	Fault   string          `json:"fault,omitempty"`
}

// ask is the one way to a program's answer, so every rule on what may run is applied here.
func (s *survey) ask(ctx context.Context, program string, args ...string) answer {
	if isDeveloperStub(program) {
		return answer{State: facts.Broken, Fault: developerStubFault}
	}
	if !s.mayRun(program) {
		return answer{State: facts.Works}
	}
	key, stamp := program+" "+strings.Join(args, " "), s.stampOf(program)
	shared, _, _ := s.asking.Do(key, func() (any, error) {
		return s.cached(key, stamp, func() answer { return s.run(ctx, program, args) }), nil
	})
	return shared.(answer)
}

func (s *survey) run(ctx context.Context, program string, args []string) answer {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	var stdout, stderr head
	cmd := exec.CommandContext(ctx, program, args...)
	// The root holds no project's .python-version or .tool-versions, and has no parent that could.
	cmd.Dir = filepath.VolumeName(s.options.Home) + string(filepath.Separator)
	cmd.Env, cmd.Stdout, cmd.Stderr = s.childEnv(), &stdout, &stderr
	// A child that lingers keeps the pipes open.
	cmd.WaitDelay = 500 * time.Millisecond
	err := runTree(cmd)
	switch {
	case ctx.Err() != nil, shortOfResources(err):
		return answer{}
	case cmd.ProcessState == nil:
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		return answer{State: facts.Broken, Fault: "it does not start: " + firstLine(err.Error())}
	}
	return interpret(cmd.ProcessState.ExitCode(), string(stdout), string(stderr))
}

// shortOfResources picks out failures to start that say nothing about the program.
func shortOfResources(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && (errno.Temporary() || errno == syscall.ENOMEM || errno == syscall.ETXTBSY)
}

func interpret(exitCode int, stdout, stderr string) answer {
	result := answer{State: facts.Broken, Flavor: flavorOf(stdout + stderr)}
	said := cmp.Or(firstLine(stderr), firstLine(stdout))
	switch {
	case exitCode != 0:
		result.Fault = strings.TrimSuffix(fmt.Sprintf("asked for its version, it exits with %d: %s", exitCode, said), ": ")
	case said == "":
		result.Fault = "it exits with 0 but runs nothing"
	default:
		// Python 2 answers on stderr, where others print warnings.
		result.State, result.Version = facts.Works, versionIn(cmp.Or(stdout, stderr))
	}
	return result
}

var dottedNumber = textual.Lazy(`\d{1,9}(\.\d{1,9}){1,3}`)

// versionIn cuts "git version 2.47.1.windows.2" down to 2.47.1.
func versionIn(text string) string { return dottedNumber().FindString(text) }

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(secret.Redact(text)), "\n")
	shown := slices.DeleteFunc([]rune(line), func(r rune) bool { return !unicode.IsPrint(r) })
	return string(shown[:min(len(shown), 160)])
}

// head keeps the start of a program's output and swallows the rest.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	const limit = 4096
	*h = append(*h, data[:min(len(data), limit-len(*h))]...)
	return len(data), nil
}

const (
	cacheVersion = 1
	// maxEntries is how many answers the cache keeps.
	maxEntries = 200
	longLife   = 24 * time.Hour
	// shortLife is for answers that can change while the file does not: a shim's, or a failure's.
	shortLife = time.Minute
)

// stamp tells one build of a program from another.
type stamp struct {
	Resolved string `json:"resolved"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Shim is set for a program that starts another. It hashes the variables that choose which.
	Shim uint64 `json:"shim,omitempty"`
}

func (s *survey) stampOf(program string) stamp {
	current := stamp{Resolved: realpath.OrClean(program)}
	if info, err := os.Stat(program); err == nil {
		current.Size, current.Modified = info.Size(), info.ModTime().UnixNano()
	}
	if isShim(program, current.Resolved) {
		choosers := slices.Concat(s.path, lists.Map(selectors, s.env.get))
		current.Shim = xxhash.Sum64String(strings.Join(choosers, "\x00"))
	}
	return current
}

func isShim(program, resolved string) bool {
	marks := []string{"/shims/", "volta/", "/snap/bin/", "/chocolatey/bin/", "/windowsapps/", "/py.exe", ".cmd", ".bat"}
	spelt := strings.ToLower(filepath.ToSlash(program))
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(spelt, mark) }) ||
		thisOS == facts.Darwin && forwardsToDeveloperTools(resolved) || shebang(program) != nil
}

type entry struct {
	Stamp  stamp     `json:"stamp"`
	Answer answer    `json:"answer"`
	Asked  time.Time `json:"asked"`
}

func (e entry) fresh(now time.Time) bool {
	life := longLife
	// BSD utilities always fail --version, which is an answer in itself.
	if e.Stamp.Shim != 0 || e.Answer.State == facts.Broken && e.Answer.Flavor == "" {
		life = shortLife
	}
	age := now.Sub(e.Asked)
	return age >= 0 && age < life
}

// cached gives what a build of a program last answered to a question, and runs it if that is not known or too old.
func (p *Prober) cached(question string, current stamp, run func() answer) answer {
	if p.options.CacheDir == "" {
		return run()
	}
	cache, key := diskcache.Dir(p.options.CacheDir), fmt.Sprintf("%d-%016x", cacheVersion, xxhash.Sum64String(question))
	var held entry
	if cache.Get(key, diskcache.Forever, &held) && held.Stamp == current && held.fresh(p.now()) {
		return held.Answer
	}
	given := run()
	if given.State != facts.Unknown {
		cache.Put(key, entry{Stamp: current, Answer: given, Asked: p.now()})
		cache.Prune(maxEntries)
	}
	return given
}
