// Package repair makes the edits that findings offer. Where it cannot be exact it makes none.
package repair

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/spelling"
	"hsync/checks/script"
	"hsync/internal/charset"
	"hsync/internal/jsondoc"
)

// SpliceIn returns a function that takes the outcome of a jsondoc edit. One that jsondoc refused is no edit.
func SpliceIn(p harness.Path) func(jsondoc.Splice, error) []checks.Edit {
	return func(splice jsondoc.Splice, err error) []checks.Edit {
		if err != nil {
			return nil
		}
		return []checks.Edit{{Path: p, Start: splice.Start, End: splice.End, Text: splice.Text}}
	}
}

// Value is no edit when there is no value, or the file is not JSON.
func Value(p harness.Path, doc *jsondoc.Doc, n *jsondoc.Node, value any) []checks.Edit {
	if doc == nil || value == nil {
		return nil
	}
	return SpliceIn(p)(doc.Replace(n, value))
}

// Text gives a string another value, in JSON or on a line of frontmatter. It is no edit when text is empty.
func Text(inv *harness.Inventory, at harness.Location, doc *jsondoc.Doc, n *jsondoc.Node, text string) []checks.Edit {
	switch {
	case text == "" || text == n.Text():
		return nil
	case doc == nil:
		return Line(inv, at, n.Text(), text)
	}
	return Value(at.Path, doc, n, text)
}

// IntendedValue is what a value of the wrong shape can only have meant, or nil.
func IntendedValue(f *harness.Fault) any {
	if f.Want == nil || f.Node.Kind() != jsondoc.String {
		return nil
	}
	text := f.Node.Text()
	var unquoted any
	_ = json.Unmarshal([]byte(strings.ToLower(text)), &unquoted) // Text that is no JSON value stays nil.
	number, isNumber := unquoted.(float64)
	_, isBool := unquoted.(bool)
	switch want := f.Want; {
	case want.Type == "boolean" && isBool,
		isNumber && number > 0 && want.Min == nil && want.Max == nil && (want.Type == "number" || want.Type == "integer" && number == float64(int64(number))):
		return unquoted
	case want.Type == "array" && want.Each != nil && f.Node.Key() != "args" && !strings.Contains(text, ","):
		return []string{text}
	case want.Type == "object" && want.Runs:
		return struct {
			Type    string `json:"type"`
			Command string `json:"command"`
		}{"command", text}
	}
	// A near miss is not enough here: the wrong guess at a permission mode would loosen it.
	if at := slices.IndexFunc(f.Want.Enum, func(name string) bool { return spelling.Letters(name) == spelling.Letters(text) }); at >= 0 {
		return f.Want.Enum[at]
	}
	return nil
}

// FromUTF16 takes text that starts with a byte order mark or an ASCII character.
func FromUTF16(data []byte) []byte {
	switch {
	case charset.MarkOf(data).IsUTF16():
		return charset.Decode(data)
	case bytes.HasPrefix(data, []byte{0}):
		return charset.Mark(charset.UTF16BE).Decode(data)
	}
	return charset.Mark(charset.UTF16LE).Decode(data)
}

// Line replaces the first old on a line of a UTF-8 file. An empty old inserts at the start of the line.
func Line(inv *harness.Inventory, at harness.Location, old, text string) []checks.Edit {
	line, offset := LineAt(inv, at)
	column := strings.Index(line, old)
	if line == "" || column < 0 {
		return nil
	}
	if strings.HasSuffix(line, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []checks.Edit{{Path: at.Path, Start: offset + column, End: offset + column + len(old), Text: text}}
}

// LineAt gives a line as it lies on disk, with its offset. It is empty if there is none.
func LineAt(inv *harness.Inventory, at harness.Location) (text string, offset int) {
	data, _ := inv.ReadFile(at.Path) // What cannot be read has no lines.
	number := 1
	for line := range bytes.Lines(data) {
		if number == at.Line {
			return string(line), offset
		}
		offset, number = offset+len(line), number+1
	}
	return "", 0
}

// Join adds those of more that neither repeat nor overlap an edit.
func Join(edits, more []checks.Edit) []checks.Edit {
	for _, edit := range more {
		clashes := func(e checks.Edit) bool {
			return e == edit || e.Path == edit.Path && e.Start < edit.End && edit.Start < e.End
		}
		if !slices.ContainsFunc(edits, clashes) {
			edits = append(edits, edit)
		}
	}
	return edits
}

// Site is the edit that puts text in place of a site. There is none when the site cannot be found in its file
// byte for byte, as with source that a shell assembles.
func Site(subject *checks.Subject, trace *script.Trace, site script.Site, text string) []checks.Edit {
	s := site.Script
	if s.Start == script.Inline {
		offset := strings.Index(s.From.Text(), s.Source)
		if offset < 0 || strings.ContainsAny(text, "\"'$`\\") {
			return nil
		}
		offset += s.From.Start
		return Site(subject, trace, s.From.Script.Site(offset+site.Start, offset+site.End), text)
	}
	data, err := subject.Harness.ReadFile(s.At.Path)
	switch {
	case err != nil:
		return nil
	case s.Start == script.CommandLine:
		return replaceCommand(trace, data, s.Source[:site.Start]+text+s.Source[site.End:])
	case !bytes.Equal(data, []byte(s.Source)):
		return nil
	}
	return []checks.Edit{{Path: s.At.Path, Start: site.Start, End: site.End, Text: text}}
}

func replaceCommand(trace *script.Trace, data []byte, text string) []checks.Edit {
	doc, node := commandIn(data, trace.Command)
	if node == nil {
		return nil
	}
	return Value(trace.Command.Location.Path, doc, node, text)
}

// commandIn finds the string of a JSON file that holds a command line. The node is nil if there is none.
func commandIn(data []byte, command *harness.Command) (*jsondoc.Doc, *jsondoc.Node) {
	doc, err := jsondoc.Parse(data)
	if err != nil || command.Exec || command.Pointer == "" {
		return nil, nil
	}
	for node := range doc.Root().All() {
		if node.Kind() == jsondoc.String && node.Text() == command.Text && !node.Overridden() && node.Pointer() == command.Pointer {
			return doc, node
		}
	}
	return nil, nil
}

// After is the empty site that follows one.
func After(site script.Site) script.Site { return site.Script.Site(site.End, site.End) }

func Whole(subject *checks.Subject, s *script.Script, text string) []checks.Edit {
	return []checks.Edit{{Path: s.File.Path, End: int(subject.Harness.Stat(s.File.Path).Size), Text: text}}
}

// Newline is the line ending that a script uses.
func Newline(s *script.Script) string {
	if s.Says("\r\n") {
		return "\r\n"
	}
	return "\n"
}
