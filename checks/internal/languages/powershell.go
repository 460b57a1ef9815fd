package languages

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// coreCommands are the commands that Windows PowerShell 5.1 lacks, and coreParameters what it lacks of those it has.
const coreCommands = "test-json join-string get-error get-uptime remove-alias convertfrom-markdown"

var coreParameters = map[string]string{
	"convertfrom-json":  "-ashashtable -depth -noenumerate -datekind",
	"convertto-json":    "-asarray -enumsasstrings -escapehandling",
	"foreach-object":    "-parallel",
	"get-content":       "-asbytestream utf8nobom utf8bom",
	"set-content":       "-asbytestream utf8nobom utf8bom",
	"add-content":       "-asbytestream utf8nobom utf8bom",
	"out-file":          "utf8nobom utf8bom",
	"out-string":        "-nonewline",
	"split-path":        "-leafbase -extension",
	"join-path":         "-additionalchildpath",
	"select-string":     "-raw -noemphasis",
	"sort-object":       "-top -bottom -stable",
	"get-date":          "-asutc -unixtimeseconds",
	"start-process":     "-environment",
	"invoke-restmethod": "-skipcertificatecheck -skiphttperrorcheck -authentication -form -statuscodevariable -maximumretrycount",
	"invoke-webrequest": "-skipcertificatecheck -skiphttperrorcheck -authentication -form -maximumretrycount",
}

var requiresCore = textual.Lazy(`(?im)^\x{feff}?#requires\s+-(version\s+[6-9]|psedition\s+core)`)

var powerShellVersion = codeCheck(checks.Check{
	ID: "powershell.version", Severity: checks.High,
	Title: "Script needs PowerShell 7",
	Cause: "The powershell that comes with Windows is 5.1. It cannot parse ??, &&, || or a ? b : c, lacks parameters such as " +
		"-AsHashtable, takes two parts in Join-Path, and leaves $IsWindows empty.",
	Hint: "Write it the 5.1 way, or install PowerShell 7 and start the script with pwsh.",
}, findCoreOnly, code.PowerShell)

func findCoreOnly(c hookCode) {
	if c.Interpreter != "powershell" || len(c.tokens) == 0 {
		return
	}
	if at := requiresCore().FindStringIndex(c.Source); at != nil {
		finding := c.stopped("", "The script requires PowerShell 7 and Windows PowerShell 5.1 runs it", nil)
		finding.At, finding.Status = c.Site(at[0], at[1]).Location(), checks.Fail
		c.report(0, finding)
	}
	for i := range c.tokens {
		if operator := coreOperator(c, i); operator != "" {
			c.unparsed(i, "", "Windows PowerShell 5.1 cannot parse "+operator)
		}
	}
	for _, call := range c.CodeCalls {
		// The catch around a whole script hides the error and leaves the work undone.
		hasFallback := c.Handles(call.At) && slices.ContainsFunc(c.CodeCalls, func(other *script.CodeCall) bool {
			return other.Name == call.Name && coreUse(other) == ""
		})
		if use := coreUse(call); use != "" && !c.asksFirst(call.At, "") && !hasFallback {
			c.crash(call.At, "", "Windows PowerShell 5.1 has no "+use)
		}
	}
	asksOtherwise := c.tokens.Has("$psversiontable", "$psedition", "$env:os", "get-variable", "osversion", "variable:iswindows")
	for _, i := range c.tokens.Find("$iswindows") {
		if c.Reaches(i) && !asksOtherwise && !c.statement(i).Has("$null", "$false", "-or") && len(c.tokens.Find("$iswindows", "=")) == 0 {
			c.report(i, checks.Finding{
				Key: "$IsWindows", Severity: checks.Medium, Message: "Windows PowerShell 5.1 has no $IsWindows, so the script takes Windows for another system.",
				Edits: c.rewrite(c.tokens[i:i+1], `($env:OS -eq 'Windows_NT')`),
			})
		}
	}
}

func coreOperator(c hookCode, i int) string {
	e := c.tokens
	afterValue := i > 0 && !e[i].First && (e[i-1].Kind != code.Punct || e.Is(i-1, ")", "]"))
	switch {
	case e.Is(i, "&&", "||"), e.Is(i, "??") && afterValue:
		return e[i].Text
	case e.Is(i, "?") && afterValue && e[i:c.Code.End(i)].Index(":") > 0:
		return "a ? b : c"
	case slices.ContainsFunc(e[i].Parts, func(part code.Part) bool { return part.Code.Index("??") > 0 }):
		return "??"
	}
	return ""
}

// coreUse names what a command uses that only PowerShell 7 has.
func coreUse(call *script.CodeCall) string {
	if !call.Command {
		return ""
	}
	if textual.Among(call.Name, coreCommands) {
		return call.Site.Text()[:len(call.Name)]
	}
	parts := 0
	for _, arg := range call.Args {
		if word := strings.ToLower(arg[0].Text); textual.Among(word, coreParameters[call.Name]) {
			return call.Site.Script.ExprSite(arg).Text() + " for " + call.Site.Text()[:len(call.Name)]
		}
		if arg[0].Kind != code.Name || !strings.HasPrefix(arg[0].Text, "-") {
			parts++
		}
	}
	if call.Name == "join-path" && parts > 2 && call.Whole.Index(",", ">", "-erroraction", "-ea", "+") < 0 {
		return "Join-Path of more than two parts"
	}
	return ""
}

const (
	readOnlyVariables = "$pid $home $host $pshome $psversiontable $psedition $psculture $executioncontext $shellid $true $false"
	coreVariables     = "$iswindows $islinux $ismacos $iscoreclr"
)

var powerShellVariable = codeCheck(checks.Check{
	ID: "powershell.automatic-variable", Severity: checks.High,
	Title: "Script uses a variable that belongs to PowerShell",
	Cause: "Assigning to $pid, $home or $host is an error, and the variable keeps its own value. A script run with -File " +
		"that names $input has its stdin read for it in advance, so [Console]::In finds nothing. One with [CmdletBinding()] " +
		"gets nothing in $input.",
	Hint: "Give the variable another name, and read stdin with a StreamReader on [Console]::OpenStandardInput().",
}, findAutomaticVariables, code.PowerShell)

func findAutomaticVariables(c hookCode) {
	for i := range c.tokens {
		name := c.tokens[i].Text
		assigned := c.tokens.Is(i+1, "=") || c.tokens.Is(i+1, "in") && c.tokens.Is(i-2, "foreach")
		if !assigned || c.tokens[i].Kind != code.Name || !c.Reaches(i) {
			continue
		}
		readOnly := textual.Among(name, readOnlyVariables) || name == "$error" && !c.Code.Inside(i, code.Function) ||
			c.Interpreter == "pwsh" && textual.Among(name, coreVariables) && c.Surely(i)
		if readOnly {
			c.report(i, checks.Finding{Key: name, Message: fmt.Sprintf("%s is read-only, so the assignment fails and the script goes on with the wrong value or stops.", name)})
		}
	}
	uses := slices.DeleteFunc(c.tokens.Find("$input"), func(i int) bool { return c.Code.Inside(i, code.Function) })
	if len(uses) == 0 || !c.IsFile() || c.Caller == nil || c.Caller.PowerShell == nil || c.Caller.PowerShell.Script != c.Script {
		return
	}
	first := uses[0]
	overwritten := c.tokens.Is(first+1, "=") && len(c.statement(first).Find("$input")) == 1
	switch readsConsole := len(c.tokens.Find("::", "in")) > 0 || c.tokens.Has("openstandardinput"); {
	case overwritten && readsConsole:
		finding := c.stopped("$input", "Naming $input makes PowerShell take stdin before the script can read it", nil)
		if !c.tokens.Has("$hookinput") {
			finding.Edits = replaceInput(c, "$hookInput")
		}
		c.report(first, finding)
	case readsConsole && !slices.ContainsFunc(uses, func(i int) bool { return !c.Code.Inside(i, code.Handler) }):
		// Reading nothing throws nothing, so the handler never runs. PowerShell looks only for the variable's own name.
		finding := c.stopped("$input", "Naming $input, even in a catch, makes PowerShell take stdin before the script can read it", replaceInput(c, "(Get-Variable input -ValueOnly)"))
		finding.Status = checks.Fail
		c.report(first, finding)
	case !overwritten && !readsConsole && c.tokens.Has("cmdletbinding") && !c.tokens.Has("valuefrompipeline") && !c.tokens.Has("function"):
		c.crash(first, "$input", "With [CmdletBinding()] nothing arrives in $input")
	}
}

var inputVariable = textual.Lazy(`(?im)^[^#\n]*?\$\{?input\b`)

// replaceInput puts text in place of each $input. It gives nothing when one stands in a function or a string.
func replaceInput(c hookCode, text string) (edits []checks.Edit) {
	rest := []byte(c.Source)
	for _, i := range c.tokens.Find("$input") {
		if c.Code.Inside(i, code.Function) {
			return nil
		}
		edits = append(edits, c.rewrite(c.tokens[i:i+1], text)...)
		rest[c.tokens[i].Start] = ' '
	}
	if inputVariable().Match(rest) {
		return nil
	}
	return edits
}

var powerShellBackslash = codeCheck(checks.Check{
	ID: "powershell.backslash", Severity: checks.Medium,
	Title: "PowerShell script knows only backslashes",
	Cause: "PowerShell's own commands take either separator on every system. .NET methods do not, and neither does a " +
		"pattern that is tested against a path from the client, which has forward slashes on macOS and Linux.",
	Hint: `Build paths with Join-Path, and match [\\/] or replace one separator with the other first.`,
}, findBackslashLogic, code.PowerShell)

var backslashPattern = textual.Lazy(`(^|[^\\])\\\\(\\\.|\w)`)

func findBackslashLogic(c hookCode) {
	if c.windows() {
		return
	}
	knowsSlash := slices.ContainsFunc(c.tokens, func(t code.Token) bool {
		return t.Kind == code.String && (t.Text == "/" || strings.Contains(t.Text, "*/") || strings.Contains(t.Text, `\/`) || strings.Contains(t.Text, `/\`))
	})
	for i := range c.tokens {
		text := c.tokens[i].Text
		if c.tokens[i].Kind != code.String || !strings.Contains(text, `\`) || strings.Contains(text, "/") || !c.Reaches(i) {
			continue
		}
		opened := c.tokens.Is(i-1, "(") && c.tokens.Is(i-3, "::") && c.tokens.Is(i-5, "io.file", "system.io.file", "io.directory", "system.io.directory")
		tested := c.tokens.Is(i-1, "-like", "-notlike") || c.tokens.Is(i-2, "split", "endswith", "contains") && c.tokens.Is(i-1, "(") ||
			c.tokens.Is(i-1, "-split") && text == `\\` || c.tokens.Is(i-1, "-match", "-notmatch") && backslashPattern().MatchString(text)
		switch {
		case !opened && !tested || c.asksFirst(i, ""):
		case opened:
			c.report(i, checks.Finding{Key: text, Message: "Outside Windows .NET takes a backslash for part of the file's name, so this is another file."})
		case !knowsSlash && c.tokens.Has("file_path", "cwd", "transcript_path") && !c.tokens.Has("command"):
			c.report(i, checks.Finding{
				Severity: checks.Critical.If(c.trace.Guards() && c.trace.CanBlock),
				Message:  "The path has forward slashes outside Windows, so this test for a backslash never matches.",
			})
		}
	}
}
