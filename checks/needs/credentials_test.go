package needs_test

import (
	"slices"
	"testing"

	"hsync/checks/portable"
)

func TestAFileThatIsUsedAsACredentialStays(t *testing.T) {
	for line, isCredential := range map[string]bool{
		`curl -H "Authorization: Bearer $(cat ~/.claude/topic)" x`: true,
		`curl -H "X-Api-Key: $(< "$HOME/.claude/topic")" x`:        true,
		"PGPASSWORD=`head -n1 ~/.claude/topic` psql":               true,
		"Run `restic --password-file ~/.claude/topic`.":            true,
		"tool --keyfile=~/.claude/topic":                           true,
		"tool --key-bindings ~/.claude/topic":                      false,
		`curl "ntfy.sh/$(cat ~/.claude/topic)"`:                    false,
		"The key points are in ~/.claude/topic":                    false,
	} {
		goes, stays := find(files{"skills/s/SKILL.md": line + "\n", "topic": "words\n"}, "", portable.Rules{})
		if slices.Contains(stays, "topic") != isCredential || slices.Contains(goes, "topic") == isCredential {
			t.Errorf("%s: %v goes and %v stays", line, goes, stays)
		}
	}
}

func TestAHooksCredentialStays(t *testing.T) {
	goes, stays := find(files{
		"settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "bash ~/.claude/hooks/a.sh --token $(cat ~/.claude/one)"}]}]}}`,
		"hooks/a.sh":    "TOKEN=$(cat ~/.claude/two)\ncat ~/.claude/three ~/.claude/four\n", "one": "a\n", "two": "b\n", "three": "c\n", "four": "d\n",
		"rules/a.md": "Pass --api-key $(cat ~/.claude/four)\n",
	}, "", portable.Rules{})
	if !slices.Equal(goes, []string{"three"}) || !slices.Equal(stays, []string{"four", "one", "two"}) {
		t.Errorf("%v goes and %v stays", goes, stays)
	}
}

func TestAServersCredentialsAndStoresStay(t *testing.T) {
	const state = `{"mcpServers": {"db": {"command": "node",
		"args": ["--password-file=~/.claude/pg.txt", "~/.claude/db/index.js", "--token-file", "~/.claude/db/gh"],
		"env": {"MEMORY_FILE_PATH": "~/.claude/db/memory.json", "CONFIG": "~/.claude/db/config.json"}}}}`
	goes, stays := find(files{
		"pg.txt": "a\n", "db/index.js": "//\n", "db/package.json": "{}", "db/config.json": "{}", "db/gh": "b\n", "db/memory.json": "{}", "db/telegram.session": "c\n",
	}, state, portable.Rules{})
	if !slices.Equal(goes, []string{"db/config.json", "db/index.js", "db/package.json"}) {
		t.Errorf("%v goes", goes)
	}
	if !slices.Equal(stays, []string{"db/gh", "db/memory.json", "db/telegram.session", "pg.txt"}) {
		t.Errorf("%v stays", stays)
	}
}
