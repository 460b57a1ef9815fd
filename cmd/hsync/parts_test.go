package main

import (
	"strings"
	"testing"

	"hsync/agent/edit"
)

// threeHosts have synced one harness.
func threeHosts(t *testing.T, harness files) (a, b, work *host) {
	a = newHost(t, "a", harness).found()
	b, work = newHost(t, "b", nil).join(a), newHost(t, "work", nil).join(a)
	a.run(0, "sync", "--yes")
	return a, b, work
}

func TestAHookForOneSystemStaysThereWithItsEntry(t *testing.T) {
	t.Parallel()
	mac := newHost(t, "mac", files{"settings.json": "{}", "hsync.toml": "[[only]]\nos = \"macos\"\npaths = [\"hooks/notify-mac.sh\"]\n"}).found()
	mac.run(0, "init", "--simulate", "darwin")
	pc := newHost(t, "pc", nil).join(mac, "--simulate", "windows")
	mac.run(0, "sync", "--yes")
	mac.write(files{
		"hooks/notify-mac.sh": "#!/bin/bash\nafplay /System/Library/Sounds/Glass.aiff\n",
		"settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "bash ~/.claude/hooks/notify-mac.sh"},
			{"type": "command", "command": "osascript -e beep"}]}]}}`,
	})
	mac.run(1, "doctor", "--target", "windows").says("osascript").omits("afplay")
	mac.run(0, "only", "hook/osascript", "--os", "macos", "--yes")
	mac.run(0, "doctor", "--target", "all").omits("osascript")
	mac.run(0, "sync", "--yes")
	if !strings.Contains(mac.read("settings.json"), "notify-mac") || strings.Contains(pc.read("settings.json"), "hooks") || pc.has("hooks/notify-mac.sh") {
		t.Errorf("the Mac has %s and the PC %s", mac.read("settings.json"), pc.read("settings.json"))
	}
	pc.syncsNothing()
	pc.run(0, "gate")
	pc.run(0, "status").says("Nothing is waiting")
	pc.run(0, "parity").omits("settings.json", "hook/")
}

func TestAWorkLaptopGetsAPart(t *testing.T) {
	t.Parallel()
	const diary = "skills/diary/SKILL.md"
	a, b, work := threeHosts(t, files{diary: skill("Keeps a diary."), "CLAUDE.md": "Be brief.\n"})
	a.run(2, "only", "skill/diary").says("--everywhere")
	a.run(2, "only", "skill/diary", "--except", "worl", "--yes").says("did you mean work?")
	a.run(1, "only", "skill/diary", "--except", "work").says("withdraws it from work", "--yes")
	if plan := decoded[edit.OnlyPlan](a.run(0, "only", "skill/diary", "--except", "work", "--yes", "--json")); plan.Undo == "" || len(plan.Leaves) != 1 {
		t.Errorf("got %+v", plan)
	}
	a.run(0, "sync", "--yes").says("skill/diary")
	if !a.has(diary) || !b.has(diary) || work.has(diary) {
		t.Fatal("the skill is not on exactly a and b")
	}
	work.run(0, "parity").omits("diary")
	work.run(0, "undo", "--dry-run").says("Keeps a diary.")
	work.run(0, "snapshot", "-m", "without the diary")
	work.run(0, "prune", "--keep-days", "0", "--keep-last", "0", "--drop-named")
	work.storesNone("Keeps a diary.")
	work.run(0, "verify")

	work.run(0, "only", "skill/diary", "--everywhere", "--yes").says("brings it to work")
	work.run(0, "sync", "--yes")
	work.reads(diary, a.read(diary))
}

func TestOneHostOverridesAKey(t *testing.T) {
	t.Parallel()
	model := func(name string) files { return files{"settings.json": `{"model": "` + name + `"}`} }
	a, b, work := threeHosts(t, model("sonnet"))
	work.run(0, "override", "model", "--yes")
	work.write(model("haiku"))
	work.run(0, "sync", "--yes")
	a.write(model("opus"))
	a.run(0, "sync", "--yes")
	if !strings.Contains(b.read("settings.json"), "opus") || !strings.Contains(work.read("settings.json"), "haiku") {
		t.Fatalf("b has %s and work %s", b.read("settings.json"), work.read("settings.json"))
	}
	work.run(0, "parity").omits("settings.json")
	work.run(0, "status").says("Nothing is waiting")

	work.run(0, "override", "model", "--remove", "--yes")
	work.run(0, "sync", "--yes")
	work.reads("settings.json", model("opus")["settings.json"])
	work.run(2, "override", "model", "--remove", "--yes").says("does not override")
}

func TestWhatIsNoLongerIgnoredTravels(t *testing.T) {
	t.Parallel()
	const draft = "skills/draft/SKILL.md"
	mac, pc := syncedPair(t, healthy.with(files{"hsync.toml": "[files]\nignore = [\"skills/draft/\"]\n"}))
	mac.write(files{draft: skill("Is a draft."), "hsync.toml": "# Nothing is ignored.\n"})
	mac.run(0, "sync", "--yes")
	pc.reads(draft, mac.read(draft))

	mac.write(files{"prompts/p.md": "A prompt.\n", "hsync.toml": "[files]\ninclude = [\"prompts/\"]\n"})
	pc.run(0, "sync", "--yes").says("prompts/", "--accept-policy")
	if pc.has("prompts/p.md") {
		t.Error("a loosening took effect unasked")
	}
}
