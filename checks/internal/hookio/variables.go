package hookio

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var unsetVariable = &checks.Check{
	ID: "protocol.unset-variable", Severity: checks.High, PerSystem: true,
	Title: "Hook or status line counts on a variable that it does not get",
	Cause: "Every hook gets CLAUDE_PROJECT_DIR. A plugin's or a skill's gets its own folder as CLAUDE_PLUGIN_ROOT, a plugin's also gets " +
		"CLAUDE_PLUGIN_DATA, and four events get CLAUDE_ENV_FILE. Other names, such as PLUGIN_ROOT or CLAUDE_SKILL_DIR, are empty " +
		"unless the settings, the environment of hsync or a shell profile sets them.",
	Hint: "Set it under env in the settings, or take the value from the JSON on stdin.",
	Run:  common.EachTrace(findUnsetVariables),
}

const (
	// fromClient has the variables that the client gives a hook, or that its owner sets for the client, besides CLAUDE_CODE_*.
	fromClient    = "CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_ROOT CLAUDE_CONFIG_DIR CLAUDE_PID CLAUDE_EFFORT"
	envFileEvents = "Setup SessionStart CwdChanged FileChanged"
)

// folderName matches what other tools, and wishful thinking, call a folder that the client knows.
var folderName = textual.Lazy(`^(?:[A-Z]+_)*?(PLUGIN|EXTENSION|SKILL|PROJECT|WORKSPACE|WORKING|REPO)S?_?(?:ROOT|DIR|DIRECTORY|PATH|FOLDER|HOME)$`)

// reading is one use of a variable that has no default. below is the path that follows it, if any.
type reading struct {
	name, below string
	site        script.Site
}

// Variables lists the names that hooks and the status line may take from the client's environment.
func Variables(subject *checks.Subject) (names []string) {
	for _, trace := range subject.Traces {
		for _, r := range (hook{Trace: trace, config: trace.Command.Hook}).allReadings() {
			names = append(names, r.name)
		}
	}
	return lists.Distinct(names)
}

func (h hook) allReadings() []reading {
	if h.config == nil && h.Command.Owner.Kind != harness.StatusLineKind || h.Truncated {
		return nil
	}
	all := h.placeholders()
	for _, s := range h.Scripts {
		all = append(all, readings(s)...)
	}
	return all
}

func findUnsetVariables(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	h := hook{Trace: trace, subject: subject, config: trace.Command.Hook}
	for _, r := range h.allReadings() {
		finding, unset := h.judgeReading(r)
		if unset && !h.sets(r.name) && !h.testsFor(r.name) && !looksElsewhere(r) {
			// All the hooks of a file that name the variable are one finding.
			finding.At, finding.Key, finding.Component = r.site.Location(), r.name, h.Command.Owner
			finding.Related = []harness.Path{h.Command.Location.Path}
			report(common.ForOwner(finding))
		}
	}
}

// looksElsewhere reports whether a script tests for the file, and names it under another folder too.
func looksElsewhere(r reading) bool {
	s := r.site.Script
	return r.below != "" && s.Says("-f ", "-x ", "-e ", "||") && strings.Count(s.Source, path.Base(r.below)) > strings.Count(s.Source, r.name)
}

func (h hook) judgeReading(r reading) (finding checks.Finding, unset bool) {
	own, isPlugin := h.ownFolder()
	switch {
	case r.name == "CLAUDE_PROJECT_DIR":
		return h.judgeProjectRoot(r)
	case textual.Among(r.name, fromClient), textual.StartsWith(r.name, "CLAUDE_CODE_", "CLAUDE_PLUGIN_OPTION_"):
		return finding, false
	case h.config != nil && imagined().MatchString(r.name):
		return finding, false // The check on input has these.
	case h.config != nil && r.name == "CLAUDE_ENV_FILE":
		finding.Status, finding.Hint = checks.Warn, "Write to it from a SessionStart hook."
		finding.Message = fmt.Sprintf("CLAUDE_ENV_FILE is not set on %s, so nothing is kept.", h.config.Event)
		sets := func(other *harness.Hook) bool { return textual.Among(other.Event, envFileEvents) }
		return finding, !sets(h.config) && !h.alsoServes(r.site.Script, sets)
	case r.name == "CLAUDE_PLUGIN_DATA":
		finding.Status, finding.Hint = checks.Warn, "Name a folder of your own below $HOME."
		finding.Message = "CLAUDE_PLUGIN_DATA is set only for a plugin's hooks, so here it is empty."
		return finding, !isPlugin
	}
	onHost, known := h.subject.Facts.Variables[r.name]
	if onHost {
		return finding, false
	}
	// The client may be started in a way that sets more, so only a name for the hook's own folder is sure to be empty.
	finding.Status = checks.Warn
	finding.Message = fmt.Sprintf("The client does not set %s here, and nothing in the harness does, so it is empty.", r.name)
	kind := ""
	if match := folderName().FindStringSubmatch(r.name); match != nil {
		kind = match[1]
	}
	namesOwn := textual.Among(kind, "PLUGIN EXTENSION SKILL")
	if namesOwn && r.site.Script.Says("CLAUDE_PLUGIN_ROOT") && r.below == "" {
		return finding, false // It serves several tools.
	}
	switch user := (harness.Path{Root: harness.UserRoot, Name: "."}); {
	case own.Root != "" && (namesOwn || isPlugin && h.hasFile(own, r.below) && r.site.Script.Start == script.CommandLine):
		finding.Hint = fmt.Sprintf("Start the path from CLAUDE_PLUGIN_ROOT, which for this hook is %s.", h.subject.Harness.Show(own))
		if r.site.Script.Start == script.CommandLine || h.always(r.site) {
			finding.Status, finding.Severity = checks.Fail, checks.Critical.If(h.Guards() && r.below != "")
		}
	case namesOwn, strings.HasPrefix(r.name, "CLAUDE_") && kind == "" && h.hasFile(user, r.below):
		finding.Hint = `Start the path from "$HOME/.claude".`
	case kind != "" && (strings.HasPrefix(r.name, "CLAUDE_") || r.site.Script.Start == script.CommandLine):
		finding.Hint = "Write CLAUDE_PROJECT_DIR."
	case known && r.below != "" && r.site.Script.Start == script.CommandLine:
		finding.Message = fmt.Sprintf("Nothing on this host sets %s, so the path is only %s.", r.name, r.below)
		finding.Hint = fmt.Sprintf("Set %s under env in the settings, or in your shell's profile.", r.name)
	default:
		// Any other name may be the owner's own, and a secret is meant to come from outside.
		return finding, strings.HasPrefix(r.name, "CLAUDE_") && r.site.Script.Code == nil && !secretName().MatchString(r.name)
	}
	return finding, true
}

var secretName = textual.Lazy(`KEY|TOKEN|SECRET|WEBHOOK|URL|TOPIC`)

// judgeProjectRoot finds a plugin that looks for its own script in the project. Once there is a project, the script is
// reported as missing.
func (h hook) judgeProjectRoot(r reading) (checks.Finding, bool) {
	own, isPlugin := h.ownFolder()
	runs := slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Certain && s.File.Name.Text == script.Hole+r.below })
	return checks.Finding{
		Severity: checks.Critical.If(h.Guards()), Hint: "Write CLAUDE_PLUGIN_ROOT.",
		Message: fmt.Sprintf("CLAUDE_PROJECT_DIR is always the project's folder, and %s is in the plugin's, so it does not run.", strings.TrimPrefix(r.below, "/")),
	}, isPlugin && runs && h.hasFile(own, r.below)
}

// ownFolder is the folder of the plugin or skill that the hook comes with, if any.
func (h hook) ownFolder() (folder harness.Path, isPlugin bool) {
	if root, set := h.Command.Env["CLAUDE_PLUGIN_ROOT"]; set {
		folder = h.subject.Harness.Locate(root)
	}
	return folder, h.Command.Owner.Scope == harness.PluginScope
}

func (h hook) hasFile(folder harness.Path, below string) bool {
	if below == "" {
		return false
	}
	info := h.subject.Harness.Stat(folder.Join(below))
	return info.Presence == harness.Present && !info.Dir
}

// testsFor reports whether the hook allows for a variable being empty.
func (h hook) testsFor(name string) bool {
	return h.says("${"+name+":-", "${"+name+"-", "${"+name+":=", "${"+name+":+", "${"+name+"+", `-n "$`+name, `-z "$`+name, `-n "${`+name, `-z "${`+name,
		"-n $"+name, "-z $"+name, `-d "$`+name+`"`, `[ "$`+name+`"`, `:-$`+name, `:-${`+name, "local "+name, `"`+name+`" in `, `'`+name+`' in `)
}

var (
	pathBelow = textual.Lazy(`^"?(/[\w./-]+)`)
	// placeholder is a variable in a command line that no POSIX shell reads.
	placeholder = textual.Lazy(`\$(?:\{(?:env:)?|env:)([A-Z_]+)\b\}?`)
)

func readingAt(name string, site script.Site, after string) reading {
	r := reading{name: name, site: site}
	if match := pathBelow().FindStringSubmatch(after); match != nil {
		r.below = match[1]
	}
	return r
}

// placeholders lists the variables of a command in exec form or in PowerShell.
func (h hook) placeholders() (found []reading) {
	line := h.Scripts[0]
	if line.Language == code.Shell {
		return nil
	}
	text := strings.Join(append([]string{h.Command.Text}, h.Command.Args...), " ")
	for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		// In exec form any other name stays as written, which is reported as that.
		if name := text[at[2]:at[3]]; !h.Command.Exec || strings.HasPrefix(name, "CLAUDE_") {
			found = append(found, readingAt(name, line.Site(0, len(line.Source)), text[at[1]:]))
		}
	}
	return found
}

func readings(s *script.Script) (found []reading) {
	add := func(name string, site script.Site) { found = append(found, readingAt(name, site, s.Source[site.End:])) }
	if s.Start != script.CommandLine && !s.Says("CLAUDE_", "PLUGIN_", "SKILL_") {
		return nil
	}
	s.Walk(func(n syntax.Node) {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && p.Exp == nil && mayBeWished(s, p.Param.Value) {
			add(p.Param.Value, s.NodeSite(p))
		}
	})
	for i := 0; s.Code != nil && i < len(s.Code.Tokens); i++ {
		if name := s.Code.EnvironmentName(s.Code.Tokens, i); name != "" && mayBeWished(s, name) && s.Reaches(i) && !hasFallback(s, i) {
			add(name, s.ExprSite(s.Code.Tokens[i:i+1]))
		}
	}
	return found
}

// mayBeWished passes over the system's variables, and the many that a script file has of its own.
func mayBeWished(s *script.Script, name string) bool {
	if s.Start == script.CommandLine {
		return name == strings.ToUpper(name) && strings.Contains(name, "_") && !strings.HasPrefix(name, "XDG_")
	}
	return textual.StartsWith(name, "CLAUDE_", "PLUGIN_", "SKILL_") || strings.HasSuffix(name, "_PLUGIN_ROOT")
}

// hasFallback reports whether code may do without the variable that it reads at a token.
func hasFallback(s *script.Script, i int) bool {
	from, to := s.Code.Statement(i)
	statement := s.Code.Tokens[from:to]
	// Unless it joins a path at once, the value may be tested later.
	joins := statement.Has("join", "resolve", "Path", "join-path", "+", "/") || s.Language == code.Python && s.Code.Tokens.Is(i+3, "[")
	return !joins || !s.Surely(i) || statement.Has("||", "??", "?", "or", "if") || s.Code.Tokens.Is(i+7, ",") && s.Language == code.Python || s.Handles(i)
}
