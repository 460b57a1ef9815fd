package languages

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

const (
	unixDevices = "/dev/stdin /dev/fd/0 /dev/stdout /dev/stderr /dev/null /dev/tty /dev/urandom"
	// fileFunctions open a file or a folder, and pathFunctions put its name together.
	fileFunctions = "open openSync read_text write_text read_bytes write_bytes touch readFileSync readFile writeFileSync writeFile " +
		"appendFileSync appendFile createReadStream createWriteStream FileHandler basicConfig connect mkdir mkdtempSync mkstemp " +
		"NamedTemporaryFile get-content set-content add-content out-file readalltext writealltext appendalltext"
	pathFunctions = "Path join resolve join-path"
)

var codeUnixPath = codeCheck(checks.Check{
	ID: "code.unix-path", Severity: checks.High,
	Title: "Script opens a Unix path on Windows",
	Cause: "Only Git Bash's own programs know /tmp and /dev. Python, Node and PowerShell take /tmp for C:\\tmp, which Windows " +
		"does not have, and so does the cmd.exe that runs their shell commands.",
	Hint: "Use tempfile.gettempdir(), os.tmpdir() or [IO.Path]::GetTempPath(), and the standard streams in place of /dev.",
}, func(c hookCode) {
	if c.windows() {
		findUnixPaths(c)
		findUnixRedirects(c)
	}
})

func findUnixPaths(c hookCode) {
	for i := range c.tokens {
		name := c.tokens[i].Text
		if c.tokens[i].Kind != code.String || !strings.HasPrefix(name, "/") || !c.Reaches(i) {
			continue
		}
		folder := tempFolder(name)
		if strings.HasSuffix(name, ".sock") || folder == "" && !textual.Among(name, unixDevices) || !opens(c, i) || c.asksFirst(i, "") {
			continue
		}
		switch {
		case folder != "" && makesFolder(c, folder):
		case folder != "":
			c.report(i, checks.Finding{
				Key: folder, Severity: checks.Medium, Status: checks.Warn,
				Message: fmt.Sprintf("On Windows the script takes %s for C:%s, which is not there unless someone made it.", folder, strings.ReplaceAll(folder, "/", `\`)),
			})
		case name == "/dev/stdin" || name == "/dev/fd/0":
			if !c.Handles(i) || !c.Says("process.stdin", "sys.stdin", "Sync(0") {
				c.crash(i, name, "Windows has no "+name, stdinDescriptor(c, i)...)
			}
		case !c.Handles(i):
			c.crash(i, name, "Windows has no "+name)
		}
	}
}

func tempFolder(name string) string {
	return lists.Find([]string{"/tmp", "/var/tmp", "/private/tmp", "/var/log"}, func(folder string) bool { return realpath.InFolder(name, folder) })
}

func stdinDescriptor(c hookCode, i int) []checks.Edit {
	if c.tokens.Is(i-2, "readFileSync", "open") && c.tokens.Is(i-1, "(") {
		return c.rewrite(c.tokens[i:i+1], "0")
	}
	return nil
}

// opens reports whether the string at i names a file that the script opens, rather than one that it compares with.
func opens(c hookCode, i int) bool {
	site := c.ExprSite(c.tokens[i : i+1])
	if c.tokens.Is(i-1, "||", "??", "or", "else") {
		return false
	}
	if c.Language == code.PowerShell && c.tokens.Is(i-1, ">", ">>") {
		return true
	}
	opensAny, named := false, c.tokens.Is(i-1, "=", "return")
	for _, call := range c.CodeCalls {
		method := call.Method()
		direct := slices.ContainsFunc(call.Args, func(arg code.Expr) bool { return len(arg) > 0 && arg[0].Start == site.Start })
		if textual.Among(method, fileFunctions) {
			opensAny = true
			if direct {
				return true
			}
		}
		named = named || direct && textual.Among(method, pathFunctions)
	}
	isFile := strings.Count(strings.TrimSuffix(site.Text(), "/"+site.Text()[:1]), "/") > 1 || c.tokens.Is(i+1, ",") || c.tokens.Is(i+2, "/")
	// The name of a device is as often a label, as in a diff, so it must be seen to reach a file's place.
	isFile = isFile && (!textual.Among(c.tokens[i].Text, unixDevices) || c.tokens.Is(i-1, "return"))
	return named && (opensAny && isFile || slices.ContainsFunc(c.trace.Uses, func(use *script.Use) bool {
		return use.Site.Script == c.Script && use.Access != script.Test && strings.HasPrefix(use.File.Name.Text, c.tokens[i].Text)
	}))
}

// makesFolder reports whether the script may create the folder with its parents, after which C:\tmp serves.
func makesFolder(c hookCode, folder string) bool {
	return slices.ContainsFunc(c.CodeCalls, func(call *script.CodeCall) bool {
		deep := textual.Among(call.Method(), "makedirs new-item") || strings.HasPrefix(call.Method(), "mkdir") && call.Whole.Has("recursive", "parents")
		return deep && slices.ContainsFunc(append([]script.Value{call.On}, call.Values...), func(v script.Value) bool {
			return strings.HasPrefix(v.Text, folder)
		}) || deep && call.Whole.Has("dirname", "parent") && call.On.Origin == script.Written
	})
}

// findUnixRedirects looks at the command lines that Python and Node hand to cmd.exe.
func findUnixRedirects(c hookCode) {
	for _, call := range c.CodeCalls {
		shell := call.Keywords["shell"]
		viaCmd := textual.Among(call.Name, "os.system os.popen subprocess.getoutput exec cp.exec child_process.exec") && shell == nil ||
			call.Method() == "execSync" && shell == nil || shell.Is(0, "True", "true") && call.Keywords["executable"] == nil
		if !viaCmd || len(call.Values) == 0 || c.asksFirst(call.At, "") || c.Interpreter == "bun" {
			continue
		}
		line := call.Values[0].Text
		if strings.Contains(strings.ReplaceAll(line, "> ", ">"), ">/dev/null") && !strings.Contains(line, "sh -") {
			c.report(call.At, checks.Finding{
				Key: "/dev/null", Severity: checks.Medium,
				Message: "On Windows cmd.exe runs this command line, finds no /dev/null and does not start the program.",
				Hint:    "Drop the redirect, and discard the output with the call's own stdio or stderr option.",
			})
		}
	}
}

// systemVariables lists the environment variables that only some systems set, and what stands in for each.
var systemVariables = []struct {
	names, instead string
	systems        []facts.OS
}{
	{"HOME", "USERPROFILE", []facts.OS{facts.Darwin, facts.Linux}},
	{"USER LOGNAME", "USERNAME", []facts.OS{facts.Darwin, facts.Linux}},
	{"TMPDIR", "TEMP", []facts.OS{facts.Darwin}},
	{"USERPROFILE HOMEPATH APPDATA LOCALAPPDATA", "HOME", []facts.OS{facts.Windows}},
	{"TEMP TMP", "TMPDIR", []facts.OS{facts.Windows}},
	{"USERNAME", "USER", []facts.OS{facts.Windows}},
}

var codeUnsetVariable = codeCheck(checks.Check{
	ID: "code.unset-variable", Severity: checks.High,
	Title: "Script needs a variable that this system does not set",
	Cause: "USERPROFILE, APPDATA and TEMP exist only on Windows. HOME exists there only under Git Bash, so not for a command " +
		"in exec form or one that PowerShell starts. A path built on the missing value is wrong, or raises an error.",
	Hint: "Ask the language: Path.home(), os.homedir() or $HOME, and their functions for the temporary folder.",
}, findUnsetVariables)

func findUnsetVariables(c hookCode) {
	var reads []mention
	for i := range c.tokens {
		for _, name := range namesAt(c.tokens, i, c.Code.EnvironmentName) {
			reads = append(reads, mention{name, i})
		}
	}
	for _, read := range reads {
		for _, row := range systemVariables {
			if !textual.Among(read.name, row.names) || slices.Contains(row.systems, c.subject.Facts.OS) || isSet(c, read.name) {
				continue
			}
			hasOther := slices.ContainsFunc(reads, func(r mention) bool { return r.name == row.instead })
			if c.Reaches(read.at) && !hasOther && !copes(c, read) {
				c.report(read.at, checks.Finding{Key: read.name, Message: fmt.Sprintf(
					"%s is not set for this script on %s, and it has nothing to fall back on.", read.name, c.subject.Facts.OS.Title())})
			}
		}
	}
}

func isSet(c hookCode, name string) bool {
	if _, set := c.trace.Command.Env[name]; set {
		return true
	}
	if c.Caller != nil {
		if _, set := c.Caller.Env(name); set {
			return true
		}
	}
	// Git Bash exports HOME, and its profile may export TMPDIR.
	return c.windows() && textual.Among(name, "HOME TMPDIR") &&
		slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool { return s.Language == code.Shell })
}

// copes reports whether the script tests the value or has a default for it.
func copes(c hookCode, read mention) bool {
	hedges := func(e code.Expr) bool {
		return e.Has("||", "??", "or", "if", "elseif", "?", "&&", "and", "-or", "filter")
	}
	statement := c.statement(read.at)
	_, end := c.tokens.Dotted(read.at)
	hasDefault := c.tokens.Is(end, "(") && len(c.tokens.Inside(end).Split(",")) > 1
	if hedges(statement) || hasDefault || c.tokens.Is(read.at+1, "=") || c.tokens.Is(read.at-1, ":") || c.asksFirst(read.at, "") ||
		c.Handles(read.at) && c.tokens.Has("KeyError") {
		return true
	}
	holder, sign := "", statement.Index("=")
	if sign > 0 && !c.tokens.Is(end, "[") && !statement.Has("+", "/", "join", "join-path", "Path") && c.tokens[read.at].Parts == nil {
		holder = statement[sign-1].Text
	}
	for i := range c.tokens {
		again := i != read.at && (c.Code.EnvironmentName(c.tokens, i) == read.name || c.tokens[i].Text == read.name || c.tokens.Is(i, holder))
		if again && (c.tokens.Is(i-1, "if", "not", "!", "-not") || c.tokens.Is(i-2, "if") || c.tokens.Is(i+1, "||", "??", "or", "?", "&&", "and", "in")) {
			return true
		}
	}
	return false
}

var pathListSeparator = &checks.Check{
	ID: "path.list-separator", Severity: checks.Medium, PerSystem: true,
	Title: "List of folders is split on a colon",
	Cause: "Windows separates the folders of PATH and its kin with a semicolon, and each has a colon after its drive " +
		"letter. Git Bash converts such lists when it starts a native program such as Python or Node.",
	Hint: "Split on os.pathsep in Python, or path.delimiter in Node.",
	Run:  common.OnWindows(common.EachScript(findColonSplits)),
}

var folderList = textual.Lazy(`^[A-Z_]*(PATHS?|DIRS|DIRECTORIES|FOLDERS|ROOTS|SEED_DIR)$|^Path$`)

func findColonSplits(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	for _, call := range s.CodeCalls {
		if call.Method() != "split" || len(call.Values) != 1 || call.Values[0].Text != ":" || s.Language == code.PowerShell {
			continue
		}
		variable := listVariable(s.Code, call.Receiver, 2)
		if variable == "" {
			continue
		}
		finding := checks.Finding{
			At: call.Site.Location(), Key: variable,
			Message: fmt.Sprintf("Splitting %s on a colon cuts every Windows folder at its drive letter.", variable),
		}
		if s.Language == code.Python && len(s.Code.Tokens.Find("import", "os")) > 0 {
			finding.Edits = repair.Site(subject, trace, s.ExprSite(call.Args[0]), "os.pathsep")
		} else if len(s.Code.Tokens.Find("path", "=", "require"))+len(s.Code.Tokens.Find("import", "path", "from")) > 0 {
			finding.Edits = repair.Site(subject, trace, s.ExprSite(call.Args[0]), "path.delimiter")
		}
		report(finding)
	}
}

// listVariable names the environment variable holding folders that an expression reads, directly or through as many
// assignments as hops.
func listVariable(file *code.File, e code.Expr, hops int) string {
	fromEnvironment := len(e.Find("env"))+len(e.Find("environ"))+len(e.Find("getenv")) > 0
	for i := range e {
		if fromEnvironment && folderList().MatchString(e[i].Text) {
			return e[i].Text
		}
	}
	if len(e) == 0 || e[0].Kind != code.Name || hops == 0 {
		return ""
	}
	var value code.Expr
	for _, i := range file.Tokens.Find(e[0].Text, "=") {
		if file.Tokens[i].Start < e[0].Start {
			value = file.Tokens[i+2 : file.End(i+2)]
		}
	}
	return listVariable(file, value, hops-1)
}
