package syncer_test

import (
	"slices"
	"strings"
	"testing"

	"hsync/agent/edit"
	. "hsync/agent/internal/hosttest"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/checks/facts"
)

func settle(t *testing.T, on *Machine, options syncer.ResolveOptions) *syncer.Resolution {
	t.Helper()
	ctx := edit.AsOneCommand(t.Context())
	resolution, err := on.Syncer.PlanResolve(ctx, options)
	Must(t, err)
	Must(t, resolution.Settle(ctx))
	plan, err := on.Syncer.Plan(ctx, syncer.Options{})
	Must(t, err)
	Must(t, plan.Apply(ctx))
	return resolution
}

func withCRLF(files Files) Files {
	converted := Files{}
	for name, text := range files {
		converted[name] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return converted
}

func TestClonesThatDifferInLineEndsMergeAndStayMerged(t *testing.T) {
	Run(t, func(t *testing.T) {
		batch := Files{"scripts/a.cmd": "@echo off\nexit\n"}
		mac := Found(t, "mac", Merge(Healthy, batch))
		pc := mac.Add("pc", facts.Windows, withCRLF(Merge(Healthy, batch)))
		box := mac.Add("box", facts.Linux, Merge(Healthy, batch, Files{"CLAUDE.md": "\xef\xbb\xbfBe brief.\n"}))
		pc.MustSync()
		for _, host := range []*Machine{mac, pc, box} {
			host.Holds(Healthy, withCRLF(batch))
			if host.MustSync().Writes() {
				t.Errorf("another sync on %s writes again", host.Name)
			}
		}
		edited := Files{"CLAUDE.md": "Be brief.\nBe kind.\n"}
		mac.Write(edited)
		pc.Write(withCRLF(Files{"CLAUDE.md": Healthy["CLAUDE.md"]}))
		box.MustSync()
		pc.Holds(Healthy, withCRLF(batch), edited)
	})
}

func TestResolveKeepsBothWhereAFileCanHoldThem(t *testing.T) {
	Run(t, func(t *testing.T) {
		side := func(word string) Files {
			return Files{
				"CLAUDE.md": "Top\n" + word + "\n", "rules/new.md": word + "\n", "settings.json": `{"model": "` + word + `"}`,
				"scripts/data.json": "{\n\"a\": \"" + word + "\",\n\"z\": 0\n}\n", "scripts/data.bin": word + "\x00",
			}
		}
		mac, pc := SyncedPair(t, Files{"CLAUDE.md": "Top\n", "rules/gone.md": "Old.\n", "settings.json": `{"model": "sonnet"}`})
		kept := Files{"rules/gone.md": "Edited.\n"}
		mac.Write(side("opus"))
		mac.Remove("rules/gone.md")
		pc.Write(Merge(side("haiku"), kept))
		_, err := pc.Syncer.PlanResolve(t.Context(), syncer.ResolveOptions{Paths: []string{"settings.json"}, Both: true})
		if !reports.Refused(err) {
			t.Errorf("both values of a setting: %v", err)
		}
		if resolution := settle(t, pc, syncer.ResolveOptions{Both: true}); len(resolution.Leaves) != 3 {
			t.Errorf("left %+v", resolution.Leaves)
		}
		joined := Files{"CLAUDE.md": "Top\nopus\nhaiku\n", "rules/new.md": "opus\nhaiku\n"}
		mac.Holds(side("opus"), kept, joined)
		pc.Holds(side("haiku"), kept, joined)
	})
}

func TestBothKeepsTheLinesThatANewcomerNeverHad(t *testing.T) {
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, Files{"CLAUDE.md": "Shared\n"})
		mac.Write(Files{"CLAUDE.md": "Shared\nMac\n"})
		pc.Write(Files{"CLAUDE.md": "Shared\nPC\n"})
		work := mac.Add("work", facts.Linux, Files{"CLAUDE.md": "Work\n"})
		settle(t, mac, syncer.ResolveOptions{Both: true})
		work.Holds(Files{"CLAUDE.md": "Shared\nMac\nPC\nWork\n"})
	})
}

func TestResolveSettlesManyAsOneChange(t *testing.T) {
	all := []string{"CLAUDE.md", "rules/[a].md", "rules/a.md", "rules/deep/b.md"}
	side := func(text string) Files {
		files := Files{}
		for _, name := range all {
			files[name] = text
		}
		return files
	}
	Run(t, func(t *testing.T) {
		mac, pc := SyncedPair(t, side("old\n"))
		mac.Write(side("mac\n"))
		pc.Write(side("pc\n"))
		for typed, want := range map[string][]string{
			"": all, "rules/": all[1:], "rules/*.md": all[1:3], "rules/[a].md": all[1:2], "**/b.md CLAUDE.md": {all[0], all[3]}, "rules/a.md missing": nil,
		} {
			resolution, err := pc.Syncer.PlanResolve(t.Context(), syncer.ResolveOptions{Paths: strings.Fields(typed), Take: "mac"})
			if (err != nil) != (want == nil) || err == nil && !slices.Equal(resolution.Settles, want) {
				t.Errorf("%q: got %+v, %v", typed, resolution, err)
			}
		}
		settle(t, pc, syncer.ResolveOptions{Take: "mac"})
		pc.Holds(side("mac\n"))
		undo, err := pc.History.PlanUndo("")
		Must(t, err)
		Must(t, undo.Apply(t.Context()))
		pc.Holds(side("pc\n"))
	})
}
