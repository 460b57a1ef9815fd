package syncer

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"hsync/agent/filediff"
	"hsync/agent/reports"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/internal/jsondoc"
	"hsync/snapshots"
)

// join keeps what every side wrote, in the order of the hosts' names. A file that one side removed stays.
func (c *choice) join() error {
	refuse := func(why error) error {
		return reports.Refusal(fmt.Sprintf("%s cannot hold both sides, as %v: use --take HOST or --edit", c.path(), why))
	}
	if slices.ContainsFunc(c.merging.offers, func(offer hostOffer) bool { return offer.tree.Under(c.Path).Len() > 0 }) {
		return refuse(errors.New("it is a folder on one of them"))
	}
	objects := c.merging.State.Objects
	base, _ := filediff.ContentOf(c.commonBase(), objects) // Without it, every line is kept.
	for _, version := range c.keptVersions() {
		content, err := filediff.ContentOf(version.ID, objects)
		if err != nil {
			return err
		}
		if !c.record.Winner.ID.IsZero() {
			if content, err = joinFile(c.Path, base, c.content, content); err != nil {
				return refuse(err)
			}
		}
		c.content = content
		c.record.Winner = snapshots.Entry{ID: snapshots.Sum(content), Exec: c.record.Winner.Exec || version.Exec}
	}
	return nil
}

// keptVersions are those of the sides that have the file.
func (c *choice) keptVersions() (versions []snapshots.Entry) {
	for _, hosts := range sidesOf(c.Conflict) {
		versions = append(versions, c.Versions[hosts[0]])
	}
	versions = slices.DeleteFunc(versions, snapshots.Entry.IsZero)
	if len(versions) == 0 {
		return []snapshots.Entry{c.Base}
	}
	return versions
}

// commonBase is zero unless every side that edited the file began with the same. Otherwise lines that one never had
// would read as removed.
func (c *choice) commonBase() snapshots.ID {
	for _, offer := range c.merging.offers {
		version, party := c.Versions[offer.host.Name]
		began := c.merging.Ledger.Agreed(offer.Position, c.merging.State.Objects).Get(c.Path)
		if mark, marked := offer.Position.Marks[c.Path]; marked {
			began = mark.Base
		}
		if party && began.ID != c.Base.ID && began.ID != version.ID {
			return snapshots.ID{}
		}
	}
	return c.Base.ID
}

func joinFile(name string, base, first, second []byte) ([]byte, error) {
	if portable.IsSettings(name) {
		return nil, errors.New("a setting has only one value")
	}
	joined, err := diffing.JoinText(name, base, first, second)
	if err == nil && !parses(name, joined) && parses(name, first) && parses(name, second) {
		return nil, errors.New("it would no longer parse")
	}
	return joined, err
}

// parses holds for any file that is not of a format for data.
func parses(name string, data []byte) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		doc, err := jsondoc.Parse(data)
		return err == nil && !slices.ContainsFunc(slices.Collect(doc.Root().All()), (*jsondoc.Node).Overridden)
	case ".toml":
		return toml.Unmarshal(data, new(any)) == nil
	case ".yaml", ".yml":
		return yaml.Unmarshal(data, new(any)) == nil
	}
	return true
}
