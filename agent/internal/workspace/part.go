package workspace

import (
	"context"
	"io/fs"
	"slices"

	"hsync/agent/internal/overlay"
	"hsync/agent/internal/state"
	"hsync/checks"
	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/live"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/checks/script"
)

// readHere reads a harness, or with nil this host's, as the stock profile of this host's system would.
func (w *Workspace) readHere(files fs.FS, use func(*harness.Inventory, *facts.Facts)) error {
	return checks.Contain(func() error {
		for source, host := range w.onEachSystem(files, false, w.cache.forJudging(nil)) {
			if host.OS == w.State.System() {
				use(harness.Read(source, host), host)
			}
		}
		return nil
	})
}

// NeededHere lists the files that a harness runs or imports on this host's system, whether or not they exist.
func (w *Workspace) NeededHere(files fs.FS) ([]string, error) {
	var needed []harness.Path
	err := w.readHere(files, func(inventory *harness.Inventory, host *facts.Facts) {
		needed = script.DependenciesOf(inventory, host)
		for _, imported := range inventory.Imports {
			needed = append(needed, imported.Target)
		}
	})
	return namesIn(harness.UserRoot, needed), err
}

// PieceOf describes a hook of the user's settings. It reports false for any other.
func PieceOf(rules portable.Rules, hook *harness.Hook) (portable.Piece, bool) {
	const depthOfHandler = 5
	settings := harness.Path{Root: harness.UserRoot, Name: portable.SettingsFile}
	if hook == nil || hook.Location.Path != settings || len(hook.Handler.Path()) != depthOfHandler {
		return portable.Piece{}, false
	}
	return rules.PieceAt(hook.Handler), true
}

// WithoutReleased leaves out the losses of guards that the owner has given to other hosts.
func (w *Workspace) WithoutReleased(rules *policy.Policy, losses []live.Loss) []live.Loss {
	if len(losses) == 0 || len(rules.Placements()) == 0 {
		return losses
	}
	scope, released := w.State.Policy.Scope(rules), map[string]bool{}
	// Should the harness be unreadable, only a name can release one.
	_ = w.readHere(nil, func(inventory *harness.Inventory, _ *facts.Facts) {
		for _, hook := range inventory.Hooks {
			released[hook.Ref()] = w.isForeign(scope, hook)
		}
	})
	return slices.DeleteFunc(losses, func(loss live.Loss) bool {
		return released[loss.By] || !rules.AudienceOfNames([]string{loss.By, loss.By + "@" + loss.Event}).Includes(scope.Host, scope.OS)
	})
}

func (w *Workspace) isForeign(scope state.Scope, hook *harness.Hook) bool {
	if piece, inSettings := PieceOf(w.State.Rules(scope.Rules, false), hook); inSettings {
		return !scope.Rules.AudienceOfPiece(piece).Includes(scope.Host, scope.OS)
	}
	if hook.Parent.Kind == harness.PluginKind {
		return !scope.Rules.ComponentBelongs(hook.Parent.Ref(), scope.Host, scope.OS)
	}
	return hook.Location.Path.Root == harness.UserRoot && scope.Excludes(hook.Location.Path.Name)
}

// PartOn gives a doctor for the same view, less the hooks and plugins that do not belong on some other host.
func (d *Doctor) PartOn(rules *policy.Policy, host string, system facts.OS) *Doctor {
	user := d.sources[0].User
	settings, _ := state.ReadRegular(user, portable.SettingsFile) // The checks report settings that cannot be read.
	rest := d.Workspace.State.RulesOn(rules, host, system).WithoutForeign(settings)
	if rest == nil {
		return d
	}
	part := *d
	part.sources = slices.Clone(d.sources)
	for i := range part.sources {
		part.sources[i].User = overlay.New(user, map[string]*overlay.File{portable.SettingsFile: {Data: rest}})
		part.sources[i].Cache = d.Workspace.cache.forJudging(nil)
	}
	return &part
}

// predictStock judges a stock profile's part of the view.
func (d *Doctor) predictStock(ctx context.Context, system facts.OS) Exam {
	part := d
	if rules, err := d.Workspace.State.Policy.Working(); err == nil { // The doctor says what is wrong with it.
		part = d.PartOn(rules, "", system)
	}
	exam := part.predict(ctx, system, nil)
	// A repair to a part of the settings would not fit the whole.
	for i, result := range exam.Results {
		if part != d && slices.ContainsFunc(result.Edits, func(edit checks.Edit) bool { return edit.Path.Name == portable.SettingsFile }) {
			exam.Results[i].Edits = nil
		}
	}
	return exam
}
