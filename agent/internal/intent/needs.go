package intent

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/harness"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/internal/realpath"
)

var scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".rb", ".php", ".ps1", ".jar", ".dll"}

// needsOf lists what a server needs in order to start: its program, its script, and what it names in the harness. Only what
// this host has counts, since a path may as well be one that the server is to make.
func needsOf(st *state.State, definition wire.Definition) (needs []string) {
	eachText(fieldsOf(definition), nil, func(path []string, text string) string {
		word := text
		if _, value, found := strings.Cut(text, "="); found && strings.HasPrefix(text, "-") {
			word = value
		}
		local := localPath(st, word)
		inside, isInside := realpath.Below(local, st.HarnessDir)
		travels := isInside && portable.Rules{Include: []string{"**"}}.Travels(filepath.ToSlash(inside), !realpath.IsFile(local))
		isScript := path[0] == "args" && slices.Contains(scriptExtensions, filepath.Ext(word))
		if (path[0] == "command" || filepath.IsAbs(local) && (travels || isScript)) && isHere(st, word) {
			needs = append(needs, word)
		}
		return text
	})
	return union(needs)
}

// marketNeeds names the catalogue of a marketplace in a folder.
func marketNeeds(definition wire.Definition) []string {
	source := jsondoc.RootOf(definition.JSON)
	switch source.Get("source").Text() {
	case "directory":
		return []string{addressOf(source) + "/" + harness.MarketplaceFile}
	case "file":
		return []string{addressOf(source)}
	}
	return nil
}

func localPath(st *state.State, word string) string {
	return filepath.FromSlash(strings.Replace(word, portable.HomeToken, filepath.ToSlash(st.Home), 1))
}

// isHere looks for a path, or on PATH for a bare name.
func isHere(st *state.State, need string) bool {
	local := localPath(st, need)
	// To look at a path on another machine would be to call it.
	if len(filepath.VolumeName(local)) > len("C:") {
		return false
	}
	folders, extensions := []string{""}, []string{""}
	if filepath.Base(local) == local {
		folders = filepath.SplitList(variable(st.Environ(), "PATH"))
	} else if !filepath.IsAbs(local) {
		return false
	}
	if runtime.GOOS == "windows" {
		extensions = append(extensions, ".exe", ".cmd", ".bat", ".com")
	}
	for _, folder := range folders {
		for _, extension := range extensions {
			if _, err := os.Stat(filepath.Join(folder, local) + extension); err == nil {
				return true
			}
		}
	}
	return false
}

func variable(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
