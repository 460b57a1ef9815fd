package harness

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hsync/checks/client"
	"hsync/internal/charset"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// FaultKind is what the client objects to.
type FaultKind int

// The kinds of fault.
const (
	BadSyntax FaultKind = iota
	BadValue
	MalformedHook
	UnknownEvent
	// StrayHooks is a hook event written anywhere but directly under "hooks".
	StrayHooks
	// BadManifest is something in a plugin's manifest or hooks.json that costs the plugin, or a part of it.
	BadManifest
)

// Loss is how much the client discards over a fault.
type Loss int

// The losses.
const (
	// LosesEntry is the faulty value, hook or event alone.
	LosesEntry Loss = iota
	LosesHooks
	LosesFile
)

// Fault is something that the client refuses in a JSON file, or in the hooks of a frontmatter.
type Fault struct {
	Kind     FaultKind
	Loss     Loss
	Location Location
	// Owner is the settings file, plugin, skill or agent. It is nil for the client's own state files.
	Owner *Component
	// Problem completes a sentence that starts with the faulty thing's name. It quotes no value.
	Problem string
	// Event is set for a fault under a hook event.
	Event string
	// Node is the faulty value and Want its shape, when there is one.
	Node *jsondoc.Node
	Want *client.Shape
	// Doc is set when Node can be edited through it, which frontmatter cannot.
	Doc *jsondoc.Doc
	// Syntax is set for BadSyntax.
	Syntax *jsondoc.Error
}

// origin is a file whose values are being judged.
type origin struct {
	layer
	path  Path
	doc   *jsondoc.Doc
	owner *Component
}

func (o origin) at(n *jsondoc.Node) Location { return Location{o.path, n.Line()} }

func (r *reader) fault(from origin, f Fault) {
	f.Owner, f.Doc = from.owner, from.doc
	if f.Location.Path.Name == "" {
		f.Location = from.at(f.Node)
	}
	for _, standing := range r.Accepted.standing(f.Location.Path, f) {
		r.Faults = append(r.Faults, &standing)
	}
}

// loadJSON parses a file and records nothing.
func (d *Disk) loadJSON(p Path) (*jsondoc.Doc, error) {
	file, err := d.lookup(p)
	if err != nil {
		return nil, err
	}
	return once(d, file.path, func() (*jsondoc.Doc, error) {
		data, err := d.read(file)
		if err != nil {
			return nil, err
		}
		doc, err := jsondoc.Parse(data)
		if err != nil {
			return nil, err
		}
		if len(slices.Collect(doc.Root().All())) > MaxValues {
			return nil, fmt.Errorf("%w: more than %d values", ErrLimit, MaxValues)
		}
		return doc, nil
	})
}

// JSON is the top value of a file, and nil when it is absent or does not parse. Its values may be secret.
func (d *Disk) JSON(p Path) *jsondoc.Node {
	doc, _ := d.loadJSON(p) // A nil doc has no root.
	return doc.Root()
}

// parseJSON gives nil for a file that could not be read or parsed, having recorded why.
func (r *reader) parseJSON(file *entry, owner *Component) *jsondoc.Doc {
	doc, err := r.loadJSON(file.path)
	if err != nil {
		r.refuse(file.path, owner, err)
	}
	return doc
}

func (r *reader) refuse(p Path, owner *Component, err error) {
	syntax, isSyntax := errors.AsType[*jsondoc.Error](err)
	if !isSyntax {
		r.problem(p, err)
		return
	}
	if slices.ContainsFunc(r.Faults, func(f *Fault) bool { return f.Syntax != nil && f.Location.Path == p }) {
		return
	}
	r.fault(origin{owner: owner}, Fault{Kind: BadSyntax, Loss: LosesFile, Location: Location{p, syntax.Line}, Problem: string(syntax.Cause), Syntax: syntax})
}

// readJSON is parseJSON for a file that need not exist. The origin has no doc when there is nothing to read.
func (r *reader) readJSON(p Path, l layer, owner *Component) (origin, *jsondoc.Node) {
	from := origin{layer: l, path: p, owner: owner}
	if file := r.find(p); file != nil {
		from.path = file.path
		if fault := r.encodingFault(file, l); fault != nil {
			r.refuse(file.path, owner, fault)
			return from, nil
		}
		from.doc = r.parseJSON(file, owner)
	}
	return from, from.doc.Root()
}

// Fits reports whether the client would accept a value for a setting of the given shape.
func (inv *Inventory) Fits(n *jsondoc.Node, shape *client.Shape) bool {
	return len(inv.misfits(n, shape)) == 0
}

// misfits lists the values at or below n that do not have their shape.
func (inv *Inventory) misfits(n *jsondoc.Node, shape *client.Shape) []Fault {
	if n == nil || shape == nil || !inv.Schema.Has(shape.Since) {
		return nil
	}
	var found []Fault
	if problem := misfit(n, shape); problem != "" {
		found = []Fault{{Kind: BadValue, Loss: LosesFile, Node: n, Want: shape, Problem: problem}}
	} else {
		for _, inner := range slices.Concat(n.Items(), n.Members()) {
			found = append(found, inv.misfits(inner, cmp.Or(shape.Fields[inner.Key()], shape.Each))...)
		}
	}
	if shape.Lenient {
		for i, fault := range found {
			if !fault.Want.Strict || fault.Node.Kind() != jsondoc.String {
				found[i].Loss = LosesEntry
			}
		}
	}
	return found
}

var kindOfType = map[string]jsondoc.Kind{
	"string": jsondoc.String, "url": jsondoc.String, "boolean": jsondoc.Bool, "number": jsondoc.Number, "integer": jsondoc.Number,
	"array": jsondoc.Array, "object": jsondoc.Object,
}

var kindInWords = map[jsondoc.Kind]string{
	jsondoc.Null: "null", jsondoc.String: "a string", jsondoc.Bool: "true or false", jsondoc.Number: "a number",
	jsondoc.Array: "a list", jsondoc.Object: "an object",
}

func wrongKind(n *jsondoc.Node, want jsondoc.Kind) string {
	return fmt.Sprintf("must be %s, not %s", kindInWords[want], kindInWords[n.Kind()])
}

func misfit(n *jsondoc.Node, shape *client.Shape) string {
	switch want, typed := kindOfType[shape.Type]; {
	case n.Kind() == kindOfType[shape.Or]:
		return ""
	case typed && n.Kind() != want:
		return wrongKind(n, want)
	case shape.Type == "url" && !IsURL(n.Text()):
		return "must be a whole URL, such as http://localhost:8080/path, with no variable for its start or port"
	case len(shape.Enum) > 0 && !slices.Contains(shape.Enum, n.Text()):
		return "must be one of " + strings.Join(shape.Enum, ", ")
	case shape.Type == "integer" && n.Number() != math.Trunc(n.Number()):
		return "must be a whole number"
	case shape.Positive && n.Number() <= 0:
		return "must be more than 0"
	case shape.Min != nil && n.Number() < *shape.Min:
		return "must be at least " + jsondoc.Compact(*shape.Min)
	case shape.Max != nil && n.Number() > *shape.Max:
		return "must be at most " + jsondoc.Compact(*shape.Max)
	}
	return lacking(n, shape.Required)
}

func lacking(n *jsondoc.Node, required []string) string {
	if field := lists.Find(required, func(field string) bool { return n.Get(field) == nil }); field != "" {
		return fmt.Sprintf("has no %q", field)
	}
	return ""
}

// Accepted is what a host's own client was seen to load. It outranks the tables.
type Accepted struct {
	// Files are documents that loaded with their keys, and JSON files that were not discarded.
	Files map[Path]bool
	// Values has, for each JSON file, the pointers to faulty values that were kept.
	Values map[Path][]string
}

// IsZero reports whether the tables stand.
func (a Accepted) IsZero() bool { return len(a.Files)+len(a.Values) == 0 }

// standing gives the faults of a file as the client was seen to treat them.
func (a Accepted) standing(file Path, faults ...Fault) []Fault {
	var left []Fault
	for _, f := range faults {
		if f.Node != nil && slices.Contains(a.Values[file], f.Node.Pointer()) {
			continue
		}
		if f.Node != nil && f.Loss == LosesFile && a.Files[file] {
			f.Loss = LosesEntry
		}
		left = append(left, f)
	}
	return left
}

// encodingFault is for the JSON files other than settings, which the client reads only as UTF-8. Only a project's
// .mcp.json and a plugin's manifest may have a byte order mark.
func (r *reader) encodingFault(file *entry, l layer) *jsondoc.Error {
	data, _ := r.read(file) // Parsing reports a file that cannot be read.
	skipsBOM := l.scope == ProjectScope || strings.HasSuffix(file.path.Name, manifestFile) && r.Schema.Does(client.LenientManifests)
	switch {
	case charset.MarkOf(data) == charset.UTF16LE:
		return &jsondoc.Error{Line: 1, Cause: "saved as UTF-16, where the client reads only UTF-8"}
	case charset.MarkOf(data) == charset.BOM && !skipsBOM:
		return &jsondoc.Error{Line: 1, Cause: "a byte order mark, which the client does not skip in this file"}
	}
	return nil
}

var (
	urlScheme = textual.Lazy(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	webScheme = textual.Lazy(`(?i)^https?:`)
	// webAddress has the port as its one group.
	webAddress = textual.Lazy(`(?i)^https?:[/\\]*(?:[^/\\?#]*@)?(?:\[[0-9a-f:.]+\]|[^/\\?#@:<>\[\]^| ]+)(?::(\d*))?(?:[/\\?#]|$)`)
)

// IsURL is false only for text that the client's parser refuses. That one follows WHATWG, and so takes much that
// net/url does not, such as a host in braces.
func IsURL(text string) bool {
	text = strings.TrimSpace(text)
	if !webScheme().MatchString(text) {
		return urlScheme().MatchString(text)
	}
	address := webAddress().FindStringSubmatch(text)
	if address == nil {
		return false
	}
	_, err := strconv.ParseUint("0"+address[1], 10, 16)
	return err == nil
}
