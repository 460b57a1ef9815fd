package script

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"hsync/checks/script/code"
)

// environment is a variable as a native program sees it.
func (w *walker) environment(name string) Value {
	switch {
	case w.state.find(name) != nil:
	case name == "HOME":
		return w.home()
	case name == "OSTYPE":
		return unknown // a shell keeps it to itself
	}
	return w.variable(w.state, name)
}

func (w *walker) self(sc scope) Value {
	if !sc.script.IsFile() {
		return unknown
	}
	return w.ownPath(sc.script)
}

// constant is a name that the language or its library defines.
func (w *walker) constant(sc scope, name string) (Value, bool) {
	if variable, ok := strings.CutPrefix(name, "process.env."); ok {
		return w.environment(variable), true
	}
	switch name {
	case "sys.platform", "process.platform":
		return w.pick("win32", "darwin", "linux"), true
	case "os.name":
		return w.pick("nt", "posix", "posix"), true
	case "os.pathsep", "path.delimiter":
		return w.pick(";", ":", ":"), true
	case "__file__", "__filename", "import.meta.url", "import.meta.filename":
		return w.self(sc), true
	case "__dirname", "import.meta.dirname", "import.meta.dir":
		return w.self(sc).dir(), true
	case "__name__":
		if sc.script.Start == Imported {
			return w.self(sc).withoutExt().base(), true
		}
		return text("__main__"), true
	case "sys.executable", "process.execPath":
		return text(Hole + "/" + map[code.Language]string{code.Python: "python", code.JavaScript: "node"}[sc.script.Language]), true
	case "sys.argv", "process.argv":
		before := []Value{w.self(sc)}
		if name == "process.argv" && sc.script.IsFile() {
			before = []Value{unknown, w.self(sc)}
		}
		if sc.script.Start == Imported || w.takesAnyArguments(sc.script) {
			return unknown, true
		}
		return list(slices.Concat(before, sc.script.Args)), true
	case "True", "true", "$true":
		return boolean(yes), true
	case "False", "false", "$false":
		return boolean(no), true
	}
	if _, err := strconv.Atoi(name); err == nil {
		return text(name), true
	}
	if sc.script.Language != code.PowerShell {
		return unknown, false
	}
	if !strings.HasPrefix(name, "$") {
		return sc.script.restoreWord(name), true
	}
	v := w.powerShellVariable(sc, name)
	return v, v.Text != Hole || v.Origin != Written || v.items != nil
}

// function is the result of a library function.
func (w *walker) function(sc scope, site Site, name string, args []Value) Value {
	first := element(args, 0)
	switch strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(name, "os."), "path."), "pathlib.") {
	case "platform.system":
		return w.pick("Windows", "Darwin", "Linux")
	case "type":
		if name == "os.type" {
			return w.pick("Windows_NT", "Darwin", "Linux")
		}
	case "platform":
		return w.pick("win32", "darwin", "linux")
	case "homedir", "Path.home":
		return w.home()
	case "getcwd", "process.cwd", "Path.cwd":
		return single(w.state.find("PWD"))
	case "join", "resolve", "Path", "PurePath":
		for _, next := range args[min(1, len(args)):] {
			first = first.join(next)
		}
		return first
	case "dirname":
		return first.dir()
	case "basename":
		return text(strings.TrimSuffix(first.base().Text, element(args, 1).Text))
	case "expanduser":
		return w.expandTilde(first)
	case "str", "String", "abspath", "realpath", "normpath", "normalize", "fspath", "fileURLToPath", "url.fileURLToPath":
		return first
	case "environ.get", "getenv":
		v := w.environment(first.Text)
		if fallback := element(args, 1); v.Text == "" || v.same(unknown) && namesSomething(fallback) {
			return fallback
		}
		return v
	case "exists", "isfile", "isdir", "fs.existsSync", "existsSync":
		return boolean(w.fileTest(sc, site, unknown, args))
	case "shlex.split":
		return list(splitWords(first))
	case "shutil.which":
		if found := w.probe(sc, w.state, site, first); found != yes {
			return boolean(found)
		}
		return first
	}
	return w.result(sc, name)
}

// result is the value of a function of the script's own that only returns an expression, such as is_windows().
func (w *walker) result(sc scope, name string) Value {
	regions, file := w.functions[name], sc.script.Code
	if len(regions) != 1 || len(regions[0].Params) > 0 || !w.step(sc) {
		return unknown
	}
	from := regions[0].From
	if file.Tokens.Is(from, "{") || file.Language == code.Python && file.Tokens[from].Kind == code.String {
		from++
	}
	if file.Tokens.Is(from, "return") {
		from++
	} else if !file.Tokens.Is(from-1, "=>") {
		return unknown
	}
	return w.value(sc, file.Tokens[from:file.End(from)])
}

func (w *walker) method(sc scope, site Site, v Value, name string, args []Value) Value {
	first := element(args, 0)
	switch strings.ToLower(name) {
	case "resolve", "absolute", "as_posix", "tostring", "strip", "trim":
		return v
	case "expanduser":
		return w.expandTilde(v)
	case "lower", "tolowercase", "tolower":
		return v.with(strings.ToLower(v.Text))
	case "joinpath":
		return joinValues(append([]Value{v}, args...), "/")
	case "with_suffix":
		return v.withoutExt().plus(first)
	case "with_name":
		return v.dir().join(first)
	case "exists", "is_file", "is_dir":
		return boolean(w.fileTest(sc, site, v, nil))
	case "split":
		if v.Known() && (len(args) == 0 || first.Text == " ") {
			return list(splitWords(v))
		}
	case "format":
		if start, _, isTemplate := strings.Cut(v.Text, "{"); isTemplate && isAbs(start) {
			return v.with(start + Hole)
		}
	case "includes", "contains":
		return boolean(contains(v, first))
	case "slice":
		if n, err := strconv.Atoi(first.Text); err == nil && n >= 0 && v.items != nil && len(args) == 1 {
			return list(v.items[min(n, len(v.items)):])
		}
	}
	if !v.Known() || !first.Known() {
		return unknown
	}
	switch strings.ToLower(name) {
	case "startswith":
		return boolean(truthOf(strings.HasPrefix(v.Text, first.Text)))
	case "endswith":
		return boolean(truthOf(strings.HasSuffix(v.Text, first.Text)))
	case "replace", "replaceall":
		if with := element(args, 1); first.Text != "" && len(v.Text)*len(with.Text) < maxText {
			return v.with(strings.ReplaceAll(v.Text, first.Text, with.Text))
		}
	}
	return unknown
}

func member(v Value, name string) Value {
	switch {
	case v.Origin == Written && !isAbs(v.Text):
	case name == "parent":
		return v.dir()
	case name == "name":
		return v.base()
	case name == "stem":
		return v.withoutExt().base()
	case name == "suffix":
		return text(path.Ext(v.Text))
	case name == "parents":
		return list([]Value{v.dir(), v.dir().dir(), v.dir().dir().dir(), v.dir().dir().dir().dir()})
	}
	return unknown
}
