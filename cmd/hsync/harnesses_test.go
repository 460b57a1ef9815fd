package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

const dispatcher = `#!/usr/bin/env bash
here=$(cd "$(dirname "$0")" && pwd)
case "$(uname -s)" in
  MINGW*) exec powershell -NoProfile -ExecutionPolicy Bypass -File "$here/$1.ps1" ;;
  *) exec bash "$here/$1.sh" ;;
esac
`

// settingsFor has a SessionStart hook for each name, each sent through the dispatcher.
func settingsFor(names ...string) string {
	var handlers []any
	for _, name := range names {
		handlers = append(handlers, map[string]any{"type": "command", "command": `bash "$HOME/.claude/hooks/go.sh" ` + name})
	}
	text, _ := json.MarshalIndent(map[string]any{"hooks": map[string]any{"SessionStart": []any{map[string]any{"hooks": handlers}}}}, "", "  ")
	return string(text) + "\n"
}

func skill(description string) string {
	return "---\ndescription: " + description + "\n---\n\nDo it.\n"
}

var (
	healthy = files{
		"settings.json":         settingsFor("hello"),
		"hooks/go.sh":           dispatcher,
		"hooks/hello.sh":        "#!/usr/bin/env bash\necho hello\n",
		"hooks/hello.ps1":       "Write-Output 'hello'\n",
		"skills/notes/SKILL.md": skill("Drafts notes."),
	}
	// noTwin is fine everywhere but on Windows, until theTwin is added.
	noTwin  = files{"settings.json": settingsFor("hello", "news"), "hooks/news.sh": "#!/usr/bin/env bash\necho news\n"}
	theTwin = files{"hooks/news.ps1": "Write-Output 'news'\n"}
	// nameless is broken everywhere.
	nameless = files{"agents/scout.md": "---\ndescription: Looks around.\n---\n\nLook.\n"}
)

// token is put together here so that no scanner finds one in the repository.
func token(seed string) string {
	return "ghp" + "_" + (seed + strings.Repeat("Zq7Lx2Vb9Rt4Kw8Hn3Yc", 2))[:36]
}

// largeHarness is 1,000 skills of ten files, each of about 2 KiB.
func largeHarness() files { return manySkills(10_000) }

func manySkills(count int) files {
	harness := files{}
	for i := range count {
		name := map[bool]string{true: "SKILL.md", false: fmt.Sprintf("notes-%d.md", i%10)}[i%10 == 0]
		harness[fmt.Sprintf("skills/skill-%d/%s", i/10, name)] = skill("Helps.") + strings.Repeat(fmt.Sprintf("line of file %6d\n", i), 100)
	}
	return harness
}
