package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/charset"
	"hsync/internal/textual"
)

var shellCRLF = &checks.Check{
	ID: "shell.crlf", Severity: checks.High, PerSystem: true,
	Title: "Script has Windows line endings",
	Cause: "On macOS and Linux a shell takes the carriage return as part of each line's last word, and a #! line that ends " +
		"in one names no interpreter. Git on Windows often adds them at checkout, and Git Bash does not mind them.",
	Hint: "Save the file with LF line endings. In a git repository, add \"* text=auto eol=lf\" to .gitattributes.",
	Run:  eachCommand(common.EachScript(findCarriageReturns)),
}

// harmfulReturn is the offset of the first carriage return that breaks a script, or -1.
func harmfulReturn(s *script.Script) int {
	offset := 0
	for line := range strings.Lines(s.Source) {
		shebang := offset == 0 && s.Start == script.Direct && strings.HasPrefix(line, "#!")
		isCode := s.Language == code.Shell && !strings.HasPrefix(strings.TrimSpace(line), "#")
		offset += len(line)
		if strings.HasSuffix(line, "\r\n") && (shebang || isCode && !inQuotedText(s, offset-2)) {
			return offset - 2
		}
	}
	return -1
}

// inQuotedText reports whether an offset lies in a string of a file whose other lines end plainly.
func inQuotedText(s *script.Script, offset int) bool {
	if s.Shell == nil || strings.Count(s.Source, "\r\n") == strings.Count(s.Source, "\n") {
		return false
	}
	for n := range syntax.Preorder(s.Shell) {
		if word, ok := n.(*syntax.Word); ok && int(word.Pos().Offset()) < offset && offset+1 < int(word.End().Offset()) {
			return true
		}
	}
	return false
}

func findCarriageReturns(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	if subject.Facts.OS == facts.Windows || !s.IsFile() || s.File.Name.Ext() == ".cmd" {
		return
	}
	at := harmfulReturn(s)
	if at < 0 || isUTF16(subject, s) {
		return
	}
	severity, loss := lostScript(trace, s)
	if s.Start != script.Direct {
		loss = "the shell misreads its commands"
	}
	if trace.Guards() && s.Start != script.Direct {
		severity, loss = checks.Critical, loss+" and the guard blocks everything or nothing"
	}
	report(checks.Finding{
		At: s.Site(at, at).Location(), Severity: severity, Message: "Its lines end in CRLF, so " + loss + ".",
		Edits: repair.Site(subject, trace, s.Site(0, len(s.Source)), strings.ReplaceAll(s.Source, "\r\n", "\n")),
	})
}

func isUTF16(subject *checks.Subject, s *script.Script) bool {
	data, _ := subject.Harness.ReadFile(s.File.Path) // One that cannot be read has no mark.
	return charset.MarkOf(data).IsUTF16()
}

var shellFirstLine = &checks.Check{
	ID: "shell.first-line", Severity: checks.High, PerSystem: true,
	Title: "Script's first line is unusable",
	Cause: "A file that is run by its own name must have #! as its first two bytes, or the shell reads it, whatever its " +
		"language. A byte order mark hides the #!, and a shell takes the mark for part of a command. No shell reads UTF-16.",
	Hint: "Save the file as UTF-8 without a byte order mark, with the #! line first.",
	Run:  eachCommand(common.EachScript(findBadFirstLines)),
}

var envWithWords = textual.Lazy(`^#! ?/usr/bin/env +[^-\s]\S* +\S`)

func findBadFirstLines(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	startedByCode := s.Start == script.Direct && s.From.Script.Code != nil
	if !s.IsFile() || s.Source == "" || s.Start != script.Direct && s.Language != code.Shell || startedByCode {
		return
	}
	severity, loss := lostScript(trace, s)
	finding := checks.Finding{At: s.At, Severity: severity, Related: []harness.Path{s.From.Location().Path}}
	rest, marked := strings.CutPrefix(s.Source, charset.BOM)
	switch {
	case isUTF16(subject, s):
		finding.Message = "The file is saved as UTF-16, so " + loss + "."
		finding.Edits = repair.Whole(subject, s, strings.ReplaceAll(rest, "\r\n", "\n"))
	case s.Start == script.Direct && !strings.HasPrefix(rest, "#!") && s.Language != code.Shell && s.Language != "":
		finding.Message = "The file is run by name and has no #! line, so it is not given to its interpreter and " + loss + "."
		finding.Hint = "Name the interpreter in the command, or make a #! line the file's first."
	case s.Start == script.Direct && subject.Facts.OS == facts.Linux && envWithWords().MatchString(s.Source):
		finding.Message = "Linux gives env the rest of the #! line as one word, which names no program, so " + loss + "."
		finding.Hint = "Write #!/usr/bin/env -S, which splits the line."
	case !marked:
		return
	case s.Start == script.Direct:
		finding.Message = "A byte order mark hides the #! line, so the file is read by whichever shell starts it."
		finding.Edits = repair.Site(subject, trace, s.Site(0, len(s.Source)-len(rest)), "")
	default:
		finding.Message = "The shell takes the byte order mark for part of a command, so the first line fails on every run."
		finding.Edits = repair.Site(subject, trace, s.Site(0, len(s.Source)-len(rest)), "")
		finding.Severity = checks.Medium
		if strings.HasPrefix(rest, "#") {
			finding.Severity, finding.Status = checks.Low, checks.Warn
		}
	}
	if harmfulReturn(s) >= 0 && !isUTF16(subject, s) {
		finding.Edits = nil // they would overlap those of shell.crlf
	}
	report(finding)
}

var shellNotExecutable = &checks.Check{
	ID: "shell.not-executable", Severity: checks.High, PerSystem: true,
	Title: "Script has lost its execute bit",
	Cause: "On macOS and Linux a file that is run by its own name needs the execute bit. Windows keeps none, and zip files " +
		"and some sync tools drop it. The shell then exits 126, which blocks nothing.",
	Hint: "Run chmod +x on the file, or name its interpreter in the command.",
	Run:  eachCommand(common.EachScript(findLostExecuteBits)),
}

func findLostExecuteBits(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	file := s.File
	if subject.Facts.OS == facts.Windows || s.Start != script.Direct || file.Presence != harness.Present || file.Dir ||
		!file.ExecutableKnown || file.Executable || textual.Among(file.Name.Ext(), ".ps1 .exe .bat") || makesExecutable(trace, s) ||
		file.Name.Ext() == ".cmd" && s.Language != code.Shell {
		return
	}
	severity, loss := lostScript(trace, s)
	report(checks.Finding{
		At: harness.Location{Path: file.Path}, Related: []harness.Path{s.From.Location().Path}, Severity: severity,
		Message:  "The file is run by name and is not executable, so " + loss + ".",
		Evidence: subject.Harness.Line(s.From.Location()),
		Edits:    []checks.Edit{{Path: file.Path, MakeExecutable: true}},
	})
}

// makesExecutable reports whether the command mends the mode itself, or also hands the file to an interpreter.
func makesExecutable(trace *script.Trace, s *script.Script) bool {
	return slices.ContainsFunc(trace.Uses, func(u *script.Use) bool {
		return strings.HasPrefix(u.Site.Text(), "chmod") && (u.File.Path == s.File.Path || u.File.Folder == s.File.Path.Dir())
	}) || slices.ContainsFunc(trace.Scripts, func(other *script.Script) bool {
		return other.Start == script.Interpreted && other.File.Path == s.File.Path
	})
}

var shellSyntax = &checks.Check{
	ID: "shell.syntax", Severity: checks.High, PerSystem: true,
	Title: "Shell syntax error",
	Cause: "A shell that meets a syntax error exits 2, which the client takes for a decision to block. A command line is " +
		"read by a POSIX shell even on Windows, unless the hook has \"shell\": \"powershell\".",
	Hint: "Correct the line. bash -n FILE shows the error without running anything.",
	Run:  eachCommand(common.EachScript(findSyntaxErrors)),
}

var readsAsPowerShell = textual.Lazy(`^\s*& |\$env:|\b(Get|Set|New|Test|Write|Add)-[A-Z]|\]::`)

func findSyntaxErrors(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	var refused syntax.ParseError
	if trace.Command.Way == harness.Quoted && !s.IsFile() {
		return // skill.inline-example reports it.
	}
	if !s.Malformed() || !errors.As(s.SyntaxError, &refused) || subject.Facts.OS != facts.Windows && s.IsFile() && harmfulReturn(s) >= 0 {
		return
	}
	at := int(refused.Pos.Offset())
	severity, loss := stoppedShell(trace)
	finding := checks.Finding{
		At: s.Site(at, at).Location(), Key: keyIn(trace, s, ""), Severity: severity,
		Message: "The shell cannot read this (" + refused.Text + "), so " + loss + ".",
	}
	if !s.IsFile() && readsAsPowerShell().MatchString(s.Source) {
		finding.Hint = movePowerShell
	} else if found := escapedApostrophe().FindAllStringSubmatchIndex(s.Source, -1); s.Start == script.CommandLine && len(found) == 1 {
		finding.Edits = repair.Patch(subject, trace, repair.Change{Site: s.Site(found[0][2], found[0][3]), Text: `'\''`})
	}
	report(finding)
}

// escapedApostrophe stands inside a word between single quotes, where a backslash protects nothing.
var escapedApostrophe = textual.Lazy(`[\s=]'[^'"]*\w(\\')\w[^'"]*'(?:\s|$)`)
