package cli

import (
	"strings"
	"testing"
)

func TestWhatIsOfferedDependsOnThePlaceInTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"_ga":                           "gate",
		"gate _":                        "verify install",
		"--project host _hos":           "host",
		"host set pc _--r":              "--required --role",
		"_--v":                          "--version",
		"doctor --format _":             "text json markdown sarif html",
		"doctor _--target=linux,w":      "--target=linux,windows",
		"digest -o _":                   wantFiles,
		"gate verify _":                 wantFiles,
		"fix --yes _hook.timeout-m":     "hook.timeout-ms",
		"fix hook.timeout-ms _hook":     "",
		"undo _hook":                    "",
		"snapshot -m _--":               "",
		"explain -- _--":                "",
		"nonsense _":                    "",
		"completion _":                  "bash fish powershell zsh",
		"":                              "",
		"doctor --nonsense _--nonsense": "",
	} {
		var out strings.Builder
		complete(&out, newApp(), strings.Fields(line))
		var offered []string
		for row := range strings.Lines(out.String()) {
			offered = append(offered, strings.Fields(row)[0])
		}
		if got := strings.Join(offered, " "); got != want {
			t.Errorf("%q offers %q, want %q", line, got, want)
		}
	}
}
