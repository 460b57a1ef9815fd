package gitsource

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func (f fixture) load(rev string, l Layout) *Revision {
	f.Helper()
	v, err := f.open().Load(f.Context(), rev, l, keepHarness)
	f.check(err)
	f.Cleanup(func() { f.check(v.Close()) })
	return v
}

func (f fixture) wantFile(v *Revision, name, want string) {
	f.Helper()
	if got, err := fs.ReadFile(v.Files, name); err != nil || string(got) != want {
		f.Errorf("%s = %q, %v; want %q", name, got, err, want)
	}
}

func TestLoadGivesWhatACheckoutWould(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git config core.autocrlf true
git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
put .gitattributes '*.ps1 eol=crlf
settings.json filter=rot -text'
put c/settings.json plain; script c/hooks/run.sh; put c/hooks/run.ps1 one; put 'c/bin/é "x".ps1' two; put shared/pdf/SKILL.md pdf
mkdir c/skills; ln -s ../../shared/pdf c/skills/pdf; ln -s ../skills/pdf/../pdf/SKILL.md c/hooks/chain
save; git rm -q .gitattributes; put c/hooks/run.ps1 staged; git add c/hooks; put c/hooks/run.ps1 unstaged`)
	v := f.load("main", Layout{Dir: "c"})
	var readers sync.WaitGroup
	for name, want := range map[string]string{
		"settings.json": "plain\n", "hooks/run.sh": "#!/bin/sh\n\n", "hooks/run.ps1": "one\r\n", `bin/é "x".ps1`: "two\r\n",
		"skills/pdf/SKILL.md": "pdf\n", "hooks/chain": "pdf\n",
	} {
		readers.Go(func() { f.wantFile(v, name, want) })
	}
	readers.Wait()
	f.check(fstest.TestFS(v.Files, "hooks/run.sh", "skills/pdf/SKILL.md"))
	for name, want := range map[string]fs.FileMode{"hooks/run.sh": 0o755, "hooks/run.ps1": 0o644} {
		if info, err := fs.Stat(v.Files, name); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	f.wantFile(f.load(Index, Layout{Dir: "c"}), "hooks/run.ps1", "staged\n")
}

func TestWhatCannotBeFollowedIsUnknownNotAbsent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `put skills/sub/SKILL.md; save; rm -r skills/sub; cd skills
ln -s ../../outside out; ln -s /no/such/place abs; ln -s nothing dangling; ln -s self self; ln -s .. up; ln -s sub/x into
mkdir a b; ln -s ../b a/next; ln -s ../a b/next; cd ..; git add -A
git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),skills/sub`)
	v := f.load(Index, Layout{})
	var links []string
	f.check(fs.WalkDir(v.Files, "skills", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type() == fs.ModeSymlink {
			links = append(links, strings.TrimPrefix(name, "skills/"))
		}
		return err
	}))
	if diff := cmp.Diff(strings.Fields("a/next/next abs b/next/next dangling into out self sub up"), links); diff != "" {
		t.Error(diff)
	}
	for _, name := range append(links, "sub/SKILL.md") {
		if _, err := v.Files.Open("skills/" + name); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if len(v.Removed) > 0 {
		t.Errorf("removed %q", v.Removed)
	}
}

func TestBlobsAreReadOnDemandAndWithinTheLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `put hooks/small ok; put src/lost; dd if=/dev/zero of=hooks/big bs=1024 count=16385; save
rm -f .git/objects/$(git rev-parse HEAD:src/lost | sed 's,..,&/,')`)
	v := f.load("HEAD", Layout{})
	_, err := v.Files.Open("hooks/big")
	wantError(t, err, "hooks/big", "16 MiB")
	_, err = v.Files.Open("src/lost")
	wantError(t, err, "missing")
	f.wantFile(v, "hooks/small", "ok\n")
}

func TestRemoved(t *testing.T) {
	for _, c := range []struct {
		dir, in string
		project bool
	}{{}, {dir: "my [claude]"}, {in: ".claude/", project: true}} {
		t.Run(c.dir+c.in, func(t *testing.T) {
			t.Parallel()
			dir := quote(filepath.ToSlash(filepath.Join(".", c.dir, c.in)))
			f := newFixture(t, "mkdir -p "+dir+"; cd "+dir+`
for f in settings.json notes hooks/early hooks/back hooks/branch hooks/staged hooks/untracked hooks/stays; do put $f; done; save
put .gitignore settings.json; git rm -q --cached settings.json; rm notes hooks/early hooks/back; save
put hooks/back; save
git checkout -q -b topic; rm hooks/branch; save
git rm -q hooks/staged; git rm -q --cached hooks/untracked; echo untracked >>.gitignore; git add .gitignore; rm .gitignore`)
			for rev, names := range map[string]string{"topic": "branch early", Index: "branch early staged untracked"} {
				var want []string
				for name := range strings.FieldsSeq(names) {
					want = append(want, c.in+"hooks/"+name)
				}
				if diff := cmp.Diff(want, f.load(rev, Layout{c.dir, c.project}).Removed); diff != "" {
					t.Errorf("%s: %s", rev, diff)
				}
			}
		})
	}
}

func TestDeletingTheWholeHarness(t *testing.T) {
	t.Parallel()
	v := newFixture(t, "put c/hooks/a; save; git rm -rq c").load(Index, Layout{Dir: "c"})
	if entries, err := fs.ReadDir(v.Files, "."); err != nil || len(entries) > 0 || !cmp.Equal(v.Removed, []string{"hooks/a"}) {
		t.Errorf("entries %v, %v; removed %q", entries, err, v.Removed)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	f := newFixture(t, "GUARD=a\n"+branches+"put hooks/guard.sh b; save; git merge topic || true")
	for rev, want := range map[string]string{"nope": `unknown revision "nope"`, "--all": "unknown revision", Index: "merge conflicts"} {
		_, err := f.open().Load(t.Context(), rev, Layout{}, keepHarness)
		wantError(t, err, want)
	}
	t.Setenv("GIT_DIR", filepath.Join(f.dir, ".git")) // as in the hook of another repository
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(filepath.Dir(f.dir)))
	_, err := Open(t.Context(), filepath.Dir(f.dir))
	wantError(t, err, "not in a git repository")
	t.Setenv("PATH", "")
	_, err = Open(t.Context(), f.dir)
	wantError(t, err, "git is not installed")
}
