package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hsync/agent/inspect"
)

// warned has a failure below fail_on, and a graver warning.
var warned = files{"commands/tidy.md": "Tidy up.\n", "settings.json": `{"enabledPlugins": {"lint@claude-plugins-official": true}}`}

func TestANewMachineGetsFromJoinToGreen(t *testing.T) {
	t.Parallel()
	settings := strings.Replace(noTwin["settings.json"], "{", `{"enabledPlugins": {"lint@claude-plugins-official": true}, `, 1)
	// fix adds no fallback to a dispatcher that does more than start the script.
	busy := strings.Replace(dispatcher, "*) exec bash", "*) umask 077; exec bash", 1)
	mac, pc := newHost(t, "mac", healthy.with(noTwin).with(nameless).with(files{"settings.json": settings, "hooks/go.sh": busy})).found(), newHost(t, "pc", nil)
	must(t, os.Remove(pc.path()))
	pc.join(mac, "--simulate", "windows")

	mac.run(1, "parity").says("no file", "predicted", "hooks/news.ps1", "`hsync fix` will repair")
	mac.run(0, "fix", "--only", "agent.no-name", "--yes").says("1 repair", "the next `hsync sync`").omits("lint@")
	mac.run(1, "sync", "--yes").says("Held: hook/news (twin.missing)", "waive --failures")
	mac.run(0, "waive", "--all", "--dry-run").says("2 waivers", "--failures").omits("parity.")
	mac.run(0, "waive", "--failures", "--yes").says("1 waiver", "twin.missing").omits("hsync sync")
	synced := mac.run(0, "sync", "--yes").says("marketplace add anthropics/claude-plugins-official", "run on mac and pc")
	if strings.Count(synced.stdout, "claude plugin install") != 1 {
		t.Errorf("got:\n%s", synced.stdout)
	}

	// A restore that comes before the archive has arrived outweighs it.
	mac.run(2, "archive", "notes").says("did you mean skill/notes?")
	mac.run(0, "archive", "skill/notes", "--yes")
	pc.run(2, "restore", "skill/note").says("did you mean skill/notes?")
	pc.run(0, "restore", "skill/notes", "--yes").says("brings it back to mac")
	pc.run(0, "sync", "--yes")
	mac.run(0, "inventory").says("notes")
	mac.run(0, "archive", "--list").omits("skill/notes")

	pc.killAgent()
	mac.run(3, "sync", "--yes").says("pc takes no part", "Changes wait for pc")
	mac.run(3, "gate").says("host set pc --optional", "--override")
	mac.run(0, "host", "set", "pc", "--optional").says("go ahead while pc is away")
}

func TestASweepOfWaiversTakesOnlyWhatThisHarnessWasRefusedFor(t *testing.T) {
	t.Parallel()
	mac, _ := pair(t, healthy)
	sweep := []string{"waive", "--failures", "--dry-run"}
	mac.run(1, "gate", "--dir", healthy.with(nameless).folder(t))
	mac.run(0, sweep...).says("Nothing to change")

	// Until the PC has these files, only a gate shows what they do there.
	mac.write(noTwin)
	mac.run(0, sweep...).says("Nothing to change")
	mac.run(1, "gate")
	mac.run(0, sweep...).says("twin.missing")
	mac.write(theTwin)
	mac.run(0, sweep...).says("Nothing to change")
}

func TestInitSaysWhenTheAgentNeedsARestart(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy).found()
	mac.run(0, "init", "--simulate", "windows", "--no-live").says("simulated", "needs no restart").omits("start the agent")
	mac.run(0, "init").says("simulated")
	mac.run(0, "init", "--simulate", "off", "--no-live=false").omits("simulated")
	mac.run(0, "init", "--listen", "127.0.0.1:0").says("still listens on 127.0.0.1:", "Restart it")
}

func TestEveryReportPutsTheWorstFirst(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", warned.with(nameless))
	for _, line := range []string{"doctor", "parity --format markdown", "parity --format sarif", "parity --format html"} {
		out := mac.run(1, strings.Fields(line)...).stdout
		var at []int
		for _, id := range []string{"agent.no-name", "plugin.not-installed", "command.no-description"} {
			at = append(at, strings.Index(out, id))
		}
		if at[0] < 0 || !slices.IsSorted(at) {
			t.Errorf("%s has them at %v", line, at)
		}
	}
}

func TestDoctorAndParityTakeTheSameFlags(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", warned)
	for _, command := range []string{"doctor", "parity"} {
		mac.run(0, command, "--format", "markdown").says("# hsync " + command + ": Green")
		mac.run(1, command, "--format", "sarif", "--fail-on", "low").says(`"error"`)
	}
	mac.run(0, "prune", "--yes")
}

func TestAMistypedWordGetsTheNearest(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", healthy)
	for line, want := range map[string]string{
		"stauts": "did you mean status?", "host renam": "did you mean rename?", "doctor --targt all": "did you mean --target?",
		"explain twin.mising": "did you mean twin.missing?", "explain twin": "twin.exit-code, ", "explain foo": "hsync doctor", "gate topic": "--rev",
	} {
		mac.run(2, strings.Fields(line)...).says(want).inOneLine()
	}
}

func TestFixShowsARenameAsOne(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", files{"skills/a/skill.md": skill("Adds up.")})
	mac.run(0, "fix", "--dry-run", "--diff").says("renamed to skills/a/SKILL.md").omits("Adds up.")
}

func TestAProgramInTheOwnersHomeIsRespeltAndLookedFor(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	mac := newHost(t, "mac", files{"../.local/bin/tool": "#!/bin/sh\n"})
	mac.write(files{"settings.json": `{"statusLine": {"type": "command", "command": "/Users/al/.local/bin/tool"}}`})
	mac.run(0, "fix", "--yes")
	saysAll(t, mac.read("settings.json"), `$HOME/.local/bin/tool`)
	mac.run(0, "doctor")
	must(t, os.Remove(filepath.Join(mac.home(), ".local", "bin", "tool")))
	mac.run(1, "doctor").says("program.missing")
}

func TestOneMissingProgramNeedsOneWaiver(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the hooks are started by their first line")
	}
	const script = "#!/usr/bin/env no-such-runtime\n"
	mac := newHost(t, "mac", files{"hooks/a.ts": script, "hooks/b.ts": script, "settings.json": `{"hooks": {` +
		`"Stop": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/a.ts"}]}], ` +
		`"SessionEnd": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/b.ts"}, {"type": "command", "command": "no-such-runtime c"}]}]}}`})
	got := findings(decoded[inspect.DoctorReport](mac.run(1, "doctor", "--live", "--json")).Results)
	if !slices.Equal(got, []string{"program.missing hooks/a.ts"}) {
		t.Errorf("got %q", got)
	}
}

func TestUsageSaysASharedReasonOnce(t *testing.T) {
	t.Parallel()
	if out := newHost(t, "mac", healthy).run(0, "usage").stdout; strings.Count(out, "too new to tell") != 1 {
		t.Errorf("got:\n%s", out)
	}
}
