package languages

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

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

// legacyPage is the host's ANSI code page, unless that is UTF-8 or was not measured.
func legacyPage(host *facts.Facts) (int, bool) {
	page := host.CodePage.ANSI
	return page, page != 0 && page != facts.UTF8
}

// encodingOf is nil for a page that no Windows uses as its ANSI page.
func encodingOf(page int) encoding.Encoding {
	name, ok := map[int]string{932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5"}[page]
	if !ok {
		name = "windows-" + strconv.Itoa(page)
	}
	found, _ := htmlindex.Get(name)
	return found
}

func firstNonASCII(text string) int {
	return strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func firstLacking(page int, text string) (rune, bool) {
	if target := encodingOf(page); target != nil {
		for _, r := range text {
			if _, err := target.NewEncoder().String(string(r)); err != nil {
				return r, true
			}
		}
	}
	return 0, false
}

// lacksMark reports whether a file has UTF-8 outside ASCII, and no byte order mark to say so. A file that is not UTF-8
// is UTF-16 with its mark, or was saved in a code page on purpose.
func lacksMark(subject *checks.Subject, file harness.Path) bool {
	data, err := subject.Harness.ReadFile(file)
	text := harness.Text(data)
	return err == nil && utf8.ValidString(text) && firstNonASCII(text) >= 0 && !strings.HasPrefix(text, charset.BOM)
}

var powerShellBOM = &checks.Check{
	ID: "codepage.ps1-without-bom", Severity: checks.Medium, PerSystem: true,
	Title: "PowerShell misreads a script that has no byte order mark",
	Cause: "Windows PowerShell 5.1 reads a file with no byte order mark in the ANSI code page. Strings outside ASCII " +
		"are garbled, and in page 1252 the last byte of a dash or a tick is a typographic quote, which ends the string.",
	Hint: "Save the file as UTF-8 with a byte order mark, or keep it to ASCII.",
	Run:  common.OnWindows(common.EachScript(findMisreadScripts)),
}

func findMisreadScripts(subject *checks.Subject, trace *script.Trace, s *script.Script, report checks.Report) {
	page, legacy := legacyPage(subject.Facts)
	if !legacy || !s.IsFile() || s.Interpreter != "powershell" || s.Code == nil || encodingOf(page) == nil || !lacksMark(subject, s.File.Path) {
		return
	}
	if finding, ok := misreading(trace, s, page); ok {
		finding.Edits = []checks.Edit{{Path: s.File.Path, Text: charset.BOM}}
		report(finding)
	}
}

// misreading reads a script as PowerShell would in the code page, and compares.
func misreading(trace *script.Trace, s *script.Script, page int) (checks.Finding, bool) {
	tokens := s.Code.Tokens
	garbled := slices.IndexFunc(tokens, func(t code.Token) bool { return firstNonASCII(s.Source[t.Start:t.End]) >= 0 })
	source, err := encodingOf(page).NewDecoder().String(s.Source)
	if garbled < 0 || err != nil {
		return checks.Finding{}, false
	}
	misread := code.Parse(code.PowerShell, source)
	if misread.Unclosed == s.Code.Unclosed && slices.Equal(skeleton(s.Code), skeleton(misread)) {
		return checks.Finding{
			At:      s.ExprSite(tokens[garbled : garbled+1]).Location(),
			Message: fmt.Sprintf("PowerShell 5.1 reads this UTF-8 file as code page %d, which garbles the text outside ASCII.", page),
		}, true
	}
	// The first token that reads differently on its own is the one to show.
	culprit := max(garbled, slices.IndexFunc(tokens, func(t code.Token) bool {
		alone, _ := encodingOf(page).NewDecoder().String(s.Source[t.Start:t.End])
		return t.Kind == code.String && len(code.Parse(code.PowerShell, alone+" x").Tokens) != 2
	}))
	severity, loss := common.LostHook(trace)
	return checks.Finding{
		At: s.ExprSite(tokens[culprit : culprit+1]).Location(), Severity: severity,
		Message: fmt.Sprintf("PowerShell 5.1 reads this UTF-8 file as code page %d and then cannot parse it as written, so %s.", page, loss),
	}, true
}

// skeleton counts the tokens of each line. A command counts as one, since it takes a string that falls apart for
// several arguments and still runs.
func skeleton(file *code.File) []int {
	var lines []int
	for i := 0; i < len(file.Tokens); i++ {
		if file.Tokens[i].First {
			lines = append(lines, 0)
		}
		lines[len(lines)-1]++
		if call := file.Calls[i]; call != nil && call.Command {
			i += len(call.Whole) - 1
		}
	}
	return lines
}

// consolePage is the code page of one of PowerShell's streams, unless that is UTF-8 or the process sets the property.
func consolePage(c hookCode, property string) (int, bool) {
	page := c.subject.Facts.CodePage.OEM
	set := slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool {
		return s.Code != nil && len(s.Code.Tokens.Find("::", property, "=")) > 0 || strings.Contains(s.Source, "65001")
	})
	return page, page != 0 && page != facts.UTF8 && !set
}

var powerShellStdin = codeCheck(checks.Check{
	ID: "codepage.powershell-stdin", Severity: checks.Medium,
	Title: "PowerShell reads its input by the code page",
	Cause: "On Windows, [Console]::In and $input decode by the console's OEM code page, while the client sends UTF-8. " +
		"Every accent, dash and emoji in a prompt, path or command then reaches the script as other characters.",
	Hint: "Read through [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::UTF8).",
}, findConsoleInput, code.PowerShell)

func findConsoleInput(c hookCode) {
	page, legacy := consolePage(c, "inputencoding")
	if !legacy || c.tokens.Has("openstandardinput") || readsOnlyNames(c) && !textual.Among(strconv.Itoa(page), doubleBytePages) {
		return
	}
	finding := checks.Finding{Status: checks.Warn, Message: fmt.Sprintf("PowerShell decodes the UTF-8 on stdin as code page %d, which garbles everything outside ASCII.", page)}
	for _, i := range c.tokens.Find("::", "in", ".") {
		if i >= 3 && c.Reaches(i) && keeps(c, i) {
			finding.Edits = useUTF8Console(c, i)
			c.report(i, finding)
			return
		}
	}
	for _, i := range c.tokens.Find("$input") {
		if c.Reaches(i) && keeps(c, i) && !c.Code.Inside(i, code.Function) && !c.tokens.Is(i+1, "=") {
			c.report(i, finding)
		}
	}
}

// useUTF8Console mends $name = [Console]::In.ReadToEnd(), whose :: is token i. It changes the output with the input,
// or text that went out as it came in would no longer. Setting that throws where there is no console.
func useUTF8Console(c hookCode, i int) []checks.Edit {
	from, _ := c.Code.Statement(i)
	if !c.IsFile() || !c.tokens.Is(i+3, "readtoend") || !c.tokens.Is(from+1, "=") || !strings.HasPrefix(c.tokens[from].Text, "$") ||
		len(c.tokens.Find("::", "in", ".")) > 1 {
		return nil
	}
	edits := c.rewrite(c.tokens[i-3:i+2], "[IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::UTF8)")
	if _, legacy := consolePage(c, "outputencoding"); !legacy {
		return edits
	}
	at, separator := c.tokens[from].Start, "; "
	if indent := c.Source[strings.LastIndexByte(c.Source[:at], '\n')+1 : at]; strings.TrimSpace(indent) == "" {
		separator = repair.Newline(c.Script) + indent
	}
	const setOutput = "try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}"
	return append(repair.Site(c.subject, c.trace, c.Site(at, at), setOutput+separator), edits...)
}

// readsOnlyNames reports whether all that a script takes from the payload is identifiers, which are ASCII.
func readsOnlyNames(c hookCode) bool {
	return c.tokens.Has("source", "session_id", "agent_type", "tool_name", "stop_hook_active") &&
		!c.tokens.Has(append(strings.Fields(textFields), "tool_input")...)
}

// keeps reports whether the statement at token i does anything with its value.
func keeps(c hookCode, i int) bool {
	statement := c.statement(i)
	if statement.Is(0, "$null") || statement.Has("void", "out-null") || len(statement.Find(">", "$null")) > 0 {
		return false
	}
	return !statement.Is(1, "=") || strings.Count(strings.ToLower(c.Source), statement[0].Text) > 1
}

var powerShellOutput = codeCheck(checks.Check{
	ID: "codepage.powershell-print", Severity: checks.Medium,
	Title: "PowerShell prints by the code page",
	Cause: "On Windows, PowerShell encodes its output by the console's OEM code page and the client reads it as UTF-8, " +
		"so accents arrive broken and symbols as question marks.",
	Hint: "Set [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) first.",
}, findConsoleOutput, code.PowerShell)

// bestFit are the characters that Windows replaces with their ASCII look-alikes, which does no harm.
const bestFit = "\u2010\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u00a0"

func findConsoleOutput(c hookCode) {
	page, legacy := consolePage(c, "outputencoding")
	if !legacy || c.tokens.Has("openstandardoutput") {
		return
	}
	// Without a byte order mark 5.1 has already misread the text, which is another finding.
	misread := c.IsFile() && c.Interpreter == "powershell" && lacksMark(c.subject, c.File.Path)
	for i := range c.tokens {
		text := c.tokens[i].Text
		if number, err := strconv.ParseInt(text, 0, 32); err == nil && (c.tokens.Is(i-2, "char") || c.tokens.Is(i-2, "convertfromutf32")) {
			text = string(rune(number))
		} else if c.tokens[i].Kind != code.String || misread {
			continue
		}
		at := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && !strings.ContainsRune(bestFit+charset.BOM, r) })
		if at >= 0 && c.Reaches(i) && prints(c, i, true) {
			r, _ := utf8.DecodeRuneInString(text[at:])
			c.report(i, checks.Finding{Message: fmt.Sprintf("PowerShell prints %q in code page %d, so it arrives garbled.", r, page)})
		}
	}
}

// prints reports whether the statement at token i prints, or sets a variable that another prints.
func prints(c hookCode, i int, follow bool) bool {
	statement := c.statement(i)
	if outer := assignedTo(c, i); outer != nil && !statement.Is(1, "=") && !statement.Has("write-host", "console", "system.console") {
		statement = outer
	}
	if statement.Is(1, "=") {
		for j := i + 1; follow && j < len(c.tokens); j++ {
			if c.tokens[j:j+1].Has(statement[0].Text) && prints(c, j, false) {
				return true
			}
		}
		return false
	}
	shown := statement.Is(0, "write-output", "write-host", "echo") || statement[0].Kind == code.String ||
		statement.Has("console", "system.console") && statement.Has("writeline", "write") || statement.Has("convertto-json")
	return shown && !statement.Has(">", ">>", "out-file", "set-content", "add-content")
}

// assignedTo is the assignment that takes the output of a block around token i, as in $a = if (…) { … }, or nil.
func assignedTo(c hookCode, i int) code.Expr {
	for _, r := range c.Code.Around(i) {
		from, to := c.Code.Statement(r.From)
		for from > 0 && c.tokens.Is(from, "else", "elseif", "catch", "{") && !c.tokens.Is(from-1, "{") {
			from, _ = c.Code.Statement(from - 1)
		}
		if c.tokens.Is(from+1, "=") {
			return c.tokens[from:to]
		}
	}
	return nil
}

var powerShellFiles = codeCheck(checks.Check{
	ID: "codepage.powershell-files", Severity: checks.Medium,
	Title: "Windows PowerShell does not use UTF-8 for files",
	Cause: "In 5.1, > and Out-File write UTF-16, which the client, git and most tools cannot read as text. Get-Content, " +
		"Set-Content and Add-Content use the ANSI code page.",
	Hint: "Pass -Encoding UTF8, or use [IO.File]::WriteAllText and ReadAllText, which add no byte order mark.",
}, findFileEncodings, code.PowerShell)

func findFileEncodings(c hookCode) {
	if c.Interpreter != "powershell" || c.tokens.Has("$psdefaultparametervalues") {
		return
	}
	for i := range c.tokens {
		if c.tokens.Is(i, ">", ">>") && c.Reaches(i) && i+1 < len(c.tokens) && !c.tokens.Is(i+1, "$null", "&", "nul") {
			reportUTF16(c, i, c.tokens[i+1:c.tokens.Next(i+1)], nil)
		}
	}
	page, legacy := legacyPage(c.subject.Facts)
	for _, call := range c.CodeCalls {
		if !call.Command || call.Whole.Has("-encoding", "-enc") {
			continue
		}
		edits := repair.Site(c.subject, c.trace, repair.After(call.Site), " -Encoding UTF8")
		if mixesEncodings(c, call) {
			edits = nil
		}
		switch {
		case call.Name == "out-file":
			reportUTF16(c, call.At, call.Whole, edits)
		case legacy && textual.Among(call.Name, "set-content add-content") && (firstNonASCII(c.statement(call.At).Literals()) >= 0 || c.statement(call.At).Has("prompt")):
			c.report(call.At, checks.Finding{Key: "write", Status: checks.Warn, Edits: edits, Message: fmt.Sprintf(
				"Windows PowerShell writes this file in code page %d, which other programs misread and which loses most symbols.", page)})
		case legacy && textual.Among(call.Name, "get-content gc cat"):
			read := slices.IndexFunc(c.trace.Uses, func(u *script.Use) bool { return u.Site == call.Site && u.File.Presence == harness.Present })
			if read >= 0 && lacksMark(c.subject, c.trace.Uses[read].File.Path) {
				file := c.trace.Uses[read].File.Path
				c.report(call.At, checks.Finding{Key: file.Name, Edits: edits, Related: []harness.Path{file}, Message: fmt.Sprintf(
					"Windows PowerShell reads the UTF-8 in %s as code page %d, which garbles it.", file.Base(), page)})
			}
		}
	}
}

// mixesEncodings reports whether -Encoding UTF8 on one command could leave a file in two: it adds to what earlier runs
// wrote as UTF-16, or it reads what the script may write by the code page.
func mixesEncodings(c hookCode, call *script.CodeCall) bool {
	if call.Name == "out-file" {
		return call.Whole.Has("-append")
	}
	return textual.Among(call.Name, "get-content gc cat") && slices.ContainsFunc(c.CodeCalls, func(other *script.CodeCall) bool {
		return textual.Among(other.Name, "set-content add-content") && !other.Whole.Has("-encoding", "-enc")
	})
}

func reportUTF16(c hookCode, i int, target code.Expr, edits []checks.Edit) {
	name := target.Literals()
	for j := range target {
		for _, at := range c.tokens.Find(target[j].Text, "=") {
			name += c.statement(at).Literals()
		}
	}
	finding := checks.Finding{Key: "UTF-16", Status: checks.Warn, Message: "Windows PowerShell writes this file as UTF-16, which other programs do not read as text."}
	switch {
	case strings.HasPrefix(name, "/dev/"):
		return
	case path.Ext(name) == ".log":
		finding.Severity, finding.Edits = checks.Low, edits
	case !strings.Contains(name, ".json"): // The byte order mark that -Encoding UTF8 adds would spoil JSON in turn.
		finding.Edits = edits
	}
	c.report(i, finding)
}
