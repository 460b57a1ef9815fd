package store

import (
	"errors"
	"os"
	"slices"
	"time"

	"hsync/snapshots"
	"hsync/snapshots/internal/codec"
)

// Applied is the record of a plan that was carried out. The store holds the Old of every step.
type Applied struct {
	Time      time.Time
	Root, Why string // Root has its links resolved
	Steps     snapshots.Plan
}

type appliedRecord struct {
	_                struct{} `cbor:",toarray"`
	Token, Root, Why string
	Nanos            int64
	Plan             snapshots.ID // a private object
}

// Applied returns the plans that were carried out, newest first.
// A damaged record is left out; [Store.Verify] names it.
func (s *Store) Applied() ([]Applied, error) {
	records, _, err := readLog[appliedRecord](s.applied)
	if err != nil {
		return nil, err
	}
	var all []Applied
	for _, r := range slices.Backward(records) {
		steps, err := s.readPlan(r.Plan)
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, Applied{Time: time.Unix(0, r.Nanos).UTC(), Root: r.Root, Why: r.Why, Steps: steps})
	}
	return all, nil
}

// stepRecord and fileRecord pin the stored layout, whatever becomes of the exported types.
type stepRecord struct {
	_        struct{} `cbor:",toarray"`
	Path     string
	Old, New fileRecord
}

type fileRecord struct {
	_    struct{} `cbor:",toarray"`
	ID   snapshots.ID
	Mode os.FileMode
}

func recordOf(f snapshots.File) fileRecord { return fileRecord{ID: f.ID, Mode: f.Mode} }

func (r fileRecord) file() snapshots.File { return snapshots.File{ID: r.ID, Mode: r.Mode} }

func encodePlan(plan snapshots.Plan) []byte {
	records := make([]stepRecord, len(plan))
	for i, step := range plan {
		records[i] = stepRecord{Path: step.Path, Old: recordOf(step.Old), New: recordOf(step.New)}
	}
	return codec.Encode(records)
}

func (s *Store) readPlan(id snapshots.ID) (snapshots.Plan, error) {
	data, err := s.Read(id)
	if err != nil {
		return nil, err
	}
	records, err := codec.Decode[[]stepRecord](data)
	plan := make(snapshots.Plan, len(records))
	for i, r := range records {
		plan[i] = snapshots.Step{Path: r.Path, Old: r.Old.file(), New: r.New.file()}
	}
	return plan, err
}
