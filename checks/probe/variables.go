package probe

import (
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"hsync/internal/realpath"
)

// profiles are where a login sets variables that a service, and so an agent, does not inherit.
var profiles = []string{
	".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".config/fish/config.fish",
	"Documents/PowerShell/Microsoft.PowerShell_profile.ps1", "Documents/WindowsPowerShell/Microsoft.PowerShell_profile.ps1",
}

// Variables says of each name whether the client would find it set. It gives no value.
func (p *Prober) Variables(names []string) map[string]bool {
	login := sync.OnceValue(p.readProfiles)
	set := map[string]bool{}
	for _, name := range names {
		set[name] = p.env.get(name) != "" || regexp.MustCompile(`(?m)^[^#\n]*\b`+regexp.QuoteMeta(name)+`(?:\s*=| \S)`).Match(login())
	}
	return set
}

func (p *Prober) readProfiles() (text []byte) {
	for _, name := range profiles {
		if file := filepath.Join(p.options.Home, name); realpath.IsFile(file) {
			data, _ := os.ReadFile(file) // What cannot be read sets nothing.
			text = append(append(text, data...), '\n')
		}
	}
	return text
}
