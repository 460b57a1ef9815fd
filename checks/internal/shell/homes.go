package shell

import (
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/scripts"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var pathForeignHome = &checks.Check{
	ID: "path.foreign-home", Severity: checks.High, PerSystem: true,
	Title: "One machine's home folder is written into a path",
	Cause: "The home folder differs between systems and accounts, so a path that spells it out works on one machine only. " +
		"So does a folder under projects/, which the client names after the project's whole path.",
	Hint: "Start the path from the home that the host supplies: \"$HOME\" in a shell, Path.home() or os.homedir() in code.",
	Run:  withAnyInterpreter(findForeignHomes),
}

const slugHint = "The folder under projects/ has another name on each host. Take it from the hook's transcript_path, " +
	"or set autoMemoryDirectory to a folder below ~/ and name that."

func findForeignHomes(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	findHomesInJSON(subject, trace, report)
	for _, use := range pathUses(trace) {
		if use.optional || use.Name.Eaten {
			continue
		}
		var finding checks.Finding
		switch slug := homeInSlug(use.Name.Text); {
		case isForeignHome(subject, use):
			finding = foreignHome(subject, trace, use)
		case isForeignSlug(subject, slug):
			finding = use.finding(trace, "")
			finding.Severity, finding.Status, finding.Hint = checks.Medium, checks.Warn, slugHint
			finding.Message = "projects/" + slug + "… is named after another machine's home, so the client keeps nothing in it here."
		default:
			continue
		}
		if !isForOtherMachine(trace, use) {
			report(finding)
		}
	}
}

func isForeignHome(subject *checks.Subject, use pathUse) bool {
	host, home := subject.Facts, use.OtherHome
	// A profile stands for any machine of its kind, the one that owns this home included.
	owned := home == use.Name.WrittenHome() || home == script.OriginHome(subject.Harness)
	// A bare /home/name handed to some program is as likely to be a route as a folder.
	bare := use.tolerated && !use.runs && len(use.Name.Text) == len(home)
	return home != "" && !bare && (!host.Stock || !owned || systemOf(home) != host.OS) && !script.IsOwnHome(subject.Harness, host, home)
}

func foreignHome(subject *checks.Subject, trace *script.Trace, use pathUse) checks.Finding {
	home := use.OtherHome
	below := use.Name.Text[len(home):]
	finding := use.finding(trace, home+" is another machine's home")
	switch {
	case !use.Misspelt:
		finding.Severity = checks.High
		finding.Message = home + " is not this host's home, so the command depends on a file outside its harness."
		if !use.runs || !hasOwnCopy(subject, below) {
			finding.Severity, finding.Status = checks.Medium, checks.Warn
		}
	case isRewrittenBySync(subject, use):
		finding = use.finding(trace, "hsync sync gives each host its own home in place of "+home+", but git or a plain copy does not")
		finding.Severity, finding.Status = checks.Medium, checks.Warn
	}
	switch {
	case homeInSlug(below) != "":
		finding.Hint = slugHint
	case trace.Command.Exec && use.written.Script.Start == script.CommandLine:
		finding.Hint = scripts.HowToNameHome(trace.Command)
	}
	finding.Edits = rehome(subject, trace, use, home)
	return finding
}

// isRewrittenBySync reports whether a profile is shown a path that a real host would get in its own spelling: one
// that the user's settings start from their owner's home, and that leads into the harness.
func isRewrittenBySync(subject *checks.Subject, use pathUse) bool {
	home := slashed(use.OtherHome)
	below := slashed(use.Name.Text[len(home):])
	inSettings := use.written.Location().Path == harness.Path{Root: harness.UserRoot, Name: "settings.json"}
	return subject.Facts.Stock && inSettings && isOriginHome(subject, home) && homeInSlug(below) == "" &&
		strings.HasPrefix(below, "/.claude/") && (!use.runs || hasOwnCopy(subject, below))
}

// isOriginHome reports whether a home is that of the machine that the harness lies on.
func isOriginHome(subject *checks.Subject, home string) bool {
	origin := script.OriginHome(subject.Harness)
	if m := gitBashDrive().FindStringSubmatch(home); m != nil {
		home = m[1] + ":" + m[2]
	}
	return origin != "" && (origin == home || systemOf(origin) == facts.Windows && strings.EqualFold(origin, slashed(home)))
}

var gitBashDrive = textual.Lazy(`^/([a-z])(/.*)`)

const reachOtherMachines = "ssh docker podman kubectl wsl adb"

// isForOtherMachine reports whether a path is handed to a program that looks for it on a server, in a container or in WSL.
func isForOtherMachine(trace *script.Trace, use pathUse) bool {
	return !use.runs && slices.ContainsFunc(trace.Calls, func(call *script.Call) bool {
		if call.Site != use.site || !textual.Among(common.BareName(call), reachOtherMachines) {
			return false
		}
		at := slices.IndexFunc(call.Args, func(arg script.Value) bool { return arg.Text == use.Name.Text })
		return at == 0 || at > 0 && !textual.Among(call.Args[at-1].Text, "-i -F -f -v --volume --file --env-file --kubeconfig build cp push")
	})
}

var projectSlug = textual.Lazy(`\.claude/projects/((?:[A-Za-z]--Users|-Users|-home)-[A-Za-z0-9][\w.-]*)`)

// homeInSlug is the name of a path's folder under projects/, when that starts with a home.
func homeInSlug(name string) string {
	if !strings.Contains(name, "projects") {
		return ""
	}
	if m := projectSlug().FindStringSubmatch(slashed(name)); m != nil {
		return m[1]
	}
	return ""
}

func isForeignSlug(subject *checks.Subject, slug string) bool {
	host := subject.Facts
	own := strings.ToLower(harness.Slug(host.Home))
	switch slug = strings.ToLower(slug); {
	case slug == "":
		return false
	case !host.Stock:
		return !strings.HasPrefix(slug+"-", own+"-")
	case host.OS == facts.Windows:
		return slug[0] == '-'
	}
	return !strings.HasPrefix(slug, own[:len("-home")])
}

// hasOwnCopy reports whether the harness has the file that a path names below another home.
func hasOwnCopy(subject *checks.Subject, below string) bool {
	name, ok := strings.CutPrefix(slashed(below), "/.claude/")
	return ok && subject.Harness.Stat(harness.Path{Root: harness.UserRoot, Name: name}).Presence == harness.Present
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func systemOf(home string) facts.OS {
	switch {
	case textual.StartsWith(home, "/Users/", "/Volumes/", "/private/", "/var/folders/"):
		return facts.Darwin
	case !strings.HasPrefix(home, "/") || strings.HasPrefix(home, "/cygdrive/") || strings.Index(home[1:], "/") == 1:
		return facts.Windows
	}
	return facts.Linux
}
