package workspace

import (
	"hsync/checks/harness"
	"hsync/internal/memo"
)

// Series lets the doctors of views that differ little share their parses and traces. The zero value is ready.
type Series struct{ judged memo.Memo }

// Doctor is the workspace's, for the next view of the series.
func (s *Series) Doctor(w *Workspace, view View) (*Doctor, error) {
	d, err := w.Doctor(view)
	if err != nil {
		return nil, err
	}
	for i := range d.sources {
		d.sources[i].Cache = harness.NewCache(&s.judged, nil)
	}
	return d, nil
}
