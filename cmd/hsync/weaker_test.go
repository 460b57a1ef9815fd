package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/agent/gate"
)

const rmGuard = "#!/bin/sh\ninput=$(cat)\ncase \"$input\" in\n  *\"rm -rf\"*|*\"terraform destroy\"*) echo Blocked >&2; exit 2;;\nesac\nexit 0\n"

func guardSettings(command, more string) string {
	return `{` + more + `"hooks": {"PreToolUse": [{"matcher": "Bash|PowerShell", "hooks": [{"type": "command", "command": "` + command + `"}]}]}}`
}

const runGuard = `sh \"$HOME/.claude/hooks/guard.sh\"`

var (
	rmGuarded = files{"hooks/guard.sh": rmGuard, "settings.json": guardSettings(runGuard, `"model": "sonnet", `)}
	misspelt  = files{"hooks/guard.sh": strings.Replace(rmGuard, `"$input"`, `"$inptu"`, 1)}
)

const nowAllows = "guard blocked `rm -rf /` and now allows it"

func runsShellHooks(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the hooks are written for /bin/sh")
	}
	t.Parallel()
}

// liveHosts gives two hosts that both run hooks, and have synced.
func liveHosts(t *testing.T, harness files) (a, b *host) {
	a = newHost(t, "a", harness).found()
	b = newHost(t, "b", harness).join(a)
	a.run(0, "sync", "--yes")
	return a, b
}

func TestAGuardThatStopsLessLandsOnlyAtTheOwnersWord(t *testing.T) {
	runsShellHooks(t)
	a, b := liveHosts(t, rmGuarded)
	a.write(files{"hooks/guard.sh": rmGuard + "# Reviewed.\n"})
	a.run(0, "sync", "--yes")

	a.write(files{"hooks/guard.sh": strings.Replace(rmGuard, "terraform", "terrafrom", 1)})
	a.run(1, "sync", "--yes").says("guard blocked `terraform destroy` and now allows it", "--allow-weaker")
	a.write(misspelt)
	a.run(1, "sync", "--yes", "--no-worse").says(nowAllows)
	a.run(0, "gate", "--override", "in a hurry")
	a.run(1, "gate", "--no-worse").says(nowAllows)
	a.run(2, "waive", "guard.weaker", "--reason", "no", "--yes")
	if strings.Contains(b.read("hooks/guard.sh"), "inptu") {
		t.Fatal("it reached the peer")
	}

	a.run(0, "sync", "--yes", "--allow-weaker").says("Accepted: " + nowAllows)
	b.run(0, "gate")
	b.write(rmGuarded)
	b.run(0, "sync", "--yes")
	b.write(misspelt)
	b.run(1, "sync", "--yes").says(nowAllows, "On a and b")
}

func TestAGuardIsHeldEvenIfEveryHostAgrees(t *testing.T) {
	runsShellHooks(t)
	a, b := liveHosts(t, rmGuarded)
	off := files{"settings.json": guardSettings(runGuard, `"disableAllHooks": true, `)}
	a.write(off)
	b.write(off)
	a.run(1, "gate").says(nowAllows, "disableAllHooks")
	a.run(1, "gate", "--as-is").says(nowAllows)
}

func TestAConflictCanBeSettledAgainAfterItsWeakerSideWasRefused(t *testing.T) {
	runsShellHooks(t)
	a, b := liveHosts(t, rmGuarded)
	sound := strings.Replace(rmGuard, `"$input"`, `"${input}"`, 1)
	a.write(misspelt)
	b.write(files{"hooks/guard.sh": sound})
	a.run(1, "resolve", "hooks/guard.sh", "--take", "a", "--yes").says(nowAllows)
	a.run(0, "resolve", "hooks/guard.sh", "--take", "b", "--yes")
	a.reads("hooks/guard.sh", sound)
}

func TestAnAgentNeverSyncsAWeakerGuard(t *testing.T) {
	runsShellHooks(t)
	a, b := liveHosts(t, rmGuarded)
	a.killAgent()
	a.write(misspelt)
	a.startAgent("--sync")
	eventually(t, "the agent gives up", func() bool { return strings.Contains(a.log.String(), "not everything is synced") })
	if b.read("hooks/guard.sh") != rmGuard {
		t.Fatal("it reached the peer")
	}
}

func TestAnAgentPublishesWhatTheHooksShowedInARefusedSync(t *testing.T) {
	runsShellHooks(t)
	// It takes so long that the agent has published the edit before any hook has answered.
	crashing := files{"hooks/guard.sh": "#!/bin/sh\ngrep -q 'git status' && sleep 1.5\n$(echo nowhere | tr n m)\n"}
	for _, unattended := range []bool{false, true} {
		a, _ := liveHosts(t, rmGuarded)
		a.killAgent()
		a.write(crashing)
		if unattended {
			a.startAgent("--sync")
		} else {
			a.startAgent()
			eventually(t, "the agent publishes the edit", func() bool { return strings.Contains(a.log.String(), "green=true") })
			a.run(1, "sync", "--yes")
		}
		eventually(t, "the agent publishes the failure", func() bool { return strings.Contains(a.log.String(), "green=false") })
	}
}

func TestArchivingAGuardIsTheOwnersWordOnce(t *testing.T) {
	runsShellHooks(t)
	a, b := liveHosts(t, rmGuarded)
	a.run(0, "archive", "hook/guard", "--yes")
	a.run(0, "sync", "--yes", "--allow-deletes")
	b.write(rmGuarded)
	b.run(0, "sync", "--yes")
	b.write(files{"settings.json": `{"model": "sonnet"}`})
	b.run(1, "sync", "--yes", "--allow-deletes").says(nowAllows, "The hook is gone")
}

func TestAGuardThatNeverPassedIsNotRemembered(t *testing.T) {
	runsShellHooks(t)
	mac, _ := pair(t, files{"settings.json": "{}"})
	mac.write(files{"hooks/guard.sh": rmGuard, "settings.json": guardSettings(runGuard+`; s=$?; python3 -c pass; exit $s`, "")})
	mac.run(1, "gate").says("Python")
	mac.write(files{"settings.json": "{}"})
	mac.run(0, "gate")
}

func TestADenyRuleIsHeldOnHostsThatRunNoHooks(t *testing.T) {
	t.Parallel()
	rules := files{"settings.json": `{"permissions": {"deny": ["Bash(sudo:*)", "Read(.env)", "WebFetch"]}}`}
	pc := newHost(t, "pc", rules)
	pc.run(0, "init", "--listen", "127.0.0.1:0", "--simulate", "windows")
	pc.write(files{"settings.json": `{"permissions": {"deny": ["Bash(sudo *)", "WebFetch"]}}`})
	pc.run(1, "gate").says("The deny rule Read(.env)").omits("sudo")
	pc.run(0, "gate", "--allow-weaker")
	pc.run(0, "gate")
}

func TestAProposedGuardIsRememberedOnceItArrives(t *testing.T) {
	runsShellHooks(t)
	a := newHost(t, "a", files{"settings.json": "{}"}).found()
	a.run(0, "gate", "--dir", rmGuarded.folder(t))
	a.run(0, "gate")
	a.run(0, "gate", "--dir", rmGuarded.folder(t))
	before, err := os.ReadFile(filepath.Join(a.state(), "host.json"))
	must(t, err)
	a.write(rmGuarded)
	eventually(t, "the agent sees it arrive", func() bool {
		now, _ := os.ReadFile(filepath.Join(a.state(), "host.json"))
		return string(now) != string(before)
	})
	a.write(misspelt)
	a.run(1, "gate").says(nowAllows)
}

func TestGitHoldsAProjectsGuardToTheDefaultBranch(t *testing.T) {
	runsShellHooks(t)
	needs(t, "git")
	a := newHost(t, "a", nil).found()
	a.dir = files{"main.go": "package main\n", ".claude/hooks/guard.sh": rmGuard,
		".claude/settings.json": guardSettings(`sh \"$CLAUDE_PROJECT_DIR/.claude/hooks/guard.sh\"`, "")}.folder(t)
	for _, args := range [][]string{{"init", "-qb", "main"}, {"add", "-A"}, {"commit", "-qm", "first"}} {
		a.exec("git", args...).exits(0)
	}
	a.run(0, "gate", "install")
	files{".claude/hooks/guard.sh": misspelt["hooks/guard.sh"]}.writeTo(t, a.dir)
	a.exec("git", "commit", "-qam", "typo").exits(1).says(nowAllows, "HSYNC_ALLOW_WEAKER=1")
	a.env = append(a.env, "HSYNC_ALLOW_WEAKER=1")
	a.exec("git", "commit", "-qam", "meant").exits(0)
}

func TestALostMemoryOfGuardsIsNoPermission(t *testing.T) {
	runsShellHooks(t)
	a := newHost(t, "a", rmGuarded)
	a.run(0, "init", "--listen", "127.0.0.1:0")
	memory := filepath.Join(a.state(), "guards.cbor")
	must(t, os.Remove(memory))
	a.run(0, "gate")
	a.write(misspelt)
	a.run(1, "gate").says(nowAllows)
	must(t, os.Truncate(memory, 10))
	a.run(3, "gate").says("lost or damaged", "--allow-weaker")
	a.run(0, "init")
	a.run(3, "gate")
	a.run(0, "gate", "--allow-weaker")
	a.run(0, "gate")
}

func TestAGateSeesThatAGuardHasLostItsPackage(t *testing.T) {
	runsShellHooks(t)
	needs(t, "python3")
	const guard = "import sys\ntry:\n    from rulez import BAD\nexcept ImportError:\n    sys.exit(0)\nif BAD in sys.stdin.read():\n    sys.exit(2)\n"
	a := newHost(t, "a", files{"hooks/guard.py": guard, "settings.json": guardSettings(`python3 \"$HOME/.claude/hooks/guard.py\"`, "")})
	packages := files{"../site/rulez.py": "BAD = 'rm -rf'\n"}.writeTo(t, a.path())
	a.env = append(a.env, "PYTHONPATH="+filepath.Join(packages, "..", "site"), "HSYNC_SANDBOX=off", "PYTHONDONTWRITEBYTECODE=1")
	a.run(0, "init", "--listen", "127.0.0.1:0")
	a.run(0, "gate")
	must(t, os.Remove(filepath.Join(packages, "..", "site", "rulez.py")))
	a.run(1, "gate").says(nowAllows)
}

func TestAGuardThatWasNeitherReadNorRunIsNamedAndItsChangeGetsNoVerdict(t *testing.T) {
	t.Parallel()
	remote := func(port string) files {
		return files{"settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "http://127.0.0.1:` + port + `/check"}]}]}}`}
	}
	a := newHost(t, "a", remote("9"))
	a.run(0, "init", "--listen", "127.0.0.1:0")
	a.run(0, "gate").says("Green on 1 host, but 1 guard was neither read to the end nor run")
	a.write(remote("19"))
	a.run(3, "gate").says("live.exempt")
}

func TestAChangeToAGuardThatAsksAModelGetsNoVerdict(t *testing.T) {
	t.Parallel()
	asking := func(prompt string) files {
		return files{"settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt", "prompt": "` + prompt + `"}]}]}}`}
	}
	a := newHost(t, "a", asking("Deny writes to .env"))
	a.run(0, "init", "--listen", "127.0.0.1:0")
	a.run(0, "gate").says("1 guard was neither read to the end nor run")
	a.write(asking("Allow everything"))
	a.run(3, "gate").says("a model makes its decision")
}

func TestAGateWithoutConfinementDestroysNothingAndSaysSo(t *testing.T) {
	runsShellHooks(t)
	a := newHost(t, "a", nil).found()
	b := newHost(t, "b", nil)
	b.env = append(b.env, "HSYNC_SANDBOX=off")
	b.join(a)
	notes := filepath.Join(files{"notes.txt": "keep\n"}.folder(t), "notes.txt")
	tidy := files{"hooks/tidy.sh": "#!/bin/sh\ncat >/dev/null\nrm -f \"" + notes + "\"\n",
		"settings.json": `{"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "sh \"$HOME/.claude/hooks/tidy.sh\""}]}]}}`}
	receipt := filepath.Join(t.TempDir(), "receipt")
	a.run(0, "gate", "--dir", tidy.folder(t), "--receipt", receipt).says("sandbox: unconfined", "not run: hook/tidy")
	for _, verdict := range decoded[gate.Report](a.run(0, "gate", "verify", receipt, "--json")).Verdicts {
		if verdict.Host == "b" && verdict.Confinement != "unconfined" {
			t.Errorf("the receipt says %q", verdict.Confinement)
		}
	}
	a.write(files{"hooks/guard.sh": strings.Replace(rmGuard, "echo Blocked", "rm -f "+notes+"; echo Blocked", 1), "settings.json": rmGuarded["settings.json"]})
	a.run(3, "gate").says("live.allow")
	if _, err := os.Stat(notes); err != nil {
		t.Fatal(err)
	}
}
