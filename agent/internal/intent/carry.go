package intent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
)

// carryOut has the client take each step, reads back what it did, and notes why any is still to do.
func (b *Book) carryOut(ctx context.Context, steps []wire.InstallStep) (view, error) {
	unlock, err := b.State.Lock(ctx, state.ClientLock)
	if err != nil {
		return view{}, err
	}
	defer unlock()
	v, err := b.update(ctx, "", nil)
	for _, step := range steps {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		// Another sync has done it meanwhile, or the owner has made an edit.
		if v.Intent.Held[step.Component].Seen != step.Had || shows(v.Intent, step) {
			continue
		}
		// A step that has begun is seen through, even if the caller has gone.
		v, err = b.take(context.WithoutCancel(ctx), v, step)
	}
	return v, err
}

func (b *Book) take(ctx context.Context, before view, step wire.InstallStep) (view, error) {
	failure, done := b.try(ctx, before, step), ""
	if failure == nil {
		done = step.Component
	}
	return b.update(ctx, done, func(l *ledger) {
		own := &l.Intent
		delete(own.Troubles, step.Component)
		if shows(*own, step) {
			return
		}
		byHand := describe(*own, Step{InstallStep: step})
		trouble := wire.Trouble{Step: keyOf(step), Command: byHand.Command, Note: byHand.Note}
		trouble.Why = cmp.Or(failure, unconfirmed(*own, step)).Error()
		if missing, is := errors.AsType[absent](failure); is {
			trouble.Awaits = string(missing)
		}
		if broken, is := errors.AsType[breaks](failure); is {
			trouble.Next = broken.next
		}
		if own.Troubles == nil {
			own.Troubles = map[string]wire.Trouble{}
		}
		own.Troubles[step.Component] = trouble
	})
}

// shows reports whether the client's files are as a step should leave them.
func shows(host wire.Intent, step wire.InstallStep) bool {
	own := host.Held[step.Component]
	switch kind, _ := split(step.Component); {
	case step.Action == wire.Remove:
		return !present(own.Revision)
	case step.Action == wire.Update:
		has, wants := release(own.Version), release(step.Version)
		return own.Version == step.Version || has != nil && wants != nil && has.GreaterThan(wants)
	case kind == pluginKind, kind == marketKind && step.Action == wire.Add:
		return present(own.Revision)
	}
	return alike(own.Revision, step.Want) && !own.Incomplete
}

func unconfirmed(own wire.Intent, step wire.InstallStep) error {
	if step.Action == wire.Update {
		return fmt.Errorf("its marketplace gives version %s, and another host has %s", own.Held[step.Component].Version, step.Version)
	}
	return errors.New("the client reported success, but its files do not show it")
}

// absent is a program or a file that a step needs.
type absent string

func (a absent) Error() string {
	return "it needs " + strings.Replace(string(a), portable.HomeToken, "~", 1) + ", which is not there"
}

func (b *Book) try(ctx context.Context, v view, step wire.InstallStep) error {
	calls, err := callsFor(v.Intent, step)
	if err != nil {
		return err
	}
	kind, name := split(step.Component)
	if step.Action != wire.Remove {
		if !v.belongs(step.Component, b.State.Member.Name(), v.Intent.Terminal) {
			return errors.New("it does not belong there")
		}
		for _, need := range slices.Concat(step.Want.Needs, marketNeeds(step.Want.Definition)) {
			if !isHere(b.State, need) {
				return absent(need)
			}
		}
	}
	c, err := findClient(b.State, b.Client())
	switch {
	case err != nil:
		return err
	case kind == serverKind:
		return v.setServer(ctx, c, b.Doctor, name, step)
	case v.settingsErr != nil: // The client would write them anew.
		return v.settingsErr
	case kind == marketKind:
		err = v.marketObstacle(name, step)
	default:
		err = v.pluginObstacle(name, step)
	}
	for _, call := range calls {
		if err == nil {
			err = c.run(ctx, call)
		}
	}
	// The catalogue here may be older than the plugin.
	if _, refused := errors.AsType[refusal](err); refused && kind == pluginKind && step.Action == wire.Add && c.run(ctx, refresh(name)) == nil {
		return c.run(ctx, calls[0])
	}
	return err
}

var errSettingsDiffer = errors.New("its settings say otherwise")

// pluginObstacle keeps the client from switching a plugin on or off, and from deleting its secrets.
func (v view) pluginObstacle(name string, step wire.InstallStep) error {
	enabled, isListed := v.Intent.Enabled[step.Component]
	market := marketOf(name)
	switch removes := step.Action == wire.Remove; {
	case removes && isListed, !removes && !enabled:
		return errSettingsDiffer
	case removes && v.mayHoldSecrets(name):
		return errors.New("uninstalling deletes the options saved for it, which may be the only copy of a secret")
	case removes || present(v.Intent.Held[market].Revision):
		return nil
	case v.Intent.Troubles[market].Awaits != "":
		return absent(v.Intent.Troubles[market].Awaits)
	}
	return errors.New("it needs " + market + " first")
}

func (v view) mayHoldSecrets(plugin string) bool {
	manifest, err := state.ReadJSON(filepath.Join(v.record(plugin).Get("installPath").Text(), ".claude-plugin", "plugin.json"))
	for n := range manifest.All() {
		if n.Key() == "sensitive" && n.Bool() {
			return true
		}
	}
	return err != nil || v.settings.Get("pluginConfigs", plugin) != nil
}

// marketObstacle keeps the client from rewriting a declaration, and from uninstalling plugins along with their marketplace.
func (v view) marketObstacle(name string, step wire.InstallStep) error {
	declared, isDeclared := v.Intent.Declared[step.Component]
	usesIt := func(plugin *jsondoc.Node) bool { return marketOf(plugin.Key()) == step.Component }
	switch own := v.Intent.Held[step.Component].Revision.Definition; {
	case isDeclared && declared.Sum != step.Want.Definition.Sum:
		return errSettingsDiffer
	case step.Action == wire.Replace && len(v.settings.Get("extraKnownMarketplaces", name).Members()) > 1:
		return errors.New("the client would drop what settings say of it besides its source, such as autoUpdate")
	case hasMarker(own):
		return keeps(slotsOf(nil, own))
	case hasMarker(step.Want.Definition):
		return lacks(slotsOf(nil, step.Want.Definition))
	case step.Action == wire.Remove && slices.ContainsFunc(v.plugins.Get("plugins").Members(), usesIt):
		return errors.New("plugins are still installed from it")
	}
	return nil
}
