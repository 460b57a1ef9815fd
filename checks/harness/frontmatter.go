package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"hsync/checks/client"
	"hsync/internal/charset"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// MaxFrontmatter bounds a frontmatter's size, before and after its aliases are expanded.
const MaxFrontmatter = 256 << 10

// FrontFault is why the client takes no keys from a Markdown file.
type FrontFault string

// The faults, in words that can follow "because".
const (
	NoFrontmatter FrontFault = "it has no frontmatter"
	LateOpening   FrontFault = "its --- is not on the first line"
	Unclosed      FrontFault = "its frontmatter has no closing ---"
	BadYAML       FrontFault = "its frontmatter is not valid YAML"
	UTF16         FrontFault = "it is saved as UTF-16"
	LeadingBOM    FrontFault = "it starts with a byte order mark, which this client version does not skip"
)

// Markdown is a file split as the client splits it.
type Markdown struct {
	// Front holds the frontmatter's keys, each with its line in the file. Its spans mean nothing.
	// It is nil when the client takes none, and FrontFault then says why.
	Front      *jsondoc.Node
	FrontFault FrontFault
	// FaultLine is where the YAML went wrong, when that is known.
	FaultLine int
	// CutShort is set when a --- in the middle of BodyLine ended the frontmatter before its closing line.
	CutShort bool
	// BodyLine is where the rest starts.
	BodyLine int

	description string
	// looseCRLFLine is where a file with CRLF is not strict YAML, or zero.
	looseCRLFLine int
	bom           bool
	// pastLimit is set when the frontmatter is more than hsync reads.
	pastLimit error
}

var parsedMarkdown = &Derived[*Markdown]{From: parseMarkdown}

func parseMarkdown(data []byte) *Markdown {
	md := &Markdown{BodyLine: 1}
	if isUTF16(data) {
		md.FrontFault = UTF16
		return md
	}
	var text string
	text, md.bom = strings.CutPrefix(Text(data), charset.BOM)
	front, body, fault := splitFrontmatter(text)
	if md.FrontFault = fault; fault == "" {
		md.BodyLine = 1 + strings.Count(text[:len(text)-len(body)], "\n")
		md.CutShort = !strings.HasSuffix(strings.TrimRight(front, " \t"), "\n") && strings.Contains(body, "\n---")
		if md.pastLimit = md.parseFront(front); md.pastLimit != nil {
			return md
		}
	}
	md.description = blurb(cmp.Or(scalar(md.Front.Get("description")), firstLine(body)))
	return md
}

func isUTF16(data []byte) bool {
	return charset.MarkOf(data).IsUTF16() || len(data) > 3 && data[1] == 0 && data[3] == 0
}

// Body is what follows the frontmatter of a Markdown file, whose bytes come from an Inventory.
func Body(data []byte) string {
	if isUTF16(data) {
		return ""
	}
	_, body, _ := splitFrontmatter(charset.TrimBOM(Text(data)))
	return body
}

// splitFrontmatter returns the frontmatter with the line break before it, so its lines count as the file's do.
func splitFrontmatter(text string) (front, body string, fault FrontFault) {
	opening, _, _ := strings.Cut(text, "\n")
	if strings.TrimRight(opening, " \t\r") != "---" {
		if rest, late := strings.CutPrefix(strings.TrimSpace(text), "---"); late && keyLine().MatchString(firstLine(rest)) {
			return "", text, LateOpening
		}
		return "", text, NoFrontmatter
	}
	// The client stops at the next three hyphens, even in the middle of a line.
	front, body, closed := strings.Cut(text[len(opening):], "---")
	if !closed && !keyLine().MatchString(firstLine(front)) {
		return "", text, NoFrontmatter
	}
	if !closed {
		return "", text, Unclosed
	}
	return front, body, ""
}

func (md *Markdown) parseFront(front string) error {
	if len(front) > MaxFrontmatter {
		return errLongFrontmatter
	}
	root, faultLine, loose := parseLooseYAML(front)
	if loose && strings.Contains(front, "\r\n") {
		md.looseCRLFLine = max(faultLine, 1)
	}
	if root == nil {
		md.FrontFault, md.FaultLine = BadYAML, faultLine
		return nil
	}
	writer := jsonWriter{line: 1}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		writer.WriteString("{}")
	} else if err := writer.write(root.Content[0], 0); err != nil {
		return err
	}
	doc, err := jsondoc.Parse(writer.Bytes())
	if err != nil {
		return err
	}
	md.Front = doc.Root()
	return nil
}

var errLongFrontmatter = fmt.Errorf("%w: its frontmatter is over %d KiB or %d levels deep", ErrLimit, MaxFrontmatter>>10, MaxDepth)

// scalar is a string, number or boolean as text, and empty for anything else.
func scalar(n *jsondoc.Node) string {
	if n.Kind() == jsondoc.Number || n.Kind() == jsondoc.Bool {
		return fmt.Sprint(n.Value())
	}
	return n.Text()
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(strings.TrimLeft(line, "#"))
}

// Frontmatter gives the keys of any Markdown file, and nil when the client would take none.
func (d *Disk) Frontmatter(p Path) *jsondoc.Node {
	data, _ := d.ReadFile(p) // A file that cannot be read has no keys.
	return parseMarkdown(data).Front
}

// readMarkdown never returns nil: a file that cannot be read is empty, and a problem.
func (r documentReader) readMarkdown(file *entry) (md *Markdown, readable bool) {
	md, err := parsedMarkdown.of(r.Inventory, file)
	if err != nil {
		md = &Markdown{}
	}
	if err = cmp.Or(err, md.pastLimit); err != nil {
		r.problem(file.path, err)
	}
	if r.Accepted.Files[file.path] {
		accepted := *md
		accepted.FrontFault = ""
		return &accepted, err == nil
	}
	if md.bom && md.Front != nil && !r.Schema.Does(client.FrontmatterAfterBOM) {
		md = &Markdown{FrontFault: LeadingBOM, BodyLine: md.BodyLine}
	}
	if md.looseCRLFLine > 0 && !r.Schema.Does(client.LooseYAMLWithCRLF) {
		data, _ := r.read(file) // It has been read before.
		md = &Markdown{FrontFault: BadYAML, FaultLine: md.looseCRLFLine, BodyLine: md.BodyLine, description: blurb(firstLine(Body(data)))}
	}
	return md, err == nil
}

// parseLooseYAML accepts what the client accepts. Otherwise it gives nil and, when known, the line at fault.
// It is loose when only the client's second try can read it.
func parseLooseYAML(front string) (root *yaml.Node, faultLine int, loose bool) {
	front = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029') {
			return ' '
		}
		return r
	}, strings.ReplaceAll(front, "\r\n", "\n"))
	if root, _ = parseYAML(front); root != nil {
		return root, 0, false
	}
	// This library lacks the escape \/, which YAML has.
	plainSlashes := strings.NewReplacer(`\\`, `\\`, `\/`, "/").Replace(front)
	if root, faultLine = parseYAML(plainSlashes); root != nil {
		return root, 0, false
	}
	root, stillAt := parseYAML(quoteLooseValues(plainSlashes))
	return root, cmp.Or(stillAt, faultLine), root != nil
}

func parseYAML(front string) (root *yaml.Node, faultLine int) {
	root = new(yaml.Node)
	if err := yaml.Unmarshal([]byte(front), root); err != nil {
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &faultLine) // Not every error has a line.
		return nil, faultLine
	}
	if line := unindentedValue(front, root); line > 0 {
		return nil, line
	}
	return root, 0
}

// unindentedValue finds a line on which a quoted or bracketed value goes on at the margin. This library lets that
// pass, and the client does not.
func unindentedValue(front string, root *yaml.Node) int {
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode || root.Content[0].Style == yaml.FlowStyle {
		return 0
	}
	keyLines := map[int]bool{}
	for i, n := range root.Content[0].Content {
		keyLines[n.Line] = keyLines[n.Line] || i%2 == 0
	}
	for i, line := range strings.Split(front, "\n") {
		if line != "" && !keyLines[i+1] && !strings.ContainsAny(line[:1], " \t#-]}") {
			return i + 1
		}
	}
	return 0
}

var keyLine = textual.Lazy(`^([a-zA-Z_-]+):\s+(\S.*)$`)

// quoteLooseValues is the client's second try: a top-level value that YAML could misread is taken as plain text,
// and tabs that indent a line count as spaces.
func quoteLooseValues(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		text := strings.TrimLeft(line, "\t")
		lines[i] = strings.Repeat("  ", len(line)-len(text)) + text
		parts := keyLine().FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		value := strings.TrimRight(parts[2], " \t")
		quoted := strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1]
		if !quoted && (strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": ") || value[0] == ',') {
			lines[i] = parts[1] + `: "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
		}
	}
	return strings.Join(lines, "\n")
}

// jsonWriter writes YAML as JSON with each value on the line it came from, so one reader serves both.
type jsonWriter struct {
	bytes.Buffer
	line int
}

func (w *jsonWriter) moveTo(n *yaml.Node) {
	for ; w.line < n.Line; w.line++ {
		w.WriteByte('\n')
	}
}

func (w *jsonWriter) write(n *yaml.Node, depth int) error {
	if depth > MaxDepth || w.Len() > MaxFrontmatter {
		return errLongFrontmatter
	}
	w.moveTo(n)
	switch n.Kind {
	case yaml.AliasNode:
		return w.write(n.Alias, depth+1)
	case yaml.ScalarNode:
		w.writeScalar(n)
		return nil
	}
	brackets, step := "[]", 1
	if n.Kind == yaml.MappingNode {
		brackets, step = "{}", 2
	}
	w.WriteByte(brackets[0])
	for i := 0; i < len(n.Content); i += step {
		if i > 0 {
			w.WriteByte(',')
		}
		if n.Kind == yaml.MappingNode {
			w.moveTo(n.Content[i])
			w.writeText(n.Content[i].Value)
			w.WriteByte(':')
		}
		if err := w.write(n.Content[i+step-1], depth+1); err != nil {
			return err
		}
	}
	w.WriteByte(brackets[1])
	return nil
}

func (w *jsonWriter) writeScalar(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		w.WriteString("null")
	case tag == "!!bool":
		w.WriteString(strconv.FormatBool(strings.EqualFold(n.Value, "true")))
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(n.Value)):
		w.WriteString(n.Value)
	default:
		w.writeText(n.Value)
	}
}

func (w *jsonWriter) writeText(text string) {
	quoted, _ := json.Marshal(text) // A string always encodes.
	w.Write(quoted)
}
