package languages

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// systemOnly lists the modules, members and commands that only some systems have.
var systemOnly = []struct {
	language code.Language
	systems  []facts.OS
	names    string
}{
	{code.Python, []facts.OS{facts.Darwin, facts.Linux}, "fcntl pwd grp termios tty pty resource syslog posix curses readline " +
		"os.fork os.forkpty os.getuid os.geteuid os.getgid os.getegid os.getgroups os.setuid os.setsid os.setpgrp os.setpgid " +
		"os.getpgid os.getpgrp os.killpg os.uname os.getloadavg os.chown os.fchown os.mkfifo os.nice os.statvfs os.sysconf os.lockf " +
		"os.wait os.sync os.ttyname os.pread os.pwrite os.WNOHANG os.O_NONBLOCK os.O_NOFOLLOW os.O_CLOEXEC os.O_DIRECTORY " +
		"signal.SIGALRM signal.alarm signal.setitimer signal.pause signal.SIGKILL signal.SIGHUP signal.SIGPIPE signal.SIGUSR1 " +
		"signal.SIGUSR2 signal.SIGCHLD signal.SIGQUIT signal.SIGSTOP signal.SIGCONT signal.SIGWINCH socket.AF_UNIX select.poll " +
		"time.tzset asyncio.open_unix_connection asyncio.start_unix_server"},
	{code.Python, []facts.OS{facts.Linux}, "select.epoll os.sched_getaffinity os.getxattr os.setxattr os.fdatasync os.pipe2"},
	{code.Python, []facts.OS{facts.Darwin}, "select.kqueue"},
	{code.Python, []facts.OS{facts.Windows}, "msvcrt winreg winsound _winapi win32api win32con win32gui win32com win32com.client " +
		"win32process win10toast winotify os.startfile os.O_BINARY sys.getwindowsversion ctypes.windll ctypes.WinDLL " +
		"subprocess.CREATE_NO_WINDOW subprocess.CREATE_NEW_CONSOLE subprocess.CREATE_NEW_PROCESS_GROUP subprocess.DETACHED_PROCESS " +
		"subprocess.STARTUPINFO signal.CTRL_C_EVENT signal.CTRL_BREAK_EVENT signal.SIGBREAK"},
	{code.JavaScript, []facts.OS{facts.Darwin, facts.Linux}, "process.getuid process.geteuid process.getgid process.getegid " +
		"process.getgroups process.setuid process.setgid"},
	{code.PowerShell, []facts.OS{facts.Windows}, "get-wmiobject get-ciminstance get-service start-service stop-service restart-service " +
		"get-eventlog write-eventlog get-winevent get-acl set-acl out-gridview get-computerinfo get-counter get-hotfix get-localuser " +
		"get-scheduledtask register-scheduledtask start-scheduledtask get-nettcpconnection get-netadapter test-netconnection " +
		"resolve-dnsname get-authenticodesignature new-burnttoastnotification -comobject system.windows.forms presentationframework " +
		"presentationcore system.speech system.media.soundplayer media.soundplayer system.media.systemsounds " +
		"windows.ui.notifications.toastnotificationmanager security.principal.windowsidentity system.security.principal.windowsidentity"},
}

func isForeign(language code.Language, system facts.OS, name string) bool {
	for _, row := range systemOnly {
		if row.language == language && !slices.Contains(row.systems, system) && textual.Among(name, row.names) {
			return true
		}
	}
	return false
}

var codeOtherSystem = codeCheck(checks.Check{
	ID: "code.other-system", Severity: checks.High,
	Title: "Script uses what only another system has",
	Cause: "Python, Node and PowerShell run everywhere, but parts of their libraries do not: fcntl, os.fork and SIGALRM are " +
		"not on Windows, and winreg, WMI and Windows Forms are nowhere else. The script stops with an error that blocks nothing.",
	Hint: "Put it behind a test of the system, or catch the error and do without.",
}, func(c hookCode) {
	switch c.Language {
	case code.Python:
		findForeignPython(c)
	case code.JavaScript:
		findForeignNode(c)
	default:
		findForeignPowerShell(c)
	}
})

func findForeignPython(c hookCode) {
	system := c.subject.Facts.OS
	for _, use := range c.names() {
		i, name := use.at, use.name
		if c.Code.Imports[i] == nil {
			parts := strings.SplitN(name, ".", 3)
			name = parts[0] + "." + parts[1]
		}
		if name != "" && isForeign(code.Python, system, name) && !c.provides(i, name) && !c.isOwnModule(name) {
			c.crash(i, name, fmt.Sprintf("Python on %s has no %s", system.Title(), name))
		}
	}
	if c.windows() {
		findUnixOnlyUses(c)
	}
}

func findUnixOnlyUses(c hookCode) {
	for _, call := range c.CodeCalls {
		if cause, exception := unixOnlyUse(call); cause != "" && !c.asksFirst(call.At, "") && !c.catches(call.At, exception) {
			c.crash(call.At, call.Method(), cause)
		}
	}
	for i := range c.tokens {
		for _, part := range c.tokens[i].Parts {
			colon := part.Code.Index(":")
			if colon < 0 || !c.Reaches(i) || !part.Code.Is(colon+1, "%") {
				continue
			}
			directive := unpaddedDate().FindString(c.ExprSite(part.Code[colon:]).Text())
			if directive != "" && !c.asksFirst(i, "") && !c.catches(i, "ValueError") {
				c.crash(i, "strftime", "On Windows strftime has no "+directive)
			}
		}
	}
}

var unpaddedDate = textual.Lazy(`%(-[a-zA-Z]|[slkP])`)

// unixOnlyUse finds a function that Windows has, called in a way that it refuses, and names what is raised.
func unixOnlyUse(call *script.CodeCall) (cause, exception string) {
	switch {
	case call.Name == "select.select" && call.Whole.Has("stdin"):
		return "On Windows select takes only sockets, not stdin", "OSError"
	case call.Method() == "strftime" && len(call.Values) > 0:
		if directive := unpaddedDate().FindString(strings.ReplaceAll(call.Values[0].Text, "%%", "")); directive != "" {
			return "On Windows strftime has no " + directive, "ValueError"
		}
	case strings.HasPrefix(call.Name, "subprocess.") && len(call.Keywords["preexec_fn"]) > 0 && !call.Keywords["preexec_fn"].Has("None", "os"):
		return "On Windows subprocess takes no preexec_fn", "ValueError"
	}
	return "", ""
}

func findForeignNode(c hookCode) {
	for _, call := range c.CodeCalls {
		testedHere := len(c.statement(call.At).Find(call.Method())) > 1
		if isForeign(code.JavaScript, c.subject.Facts.OS, call.Name) && !testedHere && !c.provides(call.At, call.Name) {
			c.crash(call.At, call.Name, "Node on Windows has no "+call.Name)
		}
	}
}

func findForeignPowerShell(c hookCode) {
	system := c.subject.Facts.OS
	for i := range c.tokens {
		token := &c.tokens[i]
		name := strings.ToLower(token.Text)
		if !c.Reaches(i) || name == "" || token.Kind == code.String && !c.statement(i).Has("add-type", "new-object") && !isRegistry(name) {
			continue
		}
		beeps := name == "beep" && c.tokens.Is(i-1, "::") && !c.tokens.Is(i+2, ")")
		if !isForeign(code.PowerShell, system, name) && (c.windows() || !beeps && !isRegistry(name)) {
			continue
		}
		if !c.provides(i, name) && !c.statement(i).Has("get-command", "silentlycontinue", "test-path") {
			c.report(i, checks.Finding{Message: fmt.Sprintf("PowerShell on %s has no %s, so that step fails.",
				system.Title(), c.ExprSite(c.tokens[i:i+1]).Text())})
		}
	}
}

func isRegistry(path string) bool {
	return strings.HasPrefix(path, "hkcu:") || strings.HasPrefix(path, "hklm:")
}

// batchFiles are the programs that npm installs on Windows as .cmd files.
const batchFiles = "npx npm pnpm yarn corepack tsc tsx ts-node eslint prettier jest vitest"

var codeBatchFile = codeCheck(checks.Check{
	ID: "code.batch-file", Severity: checks.High,
	Title: "Script starts npm or npx without a shell",
	Cause: "On Windows npm, npx and the tools that they install are .cmd files. Without a shell, Node and Python look only " +
		"for an .exe, and Node refuses a .cmd even by its full name.",
	Hint: `In Node pass shell: process.platform === "win32". In Python start what shutil.which finds.`,
}, findBatchFiles, code.Python, code.JavaScript)

func findBatchFiles(c hookCode) {
	if !c.windows() || c.Says("cross-spawn", "execa") || textual.Among(c.Interpreter, "bun deno") {
		return
	}
	for _, started := range c.trace.Calls {
		name := strings.TrimSuffix(started.Name, ".cmd")
		if started.Site.Script != c.Script || !textual.Among(name, batchFiles) || started.Probe || c.Language == code.Python && name != started.Name {
			continue
		}
		written := started.Program.Site
		if written.Script != nil && strings.HasSuffix(written.Script.Source[:written.Start], "which(") {
			continue
		}
		for _, call := range c.CodeCalls {
			if call.Site == started.Site && hasNoShell(call) && !c.asksFirst(call.At, "") {
				c.report(call.At, checks.Finding{
					Key: name, Edits: startBatchFiles(c, name),
					Message: fmt.Sprintf("On Windows %s is a .cmd file, which does not start without a shell.", name),
				})
			}
		}
	}
}

var (
	// inertWord is an argument that cmd passes on as it is.
	inertWord         = textual.Lazy(`^[\w./:@-]+$`)
	importsSubprocess = textual.Lazy(`(?m)^import subprocess\b`)
	importsShutil     = textual.Lazy(`(?m)^import shutil\s*$`)
)

// startBatchFiles mends each start of a program in a script. cmd then reads the arguments, so all must be written out
// and mean nothing to it.
func startBatchFiles(c hookCode, name string) (edits []checks.Edit) {
	for _, call := range c.CodeCalls {
		if !hasNoShell(call) || !slices.ContainsFunc(c.trace.Calls, func(started *script.Call) bool { return started.Site == call.Site && started.Name == name }) {
			continue
		}
		edit := startBatchFile(c, call, name)
		if edit == nil {
			return nil
		}
		edits = repair.Join(edits, edit)
	}
	if edits == nil || c.Language != code.Python || importsShutil().MatchString(c.Source) {
		return edits
	}
	at := importsSubprocess().FindStringIndex(c.Source)
	if at == nil {
		return nil
	}
	return append(edits, repair.Site(c.subject, c.trace, c.Site(at[0], at[0]), "import shutil"+repair.Newline(c.Script))...)
}

func startBatchFile(c hookCode, call *script.CodeCall, name string) []checks.Edit {
	isInert := func(e code.Expr) bool {
		return e.Is(0, "[") && e.Next(0) == len(e) && !slices.ContainsFunc(e[1:len(e)-1], func(t code.Token) bool {
			return !t.Is(",") && (t.Kind != code.String || !inertWord().MatchString(t.Text) || t.Parts != nil)
		})
	}
	args := call.Args
	switch {
	case !c.IsFile() || len(args) == 0:
	case c.Language == code.Python && isInert(args[0]) && args[0][1].Text == name:
		written := c.ExprSite(args[0][1:2]).Text()
		return c.rewrite(args[0][1:2], "shutil.which("+written+") or "+written)
	case c.Language == code.Python || len(args) < 2 || len(args[0]) != 1 || args[0][0].Kind != code.String || !isInert(args[1]) || call.Keywords["shell"] != nil:
	case len(args) == 2:
		return repair.Site(c.subject, c.trace, repair.After(c.ExprSite(args[1])), `, { shell: process.platform === "win32" }`)
	case args[2].Is(0, "{"):
		return repair.Site(c.subject, c.trace, repair.After(c.ExprSite(args[2][:1])), ` shell: process.platform === "win32",`)
	}
	return nil
}

// hasNoShell reports whether a call surely starts its program directly.
func hasNoShell(call *script.CodeCall) bool {
	if shell := call.Keywords["shell"]; shell != nil {
		return len(shell) == 1 && shell.Is(0, "false", "False")
	}
	hiddenOptions := call.Whole.Has("...", "*", "shell") || len(call.Args) > 2 && !call.Args[2].Is(0, "{", "(")
	return !hiddenOptions && !textual.Among(call.Method(), "exec execSync system popen getoutput")
}
