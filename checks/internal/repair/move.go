package repair

import (
	"encoding/json"
	"errors"
	"slices"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/internal/jsondoc"
)

// Draft is a JSON file under a series of edits, each of which sees the result of the last.
type Draft struct {
	path           harness.Path
	original, data []byte
	doc            *jsondoc.Doc
	err            error
}

// NewDraft starts from a file as it lies on disk, or from nothing if there is none.
func NewDraft(inv *harness.Inventory, p harness.Path) *Draft {
	d := &Draft{path: p}
	if inv.Stat(p).Presence != harness.Missing {
		d.original, d.err = inv.ReadFile(p)
	}
	if d.err == nil {
		d.data = d.original
		d.doc, d.err = jsondoc.Parse(d.data)
	}
	return d
}

func (d *Draft) apply(splice jsondoc.Splice, err error) {
	if d.err = err; err == nil {
		d.data = jsondoc.Apply(d.data, splice)
		d.doc, d.err = jsondoc.Parse(d.data)
	}
}

// Set gives the value at a path.
func (d *Draft) Set(path []string, value any) {
	if d.err == nil {
		d.apply(d.doc.Set(path, value))
	}
}

// Insert adds an element to the list at a path.
func (d *Draft) Insert(path []string, index int, value any) {
	if d.err == nil {
		d.apply(d.doc.Insert(d.doc.Get(path...), index, value))
	}
}

// Delete removes the value at a path.
func (d *Draft) Delete(path []string) {
	if d.err == nil {
		d.apply(d.doc.Delete(d.doc.Get(path...)))
	}
}

var errTaken = errors.New("the place has another value")

// Merge adds a value of a document to what is at a path. Lists are joined, and two different single values spoil the draft.
func (d *Draft) Merge(path []string, from *jsondoc.Doc, value *jsondoc.Node) {
	if d.err != nil {
		return
	}
	switch there := d.doc.Get(path...); {
	case there == nil:
		d.Set(path, json.RawMessage(from.Source(value)))
	case there.Kind() == jsondoc.Object && value.Kind() == jsondoc.Object:
		for _, member := range value.Members() {
			d.Merge(append(slices.Clip(path), member.Key()), from, member)
		}
	case there.Kind() == jsondoc.Array && value.Kind() == jsondoc.Array:
		for _, item := range value.Items() {
			if d.err == nil && !slices.ContainsFunc(there.Items(), func(other *jsondoc.Node) bool { return isSame(item, other) }) {
				d.apply(d.doc.Append(d.doc.Get(path...), json.RawMessage(from.Source(item))))
			}
		}
	case !isSame(there, value):
		d.err = errTaken
	}
}

func isSame(a, b *jsondoc.Node) bool { return jsondoc.Compact(a.Value()) == jsondoc.Compact(b.Value()) }

// Edits is one edit over all that has changed, and none if a step failed.
func (d *Draft) Edits() []checks.Edit {
	if d.err != nil || slices.Equal(d.original, d.data) {
		return nil
	}
	before, after, start := d.original, d.data, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for min(len(before), len(after)) > start && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return []checks.Edit{{Path: d.path, Start: start, End: len(before), Text: string(after[start:])}}
}

// Move gives a member of an object another place in its file, where it joins what is there.
func Move(inv *harness.Inventory, p harness.Path, doc *jsondoc.Doc, n *jsondoc.Node, to ...string) []checks.Edit {
	if doc == nil {
		return nil
	}
	if slices.Equal(to[:len(to)-1], n.Parent().Path()) && doc.Get(to...) == nil {
		return SpliceIn(p)(doc.Rename(n, to[len(to)-1]))
	}
	draft := NewDraft(inv, p)
	draft.Delete(n.Path())
	draft.Merge(to, doc, n)
	return draft.Edits()
}
