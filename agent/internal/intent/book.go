package intent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/transport"
)

// Book keeps this host's ledger, and carries out its steps.
type Book struct {
	State *state.State
	// Client finds the client's program, or gives nothing.
	Client func() string
	Doctor Doctor

	// summary is the last one made, while stamp and the troubles' files are as they were.
	mu      sync.Mutex
	stamp   string
	summary *wire.Intent
}

// view is this host at one moment.
type view struct {
	reading
	ledger
	belongs Belongs
	inForce *policy.Policy
	others  []transport.Host
}

// look reads the client's files against the ledger, and writes nothing.
func look(st *state.State, rules *policy.Policy, done string) (view, error) {
	saved, err := state.Load[ledger](st.Path(state.Installs))
	// Without a ledger, all that the client has is new, and nothing was removed.
	if err != nil && !errors.Is(err, state.ErrDamaged) {
		return view{}, err
	}
	// What an hsync.toml that is not yet in force keeps from a host stays here at once.
	inForce, pending := rules.ComponentBelongs, st.Policy.OwnScope(rules).Pending.ComponentBelongs
	v := view{belongs: func(ref, host string, os facts.OS) bool { return inForce(ref, host, os) && pending(ref, host, os) }}
	v.inForce, v.others = rules, st.Member.Others()
	if v.reading, err = read(st, rules); err != nil {
		return view{}, err
	}
	name, system := st.Member.Name(), st.System()
	belongsHere := func(ref string) bool { return v.belongs(ref, name, system) }
	v.ledger = saved.observe(v.reading, belongsHere, done)
	v.Intent.Home, v.Intent.OS, v.Intent.Terminal = st.Home, facts.OS(runtime.GOOS), system
	v.Intent.Agreed = toldOf(v.Intent.Agreed, all, belongsHere)
	return v, nil
}

// update is look, with any further change, kept in the ledger.
func (b *Book) update(ctx context.Context, done string, change func(*ledger)) (view, error) {
	_, rules, err := b.State.Policy.InForce()
	if err == nil && !b.State.WasSetUp() { // Only an import gets here, and goes by the file.
		rules, err = b.State.Policy.Working()
	}
	if err != nil {
		return view{}, err
	}
	unlock, err := b.State.Lock(ctx, state.InstallsLock)
	if err != nil {
		return view{}, err
	}
	defer unlock()
	v, err := look(b.State, rules, done)
	if err != nil {
		return view{}, err
	}
	if change != nil {
		change(&v.ledger)
	}
	return v, state.Save(b.State.Path(state.Installs), v.ledger)
}

// Summary is this host's part of its digest. While the client's files stay the same, it reads none of them.
func (b *Book) Summary(ctx context.Context) *wire.Intent {
	b.mu.Lock()
	defer b.mu.Unlock()
	stamp := stampOf(append(Files(b.State), b.State.Path(state.Installs), b.State.Path(state.PolicyFile)))
	if stamp == "" || stamp != b.stamp || b.awaitedHasCome() {
		v, err := b.update(ctx, "", nil)
		b.stamp, b.summary = stamp, summarise(v, err)
		if err != nil {
			b.stamp = ""
		}
	}
	return b.summary
}

func (b *Book) awaitedHasCome() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b.summary.Troubles)), func(trouble wire.Trouble) bool {
		return trouble.Awaits != "" && isHere(b.State, trouble.Awaits)
	})
}

// Peek is Summary for a command that only reports, and may have been pointed at other files.
func Peek(st *state.State, rules *policy.Policy) *wire.Intent {
	v, err := look(st, rules, "")
	return summarise(v, err)
}

// reach counts the other hosts and systems where a component would belong, as the roster does not say which system a host has.
func (v view) reach(ref string) (count int) {
	for _, host := range v.others {
		for _, system := range facts.Systems() {
			if v.belongs(ref, host.Name, system) {
				count++
			}
		}
	}
	return count
}

// summarise gives what every host may hold: no definition, and no name of what belongs to no other.
func summarise(v view, err error) *wire.Intent {
	if err != nil {
		return &wire.Intent{Unreadable: err.Error()}
	}
	summary := disclose(v.Intent, func(ref string) bool { return len(v.others) == 0 || v.reach(ref) > 0 }, none)
	summary.Home = ""
	for ref, trouble := range summary.Troubles {
		if v.reach(ref) < len(v.others)*len(facts.Systems()) {
			summary.Troubles[ref] = concealed(trouble)
		}
	}
	return &summary
}

// Answer takes in what a sync has agreed, carries out its steps, and says how this host stands then. The zero caller is
// this host.
func (b *Book) Answer(ctx context.Context, caller string, request wire.IntentRequest) (wire.Intent, error) {
	v, err := b.update(ctx, "", func(l *ledger) { l.Intent = learn(l.Intent, request.Agreed) })
	if err == nil && len(request.Steps) > 0 {
		v, err = b.carryOut(ctx, request.Steps)
	}
	if err != nil {
		return wire.Intent{}, err
	}
	self := b.State.Member.Name()
	caller = cmp.Or(caller, self)
	isCallers := func(ref string) bool { return caller == self || v.belongs(ref, caller, request.OS) }
	// Of what other hosts have synced and is not the caller's, it gets the outline, to say what this host lacks.
	isSynced := func(ref string) bool { return len(v.Intent.Agreed[ref]) > 0 && v.reach(ref) > 0 }
	reply := disclose(v.Intent, func(ref string) bool { return isCallers(ref) || isSynced(ref) }, isCallers)
	for ref, trouble := range reply.Troubles {
		if !isCallers(ref) {
			reply.Troubles[ref] = concealed(trouble)
		}
	}
	return reply, nil
}

// concealed is a trouble without a word from the component's definition.
func concealed(trouble wire.Trouble) wire.Trouble {
	return wire.Trouble{Step: trouble.Step, Why: "`hsync sync --install` there says what stops it"}
}
