package judge

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
)

// Delivery is how a change would reach the other hosts.
type Delivery int

const (
	// Copied mirrors a folder byte for byte.
	Copied Delivery = iota
	// CopiedWhereDifferent is Copied, except that settings which already say the same are left alone.
	CopiedWhereDifferent
	// Synced is by hsync, which gives each host its own home and secrets in settings.
	Synced
	// Pulled is by git, which leaves alone what it does not manage.
	Pulled
)

// Candidate is a captured harness on its way to being proposed.
type Candidate struct {
	workspace.Capture
	Delivery Delivery
	// Removed is what git would take away.
	Removed []string
	// Links has the target of each link that git tracks.
	Links map[string]string
	// Spared has globs for files that belong to other hosts.
	Spared []string
	// Ignored reports a path that git leaves to each clone. It is nil for other sources.
	Ignored func(path string) bool
	// Own is set when the candidate is the harness that this host holds.
	Own bool
}

// unseen gives a keyed hash for each path whose content cannot travel, or nothing where it cannot be read.
func unseen(captured workspace.Capture, fleet string) map[string][]byte {
	tags := map[string][]byte{}
	for path := range captured.Tree.Unknown() {
		tags[path] = tag(captured.Files, path, fleet)
	}
	return tags
}

func tag(files fs.FS, path, fleet string) []byte {
	data, err := state.ReadRegular(files, path)
	if err != nil {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(fleet))
	mac.Write(data)
	return mac.Sum(nil)
}

// Change describes the candidate for other hosts. base is the revision that git would change, if there is one.
func (c *Candidate) Change(fleet string, base *Candidate) (*wire.Change, error) {
	change := &wire.Change{
		Tree: c.ID, Project: c.Rules.Project, Removed: c.Removed, Links: c.Links, Spared: c.Spared, Installed: c.installed(),
		Whole: c.Delivery != Pulled, KeepEqual: c.Delivery == CopiedWhereDifferent,
		Written: map[string][]byte{}, Unseen: unseen(c.Capture, fleet),
	}
	if c.Own && !c.Rules.Part.IsWhole() {
		change.Proposer = &wire.Proposer{Host: c.Scope.Host, OS: c.Scope.OS}
	}
	if c.Delivery == Synced {
		clear(change.Unseen) // A sync leaves them where they are.
		return change, nil
	}
	if base != nil {
		before := unseen(base.Capture, fleet)
		maps.DeleteFunc(change.Unseen, func(path string, now []byte) bool {
			earlier, known := before[path]
			return known && slices.Equal(earlier, now)
		})
	}
	for path, entry := range c.Tree.All() {
		if !portable.IsSettings(path) || entry.Unknown != "" {
			continue
		}
		data, err := fs.ReadFile(c.Files, path)
		if err == nil {
			change.Written[path], err = c.Rules.Mask(data)
		}
		if err != nil {
			return nil, err
		}
	}
	if !c.Rules.Project {
		change.Installed = c.copiedAnyway(change.Written)
	}
	return change, nil
}

// copiedAnyway lists what components run and [[only]] keeps from some hosts, to which git or a copier still brings it.
// A file of this host alone is named only if the settings name it.
func (c *Candidate) copiedAnyway(settings map[string][]byte) []string {
	return slices.DeleteFunc(slices.Clone(c.Rules.Reached), func(file string) bool {
		stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
		return c.Scope.Rules.AudienceOf(file).IsEveryone() || c.Exact.Get(file).IsZero() ||
			!c.Tree.Has(file) && !bytes.Contains(settings["settings.json"], []byte(stem))
	})
}

// installed lists what a project's components run that each clone gets for itself, such as node_modules.
func (c *Candidate) installed() []string {
	return slices.DeleteFunc(slices.Clone(c.Rules.Reached), func(path string) bool {
		return !c.Rules.Project || c.Tree.Has(path) || c.Rules.Travels(path, false) && (c.Ignored == nil || !c.Ignored(path))
	})
}
