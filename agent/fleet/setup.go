// Package fleet sets a host up, keeps the roster, and says how each host is.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"hsync/agent/gate"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/workspace"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/checks/facts"
	"hsync/checks/portable"
	"hsync/transport"
)

// Setup makes this host a member.
type Setup struct {
	State     *state.State
	Workspace *workspace.Workspace
	Peers     *peer.Peers
	Progress  reports.Progress
	Ledger    syncing.Ledger
	Gate      *gate.Gate
	Roster    *Roster
	Survey    *Survey
	Mailbox   *mailbox.Mailbox
}

const (
	inviteLife  = 15 * time.Minute
	joinTimeout = 20 * time.Second
	// mailedInviteLife allows for a weekend between the two machines.
	mailedInviteLife = 7 * 24 * time.Hour
)

// SetupOptions are a host's choices at init or join.
type SetupOptions struct {
	// Name defaults to the machine's, and Listen to every interface.
	Name, Listen string
	// Simulate makes the host judge as a stock profile, or if it is "" as itself. NoLive declines to run hooks for
	// peers. Either stays as it was when nil.
	Simulate *facts.OS
	NoLive   *bool
	// Moved tells Init that the state folder or the harness has moved here. NewKey tells Join to leave the fleet, and
	// Init to replace a key that is lost.
	Moved, NewKey bool
	// Mailbox has Join ask through that place, and not over the network.
	Mailbox string
}

// SetupReport describes a host that has just been set up.
type SetupReport struct {
	Name      string   `json:"name"`
	ID        string   `json:"id"`
	Addr      string   `json:"addr"`
	Simulated facts.OS `json:"simulated,omitempty"`
	Harness   string   `json:"harness"`
	reports.Fingerprint
	// LeftBehind lists what is in the harness folder but never travels.
	LeftBehind []string `json:"leftBehind"`
	Peers      []string `json:"peers"`
	// PolicyUnaccepted is set when this host's hsync.toml is not the fleet's policy.
	PolicyUnaccepted bool `json:"policyUnaccepted,omitempty"`
	// AgentAddr is where the agent listens, if it is running. It moves to Addr only when it is restarted.
	AgentAddr string `json:"agentAddr,omitempty"`
	// HarnessMoved is set when the harness was elsewhere until now, where a running agent still looks for it.
	HarnessMoved bool `json:"harnessMoved,omitempty"`
}

// Init makes this host's key and a fleet of one, and accepts hsync.toml as its policy.
// On a host that is set up it changes only the choices that are given.
func (s *Setup) Init(ctx context.Context, options SetupOptions) (SetupReport, error) {
	moved := options.Moved && s.State.FollowMove()
	if moved {
		if err := s.rebind(); err != nil {
			return SetupReport{}, err
		}
	}
	if err := s.State.Foreign(); err != nil {
		return SetupReport{}, err
	}
	paired, err := s.State.Member.Paired()
	replacesKey := options.NewKey && errors.Is(err, state.ErrKeyLost)
	// With host.json lost, this may be another harness than the one that was synced.
	if replacesKey || s.State.Unbound() != nil {
		if err := s.Ledger.Forget(); err != nil {
			return SetupReport{}, err
		}
	}
	switch {
	case err != nil && !replacesKey:
		return SetupReport{}, err
	case paired && options.NewKey:
		return SetupReport{}, errors.New("this host's key is whole: to give it up, run `hsync join --new-key CODE`")
	case paired:
		report, err := s.initAgain(ctx, options)
		report.HarnessMoved = moved
		return report, err
	}
	if _, err := s.State.Policy.Effective(); err != nil {
		return SetupReport{}, err
	}
	text, err := s.State.Policy.WorkingText()
	if err != nil {
		return SetupReport{}, err
	}
	s.State.Member.Fleet, err = transport.Create(s.State.Member.Dir(), transport.Options{
		Name: cmp.Or(options.Name, state.DefaultName()), Listen: s.firstAddress(options), NewKey: options.NewKey,
	})
	if err != nil {
		return SetupReport{}, err
	}
	if err := s.State.Policy.Accept(ctx, s.State.Member.Name(), text); err != nil {
		return SetupReport{}, err
	}
	return s.finishSetup(ctx, options)
}

// rebind gives the state folder to the harness in its new place, where what it lacks is no deletion.
func (s *Setup) rebind() error {
	if err := s.State.RequireHarness(); err != nil {
		return err
	}
	if err := s.Ledger.Forget(); err != nil {
		return err
	}
	return s.State.Configure(s.State.RememberHarness)
}

// firstAddress leaves the usual port to the profile that was set up first.
func (s *Setup) firstAddress(options SetupOptions) string {
	if options.Listen == "" && s.State.Member.Fleet == nil && s.State.SharesMachine() {
		return ":0"
	}
	return options.Listen
}

func (s *Setup) initAgain(ctx context.Context, options SetupOptions) (SetupReport, error) {
	var agentAddr string
	if s.agentRunning(ctx) {
		agentAddr = s.State.Member.Addr()
	}
	if err := s.revise(ctx, options); err != nil {
		return SetupReport{}, err
	}
	report, err := s.finishSetup(ctx, options)
	report.AgentAddr = agentAddr
	return report, err
}

func (s *Setup) agentRunning(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, peer.SurveyTimeout)
	defer cancel()
	return s.Peers.OwnAgent().CatchUp(ctx) == nil
}

func (s *Setup) revise(ctx context.Context, options SetupOptions) error {
	if options.Moved && s.State.Member.Copied() != nil {
		// First, since once the key is claimed a sync may take what was left on the old machine for deleted.
		if err := s.Ledger.Forget(); err != nil {
			return err
		}
		if err := s.State.Member.Claim(); err != nil {
			return err
		}
	}
	if err := s.State.Member.Copied(); err != nil {
		return err
	}
	if options.Name != "" && options.Name != s.State.Member.Name() {
		if err := s.Roster.Rename(ctx, s.State.Member.Name(), options.Name); err != nil {
			return err
		}
	}
	if options.Listen == "" {
		return nil
	}
	return s.State.Member.SetListen(options.Listen)
}

// Join pairs with the host that made code, and takes its fleet's policy. With no addr it looks for that host.
func (s *Setup) Join(ctx context.Context, options SetupOptions, code, addr string) (SetupReport, error) {
	if err := s.State.Foreign(); err != nil {
		return SetupReport{}, err
	}
	paired, err := s.State.Member.Paired()
	if err != nil && (!options.NewKey || !errors.Is(err, state.ErrKeyLost)) {
		return SetupReport{}, err
	}
	fresh := !paired || options.NewKey || s.State.Member.Copied() != nil
	fleet, err := s.pair(ctx, options, code, addr)
	if err != nil {
		return SetupReport{}, err
	}
	s.State.Member.Close()
	s.State.Member.Fleet = fleet
	if fresh {
		if err := s.Ledger.Forget(); err != nil {
			return SetupReport{}, err
		}
	}
	if err := s.State.Policy.YieldPolicy(); err != nil {
		return SetupReport{}, err
	}
	// A new machine has no harness yet, and its agent does not start without one.
	_ = s.Ledger.MakeFirstHarness() // The report says if there is still none.
	s.Mailbox.Collect(ctx)
	s.Survey.AskAll(ctx, false) // Each host's reply brings the policy. One that is asleep passes it on later.
	defer s.Mailbox.Post(ctx, mailbox.PostOptions{})
	return s.finishSetup(ctx, options)
}

func (s *Setup) pair(ctx context.Context, options SetupOptions, code, addr string) (*transport.Fleet, error) {
	s.Progress("Looking for the host that made the invite")
	defer s.Progress("")
	as := transport.Options{Name: options.Name, Listen: s.firstAddress(options), NewKey: options.NewKey}
	if options.Mailbox != "" {
		fleet, err := s.Mailbox.Join(ctx, options.Mailbox, as, code)
		if errors.Is(err, mailbox.ErrNotAdmitted) {
			err = &reports.SilentError{Host: "the host that made the invite", Cause: err}
		}
		return fleet, err
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	return transport.Join(ctx, s.State.Member.Dir(), as, code, addr)
}

func (s *Setup) finishSetup(ctx context.Context, options SetupOptions) (SetupReport, error) {
	report := SetupReport{
		Name: s.State.Member.Name(), ID: string(s.State.Member.Self().ID), Addr: s.State.Member.Addr(), Harness: s.State.HarnessDir,
		LeftBehind: []string{}, Peers: []string{}, PolicyUnaccepted: s.State.Policy.Unaccepted(),
	}
	for _, host := range s.State.Member.Others() {
		report.Peers = append(report.Peers, host.Name)
	}
	err := s.State.Configure(func(config *state.Config) {
		config.Simulate, config.NoLive = *cmp.Or(options.Simulate, &config.Simulate), *cmp.Or(options.NoLive, &config.NoLive)
		report.Simulated = config.Simulate
		s.State.RememberHarness(config)
	})
	if _, absent := os.Stat(s.State.HarnessDir); err != nil || errors.Is(absent, os.ErrNotExist) {
		return report, err
	}
	_, rules, err := s.State.Policy.InForce()
	if err != nil {
		return report, err
	}
	captured, err := s.Workspace.Snapshot(ctx, rules, s.State.Member.Name(), "set up")
	if err != nil {
		return report, err
	}
	report.Fingerprint = captured.Fingerprint()
	report.LeftBehind = reports.OrEmpty(portable.LeftBehind(captured.Files, captured.Rules))
	return report, s.Gate.TakeBaseline(ctx, rules)
}

// Invitation lets one more machine join.
type Invitation struct {
	Code    string    `json:"code"`
	Addr    string    `json:"addr"`
	Expires time.Time `json:"expires"`
	// AgentRunning is false when nothing is listening for the other machine yet.
	AgentRunning bool `json:"agentRunning"`
	// Mailbox is set for an invite to join through that.
	Mailbox string `json:"mailbox,omitempty"`
}

// Invite makes a code that works once. One for the mailbox lasts longer.
func (s *Setup) Invite(ctx context.Context, byMailbox bool) (Invitation, error) {
	if err := s.State.Member.Require(); err != nil {
		return Invitation{}, err
	}
	life, place := inviteLife, ""
	if byMailbox {
		life, place = mailedInviteLife, s.Mailbox.Report().Place
	}
	if byMailbox && place == "" {
		return Invitation{}, mailbox.ErrNotSet
	}
	code, err := s.State.Member.Invite(life)
	return Invitation{
		Code: code, Addr: s.State.Member.Addr(), Expires: time.Now().Add(life).Truncate(time.Second),
		AgentRunning: s.agentRunning(ctx), Mailbox: place,
	}, err
}
