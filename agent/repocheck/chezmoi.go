package repocheck

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/checks/harness"
	"hsync/internal/textual"
)

// chezmoi is a user harness as the dotfile manager of that name would write it. Its repositories keep modes in names.
type chezmoi struct {
	files fs.FS
	// sources has the repository's path of each file and folder, by its path in the harness.
	sources map[string]string
	// generated has those whose content only chezmoi knows: templates, links, scripts and encrypted files.
	generated map[string]bool
}

var chezmoiName = textual.Lazy(`^((?:(?:create|modify|remove|symlink|external|exact|encrypted|private|readonly|empty|executable)_)*)(dot_|literal_)?(.+?)(\.tmpl)?$`)

// targetName gives what chezmoi calls a file, and the attributes that stood in front.
func targetName(source string) (name, attributes string, isGenerated bool) {
	match := chezmoiName().FindStringSubmatch(source)
	if match == nil {
		return source, "", false
	}
	name, attributes = match[3], match[1]
	if match[2] == "dot_" {
		name = "." + name
	}
	if strings.Contains(attributes, "encrypted_") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name, attributes, match[4] != "" || textual.StartsWith(attributes, "modify_", "symlink_") || strings.Contains(attributes, "encrypted_")
}

func isChezmoi(dir string) bool {
	name, _, _ := targetName(path.Base(dir))
	return name == dotClaude && path.Base(dir) != dotClaude
}

func readChezmoi(files fs.FS, dir string) (*chezmoi, error) {
	c := &chezmoi{sources: map[string]string{}, generated: map[string]bool{}}
	targets, written := map[string]string{dir: "."}, map[string]*overlay.File{}
	err := fs.WalkDir(files, dir, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || source == dir {
			return err
		}
		if len(targets) > harness.MaxFiles {
			return fmt.Errorf("%s has more than %d files", dir, harness.MaxFiles)
		}
		name, attributes, isGenerated := targetName(entry.Name())
		target := path.Join(targets[path.Dir(source)], name)
		targets[source], c.sources[target] = target, source
		switch {
		case entry.IsDir(), strings.HasPrefix(attributes, "remove_"), textual.StartsWith(entry.Name(), ".", "run_"):
		case isGenerated || !entry.Type().IsRegular():
			c.generated[target] = true
		default:
			data, err := state.ReadRegular(files, source)
			written[target] = &overlay.File{Data: data, Exec: strings.Contains(attributes, "executable_")}
			return err
		}
		return nil
	})
	c.files = overlay.New(nil, written)
	return c, err
}
