package facts

// packageNames gives, for programs that harnesses often call, the package for winget, Homebrew and apt.
var packageNames = map[string]struct{ winget, brew, apt string }{
	"bc":                {"", "", "bc"},
	"bun":               {"Oven-sh.Bun", "oven-sh/bun/bun", ""},
	"bunx":              {"Oven-sh.Bun", "oven-sh/bun/bun", ""},
	"curl":              {"", "", "curl"},
	"deno":              {"DenoLand.Deno", "deno", ""},
	"ffmpeg":            {"Gyan.FFmpeg", "ffmpeg", "ffmpeg"},
	"gawk":              {"", "gawk", "gawk"},
	"gh":                {"GitHub.cli", "gh", "gh"},
	"git":               {"Git.Git", "git", "git"},
	"gitleaks":          {"Gitleaks.Gitleaks", "gitleaks", ""},
	"go":                {"GoLang.Go", "go", "golang-go"},
	"jq":                {"jqlang.jq", "jq", "jq"},
	"lsof":              {"", "", "lsof"},
	"make":              {"", "", "make"},
	"node":              {"OpenJS.NodeJS.LTS", "node", "nodejs"},
	"notify-send":       {"", "", "libnotify-bin"},
	"npm":               {"OpenJS.NodeJS.LTS", "node", "npm"},
	"npx":               {"OpenJS.NodeJS.LTS", "node", "npm"},
	"pwsh":              {"Microsoft.PowerShell", "powershell", ""},
	"python3":           {"", "python", "python3"},
	"rg":                {"BurntSushi.ripgrep.MSVC", "ripgrep", "ripgrep"},
	"rsync":             {"", "rsync", "rsync"},
	"ruby":              {"", "ruby", "ruby"},
	"ruff":              {"astral-sh.ruff", "ruff", ""},
	"shellcheck":        {"koalaman.shellcheck", "shellcheck", "shellcheck"},
	"shfmt":             {"mvdan.shfmt", "shfmt", "shfmt"},
	"sqlite3":           {"SQLite.SQLite", "sqlite", "sqlite3"},
	"terminal-notifier": {"", "terminal-notifier", ""},
	"tmux":              {"", "tmux", "tmux"},
	"uuidgen":           {"", "", "uuid-runtime"},
	"uv":                {"astral-sh.uv", "uv", ""},
	"uvx":               {"astral-sh.uv", "uv", ""},
	"yq":                {"MikeFarah.yq", "yq", ""},
	"zsh":               {"", "", "zsh"},
}

// InstallCommand is how a program is installed on a system, or "" if that is not known. Linux is taken to have apt.
func (o OS) InstallCommand(program string) string {
	switch names := packageNames[program]; {
	case o == Windows && names.winget != "":
		return "winget install --exact --id " + names.winget
	case o == Darwin && names.brew != "":
		return "brew install " + names.brew
	case o == Linux && names.apt != "":
		return "sudo apt install " + names.apt
	}
	return ""
}
