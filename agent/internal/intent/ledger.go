package intent

import (
	"maps"
	"slices"

	"hsync/agent/internal/wire"
)

// ledger is what a host remembers, so that it can tell an edit of its own from one that it has yet to get.
type ledger struct {
	// Files and Identity say which of the client's files it was made from.
	Files    []string    `cbor:"files"`
	Identity string      `cbor:"identity,omitempty"`
	Intent   wire.Intent `cbor:"intent"`
	// Imported has the revisions of the last List that was imported.
	Imported map[string]wire.Revision `cbor:"imported,omitempty"`
}

// observe makes a revision of whatever has changed since the last reading. done names a component that the client has
// just been given, which counts as an edit even if it reads the same.
func (l ledger) observe(r reading, belongs func(ref string) bool, done string) ledger {
	before := l.Intent
	if !slices.Equal(l.Files, Files(r.st)) {
		before.Held = nil
	}
	now := ledger{Files: Files(r.st), Identity: r.identity(), Imported: l.Imported}
	now.Intent = wire.Intent{Held: r.holdings(), Agreed: before.Agreed, Troubles: maps.Clone(before.Troubles)}
	now.Intent.Enabled, now.Intent.Declared = listed(r.settings, r.rules.Value)
	held := now.Intent.Held

	added := 0
	for ref, found := range held {
		held[ref] = r.follow(ref, found, before.Held[ref], before.Agreed[ref], ref == done)
		if kind, _ := split(ref); kind == serverKind && !present(before.Held[ref].Revision) {
			added++
		}
	}
	var removedServers []string
	for ref, had := range before.Held {
		kind, name := split(ref)
		switch _, stays := held[ref]; {
		case stays:
		case !present(had.Revision):
			held[ref] = had
		case kind == serverKind && r.server(name+spareSuffix) != nil:
			had.Incomplete = true
			held[ref] = had
		case had.Unsynced || !belongs(ref) || l.hasLost(r, ref, now.Intent):
			// It is forgotten, and so comes back from any host that has it.
		default:
			removal, expected := expectedOf(wire.Definition{}, had.Revision, before.Agreed[ref])
			if !expected {
				removal = revise(wire.Definition{}, had.Revision)
			}
			if !expected && kind == serverKind {
				removedServers = append(removedServers, ref)
			}
			held[ref] = wire.Holding{Revision: removal}
		}
	}
	if isDamage(len(removedServers)-added, countServers(before)) {
		for _, ref := range removedServers {
			removal := held[ref]
			removal.Revision.Doubtful = true
			held[ref] = removal
		}
	}
	maps.DeleteFunc(now.Intent.Troubles, func(ref string, trouble wire.Trouble) bool {
		return held[ref].Seen != before.Held[ref].Seen || trouble.Awaits != "" && isHere(r.st, trouble.Awaits)
	})
	return now
}

// follow places what the client has in the history of what it had.
func (r reading) follow(ref string, found, had wire.Holding, agreed []wire.Revision, done bool) wire.Holding {
	actual := found.Revision.Definition
	kind, name := split(ref)
	switch wanted, expected := expectedOf(actual, had.Revision, agreed); {
	case expected && (done || found.Seen != had.Seen):
		found.Revision, found.Unsynced = wanted, false
	case found.Seen == had.Seen || done && fits(actual, had.Revision.Definition):
		found.Revision, found.Unsynced = had.Revision, had.Unsynced
	default:
		found.Revision, found.Unsynced = revise(actual, had.Revision), had.Unsynced || had.Revision.ID == 0
	}
	if kind == serverKind {
		// Its script may have been written after the entry.
		found.Revision.Needs = union(found.Revision.Needs, needsOf(r.st, found.Revision.Definition))
		unfilled := slices.ContainsFunc(slotsOf(r.server(name), found.Revision.Definition), slot.isPlaceholder)
		found.Incomplete = unfilled || r.server(name+spareSuffix) != nil
	}
	return found
}

// expectedOf finds the revision that a host was to get, and now has. If it gave up an edit of its own for that, the
// conflict is settled.
func expectedOf(actual wire.Definition, had wire.Revision, agreed []wire.Revision) (_ wire.Revision, found bool) {
	for _, wanted := range agreed {
		if wanted.ID == had.ID || replaces(had, wanted) || !fits(actual, wanted.Definition) {
			continue
		}
		if had.ID != 0 && !replaces(wanted, had) {
			needs := wanted.Needs
			wanted = revise(wanted.Definition, wanted, had)
			wanted.Needs = needs
		}
		wanted.Doubtful = false
		return wanted, true
	}
	return wire.Revision{}, false
}

// hasLost reports whether something is gone in a way that no command of the client's leaves.
func (l ledger) hasLost(r reading, ref string, now wire.Intent) bool {
	_, isListed := now.Enabled[ref]
	_, isDeclared := now.Declared[ref]
	switch kind, _ := split(ref); kind {
	case serverKind:
		madeAnew := l.Identity != "" && r.identity() != "" && l.Identity != r.identity()
		return r.clientState.Get("mcpServers") == nil || madeAnew
	case pluginKind:
		return r.plugins.Get("plugins") == nil || r.settings == nil || isListed
	}
	return r.markets == nil || r.settings == nil || isDeclared
}

// isDamage reports a loss of servers that is too large to pass on unasked.
func isDamage(lost, of int) bool { return lost >= 2 && lost == of || lost >= 3 && 2*lost > of }

func countServers(intent wire.Intent) (count int) {
	for ref, holding := range intent.Held {
		if kind, _ := split(ref); kind == serverKind && present(holding.Revision) {
			count++
		}
	}
	return count
}

// learn takes in the latest revisions of a sync. What the host has already, it holds under their names from now on.
func learn(own wire.Intent, agreed map[string][]wire.Revision) wire.Intent {
	held, known := map[string]wire.Holding{}, map[string][]wire.Revision{}
	maps.Copy(held, own.Held)
	maps.Copy(known, own.Agreed)
	for ref, heads := range agreed {
		known[ref] = latest(slices.Concat(known[ref], heads))
		holding := held[ref]
		for _, head := range known[ref] {
			if alike(head, holding.Revision) {
				if head.Definition.JSON == nil {
					head.Definition = holding.Revision.Definition
				}
				holding.Revision, holding.Unsynced = head, false
				held[ref] = holding
			} else if replaces(holding.Revision, head) {
				holding.Unsynced = false
				held[ref] = holding
			}
		}
	}
	own.Held, own.Agreed = held, known
	return own
}

// told is an Intent with the definitions of some components, the outlines of others, and nothing of the rest.
func told(own wire.Intent, names, defines func(ref string) bool) wire.Intent {
	shown := own
	shown.Enabled, shown.Declared = map[string]bool{}, map[string]wire.Definition{}
	shown.Held, shown.Troubles = map[string]wire.Holding{}, map[string]wire.Trouble{}
	for ref, on := range own.Enabled {
		if names(ref) {
			shown.Enabled[ref] = on
		}
	}
	for ref, definition := range own.Declared {
		if !defines(ref) {
			definition.JSON = nil
		}
		if names(ref) {
			shown.Declared[ref] = definition
		}
	}
	for ref, holding := range own.Held {
		if !defines(ref) {
			holding.Revision = outline(holding.Revision)
		}
		if names(ref) {
			shown.Held[ref] = holding
		}
	}
	for ref, trouble := range own.Troubles {
		if names(ref) {
			shown.Troubles[ref] = trouble
		}
	}
	shown.Agreed = toldOf(own.Agreed, names, defines)
	return shown
}

func toldOf(agreed map[string][]wire.Revision, names, defines func(ref string) bool) map[string][]wire.Revision {
	shown := map[string][]wire.Revision{}
	for ref, heads := range agreed {
		for _, head := range heads {
			if !defines(ref) {
				head = outline(head)
			}
			if names(ref) {
				shown[ref] = append(shown[ref], head)
			}
		}
	}
	return shown
}

func all(string) bool { return true }

func none(string) bool { return false }
