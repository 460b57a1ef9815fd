package ask

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/internal/jsondoc"
	"hsync/internal/realpath"
	"hsync/internal/textual"
)

const (
	// outsideFolder stands, inside the scratch home, for everything outside the real one.
	outsideFolder = "hsync-outside"
	// wholeAbove is the size from which a document is copied whole, as the client may have a limit of its own.
	wholeAbove = 256 << 10
)

// scratch is the plan of a home folder that holds what decides whether things load, and nothing else. Names are
// relative to that home, with forward slashes.
type scratch struct {
	inv *harness.Inventory
	// home is the scratch home's absolute path, and realHome the host's.
	home, realHome string
	// config is the client's folder, and project the one that it starts in.
	config, project string
	files           map[string]file
	folders         []string
	// altered has, for each JSON file, the dotted paths of values that are not the owner's.
	altered map[harness.Path][]string
	err     error
}

// file has its content read only when it is written.
type file struct {
	digest  uint64
	content func() []byte
}

func planCopy(subject *checks.Subject, home string) (*scratch, error) {
	inv := subject.Harness
	s := &scratch{inv: inv, home: home, realHome: subject.Facts.Home, files: map[string]file{}, altered: map[harness.Path][]string{}}
	s.config, s.project = s.place(harness.Path{Root: harness.UserRoot, Name: "."}), "hsync-project"
	if inv.Project != nil {
		s.project = s.place(harness.Path{Root: harness.ProjectRoot, Name: "."})
		s.addRepository()
	}
	s.folders = append(s.folders, s.project)
	s.addState()
	for _, settings := range inv.Settings {
		s.addJSON(settings.Location.Path, true)
	}
	s.addPlugins()
	imports := map[harness.Path][]*harness.Import{}
	for _, found := range inv.Imports {
		if found.Presence == harness.Present {
			imports[found.From.Path] = append(imports[found.From.Path], found)
		}
	}
	for _, doc := range inv.Documents {
		s.addDocument(doc, imports[doc.Location.Path])
	}
	return s, s.err
}

// place is a path's name in the scratch home. The client stops at the home when it looks upward for skills and agents,
// so it never reaches the real ones, even where the temporary folder lies inside the real home.
func (s *scratch) place(p harness.Path) string {
	if p.Root != harness.MachineRoot && p.Name != "." {
		return path.Join(s.place(harness.Path{Root: p.Root, Name: "."}), p.Name)
	}
	abs := s.inv.Abs(p)
	if rel, inside := realpath.Below(abs, s.realHome); inside {
		return filepath.ToSlash(rel)
	}
	volume := filepath.VolumeName(abs)
	return path.Join(outsideFolder, strings.Trim(filepath.ToSlash(volume), ":/"), filepath.ToSlash(abs[len(volume):]))
}

func (s *scratch) abs(name string) string { return filepath.Join(s.home, filepath.FromSlash(name)) }

func (s *scratch) add(name string, data []byte) {
	s.files[name] = file{xxhash.Sum64(data), func() []byte { return data }}
}

// addRepository marks the top of the project's repository, above which the client takes no skills or agents.
func (s *scratch) addRepository() {
	for dir := s.inv.ProjectDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if git := s.inv.Locate(dir).Join(".git"); s.inv.Stat(git).Presence == harness.Present {
			s.folders = append(s.folders, s.place(git))
			return
		}
	}
}

// addState stands in for .claude.json, which holds the account and the MCP servers.
func (s *scratch) addState() {
	project := map[string]any{"hasTrustDialogAccepted": true, "hasClaudeMdExternalIncludesApproved": true}
	s.add(path.Join(s.config, ".claude.json"), jsondoc.Canonical(map[string]any{
		"hasCompletedOnboarding": true, "projects": map[string]any{filepath.ToSlash(s.abs(s.project)): project},
	}))
}

func (s *scratch) addPlugins() {
	records := harness.Path{Root: harness.UserRoot, Name: "plugins"}
	markets := records.Join("known_marketplaces.json")
	s.addJSON(records.Join("installed_plugins.json"), false)
	s.addJSON(markets, false)
	for _, plugin := range s.inv.Plugins {
		if !plugin.Enabled || plugin.Presence != harness.Present {
			continue
		}
		// An empty folder would pass for an install that was cut short.
		s.add(s.place(plugin.Root.Join("hsync-copy")), nil)
		s.addJSON(plugin.Root.Join(".claude-plugin/plugin.json"), false)
		s.addJSON(plugin.Root.Join("hooks/hooks.json"), false)
		for _, module := range plugin.Modules {
			s.add(s.place(module), []byte("export function register() {}\n"))
		}
		_, market, _ := strings.Cut(plugin.Name, "@")
		places := []harness.Path{records.Join("marketplaces", market)}
		if recorded := s.inv.JSON(markets).Get(market, "installLocation").Text(); recorded != "" {
			places = append(places, s.inv.LocateRecorded(recorded))
		}
		for _, place := range places {
			s.addJSON(place, false)
			s.addJSON(place.Join(harness.MarketplaceFile), false)
		}
	}
	// A manifest can name other files of hooks, and a fault in one can cost the plugin.
	for _, fault := range s.inv.Faults {
		if fault.Owner != nil && fault.Owner.Kind == harness.PluginKind {
			s.addJSON(fault.Location.Path, false)
		}
	}
	for _, hook := range s.inv.Hooks {
		if hook.Parent.Kind == harness.PluginKind {
			s.addJSON(hook.Location.Path, false)
		}
	}
}

// addJSON copies a file, if it is there, with nothing left in it that runs.
func (s *scratch) addJSON(p harness.Path, isSettings bool) {
	name := s.place(p)
	if info := s.inv.Stat(p); info.Presence != harness.Present || info.Dir || s.files[name].content != nil {
		return
	}
	data, err := s.inv.ReadFile(p)
	if err != nil {
		s.err = &failure{why: "a file that the client reads could not be copied", said: fmt.Sprintf("%s: %v", s.inv.Show(p), err)}
		return
	}
	doc, err := jsondoc.Parse(data)
	if err != nil {
		// What hsync cannot read it cannot make harmless, so the client gets a file that it cannot read either.
		s.add(name, []byte("{"))
		return
	}
	s.add(name, encodedLike(data, s.disarm(p, doc.Root(), isSettings)))
}

// heads keeps a hash of what is copied of each document, so that asking again reads no file.
var heads = &harness.Derived[uint64]{From: func(data []byte) uint64 { return xxhash.Sum64(head(data)) }}

var closedFrontmatter = textual.Lazy(`\n---[ \t]*\r?\n?$`)

// head is a document with one line in place of its body. One whose frontmatter is in doubt stays whole.
func head(data []byte) []byte {
	if len(data) > wholeAbove || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return data
	}
	body := harness.Body(data)
	front, found := bytes.CutSuffix(data, []byte(body))
	opensLate := strings.HasPrefix(strings.TrimSpace(body), "---")
	cutShort := bytes.Contains(front, []byte("---")) && !closedFrontmatter().Match(bytes.TrimRight(front, " \t\r\n"))
	if !found || opensLate || cutShort || strings.TrimSpace(body) == "" {
		return data
	}
	line := "Body."
	if !bytes.Contains(front, []byte("\ndescription:")) {
		// The client takes it for the description.
		line, _, _ = strings.Cut(strings.TrimSpace(body), "\n")
	}
	return slices.Concat(bytes.TrimRight(front, "\r\n"), lineEnd(data), []byte(line), lineEnd(data))
}

func lineEnd(data []byte) []byte {
	if first, _, _ := bytes.Cut(data, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		return []byte("\r\n")
	}
	return []byte("\n")
}

func (s *scratch) addDocument(doc *harness.Document, imports []*harness.Import) {
	p := doc.Location.Path
	read := func() []byte {
		data, _ := s.inv.ReadFile(p) // The inventory has read it already.
		return data
	}
	name := s.place(p)
	switch {
	case doc.Skipped == harness.Unreadable || doc.Kind == harness.OutputStyleKind:
	case !isInstruction(doc):
		if s.files[name].content == nil {
			s.files[name] = file{heads.OfDocument(doc), func() []byte { return head(read()) }}
		}
	case strings.HasSuffix(p.Name, ".json"):
		// An imported file may also be one that the client reads as settings, which must stay disarmed.
	case len(imports) > 0:
		s.add(name, fmt.Appendf(s.redirectImports(read(), imports), "\n\n%s\n", markOf(p, "")))
	default:
		// Any file can be imported, so only a frontmatter is kept, which may say when a rule applies.
		var front []byte
		if doc.FrontFault != harness.NoFrontmatter {
			front = slices.Clip(head(read()))
		}
		s.add(name, fmt.Appendf(front, "\n\n%s\n", markOf(p, "")))
	}
}

func isInstruction(doc *harness.Document) bool {
	return doc.Kind == harness.InstructionsKind || doc.Kind == harness.RuleKind
}

// redirectImports leads to the copy each import that would otherwise miss it, such as one with an absolute path.
func (s *scratch) redirectImports(data []byte, imports []*harness.Import) []byte {
	data = slices.Clone(data)
	for _, found := range imports {
		written, target := strings.ReplaceAll(found.Text, `\ `, " "), s.place(found.Target)
		relative := path.Join(path.Dir(s.place(found.From.Path)), written)
		if found.Backslash || written == "~/"+target || relative == target && !path.IsAbs(written) {
			continue
		}
		redirected := "@~/" + strings.ReplaceAll(target, " ", `\ `)
		data = bytes.ReplaceAll(data, []byte("@"+found.Text), []byte(redirected))
	}
	return data
}

// markOf is a word that stands for a file, or for a value in one, wherever the client repeats it.
func markOf(p harness.Path, pointer string) string {
	return fmt.Sprintf("hsync-mark-%016x", xxhash.Sum64String(string(p.Root)+p.Name+pointer))
}

var markPattern = regexp.MustCompile(`hsync-mark-[0-9a-f]{16}`)

func (s *scratch) digest() string {
	sum := xxhash.New()
	fmt.Fprintln(sum, s.config, s.project, s.folders)
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		fmt.Fprintln(sum, name, s.files[name].digest)
	}
	return fmt.Sprint(sum.Sum64())
}

// write goes through a Root, so that no name in a harness can lead out of the scratch home.
func (s *scratch) write() error {
	root, err := os.OpenRoot(s.home)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range s.folders {
		err = cmp.Or(err, root.MkdirAll(name, 0o700))
	}
	for name, f := range s.files {
		err = cmp.Or(err, errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, f.content(), 0o600)))
	}
	return err
}
