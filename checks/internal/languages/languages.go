// Package languages holds the checks for Python, JavaScript and PowerShell that work on one host and fail on another,
// by system, version or code page.
package languages

import (
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// All lists the checks.
var All = append(checks.AlsoInDocuments(
	powerShellBOM, codeUnixPath, codeUnsetVariable, pathListSeparator, codeOtherSystem, codeBatchFile, nodeModuleKind,
	nodeFileURL, powerShellVersion, powerShellVariable, powerShellBackslash, pythonImport, pythonPrint, pythonVersion,
), nodeVersion, powerShellStdin, powerShellOutput, powerShellFiles, pythonStdin, pythonFiles, pythonSubprocess)

// hookCode is a run of Python, JavaScript or PowerShell that a host reaches.
type hookCode struct {
	*script.Script
	subject *checks.Subject
	trace   *script.Trace
	tokens  code.Expr
	sink    checks.Report
}

// codeCheck completes a check that judges each script in the given languages, or in all three.
func codeCheck(check checks.Check, judge func(hookCode), languages ...code.Language) *checks.Check {
	check.PerSystem = true
	check.Run = func(subject *checks.Subject, report checks.Report) {
		// Hooks with the same command may share their scripts.
		judged := map[*script.Script]bool{}
		for _, trace := range subject.Traces {
			for _, s := range trace.Scripts {
				if s.Code != nil && !judged[s] && (languages == nil || slices.Contains(languages, s.Language)) && !isStrayPowerShell(subject, trace, s) {
					judged[s] = s.IsFile()
					judge(hookCode{s, subject, trace, s.Code.Tokens, report})
				}
			}
		}
	}
	return &check
}

// isStrayPowerShell marks code whose fault is that it meets PowerShell at all, or PowerShell on this system.
func isStrayPowerShell(subject *checks.Subject, trace *script.Trace, s *script.Script) bool {
	if s.Language != code.PowerShell {
		return false
	}
	onlyIfInstalled := s.Caller != nil && !s.Caller.Certain
	return s.Start == script.CommandLine && !trace.Command.PowerShell ||
		subject.Facts.OS != facts.Windows && (s.Interpreter != "pwsh" || onlyIfInstalled)
}

func (c hookCode) windows() bool { return c.subject.Facts.OS == facts.Windows }

// report files a finding at token i, which only warns when the token may not run.
func (c hookCode) report(i int, finding checks.Finding) {
	if !c.Surely(i) && finding.Status == "" {
		finding.Status = checks.Warn
	}
	if !c.IsFile() {
		finding.Key += " " + c.trace.Command.Owner.Name
	}
	if finding.At.Line == 0 {
		finding.At = c.ExprSite(c.tokens[i : i+1]).Location()
	}
	finding.Related = append(finding.Related, c.root().At.Path, c.trace.Command.Location.Path)
	c.sink(finding)
}

// crash reports what stops the script at token i.
func (c hookCode) crash(i int, key, cause string, edits ...checks.Edit) {
	c.report(i, c.stopped(key, cause, edits))
}

// unparsed reports what keeps the whole script from starting, wherever in it token i is.
func (c hookCode) unparsed(i int, key, cause string) {
	finding := c.stopped(key, cause, nil)
	finding.Status = checks.Fail
	c.report(i, finding)
}

func (c hookCode) stopped(key, cause string, edits []checks.Edit) checks.Finding {
	if c.trace.Command.FailureBlocks() {
		return checks.Finding{Key: key, Edits: edits, Severity: checks.Critical, Message: cause + ", so the hook fails and onFailure blocks the action."}
	}
	if c.trace.Guards() && c.trace.CanBlock {
		return checks.Finding{Key: key, Edits: edits, Severity: checks.Critical, Message: cause + ", so the guard fails and the call goes ahead."}
	}
	return checks.Finding{Key: key, Edits: edits, Severity: checks.High, Message: cause + ", so the script fails."}
}

func (c hookCode) rewrite(e code.Expr, text string) []checks.Edit {
	return repair.Site(c.subject, c.trace, c.ExprSite(e), text)
}

// root is the script that the process was started with.
func (c hookCode) root() *script.Script {
	s := c.Script
	for s.Start == script.Imported || s.Start == script.Sourced {
		s = s.From.Script
	}
	return s
}

// process lists the scripts that run in the same process as this one.
func (c hookCode) process() []*script.Script {
	return slices.DeleteFunc(slices.Clone(c.trace.Scripts), func(s *script.Script) bool { return s.Caller != c.Caller || s.Code == nil })
}

func (c hookCode) statement(i int) code.Expr {
	from, to := c.Code.Statement(i)
	return c.tokens[from:to]
}

// mention is a name, and the token that uses it.
type mention struct {
	name string
	at   int
}

// names lists the modules that reached code imports and the dotted names that it uses.
func (c hookCode) names() (found []mention) {
	dotted := func(e code.Expr, i int) string {
		if name, _ := e.Dotted(i); name != "" && strings.Contains(c.Code.FullName(name), ".") {
			return c.Code.FullName(name)
		}
		return ""
	}
	for i := range c.tokens {
		if !c.Reaches(i) {
			continue
		}
		for _, name := range slices.Concat(c.Code.Imports[i], namesAt(c.tokens, i, dotted)) {
			found = append(found, mention{name, i})
		}
	}
	return found
}

// namesAt lists what read makes of e[i] or, for a string, of each token of the code inside it.
func namesAt(e code.Expr, i int, read func(code.Expr, int) string) (names []string) {
	if name := read(e, i); name != "" {
		return []string{name}
	}
	for _, part := range e[i].Parts {
		for j := range part.Code {
			names = append(names, namesAt(part.Code, j, read)...)
		}
	}
	return names
}

var hostTest = textual.Lazy(`(?i)win(32|dows)|(\b|_|is)(win|mac|macos|wsl|nt)(\b|_)|platform|posix|unix|darwin|linux|version|edition|` +
	`hasattr|typeof|TYPE_CHECKING|get-command|\bha(s|ve)_|\bos\b\W*(-eq|-ne|-like|-match)`)

// asksFirst reports whether token i lies behind a test of the system or of a feature that the trace could not decide.
func (c hookCode) asksFirst(i int, feature string) bool {
	asks := func(e code.Expr) bool {
		text := ""
		for j := range e {
			text += e[j].Text + " "
		}
		return hostTest().MatchString(text) || feature != "" && e.Has(feature)
	}
	if c.Surely(i) {
		return c.statement(i).Has("hasattr", "typeof")
	}
	return slices.ContainsFunc(c.Code.Around(i), func(r *code.Region) bool {
		return r.Kind == code.Handler || asks(r.If) || slices.ContainsFunc(r.Unless, asks) || r.Kind == code.Function && hostTest().MatchString(r.Name)
	})
}

// catches reports whether the script handles a failure at token i. In Python that takes a handler wide enough.
func (c hookCode) catches(i int, exceptions ...string) bool {
	if !c.Handles(i) || c.Language != code.Python {
		return c.Handles(i)
	}
	return slices.ContainsFunc(c.process(), func(s *script.Script) bool {
		return len(s.Code.Tokens.Find("except", ":")) > 0 || s.Code.Tokens.Has(append(exceptions, "Exception", "BaseException")...)
	})
}

// provides reports whether the script does without a module or member when it is not there.
func (c hookCode) provides(i int, name string) bool {
	member := name[strings.LastIndexByte(name, '.')+1:]
	// A launcher may try the import by itself first.
	if slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool {
		return s.Start == script.Inline && s.Code != nil && s.Tolerated && len(s.CodeCalls) == 0 && s.Code.Tokens.Has(member)
	}) {
		return true
	}
	probed := c.tokens.Has("hasattr", "getattr", "find_spec") && c.Says(`"`+member+`"`, `'`+member+`'`)
	return probed || c.asksFirst(i, member) || c.catches(i, "ImportError", "ModuleNotFoundError", "AttributeError", "NameError")
}

// isOwnModule reports whether a Python module is one of the harness's files rather than the library's.
func (c hookCode) isOwnModule(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(c.process(), func(s *script.Script) bool {
		return s.Start == script.Imported && (s.File.Path.Base() == first+".py" || s.File.Path.Dir().Base() == first)
	})
}

// beside is a path in the script's own folder.
func (c hookCode) beside(name string) harness.Path { return c.File.Path.Dir().Join(name) }
