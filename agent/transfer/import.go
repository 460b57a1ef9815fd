package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"hsync/agent/filediff"
	"hsync/agent/internal/imports"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Side is one of the two in an import.
type Side string

// The sides.
const (
	File Side = "file"
	Here Side = "here"
)

// The names of the sides in a merge, which no host can have.
const (
	theExport   = "the export"
	thisMachine = "this machine"
)

// Options steer an import.
type Options struct {
	// Take, if set, wins every conflict.
	Take Side
	// AllowDeletes takes in what looks like damage, and AllowWeaker guards that stop less than they did.
	AllowDeletes, AllowWeaker bool
	// AcceptPolicy lets the export's hsync.toml add to what is written here, runs without confinement or goes untried.
	AcceptPolicy bool
	// ShowsAdded has the plan hold the text of new files, which for a whole harness takes more memory than the import.
	ShowsAdded bool
	// Install has the client add, change and remove plugins and MCP servers.
	Install bool
}

// importing is an export and this machine's harness, ready to be merged.
type importing struct {
	*Transfer
	export  *Export
	options Options
	base    imports.Base
	// rules are those that this machine has after the import.
	rules *policy.Policy
	// unaccepted says what the export's hsync.toml asks for besides. While there is any, that file is held.
	unaccepted []string
	// ownLive is this machine's say in live checks, where the export's has come in unasked.
	ownLive *policy.Live
	// ws also follows the files that the export's MCP servers and marketplaces name.
	ws    *workspace.Workspace
	own   snapshots.Tree
	input reconcile.Input
}

// PlanImport works out what an export would change here, and holds what the static checks refuse. It writes nothing to
// the harness, and runs nothing of the export's.
func (t *Transfer) PlanImport(ctx context.Context, export *Export, options Options) (*Plan, error) {
	if err := t.State.Bind(); err != nil {
		return nil, err
	}
	i := &importing{Transfer: t, export: export, options: options}
	loosened, err := i.prepare()
	if err != nil {
		return nil, err
	}
	t.Progress("Judging")
	defer t.Progress("")
	judged, err := i.newJudging(ctx, false)
	if err != nil {
		return nil, err
	}
	plan := &Plan{importing: i, loosened: loosened}
	if err := plan.sift(ctx, judged); err != nil {
		return nil, err
	}
	// A conflict is settled among the very versions in play, and those depend on what is held.
	for range 2 {
		if options.Take == "" || len(plan.sifted.Conflicts) == 0 {
			break
		}
		if err := i.settle(plan.sifted); err != nil {
			return nil, err
		}
		plan.sifted = reconcile.Sifted{}
		if err := plan.sift(ctx, judged); err != nil {
			return nil, err
		}
	}
	plan.planInstalls()
	return plan, nil
}

// prepare finds the policy and the two sides. It says how that policy lets through more than this machine's own.
func (i *importing) prepare() (loosened []string, err error) {
	if i.base, err = imports.Latest(i.State); err != nil {
		return nil, err
	}
	if err := i.storeExport(); err != nil {
		return nil, err
	}
	i.ws = i.Workspace.Expecting(intent.Entries(i.State, i.export.installs))
	accepted, inForce, err := i.State.Policy.InForce()
	if err != nil {
		return nil, err
	}
	// A member's policy changes only by way of the gate.
	if len(accepted.History) > 0 {
		return nil, i.offer(inForce)
	}
	text, err := i.State.Policy.WorkingText()
	if err != nil {
		return nil, err
	}
	own, err := policy.Parse(text)
	if err != nil {
		return nil, err
	}
	if err := i.offer(own); err != nil {
		return nil, err
	}
	merged, err := i.mergedPolicy()
	if err != nil || merged == nil || bytes.Equal(merged, text) {
		return nil, err
	}
	next, err := policy.Parse(merged)
	if err != nil {
		return nil, fmt.Errorf("nothing was imported, as the export would leave a policy that this hsync cannot read: %w", err)
	}
	if !i.options.AcceptPolicy {
		next, i.unaccepted = confinedTo(own, next)
		i.ownLive = &own.Live
	}
	if len(i.unaccepted) > 0 {
		return nil, i.offer(next)
	}
	// Of a first policy, the owner is told only what it lets the import itself write, run or pass.
	if len(text) == 0 {
		usual := *next
		usual.Include, usual.Live, usual.FailOn = own.Include, own.Live, own.FailOn
		own = &usual
	}
	return policy.Loosens(own, next), i.offer(next)
}

func (i *importing) storeExport() error {
	batch := i.State.Objects.Batch()
	for _, data := range i.export.contents {
		batch.Put(data)
	}
	return batch.Commit()
}

// mergedPolicy is hsync.toml as the import would leave it, or nil if that stays as it is.
func (i *importing) mergedPolicy() ([]byte, error) {
	in := i.input
	out, err := reconcile.Reconcile(in)
	if err == nil && i.options.Take != "" {
		if err = i.settle(reconcile.Sifted{Input: in, Outcome: out}); err == nil {
			out, err = reconcile.Reconcile(i.input)
		}
	}
	if err == nil {
		err = i.keep(out)
	}
	next := out.Targets[thisMachine].Tree.Get(policy.FileName)
	switch {
	case err != nil || next == i.own.Get(policy.FileName):
		return nil, err
	case next.IsZero():
		return []byte{}, nil
	}
	return i.State.Objects.Get(next.ID)
}

// offer captures this machine under a policy, and sets it against the export.
func (i *importing) offer(rules *policy.Policy) error {
	i.rules = rules
	captured := workspace.Capture{Rules: i.State.OwnRules(rules), Scope: i.State.Policy.OwnScope(rules)}
	if i.hasHarness() {
		var err error
		if captured, err = i.ws.CaptureStored(rules); err != nil {
			return err
		}
	}
	position := i.base.Position
	last := syncing.NewLedger(i.ws).Agreed(position, i.State.Objects)
	if isGone(last, captured.Tree) {
		position, last = reconcile.Position{}, snapshots.Tree{}
	}
	batch := i.State.Objects.Batch()
	i.own = captured.WithPrivacy.Update(i.completed(batch, captured, last))
	batch.PutTree(i.own)
	i.input = reconcile.Input{
		Get: i.State.Objects.Get, IsSettings: portable.IsSettings, Restate: i.State.Rules(rules, false).Restate,
		AllowDeletes: i.options.AllowDeletes, Resolutions: map[string]reconcile.Resolution{},
		Sides: []reconcile.Side{
			{Name: theExport, Role: reconcile.SendOnly, Tree: i.export.tree, Position: reconcile.Position{Head: position.Head, Unsent: i.base.Withheld}},
			{Name: thisMachine, Role: reconcile.ReceiveOnly, Tree: i.own, Position: position, Foreign: func(path string) bool {
				ignored := path != policy.FileName && captured.Rules.Place(path, false) == portable.Ignored
				return ignored || captured.Rules.IsInstalled(path) || captured.Scope.Sharing(path) >= store.Local
			}},
		},
	}
	return batch.Commit()
}

func (i *importing) hasHarness() bool {
	_, err := os.Lstat(i.State.HarnessDir)
	return !errors.Is(err, fs.ErrNotExist)
}

// isGone reports a harness that was emptied or made anew since the last import, as with a container that kept only
// hsync's state. What it lacks is then no edit to keep. The client makes settings by itself.
func isGone(last, own snapshots.Tree) bool {
	lost := 0
	for path, entry := range last.All() {
		switch {
		case path == portable.SettingsFile || entry.Unknown != "":
		case own.Has(path) || own.Hides(path):
			return false
		default:
			lost++
		}
	}
	return lost > 1 || !own.Has(portable.SettingsFile) && (lost > 0 || last.Has(portable.SettingsFile))
}

// completed adds to this machine's settings what it has no say in, so that the lack of that reads as no edit.
func (i *importing) completed(batch *store.Batch, captured workspace.Capture, last snapshots.Tree) map[string]snapshots.Entry {
	entry := captured.WithPrivacy.Get(portable.SettingsFile)
	held, _ := filediff.ContentOf(entry.ID, i.State.Objects) // With either lost, a change there is a conflict.
	shared, _ := filediff.ContentOf(last.Get(portable.SettingsFile).ID, i.State.Objects)
	if held == nil || shared == nil {
		return nil
	}
	entry.ID = batch.Put(captured.Rules.Complete(held, shared))
	return map[string]snapshots.Entry{portable.SettingsFile: entry}
}

// settle gives each conflict to the side that the owner has chosen.
func (i *importing) settle(sifted reconcile.Sifted) error {
	winner := map[Side]string{File: theExport, Here: thisMachine}[i.options.Take]
	for _, conflict := range sifted.Conflicts {
		content, entry, err := reconcile.Take(sifted.Input, conflict, winner)
		if err == nil && !entry.IsZero() {
			err = state.Keep(i.State.Objects, [][]byte{content})
		}
		if err != nil {
			return err
		}
		i.input.Resolutions[conflict.Path] = reconcile.Resolution{Among: conflict.Among, Winner: entry}
	}
	return nil
}

// keep stores what a merge has made.
func (i *importing) keep(out reconcile.Outcome) error {
	batch := i.State.Objects.Batch()
	for _, data := range append(slices.Clip(out.Contents), out.Round.Encode()) {
		batch.Put(data)
	}
	batch.PutTree(out.Tree)
	batch.PutTree(out.Targets[thisMachine].Tree)
	return batch.Commit()
}

// land works out the writes of a merge, with the checks that a move from a peer gets.
func (i *importing) land(out reconcile.Outcome) (*syncing.Landing, error) {
	if err := i.keep(out); err != nil {
		return nil, err
	}
	target := out.Targets[thisMachine]
	landing, err := syncing.Land(i.ws, wire.Move{From: i.own.ID(), To: target.Tree.ID(), Position: target.Position}, i.rules)
	if err == nil && i.hasHarness() {
		err = landing.Obstacles()
	}
	if errors.Is(err, syncing.ErrOutdated) {
		return nil, fmt.Errorf("nothing was imported, as %w: run the command again", err)
	}
	return landing, err
}
