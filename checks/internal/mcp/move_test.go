package mcp_test

import (
	"strings"
	"testing"

	"hsync/checks"
	"hsync/internal/checktest"
)

func TestAProjectsServersMoveToWhereTheyAreRead(t *testing.T) {
	const settings = `{"model": "opus", "mcpServers": {"notes": {"type": "http", "url": "https://example.com/mcp"}}}`
	const other = `{"mcpServers": {"wiki": {"type": "http", "url": "https://example.com/wiki"}}}`
	for servers, project := range map[int]checktest.Files{1: {}, 2: {".mcp.json": other}} {
		project[".claude/settings.json"] = settings
		after := checktest.Case{Files: checktest.Files{}, Project: project}.MustRepair(t, doctor)
		if len(after.Subject("linux").Harness.Servers) != servers || after.Project[".claude/settings.json"] != `{"model": "opus"}` {
			t.Errorf("got %q", after.Project)
		}
	}
	for _, c := range []checktest.Case{
		{Files: checktest.Files{"settings.json": settings}},
		{Project: checktest.Files{".claude/settings.local.json": settings}},
		{Project: checktest.Files{".claude/settings.json": strings.Replace(settings, `"type"`, `"disabled": true, "type"`, 1)}},
	} {
		found := false
		for _, result := range c.Results(t, doctor) {
			found = found || result.ID == "mcp.misplaced" && result.Status == checks.Fail && result.Edits == nil
		}
		if !found {
			t.Errorf("%q%q should stay a finding with no edit", c.Files, c.Project)
		}
	}
}
