package checktest

import (
	"encoding/json"
	"fmt"
)

// Hook is a settings file with one command hook, whose command is on line 4.
func Hook(event, matcher, command string) string {
	quoted, _ := json.Marshal(command) // A string always encodes.
	return fmt.Sprintf(`{"hooks": {%q: [{
  "matcher": %q,
  "hooks": [{"type": "command",
    "command": %s
  }]
}]}}
`, event, matcher, quoted)
}
