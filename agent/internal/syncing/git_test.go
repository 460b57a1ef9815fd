package syncing_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "hsync/agent/internal/hosttest"
	"hsync/agent/syncer"
)

// beside is a synced pair, of which the Mac keeps its harness in git.
type beside struct {
	*testing.T
	mac, pc *Machine
	// top is the work tree, and place tells git of a repository that lies elsewhere.
	top   string
	place []string
}

// layout puts a harness into a new repository.
type layout func(b *beside)

func asRepository(b *beside) {
	b.top = b.mac.State.HarnessDir
	b.git("init -b main")
}

func asFolder(b *beside) {
	b.top = b.mac.State.Home
	b.git("init -b main")
	b.write(".git/info/exclude", "/state\n")
}

func asBare(name string) layout {
	return func(b *beside) {
		b.top = b.mac.State.Home
		dir := filepath.Join(b.top, name)
		b.git("init --bare -b main", dir)
		b.place = []string{"--git-dir=" + dir, "--work-tree=" + b.top}
		b.write(name+"/info/exclude", "/state\n/"+name+"\n")
	}
}

func asWorktree(b *beside) {
	harness, aside := b.mac.State.HarnessDir, filepath.Join(b.mac.State.Home, "aside")
	b.top = b.TempDir()
	b.git("init -b other")
	b.git("commit --allow-empty -m first")
	b.git("worktree add -b main", aside)
	Must(b.T, os.Rename(filepath.Join(aside, ".git"), filepath.Join(harness, ".git")))
	b.top = harness
}

func asLinks(names ...string) layout {
	return func(b *beside) {
		if runtime.GOOS == "windows" {
			b.Skip("links need a privilege")
		}
		b.top = filepath.Join(b.mac.State.Home, "dotfiles")
		for _, name := range names {
			link, target := filepath.Join(b.mac.State.HarnessDir, name), filepath.Join(b.top, "claude/.claude", name)
			Must(b.T, os.MkdirAll(filepath.Dir(target), 0o755))
			Must(b.T, os.Rename(link, target))
			Must(b.T, os.Symlink(target, link))
		}
		b.git("init -b main")
	}
}

func asClonedRules(b *beside) {
	b.top = filepath.Join(b.mac.State.HarnessDir, "rules")
	b.git("init -b main")
}

func asRefTable(b *beside) {
	b.top = b.mac.State.HarnessDir
	if _, err := b.try("init -b main --ref-format=reftable"); err != nil {
		b.Skip("this git has no reftable")
	}
}

const style = "rules/style.md"

// withGit starts on main, whose rule is "two", with a branch old whose rule is "one".
func withGit(t *testing.T, name string, lay layout, test func(b *beside)) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Run(name, func(t *testing.T) {
		Run(t, func(t *testing.T) {
			b := &beside{T: t}
			b.mac, b.pc = SyncedPair(t, Merge(Healthy, Files{style: "one\n"}))
			environ := append(b.mac.State.Environ(), "PATH="+os.Getenv("PATH"))
			b.mac.State.Environ = func() []string { return environ }
			lay(b)
			b.write(".zshrc", "one\n")
			b.commit("one\n")
			b.git("branch old")
			b.commit("two\n")
			b.syncs("two\n")
			test(b)
		})
	})
}

func (b *beside) try(line string, more ...string) (string, error) {
	cmd := exec.Command("git", append(append(b.place, strings.Fields(line)...), more...)...)
	cmd.Dir = b.top
	cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.com", "GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.com")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (b *beside) git(line string, more ...string) {
	b.Helper()
	if out, err := b.try(line, more...); err != nil {
		b.Fatalf("git %s: %v\n%s", line, err, out)
	}
}

// stops runs a command that is to meet a conflict.
func (b *beside) stops(line string) {
	b.Helper()
	if out, _ := b.try(line); !strings.Contains(out, "CONFLICT") {
		b.Fatalf("git %s met no conflict:\n%s", line, out)
	}
}

func (b *beside) write(name, text string) { Folder{name: Text(text)}.Write(b.T, b.top) }

func (b *beside) edit(text string) { b.mac.Write(Files{style: text}) }

func (b *beside) commit(text string) {
	b.Helper()
	b.edit(text)
	b.git("add -A")
	b.git("commit -m change")
}

// syncs holds that nothing waits, and that the PC then has this rule.
func (b *beside) syncs(text string) {
	b.Helper()
	if wait := b.mac.Syncer.Ledger.Paused(); wait != nil {
		b.Fatalf("paused: %s", wait.Why)
	}
	b.mac.MustSync()
	if got := b.pc.Files()[style]; got != text {
		b.Fatalf("the PC has %q, want %q", got, text)
	}
}

// waits holds that the Mac is paused for a reason, and that a sync changes nothing on the PC.
func (b *beside) waits(why string) {
	b.Helper()
	before := b.pc.Files()
	for range 2 {
		if wait := b.mac.Syncer.Ledger.Paused(); wait == nil || !strings.Contains(wait.Why, why) {
			b.Fatalf("got %+v, want a pause for %q", wait, why)
		}
		if plan := b.mac.Sync(syncer.Options{AllowDeletes: true}); !plan.HoldsBack() {
			b.Fatal("the sync says that nothing waits")
		}
		b.pc.Holds(before)
	}
}

func (b *beside) resume() {
	b.Helper()
	resumption, err := b.mac.Syncer.PlanResume(b.Context())
	Must(b.T, err)
	Must(b.T, resumption.Accept(b.Context()))
}

func TestGitPausesAHostInEveryLayout(t *testing.T) {
	for name, lay := range map[string]layout{
		"repository": asRepository, "folder": asFolder, "worktree": asWorktree, "cloned rules": asClonedRules, "reftable": asRefTable,
		"linked root": asLinks("."), "linked folder": asLinks("rules"), "linked files": asLinks("CLAUDE.md", style),
		"bare": asBare(".dotfiles"), "yadm": asBare(".local/share/yadm/repo.git"),
	} {
		withGit(t, name, lay, func(b *beside) {
			b.git("checkout old")
			b.waits("the branch old checked out in place of main")
			b.git("checkout main")
			b.git("checkout -b topic")
			b.commit("three\n")
			b.edit("four\n")
			b.syncs("four\n")
			b.git("stash")
			b.waits("stash@{0}")
			b.git("stash pop")
			b.commit("five\n")
			b.syncs("five\n")
			b.stops("cherry-pick main")
			b.waits("cherry-pick")
		})
	}
}

func TestWhatGitDoesInPassingDoesNotSpread(t *testing.T) {
	diverge := func(b *beside) {
		b.git("checkout old")
		b.commit("other\n")
		b.git("checkout main")
	}
	for name, test := range map[string]func(b *beside){
		"a commit": func(b *beside) { b.git("checkout HEAD~"); b.waits("the commit"); b.git("checkout -") },
		"by way of another": func(b *beside) {
			b.git("checkout old")
			b.git("checkout -b fix")
			b.waits("fix")
			b.git("checkout main")
		},
		"an orphan": func(b *beside) {
			b.mac.Write(Files{"history.jsonl": "{}"})
			b.git("switch --orphan none")
			b.waits("none")
			b.git("checkout main")
		},
		"packed refs": func(b *beside) { b.git("checkout old"); b.git("gc"); b.waits("old"); b.git("checkout main") },
		"no log": func(b *beside) {
			b.git("checkout old")
			b.git("reflog expire --expire=all --all")
			b.waits("old")
			b.git("checkout main")
		},
		"a branch that is ahead": func(b *beside) {
			b.git("checkout -b ahead")
			b.commit("three\n")
			b.git("checkout main")
			b.git("checkout ahead")
			b.waits("ahead")
			b.git("checkout main")
		},
		"merge":  func(b *beside) { diverge(b); b.stops("merge old"); b.waits("merge"); b.git("merge --abort") },
		"rebase": func(b *beside) { diverge(b); b.stops("rebase old"); b.waits("rebase"); b.git("rebase --abort") },
		"bisect": func(b *beside) {
			b.git("bisect start")
			b.git("checkout old")
			b.waits("bisect")
			b.git("bisect reset")
		},
		"a stash of a new file": func(b *beside) {
			b.mac.Write(NewRule)
			b.syncs("two\n")
			b.git("stash -u")
			b.waits("stash")
			b.git("stash apply")
		},
		"a checkout that is half done": func(b *beside) {
			b.write(".git/index.lock", "")
			b.edit("one\n")
			b.waits("at work")
			b.edit("two\n")
			Must(b.T, os.Remove(filepath.Join(b.top, ".git/index.lock")))
		},
		"git cannot be asked": func(b *beside) {
			b.mac.Restart()
			b.git("checkout old")
			b.waits("old")
			b.git("checkout main")
		},
		"lost state": func(b *beside) {
			b.git("checkout old")
			Must(b.T, os.WriteFile(filepath.Join(b.mac.State.Dir, "sync/git.cbor"), []byte("damaged"), 0o600))
			b.waits("old")
			b.git("checkout main")
		},
	} {
		withGit(t, name, asFolder, func(b *beside) {
			test(b)
			b.syncs("two\n")
			b.edit("later\n")
			b.syncs("later\n")
		})
	}
}

// Between writing the index and moving HEAD, git holds no lock.
func TestAnOfferWaitsForACheckoutToMoveHead(t *testing.T) {
	withGit(t, "repository", asRepository, func(b *beside) {
		b.git("read-tree -m -u main old")
		moved := make(chan error)
		go func() {
			time.Sleep(time.Second)
			_, err := b.try("symbolic-ref HEAD refs/heads/old")
			moved <- err
		}()
		b.mac.Sync(syncer.Options{})
		Must(b.T, <-moved)
		b.waits("old")
		if got := b.pc.Files()[style]; got != "two\n" {
			b.Errorf("the PC has %q", got)
		}
	})
}

func TestOrdinaryWorkPausesNothing(t *testing.T) {
	elsewhere := func(b *beside, text string) {
		b.write(".zshrc", text)
		b.git("commit -am shell")
	}
	for name, test := range map[string]func(b *beside){
		"amend":        func(b *beside) { b.edit("new\n"); b.git("commit -a --amend -m again") },
		"staged":       func(b *beside) { b.edit("new\n"); b.git("add -A") },
		"a new branch": func(b *beside) { b.git("checkout -b topic"); b.commit("new\n") },
		"a rename":     func(b *beside) { b.commit("new\n"); b.git("branch -m trunk") },
		"a message is being written": func(b *beside) {
			b.edit("new\n")
			b.write(".git/index.lock", "the next index")
		},
		"a look at another branch": func(b *beside) { b.git("checkout old"); b.git("checkout main"); b.edit("new\n") },
		"a pull": func(b *beside) {
			b.git("checkout -b upstream")
			b.commit("new\n")
			b.git("checkout main")
			b.syncs("two\n")
			b.git("pull . upstream")
		},
		"a branch that differs elsewhere": func(b *beside) {
			b.git("checkout -b shell")
			elsewhere(b, "two\n")
			b.syncs("two\n")
			b.git("checkout main")
			b.edit("new\n")
		},
		"a conflict elsewhere": func(b *beside) {
			b.git("checkout -b shell")
			elsewhere(b, "two\n")
			b.git("checkout main")
			elsewhere(b, "three\n")
			b.stops("merge shell")
			b.edit("new\n")
		},
		"a stash elsewhere":                func(b *beside) { b.write(".zshrc", "two\n"); b.git("stash"); b.edit("new\n") },
		"a stash of what was never synced": func(b *beside) { b.edit("draft\n"); b.git("stash"); b.edit("new\n") },
		"a stash that was applied": func(b *beside) {
			b.edit("draft\n")
			b.syncs("draft\n")
			b.git("stash")
			b.git("stash apply")
			b.syncs("draft\n")
			b.commit("new\n")
		},
	} {
		withGit(t, name, asFolder, func(b *beside) {
			test(b)
			b.syncs("new\n")
		})
	}
}

func TestASubmoduleMayStartAnywhereAndMoveOn(t *testing.T) {
	withGit(t, "skill", asRepository, func(b *beside) {
		b.top = filepath.Join(b.mac.State.HarnessDir, "skills/cloned")
		b.write("SKILL.md", Skill("The first."))
		modules := filepath.Join(b.mac.State.HarnessDir, ".git/modules")
		Must(b.T, os.Mkdir(modules, 0o755))
		b.git("init -b main --separate-git-dir", filepath.Join(modules, "cloned"))
		for _, text := range []string{"The first.", "The second."} {
			b.write("SKILL.md", Skill(text))
			b.git("add -A")
			b.git("commit -m change")
		}
		b.git("checkout HEAD~")
		b.syncs("two\n")
		b.git("checkout --detach main")
		b.syncs("two\n")
		if got := b.pc.Files()["skills/cloned/SKILL.md"]; got != Skill("The second.") {
			b.Errorf("the PC has %q", got)
		}
		b.git("checkout HEAD~")
		b.waits("the commit")
	})
}

func TestABranchThatWasSyncedCanBeMerged(t *testing.T) {
	for _, how := range []string{"--ff-only", "--no-ff", "--squash"} {
		withGit(t, how, asRepository, func(b *beside) {
			b.git("checkout -b topic")
			b.commit("three\n")
			b.syncs("three\n")
			b.git("checkout main")
			b.waits("main checked out in place of topic")
			b.git("merge topic", how)
			b.syncs("three\n")
			b.commit("four\n")
			b.syncs("four\n")
		})
	}
}

func TestResumeSyncsWhatGitHasLeft(t *testing.T) {
	withGit(t, "a branch", asRepository, func(b *beside) {
		b.git("checkout old")
		b.resume()
		b.syncs("one\n")
		b.git("checkout main")
		b.waits("main checked out in place of old")
	})
	withGit(t, "a stash", asRepository, func(b *beside) {
		b.edit("three\n")
		b.syncs("three\n")
		b.git("stash")
		b.resume()
		b.syncs("two\n")
	})
}

func TestAPausedHostGetsNothingUntilGitIsDone(t *testing.T) {
	withGit(t, "repository", asRepository, func(b *beside) {
		b.git("checkout old")
		b.pc.Write(NewRule)
		b.pc.Sync(syncer.Options{})
		if _, written := b.mac.Files()["rules/new.md"]; written {
			b.Fatal("a sync wrote into the other branch")
		}
		b.git("checkout main")
		b.syncs("two\n")
		if _, written := b.mac.Files()["rules/new.md"]; !written {
			b.Fatal("the Mac did not catch up")
		}
	})
}

func TestASaveStartsNoGit(t *testing.T) {
	withGit(t, "repository", asRepository, func(b *beside) {
		asked := 0
		environ := b.mac.State.Environ
		b.mac.State.Environ = func() []string { asked++; return environ() }
		offer := func() {
			_, err := b.mac.Syncer.Ledger.Offer(b.Context(), b.mac.State.Policy.Lenient(), "mac", false)
			Must(b.T, err)
		}
		b.edit("three\n")
		offer()
		onSave := asked
		b.git("stash")
		b.edit("four\n")
		if offer(); onSave != 0 || asked == 0 {
			b.Errorf("git was started %d times for a save, and %d times for a stash", onSave, asked-onSave)
		}
	})
}

func TestNothingThatARepositoryNamesIsRun(t *testing.T) {
	withGit(t, "repository", asRepository, func(b *beside) {
		b.edit("three\n")
		b.syncs("three\n")
		b.git("stash")
		b.git("checkout -b topic")
		b.git("add -A")
		ran := filepath.Join(b.TempDir(), "ran")
		command := "touch '" + filepath.ToSlash(ran) + "'"
		b.write(".git/info/attributes", "* filter=x diff=x\n")
		for _, key := range []string{"filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "core.fsmonitor"} {
			b.git("config", key, command)
		}
		Folder{"post-index-change": {Data: []byte("#!/bin/sh\n" + command + "\n"), Mode: 0o755}}.Write(b.T, filepath.Join(b.top, ".git/hooks"))
		b.waits("stash")
		b.write(".git/MERGE_HEAD", "")
		b.waits("stash")
		if _, err := os.Stat(ran); err == nil {
			b.Fatal("a sync ran the repository's code")
		}
		b.git("status")
		_, err := os.Stat(ran)
		Must(b.T, err)
	})
}

func TestConflictMarkersWaitByThemselves(t *testing.T) {
	const conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"
	Run(t, func(t *testing.T) {
		harness := Merge(Healthy, Files{"hsync.toml": "[files]\ninclude = [\"notes/\"]\n", "notes/a.txt": "a\n", "skills/notes/more.md": "a\n"})
		mac, pc := SyncedPair(t, harness)
		for i, name := range []string{"CLAUDE.md", "skills/notes/more.md", "notes/a.txt"} {
			other := Files{style: strings.Repeat("More.\n", i+1)}
			mac.Write(Merge(harness, other, Files{name: conflict}))
			if !mac.Sync(syncer.Options{}).HoldsBack() {
				t.Errorf("%s is not said to wait", name)
			}
			pc.Holds(harness, other)
		}
	})
	withGit(t, "in a code fence", asRepository, func(b *beside) {
		b.git("checkout old")
		b.commit("```\none\n```\n")
		b.git("checkout -B main")
		b.commit("```\ntwo\n```\n")
		b.git("checkout old")
		b.commit("```\nother\n```\n")
		b.git("checkout main")
		b.syncs("```\ntwo\n```\n")
		b.stops("merge --squash old")
		b.mac.Sync(syncer.Options{})
		if got := b.pc.Files()[style]; got != "```\ntwo\n```\n" {
			b.Errorf("the PC has %q", got)
		}
	})
}
