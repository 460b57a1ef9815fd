// Package installed recognises what a package manager or a build has put in a folder, whatever that is called, and the
// files from which another host can install the same.
package installed

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

// IsFolderName reports a name that only installed code has.
func IsFolderName(name string) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store", "site-packages", "dist-packages", "__pypackages__", "venv":
		return true
	}
	return strings.HasPrefix(name, ".venv")
}

// Holder gives the folder that a file shows to hold installed code, or "" for any other file.
func Holder(file string) string {
	dir, name := path.Split(file)
	dir = strings.TrimSuffix(dir, "/")
	switch inner := path.Base(dir); {
	case isMarker(name, inner):
		return dir
	case isMarker(inner, path.Base(path.Dir(dir))):
		return path.Dir(dir)
	case inner == "specifications" && strings.HasSuffix(name, ".gemspec"):
		return path.Dir(dir)
	}
	return ""
}

// isMarker is for a name in the folder called holder.
func isMarker(name, holder string) bool {
	switch name {
	case "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG":
		return true
	case "modules.txt", "autoload.php":
		return holder == "vendor"
	}
	return strings.HasSuffix(name, ".dist-info")
}

// MayBeAmong reports whether In could find anything in a folder that has this name in it.
func MayBeAmong(name, holder string) bool { return isMarker(name, holder) || name == "specifications" }

// In lists what is installed directly in dir. That is dir itself, unless the owner's files lie there too.
func In(files fs.FS, dir string) []string {
	names := namesIn(files, dir)
	has := func(name string) bool { return slices.Contains(names, name) }
	isEnvironment := has("pyvenv.cfg") || has("conda-meta")
	isWhole := has("CACHEDIR.TAG") || has("specifications") && has("gems") ||
		path.Base(dir) == "vendor" && (has("modules.txt") || has("autoload.php"))
	var parts []string
	switch {
	case (isEnvironment || isWhole) && !isOwners(dir, names):
		return []string{dir}
	case isEnvironment:
		parts = environmentParts(files, dir)
	default:
		parts = distributions(files, dir, names)
	}
	var found []string
	for _, part := range parts {
		if top, _, _ := strings.Cut(part, "/"); has(top) {
			found = append(found, path.Join(dir, part))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func namesIn(files fs.FS, dir string) (names []string) {
	entries, _ := fs.ReadDir(files, dir) // A scan reports a folder that cannot be read.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// isOwners reports a folder that has more than an environment, as after `python -m venv .` in a skill.
func isOwners(dir string, names []string) bool {
	return dir == "." || client.Top(dir).Is(client.Authored) || slices.ContainsFunc(names, func(name string) bool {
		// Conda for Windows keeps a script of its own at the top.
		return name == "SKILL.md" || IsManifest(name) || realpath.IsScript(name) && name != "cwp.py"
	})
}

// environmentParts leaves the owner whatever else is in lib, and a folder of scripts that has no activate.
func environmentParts(files fs.FS, dir string) []string {
	parts := []string{"pyvenv.cfg", "conda-meta", "lib64", "include", "Include"}
	for _, programs := range []string{"bin", "Scripts"} {
		for _, name := range namesIn(files, path.Join(dir, programs)) {
			if IsLauncher(name) {
				parts = append(parts, programs+"/"+name)
			}
		}
	}
	for _, name := range namesIn(files, path.Join(dir, "lib")) {
		if strings.HasPrefix(name, "python3") {
			parts = append(parts, "lib/"+name)
		}
	}
	return parts
}

// IsLauncher reports one of the programs that every virtual environment has.
func IsLauncher(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	return textual.Among(stem, "python python3 pythonw pip pip3 activate activate_this deactivate")
}

// distributions lists what `pip install --target` has put among the names.
func distributions(files fs.FS, dir string, names []string) (parts []string) {
	for _, name := range names {
		if !strings.HasSuffix(name, ".dist-info") {
			continue
		}
		module, _, _ := strings.Cut(strings.ToLower(name), "-")
		parts = append(parts, name, module, module+".py")
		for line := range strings.Lines(read(files, path.Join(dir, name, "RECORD"))) {
			file, _, _ := strings.Cut(line, ",")
			// Programs are recorded as ../../bin/NAME, and lie in bin.
			if top, _, _ := strings.Cut(file, "/"); top != ".." {
				parts = append(parts, top)
			} else if program := "bin/" + path.Base(file); strings.HasSuffix(file, program) {
				parts = append(parts, program)
			}
		}
	}
	return parts
}

// read never opens a FIFO, which would block.
func read(files fs.FS, name string) string {
	if stat, err := fs.Stat(files, name); err != nil || !stat.Mode().IsRegular() {
		return ""
	}
	data, _ := fs.ReadFile(files, name) // The name of the distribution then has to do.
	return string(data)
}
