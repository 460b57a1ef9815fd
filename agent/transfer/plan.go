package transfer

import (
	"context"
	"fmt"
	"slices"

	"hsync/agent/edit"
	"hsync/agent/filediff"
	"hsync/agent/internal/imports"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/agent/syncer"
	"hsync/checks"
	"hsync/checks/client"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing/reconcile"
)

// Plan is what an export would change on this machine. Applying it takes out what the live checks refuse.
type Plan struct {
	*edit.Plan
	Waiting   []syncer.Waiting `json:"waiting"`
	Conflicts []Conflict       `json:"conflicts"`
	// Differs has the other files that stay unlike the export's, and Withheld those that it names and lacks.
	Differs  []string `json:"differs,omitempty"`
	Withheld []string `json:"withheld,omitempty"`
	// Lacking names the values to be given by hand, and Kept this machine's secrets that it does not give up.
	Lacking []string `json:"lacking,omitempty"`
	Kept    []string `json:"kept,omitempty"`
	// Findings are those that the import adds, and that turn nothing red.
	Findings []checks.Result `json:"findings,omitempty"`
	// Weakened says what --allow-weaker lets through.
	Weakened []string `json:"weakened,omitempty"`
	// Install lists what the client has yet to do, unless InstallUnknown says why that cannot be told.
	Install        []syncer.Install `json:"install"`
	InstallUnknown string           `json:"installUnknown,omitempty"`
	Installed      []syncer.Install `json:"installed,omitempty"`

	importing *importing
	loosened  []string
	sifted    reconcile.Sifted
	landing   *syncing.Landing
	installs  *intent.Import
}

// Conflict is a file that was changed here and in the export in ways that do not merge. It stays as it is here.
type Conflict struct {
	Path string `json:"path"`
	// Keys are the settings in dispute, and Holds the other files that wait with it.
	Keys  []string `json:"keys,omitempty"`
	Holds []string `json:"holds,omitempty"`
}

// sift cuts the plan down to what the doctor passes. What it held before stays held.
func (p *Plan) sift(ctx context.Context, j *judging) (err error) {
	var last verdict
	p.sifted, err = reconcile.Sift(j.input, p.sifted, func(_ reconcile.Input, out reconcile.Outcome) (_ []reconcile.Objection, err error) {
		last, err = j.try(ctx, out)
		return last.objections, err
	})
	if err != nil {
		return err
	}
	p.landing = last.landing
	describe := j.Planner.NewOutline
	if j.options.ShowsAdded {
		describe = j.Planner.NewPlan
	}
	p.Plan = describe(p.landing.Set, "import")
	for at, changed := range p.Changes {
		p.Changes[at].Component = client.ComponentAt(changed.Path)
	}
	p.Lacking, p.Kept, p.Findings, p.Weakened = p.lacking(), p.landing.Kept, last.findings, nil
	for _, loss := range last.weakened {
		p.Weakened = append(p.Weakened, loss.Message)
	}
	for _, doubt := range last.doubts {
		p.Warn("A guard may get weaker, which shows once the hooks have run: %s", doubt.Message)
	}
	if slices.ContainsFunc(p.Changes, func(changed filediff.File) bool { return changed.Path == policy.FileName }) {
		for _, way := range p.loosened {
			p.Warn("hsync.toml lets more through than it did here: %s.", way)
		}
	}
	p.listUndone()
	return nil
}

// lacking is not the landing's, which knows of none while the settings stay as they are.
func (p *Plan) lacking() []string {
	i := p.importing
	sent, _ := filediff.ContentOf(p.landing.Position.Marks[portable.SettingsFile].Wrote.ID, i.State.Objects) // It is only a reminder.
	own, err := p.landing.Set.Read(portable.SettingsFile)
	if sent == nil || err != nil || len(p.landing.Lacking) > 0 {
		return p.landing.Lacking
	}
	_, gaps, _ := i.State.OwnRules(i.rules).Localise(sent, own.Bytes())
	return gaps.Lacking
}

// nextSteps take the place of those that only a member could follow.
var nextSteps = map[syncer.WaitCause]string{
	wire.Weakens:    "Mend it and export again, or if that is meant, add --allow-weaker.",
	wire.Unwritable: "Mend that, and import again.",
	wire.Blocked:    "Mend or move that, and import again. `hsync fingerprint` says what is wrong with it.",
	wire.Unsent:     "`hsync export` says why. If a deletion has nothing to do with it, add --allow-deletes.",
}

func (p *Plan) listUndone() {
	p.Waiting, p.Conflicts, p.Differs, p.Withheld = reports.OrEmpty(syncer.WaitingIn(p.sifted)), []Conflict{}, nil, nil
	named := map[string]bool{portable.SettingsFile: true}
	for at, waiting := range p.Waiting {
		if next, differs := nextSteps[waiting.Why]; differs {
			p.Waiting[at].Next = next
		} else if len(waiting.Checks) == 0 {
			p.Waiting[at].Next = "To excuse it, list it under live.exempt in hsync.toml."
		}
		for _, path := range append([]string{waiting.Path}, waiting.Holds...) {
			named[path] = true
		}
	}
	for _, conflict := range p.sifted.Conflicts {
		p.Conflicts = append(p.Conflicts, Conflict{conflict.Path, conflict.Keys, conflict.Holds})
		for _, path := range append([]string{conflict.Path}, conflict.Holds...) {
			named[path] = true
		}
	}
	if all, held := p.everyChangeHeld(); held {
		p.Waiting, p.Unfinished = append(p.Waiting, all), true
		return
	}
	for d := range p.importing.export.tree.Diff(p.sifted.Targets[thisMachine].Tree) {
		switch {
		case d.Old.Unknown != "" && d.New.IsZero():
			p.Withheld = append(p.Withheld, d.Path)
		case !d.Old.ID.IsZero() && d.Old.ID != d.New.ID && !named[d.Path]:
			p.Differs = append(p.Differs, d.Path)
		}
	}
	p.Unfinished = len(p.Waiting)+len(p.Conflicts) > 0
}

func (p *Plan) everyChangeHeld() (all syncer.Waiting, held bool) {
	all = syncer.Waiting{What: "every change", Host: thisMachine, Hosts: []string{thisMachine}, Holds: []string{}}
	for _, damage := range p.sifted.Damage {
		all.Why, all.Next = wire.Damaged, "If that is meant, add --allow-deletes."
		all.Reason = fmt.Sprintf("The export has lost much since the last import: %s.", damage.Reason)
		return all, true
	}
	at := slices.IndexFunc(p.sifted.Alone, func(o reconcile.Objection) bool { return o.Kind == reconcile.Silence })
	if at >= 0 {
		all.Why, all.Reason, all.Next = wire.Breaks, p.sifted.Alone[at].Why, p.sifted.Alone[at].Next
	}
	return all, at >= 0
}

// planInstalls works out what the client would lack once the files have landed.
func (p *Plan) planInstalls() {
	i := p.importing
	p.Install = []syncer.Install{}
	if _, held := p.everyChangeHeld(); held {
		return
	}
	before, _ := filediff.ContentOf(i.own.Get(portable.SettingsFile).ID, i.State.Objects) // There may be no settings.
	after, _ := filediff.ContentOf(p.sifted.Targets[thisMachine].Tree.Get(portable.SettingsFile).ID, i.State.Objects)
	p.installs = i.Installs.PlanImport(i.rules, i.export.installs, intent.ImportOptions{
		Before: before, After: after, AllowDeletes: i.options.AllowDeletes, TakeListed: i.options.Take == File, TakeOwn: i.options.Take == Here,
	})
	p.Install, p.InstallUnknown = p.installs.Installs()
}

// CarriesOut reports whether the client is to install what it lacks.
func (p *Plan) CarriesOut() bool { return p.importing.options.Install }

// NeedsConsent reports whether applying the plan would write a file, or run anything.
func (p *Plan) NeedsConsent() bool {
	return len(p.Changes) > 0 || p.CarriesOut() && slices.ContainsFunc(p.Install, syncer.Install.ForClient)
}

// FallsShort reports whether something that was asked for is left undone. Before the plan is applied, what the client
// has yet to try does not count.
func (p *Plan) FallsShort() bool {
	undone := func(install syncer.Install) bool { return p.Applied || !install.ForClient() }
	return p.Unfinished || p.CarriesOut() && (p.InstallUnknown != "" || slices.ContainsFunc(p.Install, undone))
}

// Apply runs the hooks as they would be, holds what fails, and writes the rest through the journal. Then the client
// takes the steps that the plan showed.
func (p *Plan) Apply(ctx context.Context) error {
	i := p.importing
	ctx = edit.AsOneCommand(ctx)
	defer i.Progress("")
	if len(p.Changes) > 0 {
		i.Progress("Running the hooks")
		judged, err := i.newJudging(ctx, true)
		if err == nil {
			err = p.sift(ctx, judged)
		}
		if err != nil {
			return err
		}
	}
	if err := p.write(ctx); err != nil || p.installs == nil {
		return err
	}
	if p.CarriesOut() {
		i.Progress("Installing")
	}
	p.Installed = p.installs.Finish(ctx, p.CarriesOut())
	p.Install, p.InstallUnknown = p.installs.Installs()
	p.Unfinished = p.FallsShort()
	return nil
}

func (p *Plan) write(ctx context.Context) error {
	i := p.importing
	base := imports.Base{Position: p.landing.Position, Withheld: p.sifted.Targets[theExport].Position.Unsent}
	if len(p.Changes) > 0 {
		if err := i.State.KeepExecuteBits(p.sifted.Targets[thisMachine].Tree.ID()); err != nil {
			return err
		}
		if err := p.Plan.Apply(ctx); err != nil {
			return err
		}
		base.Command = edit.CommandIn(ctx)
	}
	p.Applied = true
	if err := imports.Add(context.WithoutCancel(ctx), i.State, base); err != nil {
		return fmt.Errorf("the files are written, but the import could not be noted, so run it again: %w", err)
	}
	return nil
}
