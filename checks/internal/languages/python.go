package languages

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// arrival lists what one release of a language added: a module or dotted name, a function(), a .method() or a
// function(keyword).
type arrival struct{ release, names string }

var pythonArrivals = []arrival{
	{"3.9", "zoneinfo graphlib functools.cache typing.Annotated math.lcm .removeprefix() .removesuffix() .is_relative_to() .with_stem()"},
	{"3.10", "typing.TypeAlias typing.TypeGuard typing.ParamSpec typing.Concatenate itertools.pairwise types.NoneType types.UnionType " +
		"dataclasses.KW_ONLY contextlib.aclosing sys.stdlib_module_names aiter() anext() .bit_count() .hardlink_to() zip(strict) " +
		"dataclass(slots) dataclass(kw_only) field(kw_only) write_text(newline) glob(root_dir) TemporaryDirectory(ignore_cleanup_errors)"},
	{"3.11", "tomllib datetime.UTC enum.StrEnum typing.Self typing.Never typing.LiteralString typing.Required typing.NotRequired " +
		"typing.Unpack typing.assert_never typing.assert_type contextlib.chdir hashlib.file_digest asyncio.TaskGroup asyncio.timeout " +
		"http.HTTPMethod logging.getLevelNamesMapping re.NOFLAG ExceptionGroup() .add_note() Popen(process_group)"},
	{"3.12", "typing.override typing.TypeAliasType itertools.batched os.path.isjunction os.path.splitroot relative_to(walk_up) " +
		"rmtree(onexc) NamedTemporaryFile(delete_on_close)"},
	{"3.13", "typing.ReadOnly typing.TypeIs warnings.deprecated copy.replace os.process_cpu_count glob.translate .full_match() read_text(newline)"},
	{"3.14", "annotationlib compression.zstd string.templatelib uuid.uuid7"},
}

var pythonRemovals = []arrival{
	{"3.12", "imp asyncore asynchat smtpd"},
	{"3.13", "cgi cgitb pipes imghdr sndhdr telnetlib crypt audioop nntplib uu"},
}

func arrivedIn(table []arrival, name string) string {
	return lists.Find(table, func(row arrival) bool { return textual.Among(name, row.names) }).release
}

// predates is false when either version is not known.
func predates(have, release string) bool {
	if release == "" {
		return false
	}
	a, errA := version.NewVersion(have)
	b, errB := version.NewVersion(release)
	return errA == nil && errB == nil && a.Core().LessThan(b)
}

// interpreterVersion is the version of what runs the script. It is empty when the harness picks its own.
func (c hookCode) interpreterVersion(program string) string {
	if !strings.HasPrefix(c.Interpreter, program) || c.Caller == nil {
		return ""
	}
	tool, root := c.subject.Facts.Tool(c.Interpreter), c.root()
	if tool.Version == "" {
		return ""
	}
	named := c.Caller.Program.Text
	if first, _, _ := strings.Cut(root.Source, "\n"); root.Start == script.Direct {
		named = strings.TrimSpace(strings.TrimPrefix(first, "#!"))
	}
	onPath := !strings.ContainsAny(named, `/\`) || strings.Contains(named, "/env ")
	changesPath := slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool {
		return s.Language == code.Shell && setsPath(s.Source)
	})
	if _, set := c.Caller.Env("PATH"); onPath && !set && !changesPath || named == tool.Path {
		return tool.Version
	}
	return ""
}

var (
	pathChange     = textual.Lazy(`\bPATH=|/activate\b|\bnvm\b`)
	comparesMinors = textual.Lazy(`version_info(\[:\d\])?\s*[<>]|version_info(\.minor|\[1\])`)
)

// setsPath goes line by line, since the pattern is slow and few lines can match it.
func setsPath(source string) bool {
	for line := range strings.Lines(source) {
		if (strings.Contains(line, "PATH=") || strings.Contains(line, "/activate") || strings.Contains(line, "nvm")) && pathChange().MatchString(line) {
			return true
		}
	}
	return false
}

// choosesPython reports whether a launcher looks for a newer Python before it settles for this one.
func choosesPython(c hookCode) bool {
	return slices.ContainsFunc(c.trace.Scripts, func(s *script.Script) bool {
		other := s.Language == code.Python && s.Interpreter != c.Interpreter && s.File.Path == c.File.Path &&
			(s.Interpreter == "uv" || strings.Contains(s.Interpreter, ".")) && s.Caller.Tool.State != facts.Absent
		return other || s.Caller != c.Caller && !s.IsFile() && comparesMinors().MatchString(s.Source)
	})
}

var pythonVersion = codeCheck(checks.Check{
	ID: "python.version", Severity: checks.High,
	Title: "Script needs another version of Python",
	Cause: "The python3 that comes with macOS is 3.9. It cannot read match or except*, raises TypeError on an annotation " +
		"such as str | None, and has no tomllib. Newer releases have dropped modules in turn.",
	Hint: "Write it the older way, or start the script with uv run or a Python named by its version.",
}, findNewerPython, code.Python)

func findNewerPython(c hookCode) {
	have := c.interpreterVersion("python")
	if have == "" || choosesPython(c) {
		return
	}
	lacks := func(what, release string) string {
		return fmt.Sprintf("%s needs Python %s and %s is %s", what, release, c.Interpreter, have)
	}
	for i := range c.tokens {
		if what, release := newPythonSyntax(c, i); predates(have, release) {
			c.unparsed(i, "", lacks(what, release))
			return
		}
	}
	postpone := sync.OnceValue(func() []checks.Edit { return postponeAnnotations(c) })
	for _, i := range c.tokens.Find("|") {
		if union, _ := unionAt(c, i); union && predates(have, "3.10") && !c.provides(i, "|") {
			c.crash(i, "", lacks("A type written X | Y", "3.10"), postpone()...)
		}
	}
	for _, use := range c.features() {
		i, name := use.at, use.name
		arrived, removed := arrivedIn(pythonArrivals, name), arrivedIn(pythonRemovals, name)
		switch {
		case arrived == "" && removed == "" || c.provides(i, name) || c.isOwnModule(name):
		case predates(have, arrived):
			c.crash(i, "", lacks(name, arrived))
		case removed != "" && !predates(have, removed):
			c.crash(i, name, fmt.Sprintf("Python %s dropped %s and %s is %s", removed, name, c.Interpreter, have))
		}
	}
}

// features lists what reached code uses, spelt as in a table of arrivals.
func (c hookCode) features() []mention {
	found := c.names()
	for _, call := range c.CodeCalls {
		names := []string{call.Name + "()", "." + call.Method() + "()"}
		if call.Name == "require" && len(call.Values) > 0 {
			names = append(names, call.Values[0].Text)
		}
		for keyword := range call.Keywords {
			names = append(names, call.Method()+"("+keyword+")")
		}
		slices.Sort(names)
		for _, name := range names {
			found = append(found, mention{name, call.At})
		}
	}
	return found
}

// newPythonSyntax names the syntax that starts at token i, with the release that brought it.
func newPythonSyntax(c hookCode, i int) (what, release string) {
	e := c.tokens
	switch {
	case e.Is(i, ":="):
		return "The := operator", "3.8"
	case e[i].First && e.Is(i, "case") && e.Is(i-1, ":") && c.statement(i-1).Is(0, "match"):
		return "A match statement", "3.10"
	case e.Is(i, "except") && e.Is(i+1, "*"):
		return "except*", "3.11"
	case e[i].First && e.Is(i, "type") && e.Is(i+2, "=", "[") && e[i+1].Kind == code.Name:
		return "A type statement", "3.12"
	case e.Is(i, "def", "class") && e.Is(i+2, "["):
		return "A list of type parameters", "3.12"
	case e[i].Parts != nil && reusesQuote(c, i):
		return "An f-string with its own quote or a backslash between its braces", "3.12"
	}
	return "", ""
}

func reusesQuote(c hookCode, i int) bool {
	written := strings.TrimLeft(c.ExprSite(c.tokens[i:i+1]).Text(), "fFrR")
	quote := written[:1]
	if strings.HasPrefix(written, strings.Repeat(quote, 3)) {
		quote = written[:3]
	}
	return slices.ContainsFunc(c.tokens[i].Parts, func(part code.Part) bool {
		return len(part.Code) > 0 && (strings.Contains(c.ExprSite(part.Code).Text(), quote) || strings.Contains(c.ExprSite(part.Code).Text(), `\`))
	})
}

// unionAt reports whether the | at i joins types when the script runs, and whether it does so in an annotation.
func unionAt(c hookCode, i int) (union, annotates bool) {
	isType := func(j int) bool {
		return c.tokens.Is(j, "None", "str", "int", "float", "bool", "bytes", "dict", "list", "tuple", "Path") && !c.tokens.Is(j+1, "(", ".")
	}
	if !c.Reaches(i) || !isType(i-1) && !isType(i+1) {
		return false, false
	}
	from, to := c.Code.Statement(i)
	statement := c.tokens[from:to]
	colon, sign := statement.Index(":"), statement.Index("=")
	header := statement.Is(0, "def", "async") && from+colon > i
	variable := colon > 0 && from+colon < i && (sign < 0 || from+sign > i) && !statement.Is(0, "if", "elif", "while", "for", "def")
	if !header && !variable {
		return true, false
	}
	postponed := len(c.tokens.Find("__future__", "import")) > 0 && c.tokens.Has("annotations")
	// Python never evaluates the annotation of a variable inside a function.
	return !postponed && (header || !c.Code.Inside(i, code.Function)), true
}

// readAnnotations are the names of what evaluates annotations when a script runs, postponed or not.
const readAnnotations = "pydantic fastapi typer msgspec cattrs dacite beartype typeguard sqlalchemy sqlmodel mcp fastmcp " +
	"get_type_hints get_annotations singledispatch singledispatchmethod __annotations__ annotation fields"

// postponeAnnotations adds the import that keeps annotations from being evaluated, below any docstring. It is no repair
// for a script that joins types elsewhere too, or that has its annotations read.
func postponeAnnotations(c hookCode) []checks.Edit {
	for _, i := range c.tokens.Find("|") {
		if union, annotates := unionAt(c, i); union && !annotates {
			return nil
		}
	}
	for i, token := range c.tokens {
		isOwnVariable := token.Text == "fields" && !c.tokens.Is(i+1, "(")
		if token.Kind == code.Name && textual.Among(token.Text, readAnnotations) && !isOwnVariable {
			return nil
		}
	}
	first := 0
	if c.tokens[0].Kind == code.String {
		first = c.Code.End(0)
	}
	if !c.IsFile() || first >= len(c.tokens) || !c.tokens[first].First || c.tokens.Is(0, "(") {
		return nil
	}
	newline, at := repair.Newline(c.Script), c.tokens[first].Start
	return repair.Site(c.subject, c.trace, c.Site(at, at), "from __future__ import annotations"+newline+newline)
}

var pythonImport = codeCheck(checks.Check{
	ID: "python.import", Severity: checks.High,
	Title: "Script imports a module of the harness that is not there",
	Cause: "Python looks beside the script and on sys.path, minds the case of a name on every system, and allows no " +
		"relative import in a script that is started by its path.",
	Hint: "Restore the module or correct its name. Import a neighbour without a leading dot.",
}, findLostModules, code.Python)

// ownName matches what people call their own modules, and no package that they would install.
var ownName = textual.Lazy(`^_?(\w+_)?(utils?|common|helpers?|shared|lib)$|^_?hooks?(_\w+|lib)?$`)

func findLostModules(c hookCode) {
	folders, complete := importFolders(c)
	if complete {
		findModulesAbove(c)
	}
	for i := range c.tokens {
		modules := c.Code.Imports[i]
		if len(modules) == 0 || !c.IsFile() || !c.Reaches(i) || c.provides(i, modules[0]) {
			continue
		}
		if c.tokens.Is(i, "from") {
			modules = modules[:1] // The rest may be names inside it.
		}
		for _, module := range modules {
			name, relative := strings.CutPrefix(module, ".")
			switch {
			case relative && c.Start != script.Imported && !c.IsModule():
				c.crash(i, module, "A script that is started by its path cannot import "+module)
			case relative && name != "" && name[0] != '.':
				requireModule(c, i, name, []harness.Path{c.beside(".")}, true)
			case !relative && complete:
				requireModule(c, i, name, folders, false)
			}
		}
	}
}

// requireModule reports a module that is in none of the folders, if it is plainly meant to be the harness's own.
func requireModule(c hookCode, i int, module string, folders []harness.Path, own bool) {
	name := strings.ReplaceAll(module, ".", "/")
	top, _, nested := strings.Cut(name, "/")
	lost := folders[0].Join(name + ".py")
	for _, folder := range folders {
		file, dir := c.subject.Harness.Stat(folder.Join(name+".py")), c.subject.Harness.Stat(folder.Join(name))
		if file.Presence != harness.Missing && file.Spelling == "" || dir.Presence != harness.Missing {
			return
		}
		if file.Spelling != "" || nested && c.subject.Harness.Stat(folder.Join(top, "__init__.py")).Presence == harness.Present {
			own, lost = true, folder.Join(name+".py")
		}
	}
	if !own && !ownName().MatchString(top) {
		return
	}
	finding := c.stopped(module, "Python finds no module "+module+" in the harness", nil)
	finding.Related = []harness.Path{lost}
	if !own {
		finding.Status = checks.Warn
	}
	c.report(i, finding)
}

// importFolders lists where the process looks for modules, and says whether that is all but the installed ones.
func importFolders(c hookCode) (folders []harness.Path, complete bool) {
	if c.Caller == nil || !c.root().IsFile() {
		return nil, false
	}
	_, extended := c.Caller.Env("PYTHONPATH")
	folders = []harness.Path{c.root().File.Path.Dir()}
	complete = !extended && !c.root().IsModule() && !c.root().File.Link && !slices.ContainsFunc(c.root().Options, func(v script.Value) bool { return v.Text == "--project" })
	for _, s := range c.process() {
		for _, call := range s.CodeCalls {
			if !strings.HasPrefix(call.Name, "sys.path.") && call.Name != "site.addsitedir" || len(call.Values) == 0 {
				continue
			}
			added := call.Values[len(call.Values)-1]
			folder := c.subject.Harness.Locate(added.Text)
			complete = complete && added.Known() && folder.Root != "" && folder.Root != harness.MachineRoot
			folders = append(folders, folder)
		}
		complete = complete && len(s.Code.Tokens.Find("sys", ".", "path", "="))+len(s.Code.Tokens.Find("sys", ".", "path", "[")) == 0
	}
	return folders, complete
}
