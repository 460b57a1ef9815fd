package carrier

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

const mac, pc = "aaaaaaaaaaaa", "bbbbbbbbbbbb"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// leave replaces a writer's files with one new one and some that stay.
func leave(t *testing.T, c Carrier, from string, data []byte, staying ...Name) Name {
	t.Helper()
	_, err := c.List(t.Context())
	name := NameOf(mac, from, "letter", data)
	must(t, errors.Join(err, c.Write(t.Context(), name, data), c.Keep(t.Context(), from, append(staying, name))))
	return name
}

func listed(t *testing.T, c Carrier) map[Name]int64 {
	t.Helper()
	must(t, c.Fetch(t.Context()))
	files, err := c.List(t.Context())
	must(t, err)
	return files
}

func exchangeThrough(t *testing.T, one, other Carrier) {
	must(t, errors.Join(one.Prepare(t.Context()), other.Prepare(t.Context())))
	leave(t, one, mac, []byte("first"))
	theirs := leave(t, other, pc, []byte("theirs")) // It has not seen the first.
	second := leave(t, one, mac, []byte("second\r\n"))
	if files := listed(t, other); len(files) != 2 || files[theirs] != 6 {
		t.Fatalf("it holds %v", files)
	}
	if data, err := other.Read(t.Context(), second); err != nil || string(data) != "second\r\n" {
		t.Errorf("it reads %q, %v", data, err)
	}
}

func TestAFolder(t *testing.T) {
	place := t.TempDir()
	c := Folder(place)
	exchangeThrough(t, c, Folder(filepath.Join(place, FolderName)))
	name := leave(t, c, mac, []byte("whole"))
	path := filepath.Join(place, FolderName, string(name))
	must(t, errors.Join(os.WriteFile(path, []byte("who"), 0o600), os.WriteFile(path+" (1)", nil, 0o600)))
	if _, err := c.Read(t.Context(), name); !errors.Is(err, ErrDamaged) || len(listed(t, c)) != 2 {
		t.Errorf("a part of a file gives %v, among %v", err, listed(t, c))
	}
}

func TestAGitRemote(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	remote, mirror := t.TempDir(), filepath.Join(t.TempDir(), "git")
	environ := []string{"PATH=" + os.Getenv("PATH"), "SystemRoot=" + os.Getenv("SystemRoot"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = remote, environ
		out, err := cmd.Output()
		must(t, err)
		return strings.TrimSpace(string(out))
	}
	git("init", "--bare")
	inHook := append([]string{"GIT_DIR=" + t.TempDir(), "GIT_INDEX_FILE=index", "GIT_OBJECT_DIRECTORY=" + t.TempDir()}, environ...)
	c := Git(remote, mirror, inHook)
	exchangeThrough(t, c, Git(remote, filepath.Join(t.TempDir(), "git"), environ))

	large := make([]byte, 64<<10)
	_, _ = rand.Read(large)
	leave(t, c, mac, []byte("third"), leave(t, c, mac, large))
	grown := git("rev-list", "--count", remoteBranches+mac)
	leave(t, c, mac, []byte("fourth"))
	if cleared := git("rev-list", "--count", remoteBranches+mac); grown != "2" || cleared != "1" {
		t.Errorf("the branch has %s commits while a large file stays, and %s after", grown, cleared)
	}

	must(t, os.WriteFile(filepath.Join(mirror, filepath.FromSlash(localBranches), pc+".lock"), nil, 0o600))
	_ = c.Fetch(t.Context())
	if files := listed(t, c); len(files) != 2 {
		t.Errorf("after a git that was killed it holds %v", files)
	}
}

func TestASilentRemoteIsGivenUp(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("it needs git and sh")
	}
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_SSH_VARIANT=simple", "GIT_SSH_COMMAND=cat >/dev/null; :"}
	remote := &gitRemote{url: "box.invalid:box.git", dir: t.TempDir(), environ: environ, patience: 100 * time.Millisecond}
	if err := remote.Fetch(t.Context()); err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("got %v", err)
	}
}

func TestPlaces(t *testing.T) {
	for place, want := range map[string]bool{
		"git@example.com:me/box.git": true, "https://example.com/box": true, "nas:box": true,
		`C:\Users\me\Dropbox`: false, "/mnt/a:b": false, "Dropbox": false, `\\nas\share`: false,
	} {
		if IsAddress(place) != want {
			t.Errorf("%s is an address: %v", place, !want)
		}
	}
	if shown := Shown("cannot reach 'https://me:p@ss@example.com/box'"); shown != "cannot reach 'https://example.com/box'" {
		t.Error(shown)
	}
}

func FuzzListing(f *testing.F) {
	f.Add("100644 blob 0123       5\t" + string(NameOf(pc, mac, "letter", nil)) + "\n")
	f.Fuzz(func(t *testing.T, listing string) {
		for name := range blobsIn(listing, mac) {
			if name.Writer() != mac || !filepath.IsLocal(string(name)) || filepath.Base(string(name)) != string(name) {
				t.Errorf("it lists %q", name)
			}
		}
	})
}
