// Package records is the signed log that every host of a fleet holds: archives, conflict resolutions and decisions.
// It only grows, so hosts agree once they have exchanged what each lacks. A record is kept only after its files are.
package records

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"hsync/agent/internal/local"
	"hsync/agent/internal/wire"
	"hsync/snapshots"
	"hsync/transport"
)

// Log is this host's copy. Fleet is nil before init, when records are kept unsigned.
type Log struct {
	Machine *local.Machine
	Fleet   *transport.Fleet
}

// Entry is a record and its id.
type Entry struct {
	wire.Record
	ID snapshots.ID
}

// Decode reads the record's body.
func (e Entry) Decode(into any) error {
	return cmp.Or(wire.Readable("a record from "+e.By, e.Format), wire.Decode(e.Body, into))
}

func (l Log) path(id snapshots.ID) string { return l.Machine.Path("records", id.String()) }

// IDs lists the records held, in an order that all hosts share.
func (l Log) IDs() ([]snapshots.ID, error) {
	files, err := os.ReadDir(l.Machine.Path("records"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []snapshots.ID
	for _, file := range files {
		var id snapshots.ID
		if id.UnmarshalText([]byte(file.Name())) == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (l Log) load(id snapshots.ID) (transport.Signed, error) {
	signed, err := local.Load[transport.Signed](l.path(id))
	if err == nil && snapshots.Sum(signed.Body) != id {
		err = errors.New(l.path(id) + " is damaged")
	}
	return signed, err
}

// All lists every record that can be read, oldest turn first. The error names the rest.
func (l Log) All() ([]Entry, error) {
	ids, err := l.IDs()
	var entries []Entry
	for _, id := range ids {
		entry := Entry{ID: id}
		signed, unread := l.load(id)
		if unread == nil {
			unread = wire.Decode(signed.Body, &entry.Record)
		}
		if err = errors.Join(err, unread); unread == nil {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Turn, b.Turn) })
	return entries, err
}

// Standing gives the record that stands for each key of a kind. `hsync verify` reports those that cannot be read.
func (l Log) Standing(kind string) map[string]Entry {
	entries, _ := l.All()
	standing := map[string]Entry{}
	for _, entry := range entries {
		if entry.Kind == kind {
			standing[entry.Key] = entry
		}
	}
	return standing
}

// Append adds a record that stands over any other for its key. The store must hold the tree.
func (l Log) Append(kind, key, by string, tree snapshots.ID, body any) (Entry, error) {
	record := wire.Record{
		Format: wire.Format, Kind: kind, Key: key, Turn: l.Standing(kind)[key].Turn + 1,
		By: by, Time: time.Now(), Tree: tree, Body: wire.Encode(body),
	}
	signed := transport.Signed{Body: wire.Encode(record)}
	if l.Fleet != nil {
		var err error
		if signed, err = l.Fleet.Sign(wire.RecordPurpose, record); err != nil {
			return Entry{}, err
		}
	}
	entry := Entry{Record: record, ID: snapshots.Sum(signed.Body)}
	return entry, local.Save(l.path(entry.ID), signed)
}
