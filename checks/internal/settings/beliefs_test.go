package settings_test

import (
	"testing"

	"hsync/checks/catalog"
	"hsync/internal/checktest"
)

func TestWhatTheClientNeverReads(t *testing.T) {
	checktest.Run(t, catalog.All(), []checktest.Case{
		checktest.InSettings("paths to hide", `{"exclude_files": [".env"]}`, "settings.no-such-key high warn"),
		checktest.InSettings("instructions", `{"customInstructions": "Be brief."}`, "settings.no-such-key medium"),
		checktest.InSettings("MCP tools", `{"allowedMcpFunctions": ["mcp__a__b"]}`, "settings.no-such-key"),
		checktest.InSettings("under permissions", `{"permissions": {"network": false}}`, "settings.no-such-key"),
		checktest.InSettings("another tool's", `{"myTool": {"ignore": ["a"]}, "ignorePatterns": []}`),
		checktest.FilesOf("a script's own", []string{"settings.json", `{"blockedPaths": ["a"]}`, "scripts/a.sh", "jq .blockedPaths settings.json"}),
		{Name: "an ignore file", Project: checktest.Files{".claudeignore": ".env"}, Want: []string{"file.not-read .claudeignore"}},
		checktest.FilesOf("an ignore file with a reader", []string{".claudeignore", ".env", "scripts/a.sh", "cat .claudeignore"}),
		checktest.OneFile("rules in another file", "permissions.json", `{"deny": ["Read(.env)"]}`, "file.not-read"),
		checktest.OneFile("the client's own config", "config.json", `{"theme": "dark"}`),
	})
}
