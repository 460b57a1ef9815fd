package exposure

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/internal/charset"
	"hsync/internal/lists"
)

// credential is one of the client's secret files, or a set of copies that one pattern would exclude.
type credential struct {
	files []harness.Path
	// harm completes a sentence about the file being shared.
	harm string
}

func credentials(inv *harness.Inventory) []credential {
	const state = "it holds this machine's identity and the keys of MCP servers"
	login := credential{harm: "it holds the login, and when one machine refreshes that the others are signed out"}
	current, backups := credential{harm: state}, credential{harm: state}
	for _, p := range slices.Concat(inv.List(userRoot), inv.List(userRoot.Join("backups"))) {
		switch name := p.Base(); {
		case strings.HasPrefix(name, ".credentials.") && !isExample(name):
			login.files = append(login.files, p)
		case name == ".claude.json":
			current.files = append(current.files, p)
		case strings.HasPrefix(name, ".claude.json.") && !isExample(name):
			backups.files = append(backups.files, p)
		}
	}
	if p := inv.StatePath(); inv.State != nil && p.Root != harness.UserRoot && inv.Machine != nil {
		current.files = append(current.files, p)
		if backup := p.Dir().Join(p.Base() + ".backup"); inv.Exists(backup) {
			backups.files = append(backups.files, backup)
		}
	}
	return []credential{login, current, backups}
}

func isExample(name string) bool {
	return slices.ContainsFunc([]string{".example", ".sample", ".template", ".tmpl", ".lock"}, func(mark string) bool { return strings.Contains(name, mark) })
}

// finding reports those of the files that are exposed. Backups come and go, so theirs is about the folder.
func (c credential) finding(inv *harness.Inventory, exposed []harness.Path, how string) checks.Finding {
	at := exposed[0]
	if at.Dir() == userRoot.Join("backups") {
		at = at.Dir()
	}
	return checks.Finding{
		At: harness.Location{Path: at}, Related: slices.Clip(exposed[:min(len(exposed), 5)]), Status: checks.Warn,
		Message: fmt.Sprintf("%s %s: %s.", inv.Show(at), how, c.harm),
	}
}

// position is a folder, and the name of some file relative to it.
type position struct {
	dir  harness.Path
	name string
}

// foldersAbove lists the folders that a file really lies in, nearest first. A profile knows none above its root.
func foldersAbove(inv *harness.Inventory, p harness.Path) []position {
	var above []position
	for name := ""; ; {
		p = realPlace(inv, p)
		parent, base := path.Split(p.Name)
		if base == "" || p.Root == harness.MachineRoot && inv.Machine == nil {
			return above
		}
		// The top of a drive keeps its slash.
		if p = p.Dir(); strings.HasSuffix(parent, ":/") && p.Root == harness.MachineRoot {
			p.Name = parent
		}
		name = path.Join(base, name)
		above = append(above, position{p, name})
	}
}

// realPlace gives the absolute path of a root, or of what a link in the harness points to. Any other path stays as it is.
func realPlace(inv *harness.Inventory, p harness.Path) harness.Path {
	abs := ""
	switch p {
	case userRoot:
		abs = cmp.Or(inv.OriginDir, inv.UserDir)
	case harness.Path{Root: harness.ProjectRoot, Name: "."}:
		abs = inv.ProjectDir
	}
	for alias, name := range inv.Aliases {
		if p == userRoot.Join(name) && alias != inv.OriginDir {
			abs = alias
		}
	}
	if abs == "" {
		return p
	}
	return harness.Path{Root: harness.MachineRoot, Name: strings.ReplaceAll(abs, `\`, "/")}
}

var inSyncthing = &checks.Check{
	ID:       "secret.syncthing",
	Severity: checks.High,
	Title:    "Syncthing shares the client's credentials",
	Cause: "Syncthing copies everything in a shared folder that its .stignore does not exclude. The first pattern that matches " +
		"decides, # starts no comment, and .stignore itself is not shared, so each machine needs its own.",
	Hint: "Exclude it in .stignore on every machine, above any ! pattern that matches it.",
	Run: func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		for _, c := range credentials(inv) {
			exposed := slices.DeleteFunc(c.files, func(p harness.Path) bool { return !InSyncthing(subject, p) })
			if len(exposed) == 0 {
				continue
			}
			share, _ := shareOf(inv, exposed[0])
			finding := c.finding(inv, exposed, "is in a Syncthing folder and is not excluded")
			finding.Related = append(finding.Related, share.dir.Join(".stignore"))
			finding.Edits = excludeFromShare(inv, share)
			report(finding)
		}
	},
}

// InSyncthing reports whether a file lies in a Syncthing folder that does not exclude it.
func InSyncthing(subject *checks.Subject, p harness.Path) bool {
	share, shared := shareOf(subject.Harness, p)
	if !shared {
		return false
	}
	patterns := readStignore(subject.Harness, share.dir.Join(".stignore"), subject.Facts.OS != facts.Linux, map[harness.Path]bool{})
	first := slices.IndexFunc(patterns, func(p pattern) bool { return p.matcher.MatchString(share.name) })
	return first < 0 || patterns[first].negated
}

// shareOf takes .stignore as a sign too, since the marker's name can be changed.
func shareOf(inv *harness.Inventory, p harness.Path) (position, bool) {
	share := lists.Find(foldersAbove(inv, p), func(above position) bool {
		return inv.Exists(above.dir.Join(".stfolder")) || inv.Exists(above.dir.Join(".stignore"))
	})
	return share, share != position{}
}

// excludeFromShare puts the pattern first, where nothing can override it.
func excludeFromShare(inv *harness.Inventory, share position) []checks.Edit {
	file := share.dir.Join(".stignore")
	data, err := inv.ReadFile(file)
	if err != nil || file.Root != harness.UserRoot || string(charset.Decode(data)) != string(data) {
		return nil
	}
	name := share.name
	if before, _, isBackup := strings.Cut(name, ".claude.json."); isBackup {
		name = before + ".claude.json.*"
	}
	return []checks.Edit{{Path: file, Text: "/" + name + "\n"}}
}

var inCloud = &checks.Check{
	ID:       "secret.cloud-drive",
	Severity: checks.High,
	Title:    "A cloud drive holds the client's credentials",
	Cause:    "Dropbox, OneDrive, iCloud Drive and the like upload everything in their folders, and copy it to the account's other machines.",
	Hint:     "Keep the .claude folder outside the drive, and link only skills, commands and the like into it.",
	Run: func(subject *checks.Subject, report checks.Report) {
		inv := subject.Harness
		for _, c := range credentials(inv) {
			if exposed := slices.DeleteFunc(c.files, func(p harness.Path) bool { return driveOf(inv, p) == "" }); len(exposed) > 0 {
				report(c.finding(inv, exposed, "is uploaded by "+driveOf(inv, exposed[0])))
			}
		}
	},
}

// driveFolders are what drives call their folders. An account's name may follow.
var driveFolders = [][2]string{
	{"Dropbox", "Dropbox"}, {"OneDrive", "OneDrive"}, {"Mobile Documents", "iCloud Drive"}, {"iCloudDrive", "iCloud Drive"},
	{"Google Drive", "Google Drive"}, {"GoogleDrive", "Google Drive"}, {"My Drive", "Google Drive"},
	{"Nextcloud", "Nextcloud"}, {"CloudStorage", "a cloud drive"},
}

func driveOf(inv *harness.Inventory, p harness.Path) string {
	for _, above := range foldersAbove(inv, p) {
		// In the home folder .dropbox is a folder, and holds only the program's settings.
		if marker := above.dir.Join(".dropbox"); inv.Exists(marker) && isFile(inv, marker) {
			return "Dropbox"
		}
		for _, drive := range driveFolders {
			if rest, ok := strings.CutPrefix(above.dir.Base(), drive[0]); ok && (rest == "" || strings.ContainsAny(rest[:1], " -")) {
				return drive[1]
			}
		}
	}
	return ""
}
