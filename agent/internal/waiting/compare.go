package waiting

import (
	"maps"
	"slices"

	"hsync/checks/client"
	"hsync/checks/facts"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// part is a file, or one setting in it.
type part struct {
	path    string
	setting diffing.Setting
}

// difference is a part that is not the same on the hosts where it belongs.
type difference struct {
	part
	// settings is nil for a whole file.
	settings *settingsVersions
	// edited have changed it since their last sync. lacking are to get it, and sources can give it.
	edited, lacking, sources []*Host
}

// name is what a person would count as one change.
func (d difference) name() string {
	if d.setting.Key != "" {
		return d.setting.Key
	}
	return nameOf(d.path)
}

// isGoneOn reports whether a host has removed or emptied the part.
func (d difference) isGoneOn(h *Host) bool {
	id := h.Tree.Get(d.path).ID
	if d.settings != nil {
		return d.settings.valueIn(id, d.setting) == settingValue{changed: true}
	}
	return id.IsZero() || id == snapshots.Sum(nil)
}

func nameOf(path string) string {
	if component := client.ComponentAt(path); component != "" {
		return component
	}
	return path
}

// side is one host's state of a file. What it could not hold of wrote, it has as seen, and that is no edit.
type side struct {
	host                   *Host
	now, base, wrote, seen snapshots.Entry
}

// comparison finds the differences among some hosts.
type comparison struct {
	Fleet
	hosts []*Host
	// agreed is the tree of the latest sync that any of them took part in.
	agreed      snapshots.Tree
	differences []difference
}

// compare visits only the folders in which the hosts differ.
func (f Fleet) compare(hosts []*Host) []difference {
	c := comparison{Fleet: f, hosts: hosts}
	paths, latest := map[string]bool{}, uint64(0)
	for _, h := range hosts {
		if h.Round > latest {
			latest, c.agreed = h.Round, h.Base
		}
		for d := range hosts[0].Tree.Diff(h.Tree) {
			paths[d.Path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if sides := c.sidesAt(path); !portable.IsSettings(path) || !c.compareSettings(path, sides) {
			c.compareFile(path, sides)
		}
	}
	return c.differences
}

// sidesAt has the hosts that should have a path and know whether they do.
func (c *comparison) sidesAt(path string) (sides []side) {
	listed, reached := c.Travels.MayArrive(path), c.Travels
	reached.Reached = []string{path}
	if !listed && !reached.MayArrive(path) {
		return nil
	}
	for _, h := range c.hosts {
		if h.Tree.Hides(path) || !c.Policy.Belongs(path, h.Name, h.OS) {
			continue
		}
		now := h.Tree.Get(path)
		mark, marked := h.Marks[path]
		if !marked {
			mark.Base = c.baseOf(h).Get(path)
		}
		if mark.Foreign && now.IsZero() {
			mark = reconcile.Mark{}
		}
		// A file that nothing there runs drops out of the tree, and is still on the disk.
		if idle := !listed && now.IsZero() && !mark.Base.IsZero(); !idle {
			sides = append(sides, side{h, now, mark.Base, mark.Wrote, mark.Seen})
		}
	}
	return sides
}

// baseOf takes a sync that is not at hand for a later one, so that what it brought reads as the host's own edits.
func (c *comparison) baseOf(h *Host) snapshots.Tree {
	if h.Synced && h.Base.IsZero() {
		return c.agreed
	}
	return h.Base
}

func (c *comparison) compareFile(path string, sides []side) {
	at, agreed := difference{part: part{path: path}}, c.agreed.Get(path)
	c.differences = appendIfDiffers(c.differences, at, agreed, sides, func(e snapshots.Entry) snapshots.ID { return e.ID })
	sides = slices.DeleteFunc(sides, func(s side) bool { return s.now.IsZero() || s.host.OS == facts.Windows })
	c.differences = appendIfDiffers(c.differences, at, agreed, sides, func(e snapshots.Entry) bool { return e.Exec })
}

// compareSettings reports false if some host's settings cannot be read, so that they count as one file.
func (c *comparison) compareSettings(path string, sides []side) bool {
	agreed := c.agreed.Get(path)
	versions := c.newSettingsVersions(agreed.ID)
	settings := map[diffing.Setting]bool{}
	for _, s := range sides {
		changes, known := versions.changesIn(s.now.ID)
		if !known {
			return false
		}
		for setting := range changes {
			settings[setting] = true
		}
	}
	apart := map[*Host][]diffing.Setting{}
	for _, s := range sides {
		apart[s.host] = versions.apartOn(s.host, sides)
	}
	for _, setting := range slices.SortedFunc(maps.Keys(settings), diffing.Setting.Compare) {
		concerned := slices.DeleteFunc(slices.Clone(sides), func(s side) bool {
			return slices.ContainsFunc(apart[s.host], func(own diffing.Setting) bool { return own.Covers(setting) })
		})
		at := difference{part: part{path, setting}, settings: versions}
		c.differences = appendIfDiffers(c.differences, at, agreed, concerned, func(e snapshots.Entry) settingValue { return versions.valueIn(e.ID, setting) })
	}
	return true
}

// appendIfDiffers works out which way one part of a file has to go. read takes it from a version of the file.
func appendIfDiffers[V comparable](all []difference, d difference, agreedEntry snapshots.Entry, sides []side, read func(snapshots.Entry) V) []difference {
	type version struct {
		*Host
		holds, base V
	}
	agreed := read(agreedEntry)
	versions := make([]version, len(sides))
	for i, s := range sides {
		versions[i] = version{s.host, read(s.now), read(s.base)}
		if s.wrote != s.seen && read(s.now) == read(s.seen) {
			versions[i].holds = read(s.wrote)
		}
	}
	if !slices.ContainsFunc(versions, func(v version) bool { return v.holds != versions[0].holds }) {
		return all
	}
	var offered []version
	for _, v := range versions {
		if v.holds == v.base || v.holds == agreed {
			continue
		}
		d.edited = append(d.edited, v.Host)
		if v.sends() {
			offered, d.sources = append(offered, v), append(d.sources, v.Host)
		}
	}
	for _, v := range versions {
		lacksEdit := slices.ContainsFunc(offered, func(o version) bool { return o.holds != v.holds })
		hasLaterEdit := slices.ContainsFunc(offered, func(o version) bool { return o.holds == v.holds && o.base == agreed })
		behind := v.holds != agreed && v.base != agreed && !hasLaterEdit
		if v.receives() && (lacksEdit || behind) {
			d.lacking = append(d.lacking, v.Host)
		}
		if len(offered) == 0 && v.holds == agreed {
			d.sources = append(d.sources, v.Host)
		}
	}
	return append(all, d)
}
