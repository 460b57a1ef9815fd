package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"hsync/internal/wake"
	"hsync/transport/internal/machine"
)

// Two machines with one key would be one host, and either could answer a gate for both. A copy gives itself away by
// its machine's id. Where that was copied too, as with a virtual machine, a peer notices the two agents.

// ErrCloned means that two machines hold one key.
var ErrCloned = errors.New("its state folder was copied")

type cloneError string

func (e cloneError) Error() string        { return string(e) }
func (e cloneError) Is(target error) bool { return target == ErrCloned }

// Copied is an error if the key was made on another machine. Until Claim, such a host neither calls nor listens.
func (f *Fleet) Copied() error {
	if !f.current().copied() {
		return nil
	}
	return cloneError(fmt.Sprintf("the state folder was copied from another machine, with the key of %s: "+
		"run `hsync join CODE` to make this a host of its own, or `hsync init --moved` if it replaces that machine", f.Self().Name))
}

// Claim says that the key has moved to this machine.
func (f *Fleet) Claim() error {
	return f.update(context.Background(), func(s *state) error {
		s.Machine = machine.Mark()
		return nil
	})
}

func (s *state) copied() bool {
	return s.Machine != "" && machine.Mark() != "" && s.Machine != machine.Mark()
}

const cloneRemedy = "on the copy, stop the agent and run `hsync join --new-key CODE`"

// errTwinned is a peer's refusal of a key that it sees on two machines.
var errTwinned = cloneError("another machine has this host's key, so the state folder was copied: " + cloneRemedy)

// twins has, for each cloned host, two addresses at which different agents proved its key.
type twins map[HostID][2]string

func (f *Fleet) twinned(id HostID) error {
	all, _ := f.twins.load()
	at, found := all[id]
	if !found {
		return nil
	}
	return cloneError(fmt.Sprintf("two machines have its key, at %s and %s, so its state folder was copied: %s; "+
		"if the copy is gone, remove the host and join it again", at[0], at[1], cloneRemedy))
}

// sighting is where one run of a peer's agent last greeted from.
type sighting struct{ run, addr string }

// sight compares a greeting with the last one of that host. A new run at a new address is usually a restart.
func (n *Node) sight(r *http.Request, from Host, h hello) {
	if len(h.Addrs) == 0 {
		return
	}
	now := sighting{h.Note.Run, withObserved(h.Addrs, r.RemoteAddr)[0]}
	if ip, _, _ := net.SplitHostPort(now.addr); net.ParseIP(ip).IsLoopback() {
		now.addr = h.Addrs[0] // a call on loopback does not come from the address that its caller listens on
	}
	held, _ := n.sightings.Swap(from.ID, now)
	if last, ok := held.(sighting); ok && last.run != now.run && last.addr != now.addr {
		n.workers.Go(func() { n.confirmTwins(from, [2]string{last.addr, now.addr}) })
	}
}

// confirmTwins asks the first agent before and after the second. One state folder never runs two at once.
func (n *Node) confirmTwins(host Host, at [2]string) {
	var runs [3]string
	for i := range runs {
		var err error
		if runs[i], err = n.runAt(host.ID, at[i%2]); err != nil {
			return
		}
	}
	if runs[0] == runs[1] || runs[0] != runs[2] || n.fleet.twinned(host.ID) != nil {
		return
	}
	n.editTwins(func(all twins) { all[host.ID] = at })
	n.twinsFound.Raise()
	n.log.Error("two machines have one key, and neither is believed", "host", host.Name, "at", at[0], "and", at[1])
}

// watchTwins believes a host again once one of its agents is known to be gone. Silence is not enough: the copy
// would then answer for an original that sleeps.
func (n *Node) watchTwins() {
	for n.ctx.Err() == nil {
		if all, _ := n.fleet.twins.load(); len(all) == 0 {
			wake.Await(n.ctx, n.twinsFound)
		} else if wake.Sleep(n.ctx, n.config.interval) {
			n.recheckTwins(all)
		}
	}
}

func (n *Node) recheckTwins(all twins) {
	for id, at := range all {
		if host, member := n.fleet.Roster().member(id); !member || n.gone(id, at[0]) || n.gone(id, at[1]) {
			n.editTwins(func(all twins) { delete(all, id) })
			n.log.Info("a key is no longer on two machines", "host", host.Name, "id", id)
		}
	}
}

func (n *Node) gone(id HostID, addr string) bool {
	_, err := n.runAt(id, addr)
	return errors.Is(err, ErrRefused) || errors.Is(err, errWrongHost)
}

func (n *Node) runAt(id HostID, addr string) (run string, err error) {
	ctx, cancel := context.WithTimeout(n.ctx, greetTimeout)
	defer cancel()
	conn, err := dialTLS(ctx, addr, n.fleet.pinned(id))
	if err != nil {
		return "", err
	}
	defer conn.NetConn().Close()
	err = exchange(ctx, conn, methodRun, nil, &run)
	return run, err
}

func (n *Node) editTwins(edit func(twins)) {
	defer n.config.OnChange()
	err := editMap(n.ctx, n.fleet.twins, edit)
	if err != nil && n.ctx.Err() == nil {
		n.log.Error("cannot record which hosts were copied", "cause", err)
	}
}
