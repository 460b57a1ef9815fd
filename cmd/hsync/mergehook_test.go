package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (h *host) branch(name string, changed files) {
	h.t.Helper()
	h.git("switch", "-qc", name, "main").exits(0)
	h.commit(changed).exits(0)
	h.git("switch", "-q", "main").exits(0)
}

func TestAMergeIsHeldUntilItsResultIsGreen(t *testing.T) {
	t.Parallel()
	mac, pc := bundledPair(t)
	mac.repository(healthy.with(files{"hooks/news.ps1": theTwin["hooks/news.ps1"]}))
	ask := func(line string) string { return mac.hook("merge", bash(line, mac.dir)) }
	mac.branch("news", noTwin)
	mac.branch("docs", files{"README.md": "Hello.\n"})
	mac.branch("clash", files{"skills/notes/SKILL.md": skill("Theirs.")})
	saysAll(t, ask("git merge news"))

	// Each side is green alone.
	mac.git("rm", "-q", "hooks/news.ps1").exits(0)
	mac.commit(files{"skills/notes/SKILL.md": skill("Ours.")}).exits(0)
	saysAll(t, ask("git merge --no-ff news"), `"permissionDecision":"deny"`, "On pc: ", "twin.missing")
	saysAll(t, mac.hook("merge", bash("git -C "+mac.dir+" merge docs news", mac.root)), "twin.missing")
	saysAll(t, ask("git merge $B"), `"deny"`, "command of its own")
	saysAll(t, mac.hook("merge", bash("git merge $B", t.TempDir())))
	saysAll(t, mac.git("status", "--porcelain").stdout)

	saysAll(t, ask("git merge clash"), "additionalContext", "--continue")
	mac.git("merge", "clash").exits(1)
	files{"skills/notes/SKILL.md": skill("Both.")}.with(nameless).writeTo(t, mac.dir)
	mac.git("add", "-A").exits(0)
	saysAll(t, ask("git merge --continue"), `"deny"`, "agent.no-name")
	mac.git("reset", "-q", "--hard").exits(0)

	mac.branch("rule", files{"rules/a.md": "Be brief.\n"})
	pc.killAgent()
	saysAll(t, ask("git merge rule"), `"deny"`, "No verdict from pc")
	saysAll(t, ask("git merge docs"))
}

func TestAMergeThatBringsTheFirstHarnessIsGated(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy).found()
	mac.repository(files{"main.go": "package main\n"})
	mac.branch("broken", files{".claude/settings.json": `{"model": "opus",}`})
	mac.branch("sound", files{".claude/settings.json": `{"model": "opus"}`})
	saysAll(t, mac.hook("merge", bash("git merge broken", mac.dir)), `"deny"`, "On mac: ")
	saysAll(t, mac.hook("merge", bash("git merge sound", mac.dir)))
	saysAll(t, mac.hook("merge", bash("git merge no-such-branch", mac.dir)))
}

func TestOnlyWhatIsPlainlyAHarnessIsHeld(t *testing.T) {
	t.Parallel()
	const broken = `{"model": "opus",}`
	for name, c := range map[string]struct {
		held, changed files
		denied        bool
	}{
		"code":             {files{"hooks/use.js": "", "commands/run.go": ""}, files{"hooks/use.js": "1"}, false},
		"an app's setting": {files{"settings.json": "{}"}, files{"settings.json": broken}, false},
		"a project's code": {files{"CLAUDE.md": "Hi.", "hooks/use.js": ""}, files{"hooks/use.js": "1"}, false},
		"a project's own":  {files{"CLAUDE.md": "Hi.", "hooks/use.js": ""}, files{".claude/settings.json": broken}, true},
		"two, unchanged":   {files{"a/.claude/settings.json": "{}", "b/.claude/settings.json": "{}"}, files{"README.md": "Hi."}, false},
		"two, one changed": {files{"a/.claude/settings.json": "{}", "b/.claude/settings.json": "{}"}, files{"b/.claude/settings.json": broken}, true},
		"skills":           {files{"skills/a/SKILL.md": skill("A.")}, files{"skills/a/SKILL.md": skill("B.")}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, "mac", nil) // With no gate, whatever is held is denied.
			h.repository(c.held)
			h.branch("next", c.changed)
			if said := h.hook("merge", bash("git merge next", h.dir)); strings.Contains(said, "hsync init") != c.denied || !c.denied && said != "" {
				t.Errorf("it says %q", said)
			}
		})
	}
}

// No test can reach GitHub, so gh is a script, and the remote a bare repository with GitHub's refs.
func TestAPullRequestIsGatedAsItWouldMergeOnTheRemote(t *testing.T) {
	t.Parallel()
	mac, _ := bundledPair(t)
	mac.repository(healthy)
	remote := filepath.Join(mac.root, "owner", "setup.git")
	mac.git("init", "-q", "--bare", remote).exits(0)
	mac.git("remote", "add", "origin", remote).exits(0)
	gh := "#!/bin/sh\ncase \"$*\" in\n"
	for number, changed := range map[int]files{1: noTwin, 2: noTwin.with(theTwin)} {
		name := fmt.Sprint("pr", number)
		mac.branch(name, changed)
		mac.git("push", "-q", "origin", "main", fmt.Sprintf("%s:refs/pull/%d/head", name, number)).exits(0)
		gh += fmt.Sprintf(`*" %d") echo '{"url":"https://example.com/owner/setup/pull/%[1]d","baseRefName":"main","headRefOid":%q}' ;;`+"\n",
			number, strings.TrimSpace(mac.git("rev-parse", name).stdout))
		mac.git("branch", "-qD", name).exits(0)
	}
	mac.git("reflog", "expire", "--expire=now", "--all").exits(0)
	mac.git("gc", "-q", "--prune=now").exits(0)
	files{"bin/gh": gh + "*) echo 'no such pull request' >&2; exit 1 ;;\nesac\n"}.writeTo(t, mac.root)

	saysAll(t, mac.hook("merge", bash("gh pr merge 1 --squash", mac.dir)), `"deny"`, "twin.missing")
	saysAll(t, mac.hook("merge", bash("gh pr merge 2 --squash", mac.dir)))
	saysAll(t, mac.hook("merge", bash("gh pr merge 3", mac.dir)), `"deny"`, "no such pull request")
}

func TestAMergeThatRemovesAWholeHarness(t *testing.T) {
	t.Parallel()
	for folder, want := range map[string][]string{".claude": nil, "claude": {`"deny"`, "removes or moves the whole", "claude"}} {
		h := newHost(t, "mac", nil)
		h.repository(files{folder + "/settings.json": "{}", folder + "/CLAUDE.md": "Hi.", "main.go": "package main\n"})
		h.git("switch", "-qc", "without").exits(0)
		h.git("rm", "-qr", folder).exits(0)
		h.git("commit", "-qm", "Remove it").exits(0)
		h.git("switch", "-q", "main").exits(0)
		saysAll(t, h.hook("merge", bash("git merge without", h.dir)), want...)
	}
}
