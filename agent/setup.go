package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"hsync/agent/internal/local"
	"hsync/checks/facts"
	"hsync/checks/portable"
	"hsync/transport"
)

const (
	inviteLife  = 15 * time.Minute
	joinTimeout = 20 * time.Second
)

// SetupOptions are a host's choices at init or join.
type SetupOptions struct {
	// Name defaults to the machine's, and Listen to every interface.
	Name, Listen string
	// Simulate makes the host judge as a stock profile.
	Simulate facts.OS
	// NoLive declines to run hooks for peers.
	NoLive bool
}

// SetupReport describes a host that has just been set up.
type SetupReport struct {
	Name      string   `json:"name"`
	ID        string   `json:"id"`
	Addr      string   `json:"addr"`
	Simulated facts.OS `json:"simulated,omitempty"`
	Harness   string   `json:"harness"`
	Fingerprint
	// LeftBehind lists what is in the harness folder but never travels.
	LeftBehind []string `json:"leftBehind"`
	Peers      []string `json:"peers"`
	// PolicyUnaccepted is set when this host's hsync.toml is not the fleet's policy.
	PolicyUnaccepted bool `json:"policyUnaccepted,omitempty"`
}

func defaultName() string {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	return cmp.Or(name, "host")
}

// Init makes this host's key and a fleet of one, and accepts hsync.toml as its policy.
// On a host that is set up it changes only the choices that are given.
func (h *Host) Init(ctx context.Context, options SetupOptions) (SetupReport, error) {
	if paired, err := h.paired(); paired || err != nil {
		if err == nil {
			err = h.revise(ctx, options)
		}
		if err != nil {
			return SetupReport{}, err
		}
		return h.finishSetup(ctx, options)
	}
	if _, err := h.policy(); err != nil {
		return SetupReport{}, err
	}
	text, err := h.machine.WorkingText()
	if err != nil {
		return SetupReport{}, err
	}
	h.fleet, err = transport.Create(h.fleetDir(), transport.Options{Name: cmp.Or(options.Name, defaultName()), Listen: options.Listen})
	if err != nil {
		return SetupReport{}, err
	}
	if err := h.machine.Accept(ctx, h.name(), text); err != nil {
		return SetupReport{}, err
	}
	return h.finishSetup(ctx, options)
}

func (h *Host) revise(ctx context.Context, options SetupOptions) error {
	if options.Name != "" && options.Name != h.name() {
		if err := h.RenameHost(ctx, h.name(), options.Name); err != nil {
			return err
		}
	}
	if options.Listen == "" {
		return nil
	}
	return h.fleet.SetListen(options.Listen)
}

// Join pairs with the host that made code, and takes its fleet's policy. With no addr it looks for that host.
func (h *Host) Join(ctx context.Context, options SetupOptions, code, addr string) (SetupReport, error) {
	paired, err := h.paired()
	if err != nil {
		return SetupReport{}, err
	}
	if !paired {
		options.Name = cmp.Or(options.Name, defaultName())
	}
	joining, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	h.progress("Looking for the host that made the invite")
	fleet, err := transport.Join(joining, h.fleetDir(), transport.Options{Name: options.Name, Listen: options.Listen}, code, addr)
	h.progress("")
	if err != nil {
		return SetupReport{}, err
	}
	h.Close()
	h.fleet = fleet
	if err := h.machine.YieldPolicy(); err != nil {
		return SetupReport{}, err
	}
	h.survey(ctx, false) // Each host's reply brings the policy. One that is asleep passes it on later.
	return h.finishSetup(ctx, options)
}

func (h *Host) finishSetup(ctx context.Context, options SetupOptions) (SetupReport, error) {
	report := SetupReport{
		Name: h.name(), ID: string(h.fleet.Self().ID), Addr: h.fleet.Addr(), Harness: h.machine.HarnessDir,
		LeftBehind: []string{}, Peers: []string{}, PolicyUnaccepted: h.policyUnaccepted(),
	}
	for _, host := range h.fleet.Roster().Hosts() {
		if host.ID != h.fleet.Self().ID {
			report.Peers = append(report.Peers, host.Name)
		}
	}
	err := h.machine.Configure(func(config *local.Config) {
		config.Simulate, config.NoLive = cmp.Or(options.Simulate, config.Simulate), options.NoLive || config.NoLive
		report.Simulated = config.Simulate
		h.machine.RememberHarness(config)
	})
	// A new machine may join before it has a harness.
	if _, absent := os.Stat(h.machine.HarnessDir); err != nil || errors.Is(absent, os.ErrNotExist) {
		return report, err
	}
	_, rules, err := h.machine.InForce()
	if err != nil {
		return report, err
	}
	captured, err := h.machine.Snapshot(ctx, rules, h.name(), "set up")
	if err != nil {
		return report, err
	}
	report.Fingerprint = fingerprintOf(captured.Tree)
	report.LeftBehind = orEmpty(portable.LeftBehind(captured.Files, captured.Rules))
	return report, h.takeBaseline(ctx, rules)
}

// Invitation lets one more machine join.
type Invitation struct {
	Code    string    `json:"code"`
	Addr    string    `json:"addr"`
	Expires time.Time `json:"expires"`
	// AgentRunning is false when nothing is listening for the other machine yet.
	AgentRunning bool `json:"agentRunning"`
}

// Invite makes a code that works once.
func (h *Host) Invite(ctx context.Context) (Invitation, error) {
	if err := h.requireFleet(); err != nil {
		return Invitation{}, err
	}
	code, err := h.fleet.Invite(inviteLife)
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	return Invitation{
		Code: code, Addr: h.fleet.Addr(), Expires: time.Now().Add(inviteLife).Truncate(time.Second),
		AgentRunning: h.fleet.CatchUp(ctx, h.fleet.Self().ID) == nil,
	}, err
}

// RenameHost changes a host's name on every host.
func (h *Host) RenameHost(ctx context.Context, name, to string) error {
	if _, rules, err := h.machine.InForce(); err == nil && rules.Names(name) && !rules.Names(to) {
		return fmt.Errorf("[[only]] in hsync.toml gives files to %s, and no host would judge them: add the same for %s and run `hsync gate --accept-policy` first", name, to)
	}
	return h.amendRoster(ctx, name, func(id transport.HostID) error { return h.fleet.Rename(id, to) })
}

// SetOptional says whether gates may pass without a host.
func (h *Host) SetOptional(ctx context.Context, name string, optional bool) error {
	return h.amendRoster(ctx, name, func(id transport.HostID) error { return h.fleet.SetOptional(id, optional) })
}

// RemoveHost revokes a host's key.
func (h *Host) RemoveHost(ctx context.Context, name string) error {
	return h.amendRoster(ctx, name, func(id transport.HostID) error { return h.fleet.Remove(id) })
}

func (h *Host) amendRoster(ctx context.Context, name string, amend func(transport.HostID) error) error {
	host, err := h.findHost(name)
	if err == nil {
		err = amend(host.ID)
	}
	if err == nil {
		h.tellPeers(ctx)
	}
	return err
}

// optionalPatience keeps a laptop that is asleep from slowing every sync.
const optionalPatience = time.Second

// tellPeers exchanges the roster, the policy and records with the hosts that are awake. The rest hear from an agent.
// It returns the optional peers that did not answer.
func (h *Host) tellPeers(ctx context.Context) map[transport.HostID]error {
	if paired, _ := h.paired(); !paired {
		return nil
	}
	roster, away := h.fleet.Roster(), map[transport.HostID]error{}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	for i, err := range eachHost(roster, func(host transport.Host) error { return h.tellPeer(ctx, host) }) {
		if host := roster.Hosts()[i]; err != nil && host.Optional && host.ID != h.fleet.Self().ID {
			away[host.ID] = err
		}
	}
	return away
}

func (h *Host) tellPeer(ctx context.Context, host transport.Host) error {
	greeting, cancel := ctx, func() {}
	if host.Optional {
		greeting, cancel = context.WithTimeout(ctx, optionalPatience)
	}
	defer cancel()
	if err := h.gate().CatchUp(greeting, host.ID); err != nil {
		return err
	}
	_ = h.records().Exchange(ctx, host.ID) // A long exchange is finished by the agents.
	return nil
}
