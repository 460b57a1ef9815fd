package script

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/script/code"
	"hsync/internal/textual"
)

// call records a call and follows what it does to files and processes.
func (w *walker) call(sc scope, parsed *code.Call) *CodeCall {
	site := sc.script.ExprSite(parsed.Whole)
	call := &CodeCall{Call: parsed, Site: site, At: sc.script.Code.At(site.Start), Tolerated: sc.tolerated}
	sc.script.CodeCalls = append(sc.script.CodeCalls, call)
	call.On = w.value(sc, call.Receiver)
	for _, arg := range call.Args {
		v := w.value(sc, arg)
		if call.Command && v.items != nil {
			call.Values = append(call.Values, v.items...)
		} else {
			call.Values = append(call.Values, v)
		}
	}
	first := element(call.Values, 0)
	switch method := call.Method(); {
	case call.Name == "importlib.import_module" && first.Known() && len(call.Values) == 1:
		w.importModule(sc, call.Site, first.Text)
	case evaluates(sc.script.Language, call):
		w.noteGap(Computed, call.Site, "")
	case call.Command:
		w.runCommand(sc, call)
	case textual.Among(method, "exit _exit SystemExit"):
		w.noteExit(sc.script, first)
	case textual.Among(call.Name, "require import") && sc.script.Language == code.JavaScript:
		w.importFile(sc, call.Site, first)
	case textual.Among(call.Name, "sys.path.insert sys.path.append site.addsitedir") && len(call.Values) > 0:
		w.addImportFolder(sc, call.Values[len(call.Values)-1])
	case textual.Among(method, "append push") && len(call.Receiver) == 1 && call.On.items != nil:
		w.set(call.Receiver[0].Text, list(slices.Concat(call.On.items, call.Values)))
	case textual.Among(method, "extend insert unshift pop shift remove") && len(call.Receiver) == 1 && call.On.items != nil:
		w.set(call.Receiver[0].Text, unknown)
	case w.spawns(sc, call):
		w.spawn(sc, call)
	default:
		w.access(sc, call)
	}
	return call
}

func (w *walker) access(sc scope, call *CodeCall) {
	name, mode := element(call.Values, 0), element(call.Values, 1)
	access := Read
	switch method := call.Method(); {
	case textual.Among(method, "read_text read_bytes iterdir"):
		name = call.On
	case textual.Among(method, "glob rglob") && sc.script.Language == code.Python:
		name, sc.quiet = call.On, true // A folder that is not there gives no error.
	case textual.Among(method, "write_text write_bytes touch") || textual.Among(method, "mkdir unlink") && call.On.Text != Hole:
		name, access = call.On, Write
	case textual.Among(method, "open openSync"):
		if call.On.Text != Hole {
			name, mode = call.On, name
		}
		if named, ok := call.Keywords["mode"]; ok {
			mode = w.value(sc, named)
		}
		if strings.ContainsAny(mode.Text, "wax") {
			access = Write
		}
	case textual.Among(method, "readFileSync readFile readdirSync readdir createReadStream listdir scandir readalltext readalllines"):
	case textual.Among(method, "writeFileSync writeFile appendFileSync appendFile createWriteStream mkdirSync mkdir makedirs "+
		"unlinkSync rmSync writealltext appendalltext FileHandler connect"):
		access = Write
	case textual.Among(method, "exists is_file is_dir isfile isdir existsSync"):
		w.fileTest(sc, call.Site, call.On, call.Values)
		return
	default:
		return
	}
	w.use(sc, w.state, call.Site, name, access)
}

func (w *walker) fileTest(sc scope, site Site, on Value, args []Value) truth {
	if len(args) > 0 {
		on = args[0]
	}
	return w.exists(sc, w.state, site, on, false)
}

func (w *walker) spawns(sc scope, call *CodeCall) bool {
	method := call.Method()
	if sc.script.Language == code.Python {
		return strings.HasPrefix(call.Name, "subprocess.") && textual.Among(method, "run call check_call check_output Popen getoutput getstatusoutput") ||
			textual.Among(call.Name, "os.system os.popen os.execv os.execvp asyncio.create_subprocess_exec asyncio.create_subprocess_shell")
	}
	// A bare "exec" may be a regular expression's.
	return w.promised[call.Name] != "" || textual.Among(method, "spawn spawnSync execSync execFile execFileSync execAsync execFileAsync execa execaSync") ||
		textual.Among(call.Name, "exec cp.exec childProcess.exec") || method == "exec" && len(call.Receiver) > 0 && strings.Contains(sc.script.ExprSite(call.Receiver).Text(), "child_process")
}

var promisified = textual.Lazy(`\bpromisify\(.*\b(exec|execFile)\s*\)$`)

func (w *walker) notePromised(sc scope, name string, value code.Expr) {
	if sc.script.Language != code.JavaScript {
		return
	}
	if match := promisified().FindStringSubmatch(sc.script.ExprSite(value).Text()); match != nil {
		w.promised[name] = match[1]
	}
}

// notePythonSettings takes code that names one of Python's encoding variables to set it, however it goes about that.
func (w *walker) notePythonSettings(e code.Expr) {
	for i := range e {
		if name := e[i].Text; name == "PYTHONUTF8" || name == "PYTHONIOENCODING" {
			w.state = w.state.export(name, unknown)
		}
	}
}

func (w *walker) spawn(sc scope, call *CodeCall) {
	w.notePythonSettings(call.Whole)
	first, second := element(call.Values, 0), element(call.Values, 1)
	if named, ok := call.Keywords["args"]; ok && len(call.Values) == 0 {
		first = w.value(sc, named)
	}
	// Only a caller that hands over its own output leaves it to the client.
	sc.captured = sc.captured || call.Keywords["stdout"] != nil || call.Keywords["capture_output"] != nil || call.Method() == "check_output"
	switch {
	case strings.HasPrefix(call.Name, "os.execv"):
		w.start(sc, call.Site, second.items)
	case call.Method() == "create_subprocess_exec":
		w.start(sc, call.Site, call.Values)
	case first.items != nil:
		w.start(sc, call.Site, first.items)
	case !textual.Among(cmp.Or(w.promised[call.Name], call.Method()), "exec execSync execAsync system popen getoutput getstatusoutput create_subprocess_shell") && call.Keywords["shell"] == nil || second.items != nil:
		w.start(sc, call.Site, append([]Value{first}, second.items...))
	case w.windows():
		w.start(sc, call.Site, cmdWords([]Value{text("/c"), first}))
	default:
		first.Site = call.Site
		w.start(sc, call.Site, []Value{text("sh"), text("-c"), first})
	}
}

func (w *walker) importFile(sc scope, site Site, name Value) {
	if strings.HasPrefix(name.Text, ".") {
		name = w.self(sc).dir().join(name)
	}
	switch {
	case isAbs(name.Text):
		w.imported(sc, site, w.withImpliedExt(w.state, name, code.JavaScript))
	case name.Ext() == ".json":
	case !name.Known():
		w.noteGap(UnknownPath, site, name.base().String())
	case !w.hasPackage(sc.script, name.Text):
		w.noteLostModule(sc, site, name.Text)
	}
}

// noteLostModule passes over the runners that fetch what a script needs.
func (w *walker) noteLostModule(sc scope, site Site, name string) {
	if !textual.Among(sc.script.Interpreter, "uv bun deno") {
		w.noteGap(LostModule, site, name)
	}
}

func (w *walker) imported(sc scope, site Site, name Value) {
	if file := w.target(w.state, name); file.Presence == harness.Present && w.loaded[file.Path] {
		return
	}
	script := w.file(sc, w.state, site, name, Imported)
	script.Interpreter, script.Options, script.Caller = sc.script.Interpreter, sc.script.Options, sc.script.Caller
	if name.Ext() != ".json" {
		script.Language = sc.script.Language
	}
	w.load(sc, script)
}

// isPythonModule reports whether some Python 3 comes with the module.
func isPythonModule(name string) bool {
	top, _, _ := strings.Cut(name, ".")
	return slices.Contains(pythonModules, top)
}

// hasPackage reports whether Node finds a module by a bare name: its own, or one in a node_modules above the script.
func (w *walker) hasPackage(from *Script, name string) bool {
	top, _, _ := strings.Cut(name, "/")
	if strings.Contains(top, ":") || slices.Contains(nodeModules, top) {
		return true
	}
	for dir := from.File.Path; dir.Root != "" && dir != dir.Dir(); {
		dir = dir.Dir()
		if w.inv.Stat(dir.Join("node_modules", top)).Presence == harness.Present {
			return true
		}
	}
	return false
}

var nodeModules = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http http2
	https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls
	trace_events tty url util v8 vm wasi worker_threads zlib bun`)

var pythonModules = strings.Fields(`__future__ __main__ _thread _winapi abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit audioop
	base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys
	compileall compression concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime
	dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch
	fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib
	imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox mailcap
	marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode
	operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint
	profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter
	runpy sched secrets select selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3
	sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog
	tabnanny tarfile telnetlib tempfile termios textwrap this threading time timeit tkinter token tokenize tomllib trace traceback
	tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg
	winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo`)
