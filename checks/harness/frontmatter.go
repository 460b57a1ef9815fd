package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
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
	// Body is the rest, and starts on BodyLine.
	Body     string
	BodyLine int

	bom         bool
	description string
}

const utf8BOM = "\uFEFF"

func parseMarkdown(data []byte) (*Markdown, error) {
	md := &Markdown{BodyLine: 1}
	if bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF}) || len(data) > 3 && data[1] == 0 && data[3] == 0 {
		md.FrontFault = UTF16
		return md, nil
	}
	md.Body, md.bom = strings.CutPrefix(string(data), utf8BOM)
	front, body, fault := splitFrontmatter(md.Body)
	if md.FrontFault = fault; fault == "" {
		md.Body, md.BodyLine = body, 1+strings.Count(md.Body[:len(md.Body)-len(body)], "\n")
		if err := md.parseFront(front); err != nil {
			return md, err
		}
	}
	md.description = summary(cmp.Or(scalar(md.Front.Get("description")), firstLine(md.Body)))
	return md, nil
}

// splitFrontmatter returns the frontmatter with the line break before it, so its lines count as the file's do.
func splitFrontmatter(text string) (front, body string, fault FrontFault) {
	opening, _, _ := strings.Cut(text, "\n")
	if strings.TrimRight(opening, " \t\r") != "---" {
		if rest, late := strings.CutPrefix(strings.TrimSpace(text), "---"); late && keyLine().MatchString(firstLine(rest)) {
			return "", "", LateOpening
		}
		return "", "", NoFrontmatter
	}
	front, body, closed := strings.Cut(text[len(opening):], "\n---")
	if !closed {
		return "", "", Unclosed
	}
	_, body, _ = strings.Cut(body, "\n")
	return front + "\n", body, ""
}

func (md *Markdown) parseFront(front string) error {
	if len(front) > MaxFrontmatter {
		return errLongFrontmatter
	}
	front = strings.ToValidUTF8(strings.ReplaceAll(front, "\r\n", "\n"), "\uFFFD")
	var root yaml.Node
	err := yaml.Unmarshal([]byte(front), &root)
	if err != nil {
		err = yaml.Unmarshal([]byte(quoteLooseValues(front)), &root)
	}
	if err != nil {
		md.FrontFault = BadYAML
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &md.FaultLine) // Not every error has a line.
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

var keyLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-zA-Z_-]+):\s+(.+)$`) })

// quoteLooseValues is the client's second try: a top-level value that YAML could misread is taken as plain text.
func quoteLooseValues(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		parts := keyLine().FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		value := parts[2]
		quoted := strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1]
		if !quoted && (strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": ")) {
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

// readMarkdown never returns nil: a file that cannot be read is empty, and a problem.
func (inv *Inventory) readMarkdown(file *entry) (md *Markdown, readable bool) {
	md, err := inv.cacheFor(file.path).markdown.get(file.path, func() (*Markdown, error) {
		data, err := inv.read(file)
		if err != nil {
			return &Markdown{}, err
		}
		return parseMarkdown(data)
	})
	if err != nil {
		inv.problem(file.path, err)
	}
	if md.bom && md.Front != nil && !inv.Schema.Does(client.FrontmatterAfterBOM) {
		md = &Markdown{FrontFault: LeadingBOM, Body: md.Body, BodyLine: md.BodyLine}
	}
	return md, err == nil
}
