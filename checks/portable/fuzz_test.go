package portable

import (
	"bytes"
	"testing"

	"hsync/checks/facts"
)

func FuzzSettingsComeHomeUnchanged(f *testing.F) {
	f.Add([]byte(`{"env": {"A": "/Users/dev/x", "DB_PASSWORD": "hunter2-short"}, "hooks": {"Stop": [{"hooks": [{"command": "sh ~/a.sh"}]}]}}`))
	rules := Rules{Home: "/Users/dev", OS: facts.Darwin}
	f.Fuzz(func(t *testing.T, own []byte) {
		_, _, _ = Rules{Home: `C:\Users\dev`, OS: facts.Windows}.Localise(own, nil)
		portable, withheld := rules.Convert("settings.json", own)
		if withheld != "" {
			return
		}
		landed, _, err := rules.Localise(portable, own)
		if again, _ := rules.Convert("settings.json", landed); err != nil || !bytes.Equal(again, portable) {
			t.Errorf("%s came home as %s: %v", portable, again, err)
		}
	})
}
