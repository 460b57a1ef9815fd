package script

import (
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/script/code"
)

// importModule follows an import into the harness's own modules.
func (w *walker) importModule(sc scope, site Site, module string) {
	if sc.script.Language == code.JavaScript {
		w.importFile(sc, site, text(module))
		return
	}
	name := strings.TrimLeft(module, ".")
	folders := w.importFolders(sc)
	if dots := len(module) - len(name); dots > 0 {
		folders = []Value{w.self(sc).dir().plus(text(strings.Repeat("/..", dots-1)))}
	}
	isOwn := false
	for _, folder := range folders {
		// Each package on the way runs first. The rest of a dotted name may be something inside a module.
		found := false
		for part := range strings.SplitSeq(name, ".") {
			folder = folder.join(text(part))
			if file, exists := w.moduleAt(w.state, folder, "__init__.py"); exists {
				w.imported(sc, site, file)
				found = true
			} else if !w.target(w.state, folder).Dir {
				break
			}
			isOwn = true // A package needs no __init__.py.
		}
		if found {
			return
		}
	}
	if top, _, _ := strings.Cut(name, "."); !isOwn && name == module && !isPythonModule(top) {
		w.noteLostModule(sc, site, top)
	}
}

// moduleAt finds the file of a module, or the given file of a package, at a path that has no suffix.
func (t *tracer) moduleAt(s *state, stem Value, inPackage string) (Value, bool) {
	for _, file := range []Value{stem.join(text(inPackage)), stem.plus(text(".py"))} {
		if t.target(s, file).Presence == harness.Present {
			return file, true
		}
	}
	return unknown, false
}

func (w *walker) addImportFolder(sc scope, folder Value) {
	if added := w.importPaths[sc.script.Caller]; !slices.ContainsFunc(added, folder.same) {
		w.importPaths[sc.script.Caller] = append(added, folder)
	}
}

// importFolders lists where the process looks for modules. What one module adds to sys.path holds for all.
func (w *walker) importFolders(sc scope) []Value {
	folders := slices.Clone(w.importPaths[sc.script.Caller])
	for s := sc.script; s != nil; s = s.From.Script {
		folders = append(folders, w.self(scope{script: s}).dir())
		if s.Start != Imported {
			break
		}
	}
	return append(folders, pythonPath(w.state)...)
}

// pythonPath is the first folder of PYTHONPATH, which is the one that a launcher adds.
func pythonPath(s *state) []Value {
	folders := single(s.find("PYTHONPATH"))
	if !isAbs(folders.Text) || len(folders.Text) < len("C:") {
		return nil
	}
	if end := strings.IndexAny(folders.Text[len("C:"):], ":;"+Hole); end >= 0 {
		folders = folders.with(folders.Text[:len("C:")+end])
	}
	return []Value{folders}
}

// moduleScript is the file of the harness that python -m runs, or nil.
func (t *tracer) moduleScript(sc scope, s *state, call *Call, module Value) *Script {
	for _, folder := range append(pythonPath(s), single(s.find("PWD"))) {
		stem := folder.join(text(strings.ReplaceAll(module.Text, ".", "/")))
		if file, exists := t.moduleAt(s, stem, "__main__.py"); exists && !folder.wanders {
			t.importPaths[call] = []Value{folder}
			return t.file(sc, s, call.Site, file, Interpreted)
		}
	}
	return nil
}

// IsModule reports whether Python runs the script with -m, as part of its package.
func (s *Script) IsModule() bool {
	return slices.ContainsFunc(s.Options, func(v Value) bool { return v.Text == "-m" })
}
