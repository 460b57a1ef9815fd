package languages

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-version"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

const (
	pythonCause = "On Windows, Python before 3.15 encodes and decodes text by the ANSI code page unless told otherwise, " +
		"while the client and nearly every file and tool use UTF-8. "
	utf8Mode = " Setting PYTHONUTF8 to 1 in the settings env mends every script at once."
)

// python is a script that Python runs by a code page other than UTF-8.
type python struct {
	hookCode
	page int
}

func pythonCheck(id, title, cause, hint string, judge func(python, checks.Report)) *checks.Check {
	check := checks.Check{ID: id, Severity: checks.Medium, Title: title, Cause: pythonCause + cause, Hint: hint + utf8Mode}
	return codeCheck(check, func(c hookCode) {
		page, legacy := legacyPage(c.subject.Facts)
		if c.windows() && legacy && c.Caller != nil && !inUTF8Mode(c.subject, c.Script) {
			judge(python{c, page}, func(finding checks.Finding) {
				finding.Edits = setUTF8Mode(c)
				c.sink(finding)
			})
		}
	}, code.Python)
}

func inUTF8Mode(subject *checks.Subject, s *script.Script) bool {
	if slices.ContainsFunc(s.Options, func(v script.Value) bool { return textual.Among(v.Text, "utf8 utf8=1 -Xutf8 -Xutf8=1") }) {
		return true
	}
	if mode, set := s.Caller.Env("PYTHONUTF8"); set && !ignoresEnvironment(s) {
		return mode.Text != "0" && mode.Text != ""
	}
	release, err := version.NewVersion(subject.Facts.Tool(s.Interpreter).Version)
	return subject.Facts.CodePage.PythonUTF8 || err == nil && release.Core().GreaterThanOrEqual(version.Must(version.NewVersion("3.15")))
}

var isolates = textual.Lazy(`^-[BOSbdqsuv]*[EI]`)

func ignoresEnvironment(s *script.Script) bool {
	return slices.ContainsFunc(s.Options, func(v script.Value) bool { return isolates().MatchString(v.Text) })
}

// setUTF8Mode is the one repair of Python's encodings. It changes both ends of every pipe and file at once, child
// processes included, and no script. A plugin has no settings of its own, and a scheduler reads none.
func setUTF8Mode(c hookCode) []checks.Edit {
	command := c.trace.Command
	_, chosen := c.Caller.Env("PYTHONUTF8")
	_, inPlugin := command.Env["CLAUDE_PLUGIN_ROOT"]
	root := command.Location.Path.Root
	if chosen || inPlugin || ignoresEnvironment(c.root()) || command.Owner.Kind == harness.JobKind || root != harness.UserRoot && root != harness.ProjectRoot {
		return nil
	}
	settings := harness.Path{Root: root, Name: "settings.json"}
	if root == harness.ProjectRoot {
		settings.Name = ".claude/settings.json"
	}
	if c.subject.Harness.Stat(settings).Presence == harness.Missing {
		return []checks.Edit{{Path: settings, Text: "{\n  \"env\": {\n    \"PYTHONUTF8\": \"1\"\n  }\n}\n"}}
	}
	data, err := c.subject.Harness.ReadFile(settings)
	if err != nil {
		return nil
	}
	doc, err := jsondoc.Parse(data)
	if err != nil || doc.Get("env", "PYTHONUTF8") != nil {
		return nil
	}
	return repair.SpliceIn(settings)(doc.Set([]string{"env", "PYTHONUTF8"}, "1"))
}

// sets reports whether the encoding of a standard stream is chosen, by the environment or anywhere in the process.
func (p python) sets(stream string) bool {
	if _, set := p.Caller.Env("PYTHONIOENCODING"); set {
		return true
	}
	return slices.ContainsFunc(p.process(), func(s *script.Script) bool {
		return len(s.Code.Tokens.Find("sys", ".", stream, "=")) > 0 || slices.ContainsFunc(s.CodeCalls, func(c *script.CodeCall) bool {
			// A receiver that is not one of the streams is a variable that goes through them.
			return c.Method() == "reconfigure" && c.Keywords["encoding"] != nil && (c.Name == "sys."+stream+".reconfigure" || !strings.HasPrefix(c.Name, "sys.std"))
		})
	})
}

// key tells apart the inline scripts that share a file.
func (p python) key() string {
	if p.IsFile() {
		return ""
	}
	return p.From.Text()
}

var pythonStdin = pythonCheck("codepage.python-stdin", "Python reads its input by the code page",
	"Every accent, dash and emoji in a prompt, path or command then reaches the script as other characters.",
	"Read sys.stdin.buffer, which json.load accepts.", findTextStdin)

func findTextStdin(p python, report checks.Report) {
	// A filter that prints what it read turns the same bytes back, whatever it took them for.
	passesThrough := !p.IsFile() && !slices.ContainsFunc(p.CodeCalls, func(c *script.CodeCall) bool {
		return !slices.Contains([]string{"load", "loads", "read", "get", "print", "write", "strip", "exit", "str", "isinstance"}, c.Method())
	})
	if p.sets("stdin") || passesThrough || p.needsOnlyASCII() {
		return
	}
	found := func(site script.Site) {
		report(checks.Finding{
			At: site.Location(), Key: p.key(), Status: checks.Warn, Related: []harness.Path{p.trace.Command.Location.Path},
			Message: fmt.Sprintf("Python decodes the UTF-8 on stdin as code page %d, which garbles everything outside ASCII.", p.page),
		})
	}
	for _, call := range p.CodeCalls {
		switch {
		case call.Name == "json.load" && len(call.Args) > 0 && p.isStdin(call.Args[0]),
			strings.HasPrefix(call.Name, "sys.stdin.read") && !p.discards(call),
			call.Name == "input" || call.Name == "fileinput.input" && call.Keywords["encoding"] == nil:
			found(call.Site)
		}
	}
	for _, i := range p.tokens.Find("in", "sys", ".", "stdin") {
		if p.Reaches(i) && !p.tokens.Is(i+4, ".") {
			found(p.ExprSite(p.tokens[i : i+4]))
		}
	}
}

// The payload's fields: those that a script matches against ASCII, and those that hold text or paths.
const (
	plainFields = "command session_id tool_name source url stop_hook_active hook_event_name"
	textFields  = "prompt file_path path cwd transcript_path workspace content new_string old_string message " +
		"last_assistant_message tool_response query description updatedInput"
	// doubleBytePages can take a JSON backslash or quote for the second half of a character.
	doubleBytePages = "932 936 949 950"
)

// needsOnlyASCII reports whether a script just looks for ASCII in a command or a name, which garbling does not disturb.
func (p python) needsOnlyASCII() bool {
	tokens, plain := p.Code.Tokens, false
	for i := range tokens {
		if tokens[i].Kind != code.String {
			continue
		}
		from, _ := p.Code.Statement(i)
		sought := firstNonASCII(tokens[i].Text) >= 0 && from < i && !tokens.Is(from, "print", "sys")
		if sought || textual.Among(tokens[i].Text, textFields) {
			return false
		}
		plain = plain || textual.Among(tokens[i].Text, plainFields)
	}
	return plain && !textual.Among(strconv.Itoa(p.page), doubleBytePages) && !tokens.Has("open", "write_text", "len", "encode", "isascii", "ord")
}

func (p python) isStdin(e code.Expr) bool {
	return len(e) > 0 && p.Code.FullName(p.ExprSite(e).Text()) == "sys.stdin"
}

// discards reports whether a call is a statement of its own, as when a script only drains its input.
func (p python) discards(call *script.CodeCall) bool {
	i := call.At
	return p.Code.End(i) == i+len(call.Whole) && (p.Code.StartsStatement(i) || p.tokens.Is(i-2, "_") && p.tokens.Is(i-1, "="))
}

var pythonPrint = pythonCheck("codepage.python-print", "Python prints by the code page",
	"A character that the page lacks raises UnicodeEncodeError on stdout and becomes an escape on stderr. "+
		"One that it has reaches the client as invalid UTF-8.",
	`Call sys.stdout.reconfigure(encoding="utf-8") first, and the same for sys.stderr.`, findPrints)

func findPrints(p python, report checks.Report) {
	byPage := map[string]bool{"stdout": !p.sets("stdout"), "stderr": !p.sets("stderr")}
	for _, call := range p.CodeCalls {
		stream := streamOf(call)
		if !byPage[stream] {
			continue
		}
		printed, sure := p.printed(call)
		i := firstNonASCII(printed)
		if i < 0 {
			continue
		}
		r, _ := utf8.DecodeRuneInString(printed[i:])
		finding := checks.Finding{
			At: call.Site.Location(), Key: p.key() + stream, Status: checks.WarnIf(!sure),
			Message: fmt.Sprintf("Python prints %q in code page %d, so it arrives garbled.", r, p.page),
		}
		if r, lacks := firstLacking(p.page, printed); stream == "stderr" {
			finding.Severity = checks.Low
		} else if lacks {
			finding.Severity = checks.High
			finding.Message = fmt.Sprintf("Code page %d has no %q, so printing it stops the script with UnicodeEncodeError.", p.page, r)
		}
		// The model reads past a garbled dash in a script that it runs itself.
		if finding.Severity == checks.High || p.trace.Command.Way != harness.Suggested {
			report(finding)
		}
	}
}

func streamOf(call *script.CodeCall) string {
	file := call.Keywords["file"]
	switch {
	case call.Name == "sys.stdout.write", call.Name == "print" && (file == nil || file.Index("stdout") >= 0):
		return "stdout"
	case call.Name == "sys.stderr.write", call.Name == "print" && file.Index("stderr") >= 0:
		return "stderr"
	}
	return ""
}

// printed is the text that a call is seen to print. It is not sure when the text is put together out of sight,
// and stands for any of the script's strings.
func (p python) printed(call *script.CodeCall) (text string, sure bool) {
	unescaped := len(call.Whole.Find("ensure_ascii", "=", "False")) > 0
	if len(call.Whole.Find("dumps")) > 0 && !unescaped {
		return "", false
	}
	text = call.Whole.Literals()
	for _, v := range call.Values {
		text += v.Text
	}
	isDisplay := p.trace.Command.Owner.Kind == harness.StatusLineKind && streamOf(call) == "stdout"
	if firstNonASCII(text) >= 0 || !unescaped && !isDisplay || !strings.Contains(text, script.Hole) {
		return text, true
	}
	var all strings.Builder
	for i, token := range p.tokens {
		// A string that is a statement of its own is documentation.
		if token.Kind == code.String && p.Reaches(i) && !p.Code.StartsStatement(i) {
			all.WriteString(token.Text)
		}
	}
	return all.String(), false
}
