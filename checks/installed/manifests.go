package installed

import (
	"path"
	"slices"
	"strings"
)

// Language is a way in which packages are declared and installed.
type Language struct {
	// Manifests declare packages, the one to install from first. Locks pin them.
	Manifests, Locks []string
	// Suffixes are those of its source files.
	Suffixes []string
}

// The languages.
var (
	Node = &Language{
		[]string{"package.json"}, []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"},
		[]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx"},
	}
	Python = &Language{
		[]string{"requirements.txt", "pyproject.toml", "Pipfile", "environment.yml"}, []string{"uv.lock", "poetry.lock", "Pipfile.lock"},
		[]string{".py"},
	}
	Ruby = &Language{[]string{"Gemfile"}, []string{"Gemfile.lock"}, []string{".rb"}}
	PHP  = &Language{[]string{"composer.json"}, []string{"composer.lock"}, []string{".php"}}
	Rust = &Language{[]string{"Cargo.toml"}, []string{"Cargo.lock"}, []string{".rs"}}
	Go   = &Language{[]string{"go.mod"}, []string{"go.sum"}, []string{".go"}}

	Languages = []*Language{Node, Python, Ruby, PHP, Rust, Go}
)

// IsManifest goes by a file's name.
func IsManifest(name string) bool { return DeclaredBy(name) != nil }

// DeclaredBy gives the language of a manifest, or nil.
func DeclaredBy(name string) *Language {
	for _, language := range Languages {
		if slices.Contains(language.Manifests, name) {
			return language
		}
	}
	return nil
}

// LanguageOf gives that of a source file or of an installed program, or nil.
func LanguageOf(file string) *Language {
	switch folder := FolderOf(file); {
	case path.Base(folder) == "node_modules":
		return Node
	case path.Base(folder) == "target":
		return Rust
	case folder != "":
		return Python
	}
	for _, language := range Languages {
		if slices.Contains(language.Suffixes, path.Ext(file)) {
			return language
		}
	}
	return nil
}

// FolderOf gives the installed folder that a path runs through, or "". It goes by the path alone, for a host that
// does not have the folder yet.
func FolderOf(file string) string {
	names := strings.Split(file, "/")
	for i, name := range names {
		rest := names[i+1:]
		isEnvironment := len(rest) == 2 && (rest[0] == "bin" || rest[0] == "Scripts") && IsLauncher(rest[1])
		isBuild := name == "target" && len(rest) == 2 && (rest[0] == "release" || rest[0] == "debug")
		if IsFolderName(name) || isEnvironment || isBuild {
			return path.Join(names[:i+1]...)
		}
	}
	return ""
}
