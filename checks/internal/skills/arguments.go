package skills

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

var skillArguments = &checks.Check{
	ID:       "skill.arguments",
	Severity: checks.Medium,
	Title:    "Arguments land in the wrong place in a skill's text",
	Cause: "The client replaces $0 with the first word of the arguments, $1 with the second, and so on, in all the text of a " +
		"skill or command. That includes shell functions, awk programs and prices. With too few words the placeholder stays as written.",
	Hint: `Write \$1 where a literal $1 is meant, and count arguments from $0.`,
	Part: common.OnDocuments(func(inv *harness.Inventory, doc *harness.Document, report checks.Report) {
		if !doc.Loads || doc.Kind != harness.SkillKind && doc.Kind != harness.CommandKind {
			return
		}
		if written := otherPlaceholder.OfDocument(doc); written != "" && doc.Kind == harness.CommandKind {
			report(checks.Finding{
				At: harness.Location{Path: doc.Location.Path, Line: doc.BodyLine}, Key: "template", Evidence: written, Severity: checks.Low, Status: checks.Warn,
				Message: fmt.Sprintf("The client leaves the placeholder %s as written, and adds the arguments at the end.", written),
				Hint:    "Write $ARGUMENTS in its place.",
			})
		}
		if found := placeholders.OfDocument(doc); found != nil {
			reportRewritten(inv.Schema, doc, found, report)
			reportCountedFromOne(doc, found, report)
		}
	}),
}

var templateArguments = textual.Lazy(`(?i)\{\{ ?(?:args?|arguments?) ?\}\}`)

// otherPlaceholder is another tool's way to write the arguments, in a text that lacks the client's.
var otherPlaceholder = &harness.Derived[string]{From: func(data []byte) string {
	if !bytes.Contains(data, []byte("{{")) || bytes.Contains(data, []byte("$ARGUMENTS")) {
		return ""
	}
	return string(templateArguments().Find(data))
}}

// meaning is what the text around a $1 shows it to be.
type meaning int

const (
	// argument is the client's placeholder, and inShell one that may as well be a shell's.
	argument meaning = iota
	inShell
	// inProgram belongs to a whole script or to another language, unless the skill takes arguments.
	inProgram
	// parameter belongs to a function or an awk program.
	parameter
	price
	// decimal is a price such as $1.50 or $1,000.
	decimal
)

// placeholder is a $ with one digit. Few calls have the words to reach a higher number.
type placeholder struct {
	// index counts the lines of the body.
	index, digit int
	meaning      meaning
}

var (
	dollarDigit   = textual.Lazy(`\$(?:\d\b|ARGUMENTS\[\d\])`)
	amount        = textual.Lazy(`^(?:[-–]\$?\d|\+|/(?:mo|month|yr|year|hr|hour|day|user|seat|GB|M|MTok|1[KkM])\b| (?:per|million|billion|USD)\b)`)
	cents         = textual.Lazy(`^[.,]\d`)
	quotedProgram = textual.Lazy(`\b(?:[gm]?awk|perl|(?:ba|z)?sh -c)\b[^']*'[^']*$`)
	functionStart = textual.Lazy(`^\s*(?:function\s+[\w:-]+\s*(?:\(\))?|[\w:-]+\s*\(\))\s*\{`)
)

var placeholders = &harness.Derived[[]placeholder]{From: func(data []byte) (found []placeholder) {
	if !hasDollarDigit(data) {
		return nil
	}
	var block codeBlock
	for index, line := range strings.Split(harness.Body(data), "\n") {
		block.enter(line)
		for _, at := range dollarDigit().FindAllStringIndex(line, -1) {
			before, written := line[:at[0]], line[at[0]:at[1]]
			p := placeholder{index: index, digit: int(written[strings.IndexAny(written, "0123456789")] - '0')}
			if len(written) == len("$1") {
				p.meaning = block.meaningAt(before, line[at[1]:])
			}
			if !strings.HasSuffix(before, `\`) {
				found = append(found, p)
			}
		}
		block.leave(line)
	}
	return found
}}

// hasDollarDigit spares most skills the patterns.
func hasDollarDigit(data []byte) bool {
	for {
		at := bytes.IndexByte(data, '$') + 1
		if at == 0 || at == len(data) {
			return false
		}
		if data = data[at:]; '0' <= data[0] && data[0] <= '9' {
			return true
		}
	}
}

// codeBlock follows a fenced block line by line. Its zero value stands for prose.
type codeBlock struct {
	fence string
	// isProgram is set for a script with a #! line, and for a language other than the shell's.
	isProgram bool
	// braces counts those that are open in a function, and inQuote is set inside an awk program of several lines.
	braces     int
	inFunction bool
	inQuote    bool
}

func (b *codeBlock) enter(line string) {
	text := strings.TrimSpace(line)
	language := strings.TrimLeft(text, "`~")
	switch fence := text[:len(text)-len(language)]; {
	case b.fence == "" && len(fence) >= 3:
		*b = codeBlock{fence: fence, isProgram: !slices.Contains(plainBlocks, strings.ToLower(strings.TrimSpace(language)))}
	case b.fence == "":
	case language == "" && strings.HasPrefix(fence, b.fence):
		*b = codeBlock{}
	case strings.HasPrefix(text, "#!/"):
		b.isProgram = true
	case functionStart().MatchString(line):
		b.inFunction = true
	}
}

// plainBlocks hold commands or text, where an argument is at home.
var plainBlocks = []string{"", "!", "bash", "sh", "shell", "zsh", "console", "text", "txt", "markdown", "md", "json", "yaml", "xml"}

func (b *codeBlock) leave(line string) {
	if b.inFunction {
		b.braces += strings.Count(line, "{") - strings.Count(line, "}")
		b.inFunction = b.braces > 0
	}
	if b.fence != "" && strings.Count(line, "'")%2 == 1 {
		b.inQuote = !b.inQuote && quotedProgram().MatchString(line)
	}
}

func (b *codeBlock) meaningAt(before, after string) meaning {
	switch {
	case b.inFunction, b.inQuote, quotedProgram().MatchString(before):
		return parameter
	case cents().MatchString(after):
		return decimal
	case amount().MatchString(after):
		return price
	case b.isProgram:
		return inProgram
	case b.fence != "":
		return inShell
	}
	return argument
}

func reportRewritten(schema *client.Schema, doc *harness.Document, found []placeholder, report checks.Report) {
	takesArguments := doc.Front.Get("argument-hint") != nil || doc.Front.Get("arguments") != nil ||
		slices.ContainsFunc(found, func(p placeholder) bool { return p.meaning == argument })
	literal := slices.DeleteFunc(slices.Clone(found), func(p placeholder) bool {
		return p.meaning == argument || p.meaning == inShell || p.meaning == inProgram && takesArguments ||
			p.meaning == decimal && schema.Does(client.KeepsDecimals)
	})
	if len(literal) == 0 {
		return
	}
	// The lowest number is the first to be reached.
	first := slices.MinFunc(literal, func(a, b placeholder) int { return a.digit - b.digit })
	lines := slices.Compact(lists.Map(literal, func(p placeholder) string { return strconv.Itoa(doc.BodyLine + p.index) }))
	report(checks.Finding{
		At: harness.Location{Path: doc.Location.Path, Line: doc.BodyLine + first.index}, Key: "literal", Status: checks.Warn,
		Severity: checks.Low.If(first.meaning != parameter),
		Message:  fmt.Sprintf("When the %s is given arguments, the client substitutes word %d of them for this $%d.", doc.Kind, first.digit+1, first.digit),
		Hint:     fmt.Sprintf(`Put a backslash before each $ with a digit, as in \$%d, on line %s.`, first.digit, strings.Join(lines, ", ")),
	})
}

// reportCountedFromOne finds text that takes $1 for the first argument, as a shell would.
func reportCountedFromOne(doc *harness.Document, found []placeholder, report checks.Report) {
	hasHint := doc.Front.Get("argument-hint") != nil
	at := slices.IndexFunc(found, func(p placeholder) bool {
		return p.digit == 1 && (p.meaning == argument || p.meaning == inShell && hasHint)
	})
	usesFirst := slices.ContainsFunc(found, func(p placeholder) bool { return p.digit == 0 && p.meaning <= inShell })
	// A named argument may stand for the first.
	if at < 0 || usesFirst || doc.Front.Get("arguments") != nil {
		return
	}
	report(checks.Finding{
		At: harness.Location{Path: doc.Location.Path, Line: doc.BodyLine + found[at].index}, Key: "first", Status: checks.Warn,
		Message: "The placeholder $1 gets the second argument, and nothing here takes the first, which is $0.",
		Hint:    `Count from zero: write $0 for the first argument and $1 for the second. For a literal $1, write \$1.`,
	})
}
