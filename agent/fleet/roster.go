package fleet

import (
	"context"
	"fmt"
	"strings"

	"hsync/agent/internal/exchange"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/reports"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/transport"
)

// Roster changes who belongs to the fleet.
type Roster struct {
	State    *state.State
	Progress reports.Progress
	Records  records.Log
	Exchange *exchange.Exchange
}

// RosterReport is all that was ever done to the roster.
type RosterReport struct {
	Changes []transport.Change `json:"changes"`
}

// Log lists the roster's signed entries, oldest first.
func (r *Roster) Log() (RosterReport, error) {
	if err := r.State.Member.RequireKey(); err != nil {
		return RosterReport{}, err
	}
	return RosterReport{Changes: r.State.Member.Roster().Changes()}, nil
}

// Removal says how far a revocation has got.
type Removal struct {
	Done bool   `json:"done"`
	Host string `json:"host"`
	// Unaware lists the hosts that did not answer, and trust the key until they do.
	Unaware []string `json:"unaware"`
	// Ruling is set when the removal ended a dispute on this host.
	Ruling bool `json:"ruling,omitempty"`
}

// DisputedHost is one of two that have each removed the other.
type DisputedHost struct {
	Name string           `json:"name"`
	ID   transport.HostID `json:"id"`
}

func dispute(member *state.Member) (hosts []DisputedHost) {
	for _, host := range member.Disputed() {
		hosts = append(hosts, DisputedHost{Name: host.Name, ID: host.ID})
	}
	return hosts
}

// Rename changes a host's name on every host.
func (r *Roster) Rename(ctx context.Context, name, to string) error {
	if _, rules, err := r.State.Policy.InForce(); err == nil && rules.Names(name) && !rules.Names(to) {
		return fmt.Errorf("[[only]] or [[override]] in hsync.toml goes by the name %s, and would no longer hold: add the same for %s and run `hsync gate --accept-policy` first", name, to)
	}
	return r.amendRoster(ctx, name, func(id transport.HostID) error { return r.State.Member.Rename(id, to) })
}

// SetOptional says whether gates may pass without a host.
func (r *Roster) SetOptional(ctx context.Context, name string, optional bool) error {
	return r.amendRoster(ctx, name, func(id transport.HostID) error { return r.State.Member.SetOptional(id, optional) })
}

// SetRole makes a host send-only, receive-only or, with "both", neither.
func (r *Roster) SetRole(ctx context.Context, name, role string) error {
	roles := map[string]reconcile.Role{"both": reconcile.Both, "send-only": reconcile.SendOnly, "receive-only": reconcile.ReceiveOnly}
	if _, known := roles[role]; !known {
		return fmt.Errorf("unknown role %q: use both, send-only or receive-only", role)
	}
	return r.amendRoster(ctx, name, func(id transport.HostID) error {
		r.Exchange.WithAll(ctx) // The owner's choice must come after any that a peer has heard.
		_, err := r.Records.Append(syncing.RoleKind, string(id), r.State.Member.Name(), snapshots.ID{}, roles[role])
		return err
	})
}

// Remove revokes a host's key. During a dispute it takes one of the two, and is the owner's ruling.
func (r *Roster) Remove(ctx context.Context, name string) (Removal, error) {
	removal, err := r.revoke(name)
	if err != nil {
		return Removal{}, err
	}
	removal.Done, removal.Unaware = true, []string{}
	hosts := r.State.Member.Others()
	away := r.Exchange.Share(ctx)
	for _, host := range hosts {
		if away[host.ID] != nil {
			removal.Unaware = append(removal.Unaware, host.Name)
		}
	}
	return removal, nil
}

func (r *Roster) revoke(name string) (Removal, error) {
	if err := r.State.Member.RequireKey(); err != nil {
		return Removal{}, err
	}
	for _, host := range dispute(r.State.Member) {
		if strings.EqualFold(host.Name, name) || string(host.ID) == name {
			return Removal{Host: host.Name, Ruling: true}, r.State.Member.Rule(host.ID)
		}
	}
	host, err := r.State.Member.Find(name)
	if err != nil {
		return Removal{}, err
	}
	return Removal{Host: host.Name}, r.State.Member.Remove(host.ID)
}

func (r *Roster) amendRoster(ctx context.Context, name string, amend func(transport.HostID) error) error {
	host, err := r.State.Member.Find(name)
	if err == nil {
		err = amend(host.ID)
	}
	if err == nil {
		r.Exchange.Share(ctx)
	}
	return err
}
