package shell

import (
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// pathUse is a path that a command runs, opens or hands to a program.
type pathUse struct {
	script.Target
	// site is where it is used, and written where its text stands.
	site, written script.Site
	// runs is set for a script or program that nothing stands in for, and optional for a path that may be absent.
	runs, optional bool
	// tolerated is set when a failure to use it is passed over.
	tolerated bool
}

func pathUses(trace *script.Trace) []pathUse {
	uses := make([]pathUse, 0, len(trace.Scripts)+len(trace.Uses))
	add := func(file script.Target, site script.Site, runs, optional, tolerated bool) {
		written := file.Name.Site
		if written.Script == nil {
			written = site
		}
		uses = append(uses, pathUse{file, site, written, runs, optional, tolerated})
	}
	for _, s := range trace.Scripts {
		if s.IsFile() && (s.Caller == nil || s.Caller.Tool.State != facts.Absent || s.Start == script.Direct || s.Language != code.PowerShell) {
			add(s.File, s.From, true, s.Guarded || trace.Replaced(s), s.Tolerated && s.Start == script.Sourced)
		}
	}
	for _, call := range trace.Calls {
		if !call.Probe && (call.Program.Eaten || call.Program.WrittenHome() != "") {
			program := script.Target{Name: call.Program, Misspelt: call.Tool.State != facts.Works}
			if program.Misspelt {
				program.OtherHome = call.Program.WrittenHome()
			}
			add(program, call.Site, true, call.Tolerated && !call.Decides, call.Tolerated)
		}
	}
	for _, use := range trace.Uses {
		if use.Access != script.Test {
			add(use.File, use.Site, false, use.Guarded, use.Tolerated || use.Access == script.Pass)
		}
	}
	return uses
}

func (u pathUse) finding(trace *script.Trace, cause string) checks.Finding {
	severity, loss := checks.Medium, "the file is not found"
	if u.runs {
		severity, loss = common.LostHook(trace)
	}
	key := u.written.Text()
	if trace.Command.Exec && u.written.Script.Start == script.CommandLine {
		key = u.Name.String()
	}
	return checks.Finding{
		At: u.written.Location(), Key: key, Related: []harness.Path{u.site.Location().Path}, Severity: severity,
		Message: cause + ", so " + loss + ".",
	}
}

var pathBackslash = &checks.Check{
	ID: "path.backslash", Severity: checks.High, PerSystem: true,
	Title: "Backslashes in a path",
	Cause: "A POSIX shell, Git Bash included, removes unquoted backslashes. Quoted ones survive, and separate " +
		"folders only on Windows. Forward slashes work everywhere.",
	Hint: "Write the path with forward slashes, starting from $HOME.",
	Run:  eachCommand(findBackslashes),
}

// looksLikePath tells a path with backslashes from a regular expression or a message with escapes.
var looksLikePath = textual.Lazy(`(?i)\b[a-z]:\\|\.claude\\|\\[\w-]+\.(sh|bash|py|[mc]?js|ts|ps1|exe|cmd|bat|json|md|txt|log)\b`)

func findBackslashes(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, use := range pathUses(trace) {
		name := use.Name
		var finding checks.Finding
		switch {
		case use.site.Script.Code == nil && (cmdVariable().MatchString(use.written.Text()) || envDrive().MatchString(use.written.Text())):
			continue // shell.windows-syntax reports the first fault in such a path
		case name.Eaten && looksLikePath().MatchString(use.written.Text()):
			finding = use.finding(trace, "The shell removes the backslashes from "+use.written.Text())
		case use.Misspelt && !use.optional && name.WrittenHome() == "" && looksLikePath().MatchString(name.Text):
			finding = use.finding(trace, "Backslashes do not separate folders outside Windows")
			if drive, _, found := strings.Cut(name.Text, `:\`); found && len(drive) == 1 {
				finding = use.finding(trace, "Only Windows has a drive "+drive+": and backslashes between folders")
				finding.Hint = "Write the path with forward slashes, from ${HOME} or, in a plugin, from ${CLAUDE_PLUGIN_ROOT}."
			}
			if !strings.Contains(use.written.Text(), `\`) {
				finding.At = use.site.Location()
			}
		default:
			continue
		}
		finding.Edits = respell(subject, trace, use)
		report(finding)
	}
}

var plainPath = textual.Lazy(`^(?:~|\$\w+|\$\{\w+\})?[\pL\pN_ .:/@-]*$`)

// respell rewrites a shell word that is nothing but a path: quoted, and with forward slashes.
func respell(subject *checks.Subject, trace *script.Trace, use pathUse) []checks.Edit {
	word := use.written
	name, plain := plainWord(word.Text())
	if !plain || !inShell(word) {
		return nil
	}
	if home := (script.Value{Text: name}).WrittenHome(); home != "" {
		if use.Name.Eaten {
			use.Name.Text, use.Name.Origin = name, script.Written
		}
		return rehome(subject, trace, use, home)
	}
	if rest, fromHome := strings.CutPrefix(name, "~/"); fromHome {
		name = "$HOME/" + rest
	}
	if name = `"` + name + `"`; name == word.Text() {
		return nil
	}
	return repair.Site(subject, trace, word, name)
}

var unquoting = strings.NewReplacer(`"`, "", `'`, "", `\ `, " ", `\\`, "/", `\`, "/")

// plainWord is the path that a shell word was meant to be, if the word is nothing else.
func plainWord(written string) (name string, plain bool) {
	name = unquoting.Replace(written)
	return name, plainPath().MatchString(name) && !strings.HasPrefix(written, "'$")
}

var pathUnquoted = &checks.Check{
	ID: "path.unquoted", Severity: checks.High, PerSystem: true,
	Title: "Unquoted path splits at a space",
	Cause: "A shell cuts an unquoted $HOME or $CLAUDE_PROJECT_DIR at each space, and many Windows accounts and " +
		"project folders have one in their name.",
	Hint: "Put the path in double quotes.",
	Run:  gathered(findSplitPaths, habit),
}

// splitsElsewhere reports whether a hook's own command line starts a script from a folder that it does not quote.
func splitsElsewhere(trace *script.Trace, use pathUse) bool {
	return use.Name.Unquoted && use.runs && trace.Command.Hook != nil && use.site.Script.Start == script.CommandLine &&
		(use.Name.Origin == script.Home || use.Name.Origin == script.ProjectDir)
}

func findSplitPaths(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	for _, call := range trace.Calls {
		if subject.Facts.OS == facts.Windows && strings.HasSuffix(call.Program.Text, "/Program") && len(call.Args) > 0 && strings.HasPrefix(call.Args[0].Text, "Files") {
			report(callFault(trace, call, keyIn(trace, call.Site.Script, "Program Files"), "The path is cut at the space in Program Files"))
		}
	}
	for _, use := range pathUses(trace) {
		if !use.Name.Splits && !splitsElsewhere(trace, use) || use.Misspelt || use.Presence == harness.Missing && use.runs {
			continue
		}
		finding := use.finding(trace, "The folder has a space in its name here and the path is not quoted")
		finding.At, finding.Key = use.site.Location(), use.site.Text()
		if !use.Name.Splits {
			finding.Key, finding.Severity, finding.Status = "", checks.Low, checks.Warn
			finding.Message = "Hooks here leave a script's path unquoted, and will not run where its folder has a space in its name."
		}
		if use.written.Script == use.site.Script && use.written.Start >= use.site.Start && use.written.End <= use.site.End {
			finding.Edits = respell(subject, trace, use)
		}
		report(finding)
	}
}
