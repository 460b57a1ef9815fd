package syncer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/agent/filediff"
	"hsync/agent/internal/change"
	"hsync/agent/internal/history"
	"hsync/agent/internal/records"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/diffing/reconcile"
	"hsync/internal/jsondoc"
	"hsync/internal/secret"
	"hsync/snapshots"
)

const resolutionKind = "resolution"

// ResolveOptions settle conflicts, with one of Take, Both and Edit.
type ResolveOptions struct {
	// Paths are files, folders or patterns. With none, every conflict is meant.
	Paths []string
	// Take names the host whose version wins. In settings it wins only the keys in dispute.
	Take string
	// Both keeps what every side wrote.
	Both bool
	// Edit is given every side of a file between markers, and returns the file as it should be.
	Edit func(path string, draft []byte) ([]byte, error)
}

// Resolution is the owner's choice, worked out and not yet made.
type Resolution struct {
	// Settles lists the conflicts that it ends, and Leaves those that were asked for and cannot be settled so.
	Settles []string    `json:"settles"`
	Leaves  []Unsettled `json:"leaves,omitempty"`
	// Loses shows what the choice does to each side that is not chosen.
	Loses []ConflictSide `json:"loses"`
	// Memory is set for a note, which only a sync with memory lands.
	Memory bool `json:"memory,omitempty"`

	syncer  *Syncer
	choices []*choice
	// installs settle the servers and marketplaces, which no record holds.
	installs []func(context.Context) error
}

// Unsettled is a conflict that stays.
type Unsettled struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// choice settles one conflict.
type choice struct {
	dispute
	content []byte
	record  reconcile.Resolution
	// taken is the host whose side wins, if one does.
	taken string
}

// PlanResolve works out how conflicts would be settled. One that cannot be holds back no other.
func (s *Syncer) PlanResolve(ctx context.Context, options ResolveOptions) (*Resolution, error) {
	m, err := s.merge(ctx, Options{lastKnown: true})
	if err != nil {
		return nil, err
	}
	r := &Resolution{syncer: s, Settles: []string{}, Loses: []ConflictSide{}}
	paths, err := r.chooseInstalls(ctx, m, options)
	if err != nil || len(paths) == 0 && len(options.Paths) > 0 {
		return r, err
	}
	disputes, err := m.selectDisputes(ctx, paths)
	if err != nil {
		return nil, err
	}
	if options.Take != "" {
		host, err := s.State.Member.Find(options.Take)
		if err != nil {
			return nil, err
		}
		options.Take = host.Name
	}
	for _, d := range disputes {
		chosen, err := d.choose(options)
		if len(disputes) > 1 && reports.Refused(err) {
			r.Leaves = append(r.Leaves, Unsettled{d.path(), err.Error()})
			continue
		}
		if err != nil {
			return nil, err
		}
		r.choices = append(r.choices, chosen)
		r.Settles = append(r.Settles, d.path())
		r.Loses = append(r.Loses, chosen.losses()...)
		r.Memory = r.Memory || d.merging.prefix != ""
	}
	return r, nil
}

func (d dispute) choose(options ResolveOptions) (c *choice, err error) {
	m := d.merging
	if m.excludes(d.Path) {
		return nil, reports.Refusal(d.path() + " belongs to other hosts: run `hsync sync` on one of them")
	}
	c = &choice{dispute: d, record: reconcile.Resolution{Among: d.Among, Round: m.outcome.Round.Number, PartyAway: m.partyAway(d.Conflict)}}
	_, isParty := d.Versions[options.Take]
	switch {
	case options.Edit != nil:
		err = c.edit(options.Edit)
	case options.Both:
		err = c.join()
	case !isParty:
		err = reports.Refusal(fmt.Sprintf("%s has no version of %s in this conflict", options.Take, d.path()))
	default:
		c.taken = options.Take
		c.content, c.record.Winner, err = reconcile.Take(m.input, d.Conflict, options.Take)
	}
	return c, err
}

func (c *choice) losses() (loses []ConflictSide) {
	for _, hosts := range sidesOf(c.Conflict) {
		if version := c.Versions[hosts[0]]; version != c.record.Winner && !slices.Contains(hosts, c.taken) {
			old, _ := filediff.ContentOf(version.ID, c.merging.State.Objects) // It was just merged, so it is at hand.
			changed := diffing.Change{Path: c.path(), Kind: filediff.KindOf(version.ID, c.record.Winner.ID)}
			loses = append(loses, ConflictSide{Hosts: hosts, File: filediff.BetweenContents(changed, old, c.after(old))})
		}
	}
	return loses
}

// after is what the choice makes of one side. Taking a side's settings decides only those in dispute.
func (c *choice) after(side []byte) []byte {
	if c.taken == "" || len(c.Keys) == 0 {
		return c.content
	}
	var disputed []diffing.Setting
	for _, key := range c.Keys {
		disputed = append(disputed, diffing.Setting{Key: strings.TrimSuffix(key, "[]")})
	}
	after, err := diffing.Graft(side, c.content, disputed)
	if err != nil {
		return c.content
	}
	return after
}

// partyAway reports whether a host that did not answer has a version in a conflict between hosts that send.
func (m *merging) partyAway(conflict reconcile.Conflict) bool {
	away := false
	for _, offer := range m.offers {
		version, party := conflict.Versions[offer.host.Name]
		if party && version != conflict.Base && m.roleOf[offer.host.ID] == reconcile.ReceiveOnly {
			return false
		}
		away = away || party && offer.err != nil
	}
	return away
}

func (c *choice) edit(edit func(path string, draft []byte) ([]byte, error)) error {
	var draft []byte
	for _, hosts := range sidesOf(c.Conflict) {
		version := c.Versions[hosts[0]]
		content, err := filediff.ContentOf(version.ID, c.merging.State.Objects)
		if err != nil {
			return err
		}
		c.record.Winner.Exec = c.record.Winner.Exec || version.Exec
		draft = fmt.Appendf(draft, "<<<<<<< %s\n%s\n>>>>>>> %[1]s\n", hosts[0], bytes.TrimSuffix(content, []byte("\n")))
	}
	edited, err := edit(c.path(), draft)
	if err != nil {
		return err
	}
	if regexp.MustCompile(`(?m)^(<{7}|>{7}) `).Match(edited) || len(bytes.TrimSpace(edited)) == 0 {
		return reports.Refusal("the file is empty or still has its <<<<<<< and >>>>>>> lines, so nothing was settled")
	}
	// Settings were shown in portable form, and only need checking and putting in order.
	if portable.IsSettings(c.path()) {
		doc, err := jsondoc.Parse(edited)
		if err != nil {
			return reports.Refusal("the settings do not parse, so nothing was settled: " + err.Error())
		}
		edited = jsondoc.Canonical(doc.Root().Value())
		if !bytes.Equal(c.merging.State.Rules(c.merging.rules, false).Restate(edited), edited) {
			return reports.Refusal("a value there is not known to be plain and would travel, so nothing was settled: write it in settings.json itself")
		}
	} else if found := secret.FindIn(c.path(), edited); len(found) > 0 {
		return reports.Refusal(fmt.Sprintf("line %d holds a %s, which would travel, so nothing was settled", found[0].Line, found[0].Kind))
	}
	c.content, c.record.Winner.ID = edited, snapshots.Sum(edited)
	return nil
}

// Settle tells every host the choices, as one change that one undo takes back. The next sync lands them.
func (r *Resolution) Settle(ctx context.Context) error {
	if err := r.settleInstalls(ctx); err != nil || len(r.choices) == 0 {
		return err
	}
	s, why := r.syncer, "resolve "+r.Settles[0]
	if len(r.Settles) > 1 {
		why += fmt.Sprintf(" and %d more", len(r.Settles)-1)
	}
	plan := s.Planner.NewPlan(change.NewSet(s.State.HarnessDir), why)
	for _, c := range r.choices {
		record := records.Content{By: s.State.Member.Name(), Tree: c.tree().ID(), Body: wire.Encode(c.record)}
		plan.Purpose.Effects.Records = append(plan.Purpose.Effects.Records, history.RecordChange{Kind: resolutionKind, Key: c.path(), After: record})
	}
	plan.Before = func(context.Context) error {
		batch := s.State.Objects.Batch()
		for _, c := range r.choices {
			c.merging.putMerged(batch, [][]byte{c.content}, c.tree())
			batch.PutTree(c.tree())
		}
		return batch.Commit()
	}
	return cmp.Or(plan.Apply(ctx), ctx.Err())
}

// tree carries the chosen content to the other hosts.
func (c *choice) tree() snapshots.Tree {
	if c.record.Winner.ID.IsZero() {
		return snapshots.Tree{}
	}
	return snapshots.Tree{}.With(c.Path, c.record.Winner)
}

func (s *Syncer) resolutions() map[string]reconcile.Resolution {
	resolutions := map[string]reconcile.Resolution{}
	standing, _ := s.Records.Standing(resolutionKind) // Where one is lost, the conflict shows again.
	for path, record := range standing {
		var resolution reconcile.Resolution
		if record.Decode(&resolution) == nil {
			resolutions[path] = resolution
		}
	}
	return resolutions
}
