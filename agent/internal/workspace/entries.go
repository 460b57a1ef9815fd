package workspace

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/harness"
	"hsync/checks/needs"
	"hsync/checks/portable"
)

// entriesKind is that of the shared record in which a host lists the paths that its MCP servers and marketplaces name.
// Those entries lie in files that never travel, and the other hosts need the paths before they can have the entries.
const entriesKind = "entries"

// announcement is one path in such a record.
type announcement struct {
	Path string    `cbor:"path"`
	Use  needs.Use `cbor:"use"`
	// Server is the component that names it, unless that is a marketplace.
	Server string `cbor:"server,omitempty"`
}

func (w *Workspace) root() needs.Root {
	return needs.Root{Name: filepath.Base(w.State.HarnessDir), Below: func(abs string) (string, bool) {
		if !filepath.IsAbs(abs) {
			return "", false
		}
		return w.State.InHarness(abs)
	}}
}

// ownEntries lists what the client's state on this host names. The doctor reports a file that cannot be read.
func (w *Workspace) ownEntries() []needs.Reference {
	clientState, _ := state.ReadRegular(os.DirFS(filepath.Dir(w.State.ClientState)), filepath.Base(w.State.ClientState))
	marketplaces, _ := state.ReadRegular(os.DirFS(w.State.HarnessDir), "plugins/known_marketplaces.json")
	return w.entriesIn(clientState, marketplaces)
}

func (w *Workspace) entriesIn(clientState, marketplaces []byte) []needs.Reference {
	return append(w.root().OfServers(clientState), w.root().OfMarketplaces(marketplaces, "@this")...)
}

// Expecting gives a workspace that also takes the paths named by a state file and a list of marketplaces that are to
// come, as an entry cannot be installed before its files are there.
func (w *Workspace) Expecting(clientState, marketplaces []byte) *Workspace {
	expecting := New(w.State)
	expecting.expected = w.entriesIn(clientState, marketplaces)
	return expecting
}

// entries adds those that are expected, and those of the other hosts.
func (w *Workspace) entries() []needs.Reference {
	entries := append(w.ownEntries(), w.expected...)
	// Without a record its files only stop being followed, which deletes none.
	standing, _ := records.Log{State: w.State}.Standing(entriesKind)
	if len(standing) == 0 {
		return entries
	}
	if paired, _ := w.State.Member.Paired(); !paired {
		return entries
	}
	for _, host := range w.State.Member.Others() {
		var named []announcement
		if record, found := standing[string(host.ID)]; found && record.Decode(&named) == nil {
			for _, ref := range named {
				by := cmp.Or(ref.Server, "An MCP server or a marketplace on "+host.Name)
				entries = append(entries, needs.Reference{Path: ref.Path, Use: ref.Use, By: by})
			}
		}
	}
	return entries
}

// AnnounceEntries brings this host's record up to date. A failure is left for the next call to mend.
func (w *Workspace) AnnounceEntries() {
	if paired, _ := w.State.Member.Paired(); !paired {
		return
	}
	log, self := records.Log{State: w.State}, string(w.State.Member.Self().ID)
	content := records.Content{By: w.State.Member.Name()}
	named, err := w.announced()
	if err != nil {
		return
	}
	if len(named) > 0 {
		content.Body = wire.Encode(named)
	}
	if standing, _ := log.Standing(entriesKind); !bytes.Equal(standing[self].Body, content.Body) {
		_, _ = log.Put(entriesKind, self, content)
	}
}

// announced leaves out the paths that cannot travel and the servers that no other host shares, whose names are then
// no other host's business.
func (w *Workspace) announced() ([]announcement, error) {
	entries := w.ownEntries()
	if len(entries) == 0 {
		return nil, nil
	}
	_, inForce, err := w.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	scope := w.State.Policy.OwnScope(inForce)
	rules, isLocal := w.State.Rules(inForce, false), localIn(scope.Sharing)
	var named []announcement
	for _, ref := range entries {
		server := ""
		if strings.HasPrefix(ref.By, harness.MCPKind.Ref("")) {
			server = ref.By
		}
		if names := []string{ref.By}; !isShared(scope, scope.Rules.AudienceOfNames(names)) || !isShared(scope, scope.Pending.AudienceOfNames(names)) {
			continue
		}
		stat, err := fs.Stat(os.DirFS(w.State.HarnessDir), ref.Path)
		if err != nil || ref.Path == "." || isLocal(ref.Path) {
			continue
		}
		if place := rules.Place(ref.Path, stat.IsDir()); place <= portable.IfNamed || place == portable.Installed {
			named = append(named, announcement{ref.Path, ref.Use, server})
		}
	}
	slices.SortFunc(named, func(a, b announcement) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Use, b.Use), cmp.Compare(a.Server, b.Server))
	})
	return slices.Compact(named), nil
}
