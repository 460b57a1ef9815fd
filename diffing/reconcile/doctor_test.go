package reconcile_test

import (
	"regexp"
	"slices"
	"strings"

	"hsync/diffing/reconcile"
	"hsync/snapshots"
)

// A text is red on a host if it has a marker: "!b1-7" is fault 7, on host b, of kind 1.
var marker = regexp.MustCompile(`!([a-e])(\d)-\d+`)

// The kinds of fault.
const (
	plain    = "0" // its finding names the file
	vague    = "1" // its finding names nothing
	liveOnly = "2" // no other host can predict it
)

// failures is a host's doctor. What belongs to other hosts does not count.
func (h *host) failures(tree snapshots.Tree, predicted bool) (found []reconcile.Objection) {
	for path, entry := range tree.All() {
		text := string(h.fleet.objects[entry.ID])
		if h.Foreign != nil && h.Foreign(path) || !strings.Contains(text, "!"+h.Name) {
			continue
		}
		for _, match := range marker.FindAllStringSubmatch(text, -1) {
			o := reconcile.Objection{Host: h.Name, ID: path + match[0], Path: path, Evidence: match[0]}
			if match[2] == vague {
				o.Path, o.Evidence = "", ""
			}
			if match[1] == h.Name && (!predicted || match[2] != liveOnly) {
				found = append(found, o)
			}
		}
	}
	return found
}

func sameAs(o reconcile.Objection) func(reconcile.Objection) bool {
	return func(other reconcile.Objection) bool { return other.ID == o.ID }
}

// objections is what the hosts say of a plan, as the real ones would: each blames it for the failures that it adds, and
// one that is away is predicted for.
func (f *fleet) objections(in reconcile.Input, out reconcile.Outcome) (objections []reconcile.Objection, _ error) {
	for _, h := range f.hosts {
		at := slices.IndexFunc(in.Sides, func(side reconcile.Side) bool { return side.Name == h.Name })
		after, now, before := out.Tree, out.Agreed, out.Agreed
		if at >= 0 {
			after, now, before = out.Targets[h.Name].Tree, in.Sides[at].Tree, out.Targets[h.Name].Before
		}
		for _, failure := range h.failures(after, at < 0) {
			if !slices.ContainsFunc(h.failures(now, false), sameAs(failure)) || !slices.ContainsFunc(h.failures(before, false), sameAs(failure)) {
				objections = append(objections, failure)
			}
		}
	}
	return objections, nil
}
