package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hsync/agent/claudehook"
	"hsync/agent/inspect"
)

// withHsync puts hsync on the PATH of the host's hooks. A hook gets no variable of the rig's, so the name tells it.
func (h *host) withHsync() *host {
	h.t.Helper()
	bin := filepath.Join(h.root, "bin")
	must(h.t, os.MkdirAll(bin, 0o755))
	if runtime.GOOS == "windows" {
		program, err := os.ReadFile(self(h.t))
		must(h.t, err)
		must(h.t, os.WriteFile(filepath.Join(bin, "hsync.exe"), program, 0o755))
		h.env = append(h.env, "PATH="+bin+";"+os.Getenv("HSYNC_TEST_STAND_INS")+";"+os.Getenv("PATH"))
		return h
	}
	must(h.t, os.Symlink(self(h.t), filepath.Join(bin, "hsync")))
	h.env = append(h.env, "PATH="+bin+":/usr/bin:/bin")
	return h
}

func onUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a host that is no Windows")
	}
}

func bundledPair(t *testing.T) (mac, pc *host) {
	onUnix(t)
	mac = newHost(t, "mac", healthy).withHsync().found()
	return mac, newHost(t, "pc", healthy).withHsync().join(mac, "--simulate", "windows")
}

type payload = map[string]any

func (h *host) hook(name string, given payload) string {
	h.t.Helper()
	data, err := json.Marshal(given)
	must(h.t, err)
	cmd := h.command(h.program, "hook", name)
	cmd.Stdin = strings.NewReader(string(data))
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("hook %s: %v\n%s", name, err, out)
	}
	return string(out)
}

func (h *host) awaitFleet(word string) {
	h.t.Helper()
	h.awaitStatusLine("fleet " + word)
}

func saysAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	if len(parts) == 0 && text != "" {
		t.Errorf("want silence, got %s", text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.2000s", part, text)
		}
	}
}

func TestBundlesInstallAreGreenAndLeaveNoTrace(t *testing.T) {
	t.Parallel()
	h := newHost(t, "mac", files{"CLAUDE.md": "Be brief.", "settings.json": "{}\n"}).withHsync()
	before := h.tree()
	h.run(1, "install", "lean").says("agents/scout.md", "Nothing was changed", "wrap up at 250k", "own window is smaller")
	h.run(2, "install", "lean", "--window", "50k").says("100,000")
	h.run(2, "install", "fat").says("doctor and lean")
	h.run(0, "install", "lean", "--window", "300k", "--yes").says("new Claude Code session")
	h.run(0, "install", "doctor", "--hold-merges", "--yes")
	if open := findings(decoded[inspect.DoctorReport](h.run(0, "doctor", "--live", "--target", "all", "--json")).Results); open != nil {
		t.Errorf("findings: %v", open)
	}

	h.env = append(h.env, "CLAUDE_CODE_AUTO_COMPACT_WINDOW=900000")
	for _, name := range claudehook.Bundles() {
		h.run(0, "install", name, "--yes").says("Nothing to change")
	}
	for _, name := range claudehook.Bundles() {
		h.run(0, "install", name, "--remove", "--yes")
	}
	if entries, _ := os.ReadDir(h.path()); h.tree() != before || len(entries) != 2 || h.read("settings.json") != "{}\n" {
		t.Errorf("it left %v", entries)
	}
}

func TestABundleTravelsOnlyToHostsThatHaveHsyncOnTheirPath(t *testing.T) {
	t.Parallel()
	onUnix(t)
	mac, server := newHost(t, "mac", healthy).withHsync().found(), newHost(t, "server", healthy)
	server.env = []string{"PATH=" + filepath.Join(server.root, "bin") + ":/usr/bin:/bin"}
	server.join(mac)
	mac.run(0, "sync", "--yes")
	mac.run(0, "install", "lean", "--yes")
	mac.run(1, "sync", "--yes").says("On server", "no hsync on its PATH")

	server.withHsync()
	mac.run(0, "sync", "--yes")
	server.run(0, "install", "lean", "--yes").says("Nothing to change")
	server.run(0, "install", "lean", "--remove", "--yes")
	server.run(0, "sync", "--yes", "--allow-deletes") // The bundle is most of this harness.
	mac.reads("settings.json", healthy["settings.json"])
}

func TestTheFleetIsGreenOnlyWhileEveryHostSaysSo(t *testing.T) {
	t.Parallel()
	mac, pc := bundledPair(t)
	mac.awaitFleet("green")
	saysAll(t, mac.hook("session-start", payload{}))
	pc.write(files{"rules/extra.md": "Be brief.\n"})
	mac.awaitStatusLine("fleet: 1 change waiting for mac")
	if said := mac.hook("session-start", payload{}); !strings.Contains(said, "1 change waiting for mac") || strings.Contains(said, "hsync sync") {
		t.Errorf("a fleet that has never synced is told: %s", said)
	}
	pc.write(nameless)
	mac.awaitFleet("red: pc · 2 changes waiting for mac")
	if said := mac.hook("session-start", payload{}); !strings.Contains(said, "red on pc") || strings.Count(said, "\n") != 1 {
		t.Error(said)
	}
	pc.remove("agents", "rules")
	mac.awaitFleet("green")

	must(t, os.Rename(pc.path(), pc.path()+".away"))
	mac.try("status")
	mac.awaitFleet("unknown: pc")
	must(t, os.Rename(pc.path()+".away", pc.path()))
	mac.try("status")
	mac.awaitFleet("green")

	mac.killAgent()
	saysAll(t, mac.hook("statusline", payload{}), "fleet unknown")
	mac.write(nameless)
	saysAll(t, mac.hook("session-start", payload{}), "red on mac")
	pc.killAgent()
	mac.remove("agents")
	mac.startAgent()
	mac.awaitFleet("unknown: pc")
}

// edit changes a file as the client's Write does, and gives what the hook then says.
func (h *host) edit(name, text string) string {
	response := payload{"type": "create"}
	if old, err := os.ReadFile(h.path(name)); err == nil {
		response = payload{"type": "update", "originalFile": string(old)}
	}
	h.write(files{name: text})
	return h.hook("edit", payload{"session_id": "s", "tool_input": payload{"file_path": h.path(name)}, "tool_response": response})
}

func TestAnEditThatBreaksAHostIsToldAtOnce(t *testing.T) {
	t.Parallel()
	mac, pc := bundledPair(t)
	mac.awaitFleet("green") // Until then the hook takes pc to be away.
	saysAll(t, mac.edit("hooks/news.sh", noTwin["hooks/news.sh"]))
	saysAll(t, mac.edit("settings.json", noTwin["settings.json"]), "additionalContext", "On pc: ", "twin.missing")
	saysAll(t, mac.edit("rules/a.md", "An old failure is not this edit's.\n"))
	saysAll(t, mac.edit("projects/p/notes.md", "No part of the harness.\n"))
	saysAll(t, mac.edit("hsync.toml", "fail_on = "), "On mac: ", "hsync.toml")
	mac.remove("hsync.toml")

	pc.killAgent()
	saysAll(t, mac.edit("agents/scout.md", nameless["agents/scout.md"]), "On mac, pc (predicted): ")
}

func TestAnEditIsNotBlamedForTheLineEndingsThatItKept(t *testing.T) {
	t.Parallel()
	onUnix(t)
	const script = "#!/bin/sh\necho one\n"
	h := newHost(t, "mac", files{
		"settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/stop.sh"}]}]}}`,
		"hooks/stop.sh": script,
	})
	saysAll(t, h.edit("hooks/stop.sh", strings.ReplaceAll(script, "\n", "\r\n")), "with your edit")
	// The client gives the original with LF, whatever the file had.
	response := payload{"oldString": "zero", "newString": "one", "originalFile": "#!/bin/sh\necho zero\n"}
	saysAll(t, h.hook("edit", payload{"tool_input": payload{"file_path": h.path("hooks/stop.sh")}, "tool_response": response}))
}

func TestAHookNeverBlocksByAccident(t *testing.T) {
	t.Parallel()
	h := newHost(t, "mac", healthy)
	for _, args := range [][]string{{"hook"}, {"hook", "of-a-later-release"}, {"hook", "prompt", "--later-flag"}, {"hook", "prompt"}} {
		h.run(1, args...).inOneLine()
	}
	files{"host.json": "damaged"}.writeTo(t, h.state())
	saysAll(t, h.hook("merge", bash("ls", h.dir)))
	saysAll(t, h.hook("merge", bash("git merge x", h.dir)), `"deny"`, "host.json")
}

func bash(line, dir string) payload {
	return payload{"cwd": dir, "tool_input": payload{"command": line}}
}

func BenchmarkEveryPrompt(b *testing.B) {
	h := newHost(b, "mac", healthy).found()
	turn := fmt.Sprintf(`{"type":"assistant","message":{"usage":{"input_tokens":300000}}}`+"\n"+`{"type":"user","message":{"content":%q}}`+"\n", strings.Repeat("x", 100_000))
	h.write(files{"projects/p/a.jsonl": strings.Repeat(turn, 1000)})
	h.awaitFleet("green")
	for _, name := range []string{"prompt", "statusline"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				saysAll(b, h.hook(name, payload{"session_id": "s", "transcript_path": h.path("projects/p/a.jsonl")}), "300k")
			}
		})
	}
}

func TestGoldenBundles(t *testing.T) {
	t.Parallel()
	h := newHost(t, "mac", nil)
	must(t, os.CopyFS(h.path(), os.DirFS("../../testdata/formats/bundle-v1")))
	for _, name := range claudehook.Bundles() {
		h.run(0, "install", name, "--remove", "--yes")
	}
	h.reads("CLAUDE.md", "Be brief.")
	h.reads("settings.json", `{"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000"}}`)
	if entries, _ := os.ReadDir(h.path()); len(entries) != 2 {
		t.Errorf("it left %v", entries)
	}
}
