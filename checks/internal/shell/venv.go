package shell

import (
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

const (
	noBinOnWindows = "On Windows a virtual environment keeps its programs in Scripts and has no bin"
	useScripts     = "Look in the environment's Scripts folder on Windows, or start the program with uv run."
)

var inVenvBin = textual.Lazy(`(?:venv[\w.-]*|/\.?env|virtualenv|envs/[\w.-]+)/bin/[^/]+$`)

func isInVenvBin(name script.Value) bool {
	return strings.Contains(name.Text, "/bin/") && inVenvBin().MatchString(name.Text) && !strings.HasPrefix(name.Text, "/usr/")
}

// findVenvPaths is for Windows. A script that tests for the program first does not fail there: it skips its work.
func findVenvPaths(trace *script.Trace, report checks.Report) {
	for _, call := range trace.Calls {
		if isInVenvBin(call.Program) && !isOptional(trace, call) && !isTestedByName(trace, call.Program.Text) {
			finding := callFault(trace, call, "venv/bin", noBinOnWindows)
			finding.Hint = useScripts
			report(finding)
		}
	}
	for _, use := range trace.Uses {
		if use.Access == script.Test && isInVenvBin(use.File.Name) && !hasOtherSource(trace, use) {
			report(checks.Finding{
				At: use.Site.Location(), Key: "venv/bin", Severity: checks.Medium, Status: checks.Warn, Hint: useScripts,
				Message: noBinOnWindows + ", so this test always fails and the step is skipped.",
			})
		}
	}
}

// hasOtherSource reports whether a command knows of Scripts, or can get the program from outside the environment.
func hasOtherSource(trace *script.Trace, test *script.Use) bool {
	program, tester := path.Base(test.File.Name.Text), test.Site.Script
	if program == "activate" || strings.Contains(common.Source(trace), "Scripts") {
		return true
	}
	if strings.HasPrefix(program, "python") {
		return tester.Says("executable", `"python`, `'python`) && tester.Code != nil || slices.ContainsFunc(trace.Calls, func(call *script.Call) bool {
			return call.Site.Script == tester && !isInVenvBin(call.Program) && (isPython(call) || textual.Among(call.Name, "uv uvx") || call.Name == "")
		})
	}
	isProgram := func(v script.Value) bool { return path.Base(v.Text) == program && !isInVenvBin(v) }
	return slices.ContainsFunc(trace.Calls, func(call *script.Call) bool {
		return isProgram(call.Program) || !call.Builtin && slices.ContainsFunc(call.Args, isProgram)
	}) || slices.ContainsFunc(trace.Scripts, func(s *script.Script) bool { return s.Code != nil && namesAlone(s.Code.Tokens, program) })
}

// namesAlone reports whether code has a program's name as a string that is not joined to bin.
func namesAlone(e code.Expr, program string) bool {
	for i := 2; i < len(e); i++ {
		if e[i].Kind == code.String && e[i].Text == program && !strings.HasSuffix(e[i-2].Text, "bin") {
			return true
		}
	}
	return false
}
