package intent

import (
	"context"
	"runtime"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/diffing/reconcile"
	"hsync/internal/jsondoc"
	"hsync/transport"
)

// The two sides of an import. No member has such an id or name.
const (
	exportID transport.HostID = "the export"
	ownID    transport.HostID = "this machine"
)

// Import is a Round between a List, which only sends, and this host, which only receives.
type Import struct {
	round Round
	book  *Book
	// imported has the revisions that the next List is measured from.
	imported map[string]wire.Revision
}

// ImportOptions say how the import changes this host's portable settings, and what the owner has allowed.
type ImportOptions struct {
	Before, After []byte
	AllowDeletes  bool
	// TakeListed and TakeOwn each settle every conflict.
	TakeListed, TakeOwn bool
}

// PlanImport compares this host with a List. It writes nothing.
func (b *Book) PlanImport(rules *policy.Policy, list List, options ImportOptions) *Import {
	own := Host{ID: ownID, Name: b.State.Member.Name(), Role: reconcile.ReceiveOnly}
	v, err := look(b.State, rules, "")
	own.Intent = v.Intent
	if err != nil {
		own.Unreadable = err.Error()
	}
	own.Foresee(options.Before, options.After)
	i := &Import{book: b, imported: revisionsOf(list, v.Imported)}
	sender := Host{ID: exportID, Name: string(exportID), Role: reconcile.SendOnly}
	sender.Held, sender.Agreed = map[string]wire.Holding{}, map[string][]wire.Revision{}
	for ref, revision := range i.imported {
		if rules.ComponentBelongs(ref, own.Name, own.Terminal) {
			sender.Held[ref] = wire.Holding{Revision: revision, Version: list[ref].Version}
		}
	}
	i.round.Fleet = Fleet{Hosts: []Host{own, sender}, AllowDeletes: options.AllowDeletes, Belongs: func(ref, host string, os facts.OS) bool {
		return host == sender.Name || rules.ComponentBelongs(ref, host, os)
	}}
	i.round.ask = func(ctx context.Context, host Host, request wire.IntentRequest) (wire.Intent, error) {
		if host.ID == exportID {
			return host.Intent, nil
		}
		return b.Answer(ctx, "", request)
	}
	if options.TakeListed || options.TakeOwn {
		i.settle(options.TakeListed)
	}
	return i
}

// revisionsOf makes a revision of each way in which a List differs from the last.
func revisionsOf(list List, last map[string]wire.Revision) map[string]wire.Revision {
	revisions, removed, had, added := map[string]wire.Revision{}, []string{}, 0, 0
	for _, ref := range union(list.Names(), sortedKeys(last)) {
		was, next := last[ref], last[ref]
		if definition := list.definitionOf(ref); definition.Sum != was.Definition.Sum {
			next = revise(definition, was)
		}
		next.Needs = list[ref].Needs
		revisions[ref] = next
		switch kind, _ := split(ref); {
		case kind != serverKind:
		case present(was) && !present(next):
			had, removed = had+1, append(removed, ref)
		case present(was):
			had++
		case present(next):
			added++
		}
	}
	for _, ref := range removed {
		removal := revisions[ref]
		removal.Doubtful = isDamage(len(removed)-added, had)
		revisions[ref] = removal
	}
	return revisions
}

// settle has one side's revision replace all others, wherever they conflict.
func (i *Import) settle(forListed bool) {
	own, sender := i.round.Hosts[0], i.round.Hosts[1]
	for _, step := range i.round.Steps(own) {
		ref := step.Component
		if _, isListed := sender.Held[ref]; step.Action != wire.Resolve || !isListed {
			continue
		}
		var sides []wire.Revision
		for _, side := range step.Sides {
			sides = append(sides, side.Revision)
		}
		chosen := own.Held[ref].Revision
		if forListed {
			chosen = i.imported[ref]
		}
		choice := revise(chosen.Definition, sides...)
		choice.Needs = chosen.Needs
		sender.Agreed[ref] = []wire.Revision{choice}
		if forListed {
			i.imported[ref] = choice
		}
	}
}

// Installs lists what the client has yet to do, or says why that cannot be told.
func (i *Import) Installs() (installs []Install, unknown string) {
	own := i.round.Hosts[0]
	installs = i.round.Installs(own)
	for at, install := range installs {
		switch install.Action {
		case wire.Resolve:
			installs[at].Note = "it differs here and in the export. Choose with --take file or --take here."
		case wire.Confirm:
			installs[at].Note = "it went with most of the export's servers. If that is meant, add --allow-deletes."
		}
	}
	return installs, own.Unreadable
}

// Finish follows the files. It notes the List and, with install, has the client take the steps that were shown.
func (i *Import) Finish(ctx context.Context, install bool) (done []Install) {
	if i.round.Hosts[0].Unreadable != "" {
		return nil
	}
	shown := i.round.AsShown()
	if _, err := i.book.update(ctx, "", func(l *ledger) { l.Imported = i.imported }); err != nil {
		i.round.Hosts[0].Unreadable = err.Error()
		return nil
	}
	i.round.Refresh(ctx)
	return i.round.Finish(ctx, func(host Host, step Step) bool { return install && shown(host, step) })[ownID]
}

// Entries gives the servers and marketplaces of a List, and of the last that was imported, as this host's client would
// keep them in its state file and in known_marketplaces.json.
func Entries(st *state.State, list List) (clientState, marketplaces []byte) {
	saved, _ := state.Load[ledger](st.Path(state.Installs)) // Without it, the files that only those named are left in place.
	definitions := map[string]wire.Definition{}
	for ref, revision := range saved.Imported {
		definitions[ref+" before"] = revision.Definition // Only the paths count, and not the name.
	}
	for ref := range list {
		definitions[ref] = list.definitionOf(ref)
	}
	servers, markets := object{}, object{}
	for ref, definition := range definitions {
		fields, err := arrive(wire.Intent{Home: st.Home, OS: facts.OS(runtime.GOOS)}, definition)
		switch kind, name := split(ref); {
		case err != nil:
		case kind == serverKind:
			servers[name] = fields
		case kind == marketKind:
			markets[name] = object{"source": fields}
		}
	}
	return jsondoc.Canonical(object{"mcpServers": servers}), jsondoc.Canonical(markets)
}
