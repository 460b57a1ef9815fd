package shell

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var shellFlag = &checks.Check{
	ID: "shell.gnu-bsd", Severity: checks.High, PerSystem: true,
	Title: "Option belongs to the other family of tools",
	Cause: "macOS has the BSD versions of sed, stat, date, grep and their kin, while Linux and Git Bash have GNU's. " +
		"Each refuses some of the other's options, or takes them to mean something else.",
	Hint: "Use a form that both accept, or try one and fall back to the other with ||.",
	Run:  repair.Together(eachCommand(findForeignFlags)),
}

// dialectFlag is a way to call a utility that only one family understands.
type dialectFlag struct {
	tools string
	only  facts.Flavor
	name  string
	// args matches the arguments, each of which has a tab in front and the last one behind it too.
	args string
	hint string
}

// Current macOS accepts readlink -f, realpath, xargs -r, sed -r, sort -V, base64 -d, date -I and mktemp -p.
var dialectFlags = []dialectFlag{
	{"sed", facts.BSD, "-i ''", `\t-[Enr]*i\t(\.\w+)?\t`, "Write sed -i.bak and remove the backup, which both accept."},
	{"sed", facts.GNU, "-i with no suffix", `\t-[Enr]*i\t([^\t.\x00'"]|\x00\t[^\t]+\t$)`, "Write sed -i.bak and remove the backup, which both accept."},
	{"sed", facts.GNU, "-z, -s or a long option", `^(\t-\w+)*\t(-[En]*[zs][En]*|--(in-place|regexp-extended|expression|quiet|null-data)\S*)\t`, ""},
	{"sed", facts.GNU, `\U or \L`, `\ts/[^/\t]*/[^/\t]*\\[ULul](&|\\\d)`, "Change case with tr."},
	{"sed", facts.GNU, `\|, \+ or \? without -E`, `^(\t-[ne])*\ts?/([^/\t\\\[]|\\[^\t]|\[[^\]\t]*\])*\\[|+?]`, "Use sed -E, with |, + and ?."},
	{"sed", facts.GNU, `\s, \w or \b`, `^(\t-[Enre]+)*\ts?/([^/\t\\\[]|\\[^\t]|\[[^\]\t]*\])*\\[sSwWb]`, "Use [[:space:]] and [[:alnum:]_]."},
	{"stat", facts.GNU, "-c", `\t(-L?c|--format|--printf)`, "Write stat -c … 2>/dev/null || stat -f …, in that order."},
	{"stat", facts.BSD, "-f", `\t-L?f\t?[^\t]*%`, "Write stat -c … 2>/dev/null || stat -f …, in that order."},
	{"date", facts.GNU, "-d", `\t(-u?d|--date)`, "Fall back to date -v or date -j -f with ||, or work in seconds from date +%s."},
	{"date", facts.GNU, "a long option", `\t--(iso|rfc|utc|ref)`, "Spell out the format, as in date -u +%Y-%m-%dT%H:%M:%SZ."},
	{"date", facts.GNU, "%3N", `\t\+[^\t]*%\dN`, "Use whole seconds, or get the time from perl or node."},
	{"date", facts.GNU, "%N", `\t\+[^\t]*%N`, "Use whole seconds, or get the time from perl or node."},
	{"date", facts.BSD, "-v or -j", `\t-u?[vj]`, "Fall back to date -d with ||, or work in seconds from date +%s."},
	{"date", facts.BSD, "-r with seconds", `\t-u?r\t\d+\t`, "Fall back to date -d @SECONDS with ||."},
	{"grep egrep", facts.GNU, "-P", `^(\t-[^e\t]+)*\t(-[a-zA-Z]*P[a-zA-Z]*|--perl-regexp)\t`, "Use grep -E, sed -E or perl."},
	{"find", facts.GNU, "-printf, -regextype or -executable", `\t-(f?printf|regextype|executable|readable|writable|daystart|xtype)\t`, ""},
	{"find", facts.GNU, "with no folder", `^\t-(name|iname|type|maxdepth|path)\t`, "Name the folder, as in find . -name …."},
	{"find", facts.BSD, "-E, or a time with a unit", `^\t-[Exs]\t|\t-[acm]time\t[+-]?\d+[smhdw]\t|\t-perm\t\+\d`, ""},
	{"xargs", facts.GNU, "-d, -a or -i", `^(\t-[0rt]+)*\t(-[dai]|--delimiter|--arg-file)`, "Use tr '\\n' '\\0' | xargs -0, and -I for -i."},
	{"xargs", facts.BSD, "-J", `^(\t-[0rt]+)*\t-J`, "Use -I."},
	{"base64", facts.GNU, "-w", `\t(-w|--wrap)`, "Write base64 | tr -d '\\n'."},
	{"base64", facts.BSD, "-D or -b", `\t-[Dbo]\d*\t`, "Decode with base64 -d, which both accept."},
	{"head", facts.GNU, "with a negative count", `\t(-[nc]\t?|--lines=|--bytes=)-\d`, "Drop the last line with sed '$d'."},
	{"tail", facts.BSD, "-r", `\t-r\t`, "Reverse lines with sed -n '1!G;h;$p'."},
	{"du", facts.GNU, "-b or a long option", `\t(-[a-z]*b[a-z]*\t|--(max-depth|bytes|apparent-size|exclude))`, "Use du -k, du -d or wc -c."},
	{"df", facts.GNU, "-B or --output", `\t(-B|--output|--total)`, "Use df -Pk."},
	{"readlink realpath", facts.GNU, "-e, -m or a long option", `\t(-[ems]\t|--(canon|relative|no-sym))`, "Use readlink -f, or cd and pwd -P."},
	{"mktemp", facts.GNU, "--suffix", `\t--suffix`, "Make a folder with mktemp -d and name the file inside it."},
	{"mktemp", facts.BSD, "with a template that has no XXX", `\t-d?t\t[^X\x00\t]+\t$`, "End the template with XXXXXX."},
	{"cp mv ln", facts.GNU, "-t, -T or -u", `^(\t-\w+)*\t(-[a-zA-Z]*[tTu][a-zA-Z]*\t|--(parents|update|preserve|reflink|backup|target|no-target))`, ""},
	{"ln", facts.GNU, "-r", `^(\t-\w+)*\t(-[sfn]*r[sfn]*|--relative)\t`, ""},
	{"ls", facts.GNU, "a long option", `\t--(time-style|sort|group-directories|full-time|ignore|almost-all)`, ""},
	{"cut", facts.GNU, "a long option", `\t--(complement|output-delimiter|delimiter|fields)`, ""},
	{"wc mkdir rm chmod head tail", facts.GNU, "a long option", `\t--(parents|force|recursive|reference|pid|max-line-length)\b`, "Use the short option."},
	{"touch", facts.GNU, "-d with words", `\t(-d\t|--date=?\t?)[^\t]*(ago|yesterday|now|@)`, "Use touch -t."},
	{"cat", facts.GNU, "-A", `^\t-[AET]\t`, "Use cat -vet."},
	{"paste", facts.GNU, "with no file", `^(\t-s)?\t-s?d(\t[^\t]+|[^\t]+)(\t-s)?\t$`, "End the command with -, for standard input."},
	{"tar", facts.GNU, "--transform or --wildcards", `\t--(transform|wildcards|sort|warning)`, ""},
	{"hostname", facts.GNU, "-I", `\t-[Ii]\t`, ""},
	{"ps", facts.GNU, "a long option", `\t--(sort|no-headers?|ppid|forest)`, "Use ps -o NAME= and sort."},
	{"hostname", unix, "-s, -f or -d", `\t(-[sfd]|--(short|fqdn|long|domain))\t`, `Use "${HOSTNAME%%.*}" in bash, or hostname | cut -d. -f1.`},
	{"ps", unix, "-o or -A", `\t-([a-zA-Z]*o[a-z=,]*|Ax?)\t`, "Test for a process with kill -0, or branch on uname."},
	{"ping", unix, "-c", `\t-q?c\d*\t`, "Windows counts with -n. Branch on uname, or try the address with curl."},
}

const (
	// unix marks an option that both families take, and Windows does not.
	unix facts.Flavor = "unix"
	// ownOnWindows are the utilities that Git Bash does not take from GNU, and that know none of the table's options.
	ownOnWindows = "hostname ps ping"
)

// refusal says why a host's utility does not take an option. It is empty if it does, or may.
func refusal(host *facts.Facts, name string, flag *dialectFlag) string {
	flavor := host.Flavor(name)
	switch {
	case host.OS == facts.Windows && textual.Among(name, ownOnWindows):
		return fmt.Sprintf("On Windows, in Git Bash too, %s does not take %s", name, flag.name)
	case flag.only == unix || flavor == flag.only || flavor != facts.GNU && flavor != facts.BSD:
		return ""
	}
	return fmt.Sprintf("Here %s is %s's, and only %s's takes %s %s", name, strings.ToUpper(string(flavor)), strings.ToUpper(string(flag.only)), name, flag.name)
}

var flagPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return lists.Map(dialectFlags, func(flag dialectFlag) *regexp.Regexp { return regexp.MustCompile(flag.args) })
})

// utilityOf is the program of a call, or the one that it has find or xargs run, with its arguments.
func utilityOf(call *script.Call) (string, []script.Value) {
	for i, arg := range call.Args {
		if (call.Name == "xargs" || call.Name == "find" && i > 0 && call.Args[i-1].Text == "-exec") && textual.Among(arg.Text, "sed stat grep date du") {
			return arg.Text, slices.DeleteFunc(slices.Clone(call.Args[i+1:]), func(v script.Value) bool { return v.Text == ";" || v.Text == "+" })
		}
	}
	return call.Name, call.Args
}

// dialectsOf yields the rows that a call matches.
func dialectsOf(call *script.Call) iter.Seq[*dialectFlag] {
	return func(yield func(*dialectFlag) bool) {
		name, words := utilityOf(call)
		args := ""
		for i := range dialectFlags {
			if !textual.Among(name, dialectFlags[i].tools) {
				continue
			}
			if args == "" {
				args = "\t"
				for _, arg := range words {
					args += strings.ReplaceAll(arg.Text, "\t", " ") + "\t"
				}
			}
			if flagPatterns()[i].MatchString(args) && !yield(&dialectFlags[i]) {
				return
			}
		}
	}
}

// dialectOf is the first of them, or nil.
func dialectOf(call *script.Call) *dialectFlag {
	for flag := range dialectsOf(call) {
		return flag
	}
	return nil
}

func findForeignFlags(subject *checks.Subject, trace *script.Trace, report checks.Report) {
	judged := map[string]int{}
	for _, call := range trace.Calls {
		name, _ := utilityOf(call)
		flag := dialectOf(call)
		if flag == nil || refusal(subject.Facts, name, flag) == "" || call.Site.Script.Interpreter == "powershell" || prefersGNU(call) {
			continue
		}
		key := name + " " + flag.name
		use := call.Site.Script.At.Path.Name + " " + key
		if judged[use] == common.MaxRepeats {
			continue
		}
		finding := callFault(trace, call, key, refusal(subject.Facts, name, flag))
		switch {
		case textual.Among(name, ownOnWindows) && subject.Facts.OS == facts.Windows && !hasOtherDialect(trace, call, flag) && !call.Fatal:
			finding.Severity, finding.Status = checks.Medium, checks.Warn // Another program of that name may come first on PATH.
		case spoilsFallback(call):
			finding.Status = checks.Warn
			finding.Message = "GNU stat takes -f for a report on the disk, and prints it before it fails, so the fallback's answer is mixed with it."
		case hasOtherDialect(trace, call, flag):
			continue
		case flag.name == "%N":
			finding.Severity, finding.Status = checks.Low, checks.Warn
			finding.Message = "The date of older macOS releases prints the letter N for %N, which spoils any sum made with it."
		case enforces(trace) && call.Name == "grep":
			finding.Severity, finding.Status = checks.Critical, checks.Fail
			finding.Message = "BSD grep has no -P, so that pattern never matches and the guard decides without it."
		}
		finding.Hint = flag.hint
		judged[use]++
		// The uses past the limit would be left as they are.
		if judged[use] < common.MaxRepeats {
			finding.Edits = repair.Patch(subject, trace, portableForm(call)...)
		}
		report(finding)
	}
}

func prefersGNU(call *script.Call) bool {
	folders, _ := call.Sees("PATH")
	return strings.Contains(folders.Text+call.Program.Text, "gnubin")
}

// spoilsFallback finds $(stat -f FORMAT file || stat -c …), where GNU's stat takes FORMAT for a missing file.
func spoilsFallback(call *script.Call) bool {
	either := call.Either
	return call.Name == "stat" && either != nil && either.Joined && slices.Contains(either.First, call) && len(call.Args) > 2 &&
		call.Args[0].Text == "-f" && !strings.Contains(restOfLine(call.Site), ">/dev/null 2>&1") &&
		!slices.ContainsFunc(either.First, func(c *script.Call) bool { return c.Name == "stat" && c != call }) &&
		slices.ContainsFunc(either.Second, func(c *script.Call) bool { return c.Name == "stat" })
}

func restOfLine(site script.Site) string {
	line, _, _ := strings.Cut(site.Script.Source[site.End:], "\n")
	return line
}

// nearby is how many lines apart the two dialects of one step may be written.
const nearby = 15

// hasOtherDialect reports whether the script has another way to do what the call does.
func hasOtherDialect(trace *script.Trace, call *script.Call, flag *dialectFlag) bool {
	others := alternatives(call)
	if call.Either != nil && slices.ContainsFunc(others, func(other *script.Call) bool {
		theirs := dialectOf(other)
		related := other.Name == call.Name || other.Name == "g"+call.Name || slices.Contains(call.Either.Second, other)
		return related && !other.Builtin && (theirs == nil || theirs.only != flag.only)
	}) {
		return true
	}
	line := call.Site.Location().Line
	return slices.ContainsFunc(trace.Calls, func(other *script.Call) bool {
		if other.Site.Script != call.Site.Script || other.Site == call.Site && !isTrial(call) {
			return false
		}
		theirs := dialectOf(other)
		switch {
		case other.Name == call.Name && isTrial(other), other.Probe && other.Name == "g"+call.Name:
			return true
		case other.Name != call.Name && !textual.Among(other.Name, "perl python3 node") || max(line-other.Site.Location().Line, other.Site.Location().Line-line) > nearby:
			return false
		}
		// The other way must be a real choice: one of the two is tried, or lies in a branch.
		return (call.Tolerated || !call.Certain || !other.Certain) && (theirs != nil && theirs.only != flag.only ||
			other.Name != call.Name && other.Site.Start > call.Site.Start && !other.Certain && call.Tolerated)
	})
}

// isTrial reports whether a call is made only to see whether it works: its failure is handled and its output dropped.
func isTrial(call *script.Call) bool {
	rest := strings.ReplaceAll(restOfLine(call.Site), " ", "")
	dropped := strings.HasPrefix(rest, ">/dev/null") || strings.HasPrefix(rest, "&>/dev/null") || strings.HasPrefix(rest, "</dev/null") ||
		strings.HasPrefix(rest, "2>/dev/null>/dev/null")
	asks := len(call.Args) == 1 && textual.Among(call.Args[0].Text, "--version -V --help")
	before := call.Site.Script.Source[:call.Site.Start]
	ownInput := call.Name == "grep" && !strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], "$") &&
		!slices.ContainsFunc(call.Args, func(v script.Value) bool { return !v.Known() }) && len(call.Args) <= 3 && strings.HasPrefix(rest, "2>")
	return asks || call.Tolerated && (dropped && call.Name != "grep" || ownInput && strings.HasSuffix(strings.TrimSpace(before), "|"))
}
