package agent

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"hsync/diffing"
	"hsync/snapshots"
)

// Plan is a change to the harness that has been worked out and not yet made.
type Plan struct {
	Changes []FileChange `json:"changes"`
	Applied bool         `json:"applied"`

	host     *Host
	why      string
	steps    snapshots.Plan
	contents [][]byte
	// after runs once the files are in place.
	after func(context.Context) error
}

func (h *Host) newPlan(why string) *Plan { return &Plan{host: h, why: why, Changes: []FileChange{}} }

// Empty reports whether applying the plan would do nothing.
func (p *Plan) Empty() bool { return len(p.steps) == 0 && p.after == nil }

// write plans new content for a file that holds old, or with old nil does not exist.
func (p *Plan) write(path string, old, content []byte) {
	step := snapshots.Step{Path: path, New: snapshots.File{ID: snapshots.Sum(content)}}
	change := diffing.Change{Path: path, Kind: diffing.Added}
	if stat, err := os.Stat(filepath.Join(p.host.machine.HarnessDir, path)); err == nil {
		step.Old, change.Kind = snapshots.File{ID: snapshots.Sum(old), Mode: stat.Mode() & fs.ModePerm}, diffing.Modified
	}
	p.steps, p.contents = append(p.steps, step), append(p.contents, content)
	p.Changes = append(p.Changes, describeContent(change, old, content))
}

// Apply makes the change through the journal, with a snapshot on each side of it.
func (p *Plan) Apply(ctx context.Context) error {
	h := p.host
	rules, err := h.policy()
	if err != nil {
		return err
	}
	objects, err := h.machine.Store()
	if err != nil {
		return err
	}
	if _, err := h.machine.Snapshot(rules, h.name(), "before "+p.why); err != nil {
		return err
	}
	batch := objects.Batch()
	for _, content := range p.contents {
		batch.PutPrivate(content)
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	if err := objects.Apply(ctx, h.machine.HarnessDir, p.steps, p.why); err != nil {
		return err
	}
	p.Applied = true
	if _, err := h.machine.Snapshot(rules, h.name(), p.why); err != nil || p.after == nil {
		return err
	}
	return p.after(ctx)
}
