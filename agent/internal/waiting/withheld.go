package waiting

import (
	"slices"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/checks"
	"hsync/checks/portable"
	"hsync/snapshots"
)

// obstacle is why a file does not leave its host, as said after "it", and what to do.
type obstacle struct{ why, next string }

const orIgnore = "or list it under ignore in hsync.toml."

// withholdConflicted does as the host's offer would with a file that has newly got conflict markers.
func (h *Host) withholdConflicted() {
	for _, result := range h.Results {
		if result.ID != "file.conflict-markers" || result.Project != "" {
			continue
		}
		if id := h.Tree.Get(result.Path).ID; !id.IsZero() && id != h.Base.Get(result.Path).ID {
			h.Tree = h.Tree.With(result.Path, snapshots.Entry{Unknown: "markers"})
		}
	}
}

// withheld lists the files that a host would send if it could, a line for each obstacle.
func (f Fleet) withheld(hosts []*Host, covered coverage) (items []Item) {
	for _, h := range hosts {
		var order []obstacle
		files, wanting := map[obstacle][]string{}, map[obstacle]map[*Host]bool{}
		for path, entry := range h.Tree.Unknown() {
			if entry.Unknown == "ignored" { // It was synced once, and now stays at the owner's word.
				continue
			}
			found, hasContent := obstacleAt(h, path, entry.Unknown)
			others := f.receivers(h, path)
			// A link that leads nowhere has nothing to send, and matters only if it stands in a file's place.
			displaces := slices.ContainsFunc(others, func(other *Host) bool { return !other.Tree.Get(path).ID.IsZero() })
			matters := hasContent && h.sends() || displaces && h.receives()
			if covered.paths[path] || len(others) == 0 || !matters {
				continue
			}
			if files[found] == nil {
				order, wanting[found] = append(order, found), map[*Host]bool{}
			}
			files[found] = append(files[found], path)
			mark(wanting[found], others)
		}
		for _, found := range order {
			what, why := aFew(files[found]), plural(files[found], "it ", "each ")+found.why
			items = append(items, Item{
				Summary: what + " held: " + why, Cause: wire.Unsent, What: what, Hosts: []string{h.Name},
				For: f.namesIn(wanting[found]), Why: why, Next: found.next, Held: true,
			})
		}
	}
	return items
}

// receivers are the other hosts that share a path with h.
func (f Fleet) receivers(h *Host, path string) []*Host {
	if !f.Policy.Belongs(path, h.Name, h.OS) {
		return nil
	}
	return slices.DeleteFunc(f.withFiles(), func(other *Host) bool { return other == h || !f.Policy.Belongs(path, other.Name, other.OS) })
}

// obstacleAt goes by the host's findings, as a tree that has travelled keeps only the first word of a reason.
func obstacleAt(h *Host, path, unknown string) (found obstacle, hasContent bool) {
	finds := func(id string) bool {
		return slices.ContainsFunc(h.Results, func(r checks.Result) bool { return r.ID == id && r.Path == path && r.Project == "" })
	}
	on := " on " + h.Name
	switch code, _, _ := strings.Cut(unknown, ":"); {
	case code == "withheld" && portable.IsSettings(path) && finds("settings.syntax"):
		return obstacle{"does not parse" + on, "Mend it there: `hsync doctor` shows the line."}, true
	case code == "withheld" && finds("secret.in-file"):
		return obstacle{"holds a secret" + on, "Take the secret out, or if it is none, run `hsync share PATH` there."}, true
	case code == "withheld":
		return obstacle{"is withheld" + on, "`hsync fingerprint` there says why. Mend that, " + orIgnore}, true
	case code == "markers":
		return obstacle{"has conflict markers" + on, "Keep the side that you want, and delete the marker lines."}, true
	case code == "too-large", code == "too-deep":
		return obstacle{"is too large to leave " + h.Name, "Move it out of the harness, " + orIgnore}, true
	case code == "unreadable":
		return obstacle{"cannot be read" + on, "Make it readable there, " + orIgnore}, true
	}
	return obstacle{"is no file" + on, "`hsync fingerprint` there says what it is. Remove that, " + orIgnore}, false
}
