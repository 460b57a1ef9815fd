package usage

import (
	"path/filepath"
	"slices"
	"testing"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/checktest"
)

func TestTags(t *testing.T) {
	const about = "---\ndescription: Formats text.\n---\n"
	inv := checktest.Case{
		Files: checktest.Files{
			"skills/review/SKILL.md": about, "skills/tidy/SKILL.md": about + "Run /tidy again.\n", "skills/nightly/SKILL.md": about,
			"skills/preloaded/SKILL.md": about, "skills/old/SKILL.md": about, "skills/fresh/SKILL.md": about,
			"skills/keys/SKILL.md": "---\ndescription: Rotates the API keys.\n---\n",
			"agents/scout.md":      "---\nname: scout\ndescription: Looks.\nskills: [preloaded]\ntools: mcp__my_db__query\n---\n",
			"CLAUDE.md":            "Keep things tidy and old code fresh. Before a merge, use the review skill.\n",
			"scripts/night.sh":     "#!/bin/sh\nclaude -p '/nightly'\n",
			"settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "chime"}]}],
				"PreToolUse": [{"hooks": [{"type": "command", "command": "fence"}]}]}}`,
		},
		State:   `{"mcpServers": {"my.db": {"command": "db"}}, "skillUsage": {"old": {"usageCount": 3, "lastUsedAt": 1767225600000}}}`,
		Machine: checktest.Files{facts.Stock(facts.Linux).Home + "/.config/systemd/user/night.service": "[Service]\nExecStart=%h/.claude/scripts/night.sh\n"},
	}.Subject(facts.Linux).Harness
	l := Ledger{Since: today - 200}
	l.Attribute(inv, today-100)
	l.Added["skill/fresh"] = today - 3
	got := map[string][]string{}
	for c, tags := range l.Tags(inv, slices.DeleteFunc(slices.Clone(inv.Components), func(c *harness.Component) bool { return !Counted(c.Kind) }), today) {
		for _, tag := range tags {
			got[c.Ref()] = append(got[c.Ref()], tag.Tag)
		}
	}
	same(t, map[string][]string{
		"skill/review": {"referred"}, "skill/preloaded": {"referred"}, "mcp/my.db": {"referred"}, "skill/nightly": {"referred", "scheduled"},
		"skill/old": {"uncounted"}, "skill/fresh": {"new"}, "skill/keys": {"rare"},
		"hook/chime": {"traceless"}, "hook/fence": {"traceless", "rare"},
	}, got)
}

func TestEvidenceNamesOnlyComponentsAndOutlastsAnEdit(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.jsonl"), allCaptured(t))
	var l Ledger
	scanned(t, &l, dir)
	for _, command := range []string{"sleep 9", "sleep 10"} {
		l.Attribute(checktest.Case{Files: checktest.Files{
			"skills/dir/SKILL.md": "---\nname: alias\ndescription: d\n---\n",
			"settings.json":       `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "` + command + `"}]}]}}`,
		}}.Subject(facts.Linux).Harness, today)
		got := map[string]int{}
		for ref, series := range l.Evidence().Uses {
			got[ref] = series.Count(today).All
		}
		same(t, map[string]int{"skill/dir": 1, "hook/sleep": 1}, got)
	}
}
