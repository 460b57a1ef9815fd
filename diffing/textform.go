package diffing

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"hsync/internal/charset"
)

// textForm is how a text is saved, apart from what it says.
type textForm struct {
	// lf and crlf say which line ends it has. It may have both, or neither.
	lf, crlf bool
	bom      bool
}

func formOf(text []byte) textForm {
	returns := bytes.Count(text, []byte("\r\n"))
	return textForm{lf: bytes.Count(text, []byte("\n")) > returns, crlf: returns > 0, bom: charset.MarkOf(text) == charset.BOM}
}

func (f textForm) mixed() bool { return f.lf && f.crlf }

// plain gives a text with LF and no byte order mark.
func plain(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(charset.BOM)), []byte("\r\n"), []byte("\n"))
}

// save is the reverse of plain.
func (f textForm) save(text []byte) []byte {
	if f.crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if f.bom {
		text = slices.Concat([]byte(charset.BOM), text)
	}
	return text
}

// commonForm is the form for a plain text that two sides made. If they disagree it is the one in which the file works,
// which for most is LF with no mark. That does not depend on who changed what, so hosts cannot take turns at it.
func commonForm(name string, text []byte, ours, theirs textForm) textForm {
	if ours == theirs && !ours.mixed() {
		return ours
	}
	shared := textForm{crlf: !ours.lf && !theirs.lf && (ours.crlf || theirs.crlf), bom: ours.bom && theirs.bom}
	if bytes.HasPrefix(text, []byte("#!")) || bytes.HasPrefix(text, []byte("---")) {
		return textForm{}
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".sh", ".bash", ".zsh":
		return textForm{}
	case ".cmd", ".bat":
		return textForm{crlf: !isAlsoShell(text)}
	case ".ps1", ".psm1", ".psd1":
		// Without a mark, Windows PowerShell reads the file in the ANSI code page. A signature needs CRLF.
		needsMark := utf8.RuneCount(text) < len(text)
		shared.bom = utf8.Valid(text) && (needsMark || ours.bom || theirs.bom)
		shared.crlf = shared.crlf || bytes.Contains(text, []byte("\n# SIG # Begin signature block"))
	}
	return shared
}

// isAlsoShell recognises a batch file whose first line, a label to cmd.exe, makes it a script for sh too.
func isAlsoShell(text []byte) bool {
	rest, label := bytes.CutPrefix(text, []byte(":"))
	rest = bytes.TrimLeft(rest, " ")
	return label && (bytes.HasPrefix(rest, []byte(";")) || bytes.HasPrefix(rest, []byte("<<")))
}

// hasLines reports whether a file can be merged by line.
func hasLines(data []byte) bool {
	return len(data) <= maxText && !isBinary(data) && !charset.MarkOf(data).IsUTF16()
}

// mayConvert is false for data in which a carriage return may be more than a line end, though it has no NUL.
func mayConvert(data []byte) bool {
	isControl := func(c byte) bool { return c < ' ' && strings.IndexByte("\t\n\r\f\a\x1a\x1b", c) < 0 }
	return !bytes.HasPrefix(data, []byte("%PDF-")) && !slices.ContainsFunc(data, isControl)
}
