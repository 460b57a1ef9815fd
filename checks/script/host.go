package script

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script/code"
	"hsync/internal/charset"
)

// clientOrigins has the variables in which the client names a folder.
var clientOrigins = map[string]Origin{
	"CLAUDE_PROJECT_DIR": ProjectDir, "CLAUDE_PLUGIN_ROOT": PluginRoot, "CLAUDE_CONFIG_DIR": ConfigDir,
	"CLAUDE_SKILL_DIR": OwnPath,
}

func (t *tracer) initialState() *state {
	s := &state{}
	for _, name := range slices.Sorted(maps.Keys(t.Command.Env)) {
		v := Value{Text: t.Command.Env[name], Origin: clientOrigins[name]}
		if v.Origin != Written && t.windows() {
			v.Text = strings.ReplaceAll(v.Text, `\`, "/")
		}
		s = s.export(name, v)
	}
	folder := t.variable(s, "CLAUDE_PROJECT_DIR")
	folder.wanders, folder.msys = true, t.windows()
	return s.set("PWD", folder)
}

func (t *tracer) pick(windows, darwin, linux string) Value {
	switch t.host.OS {
	case facts.Windows:
		return text(windows)
	case facts.Darwin:
		return text(darwin)
	}
	return text(linux)
}

func (t *tracer) home() Value { return Value{Text: t.host.Home, Origin: Home} }

// shellHome is the home as a POSIX shell has it, which in Git Bash is /c/Users/me.
func (t *tracer) shellHome() Value {
	home := t.home()
	if t.windows() && hasDrive(home.Text) {
		home.Text = "/" + strings.ToLower(home.Text[:1]) + strings.ReplaceAll(home.Text[2:], `\`, "/")
		home.msys = true
	}
	return home
}

func (t *tracer) ownPath(script *Script) Value {
	name := t.inv.Abs(script.File.Path)
	if t.windows() {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	return Value{Text: name, Origin: OwnPath}
}

func (t *tracer) variable(s *state, name string) Value {
	if choices := s.find(name); choices != nil {
		return single(choices)
	}
	return t.inherited(name)
}

// inherited is a variable that nothing in the harness has set.
func (t *tracer) inherited(name string) Value {
	switch name {
	case "HOME":
		return t.shellHome()
	case "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT":
		return Value{Text: Hole, Origin: clientOrigins[name]}
	case "CLAUDE_CONFIG_DIR":
		if t.inv.Locate(t.host.Home+"/.claude") == (harness.Path{Root: harness.UserRoot, Name: "."}) {
			return text("")
		}
		return Value{Text: t.inv.UserDir, Origin: ConfigDir}
	case "OSTYPE":
		return t.pick("msys", "darwin24", "linux-gnu")
	case "OS":
		return t.pick("Windows_NT", "", "")
	case "MSYSTEM":
		return t.pick("MINGW64", "", "")
	case "WSL_DISTRO_NAME", "WSL_INTEROP", "DISPLAY", "WAYLAND_DISPLAY":
		return t.pick("", "", Hole)
	case "WINDIR", "windir", "SYSTEMROOT", "SystemRoot":
		return t.pick(`C:\Windows`, "", "")
	case "COMSPEC", "ComSpec":
		return t.pick(`C:\Windows\System32\cmd.exe`, "", "")
	case "USERPROFILE", "APPDATA", "LOCALAPPDATA":
		if !t.windows() {
			return text("")
		}
		return t.home().plus(text(map[string]string{"APPDATA": `\AppData\Roaming`, "LOCALAPPDATA": `\AppData\Local`}[name]))
	case "LASTEXITCODE":
		return text("") // PowerShell's, so a POSIX shell that expands it finds nothing
	}
	return unknown
}

// target finds what a name refers to, from the current folder.
func (t *tracer) target(s *state, name Value) Target {
	file := Target{Name: name, Misspelt: name.Eaten || !t.windows() && strings.Contains(name.Text, `\`)}
	file.Unexpanded = strings.HasPrefix(name.Text, "~/") || strings.HasPrefix(name.Text, "$") || strings.HasPrefix(name.Text, "%")
	abs := t.absolute(s, name)
	switch known, _, partly := strings.Cut(abs.Text, Hole); {
	case name.Text == "" || file.Misspelt || file.Unexpanded || !isAbs(abs.Text) || !t.windows() && hasDrive(abs.Text):
	case partly:
		file.Folder = t.inv.Locate(known[:strings.LastIndexAny(known, `/\`)+1])
	default:
		file.Path = t.inv.Locate(abs.Text)
		file.Info = t.inv.Stat(file.Path)
	}
	file.OtherHome = t.otherHome(file)
	if file.OtherHome != "" && file.Presence != harness.Present {
		file.Misspelt = true
	}
	file.Relative = abs.wanders && !file.Misspelt && !file.Unexpanded
	file.Foreign = name.Origin == Written && file.Presence != harness.Present && name.WrittenHome() == "" && t.foreign(name.Text)
	if t.windows() && file.Path.Root == harness.MachineRoot && strings.HasPrefix(file.Path.Name, "/") {
		file.Info = harness.Info{} // Git Bash maps /usr and /tmp to folders of its own
	}
	return file
}

// IsOwnHome reports whether a folder is the host's home, in any spelling that works there.
func IsOwnHome(inv *harness.Inventory, host *facts.Facts, folder string) bool {
	own, other := inv.Locate(host.Home).Name, inv.Locate(folder).Name
	return own == other || host.Disk.FoldsCase && strings.EqualFold(own, other)
}

func (t *tracer) absolute(s *state, name Value) Value {
	switch {
	case isAbs(name.Text) || strings.HasPrefix(name.Text, Hole):
		return name
	case name.Text == ".":
		return single(s.find("PWD"))
	}
	return single(s.find("PWD")).join(name)
}

func (t *tracer) use(sc scope, s *state, site Site, name Value, access Access) Target {
	file := t.target(s, name)
	if strings.Trim(name.Text, Hole) == "" || !t.step(sc) {
		return file
	}
	t.Uses = append(t.Uses, &Use{
		Site: site, File: file, Access: access, Guarded: t.wasTested(file), Certain: !sc.unsure, Tolerated: sc.tolerated || sc.quiet,
		order: t.steps,
	})
	if access == Test && file.Path.Root != "" && !slices.Contains(t.tested, file.Path) {
		t.tested = append(t.tested, file.Path)
	}
	return file
}

func (t *tracer) wasTested(file Target) bool {
	return slices.ContainsFunc(t.tested, func(p harness.Path) bool {
		// A folder that is there says nothing about what it holds.
		return p == file.Path || file.Path.Within(p) && t.inv.Stat(p).Presence != harness.Present
	})
}

// exists decides a test for a file. Scripts and folders are taken as they lie, while a flag or a cache may come and go.
func (t *tracer) exists(sc scope, s *state, site Site, name Value, isProgram bool) truth {
	if name.Text == "" {
		return no
	}
	earlier := len(t.Uses)
	file := t.use(sc, s, site, name, Test)
	if len(t.Uses) > earlier {
		t.Uses[earlier].Decided = isProgram || isScript(name)
	}
	switch {
	case t.foreign(name.Text):
		return no
	case file.Presence == harness.Present && (file.Dir || isProgram || isScript(name)):
		return yes
	case file.Presence == harness.Missing && (isProgram || isScript(name)):
		return no
	}
	return maybe
}

// file prepares a script that is named by path.
func (t *tracer) file(sc scope, s *state, from Site, name Value, start Start) *Script {
	script := &Script{Start: start, File: t.meant(t.atHand(t.target(s, name)), from), From: from, Certain: !sc.unsure, Tolerated: sc.tolerated}
	script.At, script.Guarded = harness.Location{Path: script.File.Path, Line: 1}, t.wasTested(script.File)
	if name.Ext() == ".ps1" && start != Sourced && t.windows() {
		dispatcher := script.Dispatcher()
		script.Twin = dispatcher != nil && dispatcher.Language != code.PowerShell || len(Counterparts(t.inv, script.File.Path)) > 0
	}
	if script.File.Presence != harness.Present {
		return script
	}
	script.forOtherSystems, script.installed = t.isForOtherSystems(script.File.Path), t.isInstalled(script.File.Path, start)
	if script.File.Size > maxSource || script.forOtherSystems || script.installed {
		return script
	}
	data, err := t.inv.ReadFile(script.File.Path)
	if charset.MarkOf(data).IsUTF16() {
		data = charset.Decode(data)
	}
	if err == nil && bytes.IndexByte(data, 0) < 0 {
		script.Source = harness.Text(data)
	}
	return script
}

// Counterparts lists the scripts that a PowerShell file is the twin of: those of the same name, in its own folder
// or the one above or beside it.
func Counterparts(inv *harness.Inventory, twin harness.Path) []harness.Path {
	if twin.Root == "" {
		return nil
	}
	folders := []harness.Path{twin.Dir()}
	if twin.Root != harness.MachineRoot && twin.Dir().Name != "." {
		folders = slices.Concat(folders, []harness.Path{twin.Dir().Dir()}, inv.List(twin.Dir().Dir()))
	}
	var found []harness.Path
	for _, folder := range folders {
		for _, ext := range []string{".sh", ".bash", ".py", ".js"} {
			if other := folder.Join(text(twin.Base()).withoutExt().Text + ext); inv.Stat(other).Presence == harness.Present {
				found = append(found, other)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func (t *tracer) isForOtherSystems(p harness.Path) bool {
	if p.Root == harness.MachineRoot {
		return false
	}
	owner := t.inv.Owner(p)
	return !owner.IsMeantFor(t.host.OS) && owner.Location.Path == p
}

// isInstalled reports whether a file came with a package, a virtual environment or the system, so that the owner cannot
// mend it.
func (t *tracer) isInstalled(p harness.Path, start Start) bool {
	if parts := strings.Split(p.Name, "/"); slices.Contains(parts, "node_modules") || slices.Contains(parts, "site-packages") {
		return true
	}
	if folder := p.Dir().Base(); folder == "bin" || folder == "Scripts" {
		if p.Base() == "activate" || t.inv.Stat(p.Dir().Dir().Join("pyvenv.cfg")).Presence == harness.Present {
			return true
		}
	}
	return p.Root == harness.MachineRoot && start != Interpreted && !isScript(text(p.Name))
}

func inline(sc scope, from Site, source Value) *Script {
	script := &Script{
		Start: Inline, At: from.Location(), Source: source.Text, From: from, Pasted: source.Pasted,
		Certain: !sc.unsure, Tolerated: sc.tolerated, oneLine: from.Script.oneLine || from.Start == from.End ||
			!strings.Contains(from.Text(), "\n"),
	}
	if !source.Known() {
		script.standIn = unusedWord(source.Text)
		script.Source = strings.ReplaceAll(source.Text, Hole, script.standIn)
	}
	return script
}

// unusedWord is a word that the text does not have in any case, so that none of the owner's is taken for it.
func unusedWord(text string) string {
	text = strings.ToUpper(text)
	word := "UNKNOWN"
	for strings.Contains(text, word) {
		word += strings.Repeat("_", len(word))
	}
	return word
}

// restore turns the stand-in of inline source back into a hole.
func (s *Script) restore(literal string) Value {
	if s.standIn != "" {
		literal = strings.ReplaceAll(literal, s.standIn, Hole)
	}
	return text(literal)
}

// restoreWord is restore for a bare word of PowerShell, which is read in lower case.
func (s *Script) restoreWord(word string) Value {
	if s.standIn != "" && strings.Contains(word, strings.ToLower(s.standIn)) {
		return unknown
	}
	return text(word)
}
