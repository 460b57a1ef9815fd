package change

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"hsync/checks"
)

var errNoFit = errors.New("the edit does not fit the file")

// batch is findings whose repairs can be made at once, so that the doctor runs once for all of them.
type batch struct {
	findings []checks.Result
	edits    map[string][]checks.Edit
	// renamed has both names of each rename.
	renamed []string
}

// add takes all of a finding's edits or none. An edit that the batch has already is made once.
func (b *batch) add(finding checks.Result) {
	if slices.ContainsFunc(finding.Edits, b.collides) {
		return
	}
	if b.edits == nil {
		b.edits = map[string][]checks.Edit{}
	}
	for _, edit := range finding.Edits {
		name := edit.Path.Name
		if !slices.Contains(b.edits[name], edit) {
			b.edits[name] = append(b.edits[name], edit)
		}
		if edit.RenameTo != "" {
			b.renamed = append(b.renamed, name, edit.RenameTo)
		}
	}
	b.findings = append(b.findings, finding)
}

func (b *batch) collides(edit checks.Edit) bool {
	name := edit.Path.Name
	if slices.Contains(b.edits[name], edit) {
		return false
	}
	if slices.ContainsFunc(b.renamed, func(other string) bool { return isWithin(name, other) || other == edit.RenameTo }) {
		return true
	}
	if edit.RenameTo != "" {
		return b.touches(name)
	}
	return slices.ContainsFunc(b.edits[name], func(other checks.Edit) bool { return edit.Start <= other.End && other.Start <= edit.End })
}

// touches reports whether the batch edits this file, or one in this folder.
func (b *batch) touches(name string) bool {
	for edited := range b.edits {
		if isWithin(edited, name) {
			return true
		}
	}
	return false
}

func isWithin(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

// apply makes the edits. Renames come last, since edits go by a file's old name.
func (b *batch) apply(set *Set) error {
	var renames []checks.Edit
	for name, edits := range b.edits {
		var inPlace []checks.Edit
		for _, edit := range edits {
			if edit.RenameTo != "" {
				renames = append(renames, edit)
			}
			if edit.RenameTo == "" || edit.End > 0 || edit.Text != "" || edit.MakeExecutable {
				inPlace = append(inPlace, edit)
			}
		}
		if err := editFile(set, name, inPlace); err != nil {
			return err
		}
	}
	for _, edit := range renames {
		if err := rename(set, edit.Path.Name, edit.RenameTo); err != nil {
			return err
		}
	}
	return nil
}

// editFile makes the edits of one file. A file that is absent is created from those that insert text at its start.
func editFile(set *Set, name string, edits []checks.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	file, err := set.Read(name)
	if err != nil {
		return err
	}
	if file == nil && !slices.ContainsFunc(edits, func(edit checks.Edit) bool { return edit.Text != "" }) {
		return errNoFit
	}
	file = cmp.Or(file, &File{Mode: 0o644})
	after, copied := &File{Mode: file.Mode}, 0
	slices.SortStableFunc(edits, func(a, b checks.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	for _, edit := range edits {
		if edit.Start < copied || edit.End < edit.Start || edit.End > len(file.Data) {
			return errNoFit
		}
		after.Data = append(append(after.Data, file.Data[copied:edit.Start]...), edit.Text...)
		copied = edit.End
		if edit.MakeExecutable {
			after.Mode |= after.Mode & 0o444 >> 2
		}
	}
	after.Data = append(after.Data, file.Data[copied:]...)
	return set.Put(name, after)
}

// rename moves a file, or all the files of a folder. It declines to turn one of the owner's links into a copy.
func rename(set *Set, from, to string) error {
	return fs.WalkDir(set.FS(), from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || set.Target(name) != "" {
			return errNoFit
		}
		if entry.IsDir() {
			return nil
		}
		renamed := to + strings.TrimPrefix(name, from)
		file, readErr := set.Read(name)
		if taken, err := set.Read(renamed); cmp.Or(readErr, err) != nil || taken != nil || file == nil {
			return errNoFit
		}
		return cmp.Or(set.Put(name, nil), set.Put(renamed, moved(file, name, from)))
	})
}
