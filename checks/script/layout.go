package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/textual"
)

// foreign reports whether a path belongs to another system's layout.
func (t *tracer) foreign(name string) bool {
	under := func(folders string) bool {
		return slices.ContainsFunc(strings.Fields(folders), func(f string) bool { return strings.HasPrefix(name+"/", f+"/") })
	}
	switch {
	case hasDrive(name) || under("/c /cygdrive /mingw64"):
		return !t.windows()
	case !strings.HasPrefix(name, "/"):
		return false
	case under("/System /Applications /Library /Volumes /private /opt/homebrew /opt/local /usr/local/Cellar /usr/local/opt /Users"):
		return t.host.OS != facts.Darwin
	case under("/proc /sys /run /snap /dev/shm /mnt/c /etc/os-release /etc/debian_version /home /usr/share/sounds"):
		return t.host.OS != facts.Linux
	}
	return false
}

const (
	// macBin is all that a Mac has in /bin. Neither it nor /usr/bin can be added to.
	macBin = "[ bash cat chmod cp csh dash date dd df echo ed expr hostname kill ksh launchctl link ln ls mkdir mv pax ps pwd " +
		"realpath rm rmdir sh sleep stty sync tcsh test unlink wait4path zsh"
	notInMacUsrBin = "node npm npx bun deno uv uvx pwsh gh rg"
	// notInGitBashUsrBin is on Git Bash's PATH, but in another folder.
	notInGitBashUsrBin = "git curl python python3 powershell cmd"
)

// lacksProgram reports whether no machine of this kind has a program at the path.
func (t *tracer) lacksProgram(program string) bool {
	folder, name := path.Split(program)
	if t.foreign(program) || !textual.Among(folder, "/bin/ /usr/bin/ /usr/local/bin/") || strings.Contains(name, Hole) {
		return t.foreign(program)
	}
	switch {
	case t.windows():
		return folder == "/usr/local/bin/" || textual.Among(name, notInGitBashUsrBin) || !slices.Contains(facts.ShippedBy(name), facts.Windows)
	case folder == "/usr/local/bin/" || !t.host.Stock:
		return false
	case t.host.OS == facts.Darwin && (textual.Among(name, macBin) != (folder == "/bin/") || textual.Among(name, notInMacUsrBin)):
		return true
	}
	return t.askHost(name).started.State == facts.Absent
}

// otherHome is the home folder that a name spells out, when that is not this host's.
func (t *tracer) otherHome(file Target) string {
	name := file.Name
	if name.Origin != Written || !isAbs(name.Text) || file.Path.Root == harness.UserRoot || file.Path.Root == harness.ProjectRoot {
		return ""
	}
	if home := name.WrittenHome(); home != "" && file.Presence != harness.Present && !t.holdsOwnHome(home) {
		return home
	}
	slashed := strings.ReplaceAll(name.Text, `\`, "/") + "/"
	if origin := OriginHome(t.inv); t.host.Stock && origin != "" && strings.HasPrefix(slashed, origin+"/") && !t.holdsOwnHome(origin) {
		return origin
	}
	folder, _, found := strings.Cut(slashed, "/.claude/")
	if !found || strings.Contains(folder, Hole) || t.inOwnHome(folder) {
		return ""
	}
	return name.Text[:len(folder)]
}

// OriginHome is the home of the machine that the harness really lies on, with forward slashes. It may be empty.
func OriginHome(inv *harness.Inventory) string {
	if home, ok := strings.CutSuffix(strings.ReplaceAll(inv.OriginDir, `\`, "/"), "/.claude"); ok {
		return home
	}
	return ""
}

func (t *tracer) holdsOwnHome(folder string) bool { return t.isBelow(t.host.Home, folder) }

func (t *tracer) inOwnHome(folder string) bool {
	return t.isBelow(folder, t.host.Home) || t.inv.Locate(folder).Root != harness.MachineRoot
}

func (t *tracer) isBelow(name, folder string) bool {
	name, folder = t.inv.Locate(name).Name+"/", t.inv.Locate(folder).Name+"/"
	if t.host.Disk.FoldsCase {
		name, folder = strings.ToLower(name), strings.ToLower(folder)
	}
	return strings.HasPrefix(name, folder)
}

// meant points a relative name that is not in the working folder at the harness's file of that name, so that the
// trace goes on to what its author had in mind.
func (t *tracer) meant(file Target, from Site) Target {
	name := path.Clean(file.Name.Text)
	if !file.Relative || file.Presence == harness.Present || isAbs(name) || !file.Name.Known() || from.Script.Code != nil {
		return file
	}
	root := harness.Path{Root: harness.UserRoot, Name: "."}
	candidates := []harness.Path{from.Location().Path.Dir().Join(name)}
	if owner := t.Command.Owner; owner != nil && owner.Scope == harness.UserScope {
		candidates = append(candidates, root.Join(strings.TrimPrefix(name, ".claude/")))
	} else if plugin, ok := t.Command.Env["CLAUDE_PLUGIN_ROOT"]; ok {
		candidates = append(candidates, t.inv.Locate(plugin).Join(name))
	}
	for _, candidate := range candidates {
		if info := t.inv.Stat(candidate); info.Presence == harness.Present && !info.Dir && !t.wasTested(file) {
			file.Path, file.Info, file.Astray = candidate, info, true
			break
		}
	}
	return file
}

// atHand points a script behind another machine's home at the harness's own copy, so that one fault does not hide the
// rest. The name stays Misspelt.
func (t *tracer) atHand(file Target) Target {
	name := file.Name
	if file.OtherHome == "" && !name.Eaten || file.Presence == harness.Present || !name.Known() {
		return file
	}
	if name.Eaten && name.Site.Script != nil {
		name = text(name.Site.Text())
	}
	folder, below, found := strings.Cut(strings.ReplaceAll(name.Text, `\`, "/"), "/.claude/")
	own := harness.Path{Root: harness.UserRoot, Name: "."}.Join(below)
	home := cmp.Or(file.OtherHome, name.WrittenHome())
	if len(folder) > len(home) {
		own = harness.Path{Root: harness.ProjectRoot, Name: ".claude"}.Join(below)
	}
	if info := t.inv.Stat(own); found && home != "" && info.Presence == harness.Present && !info.Dir {
		file.Path, file.Info = own, info
	}
	return file
}
