package packages

import (
	"path"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/installed"
	"hsync/internal/textual"
)

var plainPath = textual.Lazy(`^[\w./:@+-]+$`)

// command installs a project's packages. It is for sh, or on Windows for PowerShell.
func (p project) command() string {
	separator := " && "
	if p.host.OS == facts.Windows {
		separator = "; "
	}
	return strings.Join(append([]string{"cd " + p.folder()}, p.steps()...), separator)
}

// folder starts from ~ where it can, since the finding reaches other hosts.
func (p project) folder() string {
	whole := strings.ReplaceAll(p.inv.Abs(p.manifest.Dir()), `\`, "/")
	shown := p.inv.Show(harness.Path{Root: harness.MachineRoot, Name: whole})
	switch below, inHome := strings.CutPrefix(shown, "~/"); {
	case plainPath().MatchString(below):
		return shown
	case inHome && !strings.ContainsAny(below, "$`\"!"):
		return `"$HOME/` + below + `"`
	case p.host.OS == facts.Windows:
		return "'" + strings.ReplaceAll(whole, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(whole, "'", `'\''`) + "'"
}

// byLock has the command for each file that says which tool keeps a project, in the order in which they count.
var byLock = []struct {
	language      *installed.Language
	file, command string
}{
	{installed.Node, "pnpm-lock.yaml", "pnpm install"},
	{installed.Node, "yarn.lock", "yarn install"},
	{installed.Node, "bun.lock", "bun install"},
	{installed.Node, "bun.lockb", "bun install"},
	{installed.Node, "package-lock.json", "npm ci"},
	{installed.Node, "package.json", "npm install"},
	{installed.Python, "uv.lock", "uv sync"},
	{installed.Python, "poetry.lock", "poetry install"},
	{installed.Python, "Pipfile", "pipenv install"},
	{installed.Ruby, "Gemfile", "bundle install"},
	{installed.PHP, "composer.json", "composer install"},
	{installed.Rust, "Cargo.toml", "cargo build --release"},
}

func (p project) steps() []string {
	environment := p.environmentFromManifest()
	for _, tool := range byLock {
		// Such a tool would not make the environment that the harness names.
		elsewhere := environment != "" && (environment != ".venv" || tool.file != "uv.lock")
		if tool.language == p.language && !elsewhere && p.has(p.manifest.Dir().Join(tool.file)) {
			return []string{tool.command}
		}
	}
	python, programs, packages := "python3", "bin", "-r requirements.txt"
	if p.host.OS == facts.Windows {
		python, programs = "python", "Scripts"
	}
	switch name := p.manifest.Base(); {
	case name == "environment.yml" && environment != "":
		return []string{"conda env create -f environment.yml -p ./" + environment}
	case name == "environment.yml":
		return []string{"conda env create -f environment.yml"}
	case name != "requirements.txt":
		packages = "."
	}
	if environment == "" {
		return []string{python + " -m pip install " + packages}
	}
	return []string{python + " -m venv " + environment, "./" + path.Join(environment, programs, "pip") + " install " + packages}
}

// environmentFromManifest spells the environment from the manifest's folder.
func (p project) environmentFromManifest() string {
	if p.environment.Name == "" {
		return ""
	}
	dir, up := p.manifest.Dir(), ""
	for !p.environment.Within(dir) {
		dir, up = dir.Dir(), up+"../"
	}
	return up + strings.TrimPrefix(p.environment.Name, dir.Name+"/")
}
