package languages

import (
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

var pythonFiles = pythonCheck("codepage.python-files", "Python opens text files by the code page",
	"Reading a UTF-8 file then garbles it or raises UnicodeDecodeError, and writing raises UnicodeEncodeError.",
	`Pass encoding="utf-8".`, findTextFiles)

func findTextFiles(p python, report checks.Report) {
	finding := checks.Finding{
		Key: p.key(), Status: checks.Warn,
		Message: fmt.Sprintf("A text file is opened with no encoding, so Python uses code page %d and garbles or rejects what is not ASCII.", p.page),
	}
	// A script that only searches some file does not mind how it is garbled. The client's files are full of symbols.
	matters := p.Says("transcript_path", "file_path")
	judged := 0
	for _, call := range p.CodeCalls {
		mode, opens := textMode(call)
		if !opens || judged == common.MaxRepeats {
			continue
		}
		judged++
		file := p.fileOf(call)
		switch {
		case p.staysASCII(call, mode, file):
		case mode == "r" && p.holdsNonASCII(file):
			finding.At, finding.Status, finding.Related = call.Site.Location(), checks.Fail, []harness.Path{file}
			matters = true
		default:
			if finding.At.Line == 0 {
				finding.At = call.Site.Location()
			}
			matters = matters || mode == "w" || file.Root != ""
		}
	}
	if finding.At.Line != 0 {
		finding.Severity = checks.Info.If(!matters)
		report(finding)
	}
}

func (p python) holdsNonASCII(file harness.Path) bool {
	data, err := p.subject.Harness.ReadFile(file)
	return err == nil && firstNonASCII(string(data)) >= 0
}

// textMode is "r" or "w" for a call that opens a file as text and names no encoding.
func textMode(call *script.CodeCall) (string, bool) {
	modeAt := 1
	switch method := call.Method(); {
	case call.Keywords["encoding"] != nil || slices.ContainsFunc(call.Args, func(e code.Expr) bool { return e.Is(0, "*") }):
		return "", false
	case method == "read_text":
		return "r", len(call.Args) == 0 && call.Keywords["errors"] == nil
	case method == "write_text":
		return "w", len(call.Args) == 1
	case method == "open" && call.On.Text != script.Hole:
		modeAt = 0
	case call.Name != "open" && call.Name != "io.open":
		return "", false
	}
	mode := "r"
	if named := call.Keywords["mode"]; len(named) > 0 && named[0].Kind == code.String {
		mode = named[0].Text
	} else if named != nil {
		return "", false
	} else if len(call.Values) > modeAt {
		mode = call.Values[modeAt].Text
	}
	if strings.ContainsAny(mode, "b"+script.Hole) || len(call.Args) > modeAt+2 {
		return "", false
	}
	if strings.ContainsAny(mode, "wax") {
		return "w", true
	}
	// A reader that says what to do with bad bytes rejects none, and does not count on them.
	return "r", call.Keywords["errors"] == nil
}

func (p python) fileOf(call *script.CodeCall) harness.Path {
	for _, use := range p.trace.Uses {
		if use.Site == call.Site {
			return use.File.Path
		}
	}
	return harness.Path{}
}

// staysASCII reports whether a file is one that no code page can harm: what is written is JSON with its escapes or a
// number, or what is read was written by this same script.
func (p python) staysASCII(call *script.CodeCall, mode string, file harness.Path) bool {
	if mode == "w" {
		rest := p.Source[call.Site.Start:]
		lines := strings.SplitN(rest, "\n", 4)
		nearby := strings.Join(lines[:min(3, len(lines))], "\n")
		return strings.Contains(nearby, "json.dump") && !strings.Contains(nearby, "ensure_ascii") || strings.Contains(nearby, "(str(") ||
			!strings.Contains(nearby, "write") && !strings.Contains(nearby, "print") && !strings.Contains(nearby, "dump")
	}
	subject := func(c *script.CodeCall) string {
		if len(c.Receiver) > 0 && c.Name != "io.open" {
			return p.ExprSite(c.Receiver).Text()
		} else if len(c.Args) > 0 && len(c.Args[0]) > 0 {
			return p.ExprSite(c.Args[0]).Text()
		}
		return ""
	}
	return slices.ContainsFunc(p.CodeCalls, func(other *script.CodeCall) bool {
		mode, opens := textMode(other)
		return opens && mode == "w" && (subject(other) == subject(call) || file.Root != "" && p.fileOf(other) == file)
	})
}

var pythonSubprocess = pythonCheck("codepage.python-subprocess", "Python reads a program's output by the code page",
	"With text=True and no encoding, UTF-8 output is garbled, and some bytes raise UnicodeDecodeError.",
	`Pass encoding="utf-8".`, findTextOutput)

func findTextOutput(p python, report checks.Report) {
	finding := checks.Finding{
		Key: p.key(), Status: checks.Warn,
		Message: fmt.Sprintf("A program's output is decoded as code page %d, which garbles or rejects UTF-8 outside ASCII.", p.page),
	}
	for _, call := range p.CodeCalls {
		named := call.Keywords
		asText := named["text"].Is(0, "True") || named["universal_newlines"].Is(0, "True")
		reads := named["capture_output"].Is(0, "True") || len(named["stdout"].Find("PIPE")) > 0 || call.Method() == "check_output"
		alwaysText := call.Name == "os.popen" || call.Name == "subprocess.getoutput" || call.Name == "subprocess.getstatusoutput"
		if named["encoding"] != nil || printsASCII(call) || !alwaysText && (!strings.HasPrefix(call.Name, "subprocess.") || !asText || !reads) {
			continue
		}
		if finding.At.Line == 0 {
			finding.At = call.Site.Location()
		}
	}
	if finding.At.Line != 0 {
		report(finding)
	}
}

// asciiOutput lists arguments that make a program print a version, a hash, a branch or, from git, quoted file names.
const asciiOutput = "--version --abbrev-ref --show-current --is-inside-work-tree --verify --count --porcelain --name-only " +
	"--name-status --numstat --shortstat symbolic-ref merge-base get-url remote.origin.url ls-files ppid= pid="

func printsASCII(call *script.CodeCall) bool {
	if len(call.Args) == 0 {
		return false
	}
	has := func(words string) bool {
		return slices.ContainsFunc(call.Args[0], func(t code.Token) bool { return t.Kind == code.String && textual.Among(t.Text, words) })
	}
	return has(asciiOutput) && !has("-z -c log")
}
