package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/edit"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/durable"
	"hsync/internal/realpath"
	"hsync/snapshots"
)

// Transfer makes exports, and takes them in.
type Transfer struct {
	State     *state.State
	Workspace *workspace.Workspace
	Planner   *edit.Planner
	Installs  *intent.Book
	Progress  reports.Progress
}

// Exported says what an export holds, and what it does not.
type Exported struct {
	Files int `json:"files"`
	// Bytes is the size of the export.
	Bytes int `json:"bytes"`
	// Installs names the plugins, marketplaces and MCP servers.
	Installs []string `json:"installs"`
	// Stays has the parts of the setup that the export lacks, and LeftBehind what never travels.
	Stays      []Stay   `json:"stays"`
	LeftBehind []string `json:"leftBehind"`

	data []byte
}

// Stay is a part of the setup that is not in an export.
type Stay struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Why something stays.
const (
	whyOpaque    = "not known to be plain; `hsync share KEY` lets a value travel"
	whyHosts     = "for some hosts only"
	whySystem    = "for some systems only; --os adds what is for one"
	whyElsewhere = "not on this host; export from one where it belongs"
)

// WriteTo writes the export to a pipe.
func (e *Exported) WriteTo(out io.Writer) (int64, error) {
	n, err := out.Write(e.data)
	return int64(n), err
}

// Save writes the export to a file that only its owner may read, whole or not at all.
func (e *Exported) Save(file string) error {
	if err := state.RequireFolder("folder", filepath.Dir(file)); err != nil {
		return err
	}
	if err := requireReplaceable(file); err != nil {
		return err
	}
	if err := durable.WriteFile(realpath.OfExisting(file), e.data, 0o600); err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return nil
}

// requireReplaceable keeps a slip in the name from costing a file that is no export.
func requireReplaceable(file string) error {
	stat, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !stat.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: name one, or - for a pipe", file)
	case stat.Size() == 0:
		return nil
	}
	earlier, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = earlier.Close() }()
	if _, err := Read(earlier); err != nil {
		return fmt.Errorf("%s exists and is no whole export: remove it, or name another file", file)
	}
	return nil
}

// packing is one export being made.
type packing struct {
	workspace.Capture
	// system is that of the machines that the export is for, if the owner has said.
	system facts.OS
	export Export
	stays  []Stay
	// hooksLeft has every name of the hooks that were taken out of the settings.
	hooksLeft map[string]bool
}

// Export packs what belongs on every host, or with a system on any machine of that system. It changes nothing.
func (t *Transfer) Export(system facts.OS) (*Exported, error) {
	rules, err := t.State.Policy.Effective()
	if err != nil {
		return nil, err
	}
	captured, err := t.Workspace.Capture(rules, nil)
	if err != nil {
		return nil, err
	}
	p := &packing{Capture: captured, system: system, hooksLeft: map[string]bool{}, export: Export{contents: map[snapshots.ID][]byte{}}}
	if err := p.addFiles(); err != nil {
		return nil, err
	}
	if err := p.addInstalls(t.State); err != nil {
		return nil, fmt.Errorf("cannot list the plugins and MCP servers: %w", err)
	}
	report := &Exported{Files: p.export.manifest().Files, Installs: reports.OrEmpty(p.export.installs.Names())}
	if report.Files+len(report.Installs) == 0 {
		return nil, fmt.Errorf("nothing in %s can be exported", t.State.HarnessDir)
	}
	if report.data, err = p.export.encode(); err != nil {
		return nil, fmt.Errorf("cannot export the harness: %w", err)
	}
	for _, named := range captured.LeftBehind() {
		p.stay(cmp.Or(named.Path, "a named file"), named.Message)
	}
	report.Bytes, report.Stays = len(report.data), reports.OrEmpty(p.stays)
	report.LeftBehind = reports.OrEmpty(portable.LeftBehind(captured.Files, captured.Rules))
	return report, nil
}

func (p *packing) stay(what, why string) {
	if !slices.Contains(p.stays, Stay{what, why}) {
		p.stays = append(p.stays, Stay{what, why})
	}
}

// whyStays is empty for what may be in the export. What an hsync.toml that is not yet in force keeps from others stays at once.
func (p *packing) whyStays(audienceIn func(*policy.Policy) policy.Audience) string {
	for _, rules := range []*policy.Policy{p.Scope.Rules, p.Scope.Pending} {
		switch audience := audienceIn(rules); {
		case audience.IsEveryone(), p.system != "" && audience.Includes("", p.system):
		case len(audience.Systems) > 0:
			return whySystem
		default:
			return whyHosts
		}
	}
	return ""
}

// carries reports whether something may be in the export, and notes it if not.
func (p *packing) carries(what string, audienceIn func(*policy.Policy) policy.Audience) bool {
	why := p.whyStays(audienceIn)
	if why != "" {
		p.stay(what, why)
	}
	return why == ""
}

func (p *packing) carriesPath(path string) bool {
	return p.carries(syncing.UnitOf(path), func(rules *policy.Policy) policy.Audience { return rules.AudienceOf(path) })
}

// noteLocal names what is in no capture of this host's.
func (p *packing) noteLocal() {
	for _, path := range p.Local {
		p.carriesPath(path)
	}
	for _, placed := range p.Scope.Rules.Placements() {
		isWanted := p.system != "" && placed.Includes("", p.system)
		if isWanted && placed.List != policy.Keys && !placed.Includes(p.Scope.Host, p.Scope.OS) {
			p.stay(placed.Item, whyElsewhere)
		}
	}
}

func (p *packing) addFiles() error {
	p.noteLocal()
	entries, contents, names := map[string]snapshots.Entry{}, map[string][]byte{}, spellings{}
	ignored := portable.Rules{Ignore: p.Rules.Withheld}
	for path, entry := range p.WithPrivacy.All() {
		if !p.carriesPath(path) || path != policy.FileName && ignored.Place(path, false) == portable.Ignored {
			continue
		}
		if err := checkPath(path, entry.Unknown != ""); err != nil {
			p.stay(path, err.Error())
			continue
		}
		why := entry.Unknown
		if why == "" {
			if err := names.add(path); err != nil {
				why = err.Error()
			}
		}
		if why != "" && (path == portable.SettingsFile || path == policy.FileName) {
			return reports.Refusal(fmt.Sprintf("nothing was exported, as %s cannot travel (%s)", path, why))
		}
		if why != "" {
			p.stay(path, strings.TrimPrefix(why, "withheld: "))
			entries[path] = withheld
			continue
		}
		data, err := p.contentOf(path)
		if err != nil {
			return err
		}
		entries[path], contents[path] = entry, data
	}
	// It comes last, as it depends on which hooks stay.
	if own, has := contents[policy.FileName]; has {
		text, err := p.policyFrom(own)
		if err != nil {
			return err
		}
		contents[policy.FileName] = text
	}
	for path, data := range contents {
		entry := entries[path]
		entry.ID = snapshots.Sum(data)
		entries[path], p.export.contents[entry.ID] = entry, data
	}
	p.export.tree = snapshots.TreeOf(entries)
	return nil
}

// contentOf gives the portable form of just the bytes that the capture has judged.
func (p *packing) contentOf(path string) ([]byte, error) {
	data, err := state.ReadRegular(p.Files, path)
	switch {
	case err != nil:
		return nil, err
	case snapshots.Sum(data) != p.Exact.Get(path).ID:
		return nil, fmt.Errorf("%s changed while it was being exported: run the command again", path)
	case portable.IsSettings(path):
		return p.settingsFrom(path, data)
	}
	return data, nil
}

func (p *packing) settingsFrom(path string, own []byte) ([]byte, error) {
	rules := p.Rules
	rules.Part.Place = func(piece portable.Piece) portable.Belonging {
		if p.carries(syncing.NameOfPiece(piece), func(rules *policy.Policy) policy.Audience { return rules.AudienceOfPiece(piece) }) {
			return portable.Common
		}
		for _, name := range policy.NamesOfPiece(piece) {
			p.hooksLeft[name] = true
		}
		return portable.Alone
	}
	settings, why := rules.Convert(path, own)
	if why != "" {
		return nil, fmt.Errorf("%s cannot travel (%s)", path, why)
	}
	for _, key := range slices.Concat(rules.HostKeys, rules.Part.Overrides) {
		p.stay("setting "+key, whyHosts)
	}
	_, gaps, err := portable.Rules{Home: rules.Home, OS: rules.OS, Shared: rules.Shared}.Localise(settings, nil)
	for _, key := range gaps.Lacking {
		p.stay("the value of "+key, whyOpaque)
	}
	return settings, err
}

func (p *packing) addInstalls(st *state.State) (err error) {
	settings := p.export.contents[p.export.tree.Get(portable.SettingsFile).ID]
	p.export.installs, err = intent.ListFor(st, p.Scope.Rules, settings, func(ref string) bool {
		return p.carries(ref, func(rules *policy.Policy) policy.Audience { return rules.AudienceOfNames(policy.NamesOf(ref)) })
	})
	for _, ref := range p.export.installs.Names() {
		if places := p.export.installs[ref].Lacks(); places != "" {
			p.stay("the value of "+places+" in "+ref, whyOpaque)
		}
	}
	return err
}
