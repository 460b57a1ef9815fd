package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hsync/internal/realpath"
)

func TestRunsSideBySideKeepTheirOwnStreams(t *testing.T) {
	everyMode(t, func(t *testing.T, o Options) {
		r := open(t, o)
		var runs sync.WaitGroup
		for i := range 8 {
			command := r.command("echo", fmt.Sprint(i), `é "x"`, "")
			command.Stdin = bytes.Repeat([]byte{byte(i)}, 200_000)
			runs.Go(func() {
				got, err := r.Run(t.Context(), command)
				if err != nil || got.Exit != i || !bytes.Equal(got.Stdout, command.Stdin) || string(got.Stderr) != `[é "x" ]` {
					t.Errorf("run %d: exit %d, %d bytes, %q, %v", i, got.Exit, len(got.Stdout), got.Stderr, err)
				}
			})
		}
		runs.Wait()
	})
}

func TestAHookNeedNotReadItsInput(t *testing.T) {
	r := open(t, Options{})
	command := r.command("nothing")
	command.Stdin = make([]byte, 1<<20)
	if got := r.run(command); got.Exit != 0 || got.TimedOut {
		t.Errorf("%+v", got)
	}
}

func TestAMissingProgramIsAnOutcome(t *testing.T) {
	r := open(t, Options{})
	for _, path := range []string{"no-such-program", filepath.Join(r.dir, "absent")} {
		if got := r.run(Command{Path: path}); got.Exit != -1 || !errors.Is(got.StartError, fs.ErrNotExist) {
			t.Errorf("%q: %+v", path, got)
		}
	}
}

func TestEndlessOutputIsEnded(t *testing.T) {
	everyMode(t, func(t *testing.T, o Options) {
		r := open(t, o)
		if got := r.run(r.command("flood")); !got.Truncated || got.TimedOut || len(got.Stdout) != maxOutput {
			t.Errorf("truncated %v, timed out %v, %d bytes", got.Truncated, got.TimedOut, len(got.Stdout))
		}
	})
}

func TestAChildThatHoldsThePipesDoesNotStallTheRun(t *testing.T) {
	everyMode(t, func(t *testing.T, o Options) {
		r := open(t, o)
		pulse := filepath.Join(r.dir, "pulse")
		if got := r.run(r.command("fork", pulse, "holding", "exit")); got.Exit != 0 || got.TimedOut || string(got.Stdout) != "forked" {
			t.Errorf("%+v", got)
		}
		if beats(pulse) {
			t.Error("the child outlived the run")
		}
	})
}

func TestNothingSurvivesClose(t *testing.T) {
	everyMode(t, func(t *testing.T, o Options) {
		r := open(t, o)
		pulse := filepath.Join(r.dir, "pulse")
		r.run(r.command("fork", pulse, "quietly", "exit"))
		for tries := 0; !beats(pulse); tries++ {
			if tries == 100 {
				t.Fatal("the child did not linger")
			}
		}
		must(t, r.Close())
		if beats(pulse) {
			t.Error("the child outlived the Box")
		}
		if _, err := r.Run(t.Context(), r.command("nothing")); !errors.Is(err, errClosed) {
			t.Errorf("a run after Close: %v", err)
		}
	})
}

func TestATimeoutEndsTheWholeTreeAndNoOtherRun(t *testing.T) {
	everyMode(t, func(t *testing.T, o Options) {
		r := open(t, o)
		bystander, err := r.Start(t.Context(), r.command("echo", "7"))
		must(t, err)
		defer bystander.Close()
		pulse := filepath.Join(r.dir, "pulse")
		command := r.command("fork", pulse, "quietly", "hang")
		// A slow machine needs longer to get as far as the fork.
		for command.Timeout = 100 * time.Millisecond; !realpath.Exists(pulse); command.Timeout *= 2 {
			if got := r.run(command); !got.TimedOut || got.Exit != 137 {
				t.Fatalf("%+v", got)
			}
		}
		beats(pulse) // A write that had begun before the kill may still end.
		if beats(pulse) {
			t.Error("the child outlived the timeout")
		}
		bystander.Stdin.Close()
		if exit, err := bystander.Wait(); exit != 7 || err != nil {
			t.Errorf("the other run: exit %d, %v", exit, err)
		}
	})
}

func TestAnInterruptedRunIsAnErrorAndNoOutcome(t *testing.T) {
	for name, want := range map[string]error{"cancel": context.Canceled, "close": errClosed} {
		r := open(t, Options{})
		pulse := filepath.Join(r.dir, "pulse")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			for !realpath.Exists(pulse) {
				time.Sleep(time.Millisecond)
			}
			if name == "cancel" {
				cancel()
			} else {
				r.Close()
			}
		}()
		if _, err := r.Run(ctx, r.command("beat", pulse)); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnlyInstalledProgramsAreShimmed(t *testing.T) {
	r := open(t, Options{}, func(o *Options) {
		for _, name := range []string{"curl", "notify-send"} {
			if runtime.GOOS == "windows" {
				name += ".exe"
			}
			write(t, filepath.Join(o.RealHome, "bin", name), "not a program")
		}
		o.Env = append(o.Env, "PATH="+filepath.Join(o.RealHome, "bin"))
	})
	if got := r.run(r.command("call", "notify-send")); got.Exit != 0 || !slices.Equal(got.Shimmed, []string{"notify-send"}) {
		t.Errorf("notify-send: %+v", got)
	}
	got := r.run(Command{Path: "curl"})
	if got.Exit != 6 || !slices.Equal(got.Shimmed, []string{"curl"}) || !strings.Contains(string(got.Stderr), "Could not resolve host") {
		t.Errorf("curl: %+v", got)
	}
	if got := r.run(Command{Path: "wget"}); !errors.Is(got.StartError, fs.ErrNotExist) {
		t.Errorf("wget: %+v", got)
	}
	if !NeedsNetwork("curl") || NeedsNetwork("notify-send") {
		t.Error("only curl needs the network")
	}
}

func TestWithoutConfinementTheSentinelCatchesTheWrite(t *testing.T) {
	r := open(t, Options{}, func(o *Options) { o.Env = append(o.Env, "HSYNC_SANDBOX=off") })
	if r.Confinement().Files {
		t.Fatal(r.Confinement())
	}
	sentinel := NewSentinel(r.home)
	leak := filepath.Join(r.home, "hook.log")
	// Dir holds the id by right.
	for _, path := range []string{leak, filepath.Join(r.dir, "hook.log")} {
		command := r.command("log", path)
		command.Stdin = []byte(`{"session_id":"` + sentinel.ID() + `"}`)
		r.run(command)
	}
	must(t, r.Close())
	sentinel.places = append(sentinel.places, r.dir)
	if got, _ := sentinel.Search(); !slices.Equal(got, []string{leak}) {
		t.Errorf("found %q", got)
	}
}

func TestCloseRemovesWhatAHookLeftInTmp(t *testing.T) {
	everyMode(t, func(t *testing.T, o Options) {
		// A real home in /tmp would keep /tmp from being written.
		r := open(t, o, func(o *Options) { o.RealHome, o.Sentinel = "", NewSentinel() })
		id := r.options.Sentinel.ID()
		left := []string{filepath.Join(sharedTemp(), "count-"+id), filepath.Join(sharedTemp(), "hsync-test-"+id[:8])}
		for _, path := range left {
			defer os.Remove(path)
			command := r.command("log", path)
			command.Stdin = []byte(`{"session_id":"` + id + `"}`)
			if got := r.run(command); got.Exit != 0 {
				t.Fatalf("%s", got.Stderr)
			}
		}
		must(t, r.Close())
		if slices.ContainsFunc(left, realpath.Exists) {
			t.Errorf("one of %q is still there", left)
		}
	})
}

func TestOpenRefusesPlacesThatCannotWork(t *testing.T) {
	for _, o := range []Options{{Dir: "relative"}, {Dir: filepath.Join(t.TempDir(), "absent")}, {Dir: t.TempDir(), Redirect: map[string]string{t.TempDir(): t.TempDir()}}} {
		if box, err := Open(t.Context(), o); err == nil {
			box.Close()
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestConfinementNamesWhatIsOpen(t *testing.T) {
	for want, c := range map[string]Confinement{
		"unconfined": {},
		"processes confined by job objects; not files, network":         {Processes: true, Names: []string{"job objects"}},
		"files, network confined by Landlock ABI 4; not processes, UDP": {Files: true, Network: true, Names: []string{"Landlock ABI 4"}, Gaps: []string{"UDP"}},
	} {
		if c.String() != want {
			t.Errorf("got %q, want %q", c, want)
		}
	}
}
