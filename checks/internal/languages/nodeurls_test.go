package languages

import (
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

// A space in the name shows on any system what a drive shows on Windows: that a URL is not a path with a prefix.
func TestRepairedFileURLsHoldForAnyPath(t *testing.T) {
	node := checktest.Program(t, "node")
	for _, source := range []string{
		"#!/usr/bin/env node\nif (import.meta.url === `file://${process.argv[1]}`) console.log(true)\n",
		"import fs from 'node:fs'\nconst self = new URL(import.meta.url).pathname\nconsole.log(fs.existsSync(self))\n",
	} {
		before := checktest.FilesOf(source, []string{"settings.json", checktest.Hook("Stop", "", `node "$HOME/.claude/a b.mjs"`), "a b.mjs", source})
		after := before.MustRepair(t, []*checks.Check{nodeFileURL})
		if was, is := before.Start(t, "", "", node, "a b.mjs"), after.Start(t, "", "", node, "a b.mjs"); was.Stdout == "true\n" || is.Stdout != "true\n" {
			t.Errorf("it gave %+v, and now %+v from\n%s", was, is, after.Files["a b.mjs"])
		}
	}
}
