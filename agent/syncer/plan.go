package syncer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hsync/agent/edit"
	"hsync/agent/filediff"
	"hsync/agent/gate"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/checks/client"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/diffing/reconcile"
	"hsync/snapshots"
	"hsync/transport"
)

// Options loosen a sync.
type Options struct {
	// AllowDeletes passes on what looks like damage. NoWorse excuses the failures that a host had at set-up, and in a
	// strict sync all that the merge does not add.
	AllowDeletes, NoWorse bool
	// AllowWeaker accepts guards that stop less than they did.
	AllowWeaker bool
	Timeout     time.Duration
	// Memory also syncs the client's notes, and Installs works out what each host has to install.
	Memory, Installs bool
	// Install has each host's client carry that out.
	Install bool

	// Reachable, if set, is an agent's knowledge of which peers are there. It keeps the roster, the policy and the
	// records level with those, so a sync need not start by exchanging them.
	Reachable func(transport.HostID) bool
	// Watched lets each agent trust its watch. lastKnown lets a host that is asleep take part with the
	// offer that it made last.
	Watched, lastKnown bool
	// Unattended is set when no one is waiting for the result.
	Unattended bool
	// Earlier is what the last sync held. While those changes stay the same, they stay held without being tried.
	Earlier reconcile.Sifted
}

// asksAgain reports whether a required host that did not answer gets a second chance. One that was reached and is only
// slow does. One that seems asleep is worth the wait only to an agent that can do nothing without it, or to an owner
// who has allowed for more time.
func (o Options) asksAgain(why error, strict bool) bool {
	return !o.lastKnown && (!reports.CauseOf(why).MayBeAsleep() || o.Unattended && strict || o.Timeout > gate.DefaultTimeout)
}

// Plan is what each host would get. Applying it takes out what a host objects to, and fills in the gate's word and what
// became of each host.
type Plan struct {
	// Applied is set once every host in the plan holds its part.
	Applied   bool       `json:"applied"`
	Hosts     []HostSync `json:"hosts"`
	Conflicts []Conflict `json:"conflicts"`
	Held      []Held     `json:"held"`
	Waiting   []Waiting  `json:"waiting,omitempty"`
	// Gate has the verdicts on what landed, or if nothing did, those that refused it.
	Gate   *gate.Report `json:"gate,omitempty"`
	Memory *MemorySync  `json:"memory,omitempty"`
	// Equal is set when all hosts end up with one tree, which roles, per-host files and withheld ones can prevent.
	Equal bool `json:"equal"`
	// MailboxProblem says why letters could not be read or written.
	MailboxProblem string `json:"mailboxProblem,omitempty"`

	merging  *merging
	options  Options
	commit   wire.Commit
	installs *intent.Round
	sifted   reconcile.Sifted
	// refused is set when the gate has stopped all of it.
	refused bool
}

// HostSync is one host's part in a sync.
type HostSync struct {
	Host     string          `json:"host"`
	Role     reconcile.Role  `json:"role,omitempty"`
	Optional bool            `json:"optional,omitempty"`
	Changes  []filediff.File `json:"changes"`
	// Baseless is set for a host that has files and no record of an earlier sync, so that it gets all that it lacks.
	Baseless bool `json:"baseless,omitempty"`
	// Withheld lists its files that do not travel.
	Withheld []reports.UnknownPath `json:"withheld,omitempty"`
	// NewSession lists the changes that a running client does not notice.
	NewSession []string `json:"newSession,omitempty"`
	// Lacking names the values that it must be given by hand, and Kept its own secrets that it did not give up.
	Lacking []string `json:"lacking,omitempty"`
	Kept    []string `json:"kept,omitempty"`
	// Warnings are said once.
	Warnings []string `json:"warnings,omitempty"`
	// Install lists the plugins and MCP servers that it lacks, unless InstallUnknown says why that cannot be told.
	Install        []Install `json:"install,omitzero"`
	InstallUnknown string    `json:"installUnknown,omitempty"`
	// Installed lists what its client has carried out.
	Installed []Install `json:"installed,omitempty"`

	HostPart

	Applied bool `json:"applied"`
	// Problem says why it took no part or did not apply. Outdated is set when planning again would help.
	Problem  string `json:"problem,omitempty"`
	Outdated bool   `json:"outdated,omitempty"`
	// DroppedOut is set when it went away after the gate, and will finish on its return.
	DroppedOut bool `json:"droppedOut,omitempty"`
	// Mail is set for a host that is away, if there is a mailbox.
	Mail Mail `json:"mail,omitempty"`
	// Letter is when it wrote that it holds the result. MailProblem says what keeps it from that, where that is known.
	Letter      time.Time `json:"letter,omitzero"`
	MailProblem string    `json:"mailProblem,omitempty"`

	id      transport.HostID
	offered bool
	// refusals are the paths that it turned out unable to write.
	refusals wire.Refusals
}

// Offered reports whether the host answered when the sync began.
func (s HostSync) Offered() bool { return s.offered }

// Held is a host that neither sends nor receives until the owner confirms that its losses are meant.
type Held struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
	// Memory is set when only one folder of memory is held.
	Memory bool `json:"memory,omitempty"`
}

// Plan merges the harnesses of all hosts, and writes to none.
func (s *Syncer) Plan(ctx context.Context, options Options) (*Plan, error) {
	ctx = edit.AsOneCommand(ctx)
	m, err := s.merge(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, offer := range m.offers {
		switch {
		case offer.err != nil && !offer.host.Optional && (m.rules.Strict || errors.Is(offer.err, reports.ErrDisputed)):
			return nil, &reports.SilentError{Host: offer.host.Name, Cause: offer.err}
		case offer.Copier != "":
			return nil, handOver(offer)
		}
	}
	plan := &Plan{merging: m, options: options}
	if plan.commit, err = m.commit(ctx); err != nil {
		return nil, err
	}
	plan.describe()
	if options.Installs {
		if err := plan.addInstalls(ctx); err != nil {
			return nil, err
		}
	}
	if options.Memory {
		err = plan.addMemory(ctx)
	}
	return plan, err
}

// describe fills in the report from the merge as it stands. What it says of memory and of installs stays.
func (p *Plan) describe() {
	m, earlier := p.merging, p.Hosts
	p.Conflicts, p.Held, p.Hosts = m.conflicts(false), []Held{}, nil
	p.Equal = !slices.ContainsFunc(slices.Collect(maps.Values(p.commit.Change.Moves)), func(move wire.Move) bool {
		return move.To != p.commit.Change.Moves[m.State.Member.Self().ID].To
	})
	for _, damage := range m.outcome.Damage {
		p.Held = append(p.Held, Held{Host: damage.Host, Reason: damage.Reason})
	}
	p.Waiting = slices.Concat(m.heldChanges(p.sifted), m.waiting())
	for i, offer := range m.offers {
		host := m.hostSync(offer, m.roleOf[offer.host.ID])
		if at := slices.IndexFunc(p.sifted.Alone, silenceOf(host.Host)); at >= 0 {
			host.Problem = p.sifted.Alone[at].Why
		}
		if m.holdsResult(offer) {
			host.Mail, host.Applied, host.Letter = Confirmed, true, m.words[offer.host.ID].Time.Truncate(time.Second)
		}
		if earlier != nil {
			host.Install, host.InstallUnknown = earlier[i].Install, earlier[i].InstallUnknown
		}
		p.Hosts = append(p.Hosts, host)
	}
	p.describeMemory()
}

func handOver(offer hostOffer) error {
	step := "move the harness out of " + offer.CopierFolder + ", or replace the links into it with copies"
	if offer.Copier == "Syncthing" {
		step = "remove the folder " + offer.CopierFolder + " in Syncthing, which keeps the files, and delete its .stfolder"
	}
	return reports.Refusal(fmt.Sprintf("%s already copies the harness on %s, and two programs would undo each other's work. To hand over: "+
		"(1) let it finish, so that the hosts agree; (2) on each host, %s; (3) run `hsync sync` again. Until then `hsync gate` works beside it",
		offer.Copier, offer.host.Name, step))
}

func (m *merging) hostSync(offer hostOffer, role reconcile.Role) HostSync {
	part := HostSync{Host: offer.host.Name, Role: role, Optional: offer.host.Optional, Changes: []filediff.File{}, id: offer.host.ID, offered: offer.err == nil}
	if offer.err != nil {
		part.Problem = offer.err.Error()
		return part
	}
	part.Baseless = offer.Position.Head.IsZero() && offer.tree.Len() > 0 && slices.ContainsFunc(m.offers, func(other hostOffer) bool { return !other.Position.Head.IsZero() })
	target := m.outcome.Targets[offer.host.Name].Tree
	for _, changed := range diffing.Compare(offer.tree, target) {
		if changed.Kind == diffing.Unknown {
			continue
		}
		described := m.describe(changed, offer.tree.Get(changed.Path), target.Get(changed.Path))
		described.Component = client.ComponentAt(changed.Path)
		described.Unwritten = m.leavesSettings(changed, offer.tree.Get(changed.Path), target.Get(changed.Path))
		if described.Unwritten {
			described.Note = "only in values that do not travel, so nothing is written"
		}
		part.Changes = append(part.Changes, described)
		if described.NeedsNewSession() && !slices.Contains(part.NewSession, changed.Path) {
			part.NewSession = append(part.NewSession, changed.Path)
		}
	}
	m.addPart(&part, offer)
	for path, entry := range offer.tree.Unknown() {
		if !slices.Contains(offer.Idle, path) {
			part.Withheld = append(part.Withheld, reports.UnknownPath{Path: path, Reason: entry.Unknown})
		}
	}
	return part
}

// leavesSettings reports a change of settings for which a host has nothing to write.
func (m *merging) leavesSettings(change diffing.Change, before, after snapshots.Entry) bool {
	if change.Path != portable.SettingsFile || change.Kind != diffing.Modified || m.rules == nil || before.Exec != after.Exec || before.Private != after.Private {
		return false
	}
	held, heldErr := filediff.ContentOf(before.ID, m.State.Objects)
	incoming, err := filediff.ContentOf(after.ID, m.State.Objects)
	return heldErr == nil && err == nil && !m.State.Rules(m.rules, false).Alters(held, incoming)
}

// Writes reports whether any host would have a file changed.
func (p *Plan) Writes() bool {
	return slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return len(host.Changes) > 0 })
}

// Wrote reports whether any host has had a file changed.
func (p *Plan) Wrote() bool {
	return slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return host.Applied && len(host.Changes) > 0 })
}

// HoldsBack reports whether any change stays behind until the owner acts.
func (p *Plan) HoldsBack() bool {
	return len(p.Conflicts)+len(p.Held)+len(p.Waiting) > 0 || slices.ContainsFunc(p.Hosts, withholdsSettings)
}

func withholdsSettings(host HostSync) bool {
	return slices.ContainsFunc(host.Withheld, func(file reports.UnknownPath) bool { return file.Path == portable.SettingsFile })
}

// Refused reports whether the gate has stopped the whole sync, as only a strict one is stopped.
func (p *Plan) Refused() bool { return p.refused }

// Silent lists the hosts that made no offer, or gave no verdict.
func (p *Plan) Silent() []HostSync {
	return slices.DeleteFunc(slices.Clone(p.Hosts), func(host HostSync) bool {
		return host.Mail == Confirmed || host.offered && !slices.ContainsFunc(p.sifted.Alone, silenceOf(host.Host))
	})
}

// Deletions lists the files that the plan removes and does not merely rename.
func (p *Plan) Deletions() (paths []string) {
	m, arriving := p.merging, map[snapshots.ID]bool{}
	for _, change := range m.outcome.Changes {
		arriving[change.Version.ID] = !change.Version.IsZero()
	}
	for _, change := range m.outcome.Changes {
		goes := func(offer hostOffer) bool {
			return offer.tree.Has(change.Path) && !arriving[offer.tree.Get(change.Path).ID]
		}
		if change.IsFile() && change.Version.IsZero() && slices.ContainsFunc(m.offers, goes) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// Postpone leaves some files to a later sync, along with what depends on them.
func (p *Plan) Postpone(paths []string) {
	for _, path := range paths {
		p.merging.input.Held = append(p.merging.input.Held, reconcile.Part{Path: path})
	}
}

// Sifted is what an applied plan has found it must hold, for the next one's Options.
func (p *Plan) Sifted() reconcile.Sifted {
	return reconcile.Sifted{Holds: p.sifted.Holds, Alone: p.sifted.Alone}
}

// Outdated reports whether a host was edited meanwhile, so that a new plan would get further.
func (p *Plan) Outdated() bool {
	return p.Memory.outdated() || slices.ContainsFunc(p.Hosts, func(host HostSync) bool { return host.Outdated })
}

// Trouble says in one line what an applied plan left undone.
func (p *Plan) Trouble() string {
	switch {
	case p.Outdated():
		return ""
	case p.refused:
		return fmt.Sprintf("the gate's outcome is %s: `hsync sync` shows why", p.Gate.Outcome)
	case p.MailboxProblem != "":
		return "the mailbox cannot be used: " + p.MailboxProblem
	case len(p.Held) > 0:
		return fmt.Sprintf("%s is held, as %s: see `hsync sync`", p.Held[0].Host, p.Held[0].Reason)
	case len(p.Waiting) > 0:
		return fmt.Sprintf("%s is held: %s", p.Waiting[0].What, p.Waiting[0].Reason)
	case len(p.Conflicts) > 0:
		return "there is a conflict at " + p.Conflicts[0].Path + ": see `hsync conflicts`"
	}
	if at := slices.IndexFunc(p.Hosts, withholdsSettings); at >= 0 {
		return fmt.Sprintf("%s on %s does not travel: `hsync sync` shows why", portable.SettingsFile, p.Hosts[at].Host)
	}
	hosts := p.Hosts
	if p.Memory != nil {
		hosts = slices.Concat(hosts, p.Memory.Hosts)
	}
	for _, host := range hosts {
		if host.Problem != "" && !host.Optional && host.Mail == "" {
			return host.Host + ": " + host.Problem
		}
		if len(host.Kept) > 0 {
			return fmt.Sprintf("%s keeps its own %s, which may be the only copy of a secret", host.Host, host.Kept[0])
		}
		if len(host.Warnings) > 0 {
			return host.Host + ": " + host.Warnings[0]
		}
		if len(host.Lacking) > 0 {
			return fmt.Sprintf("%s lacks the value of %s: `hsync status` there says how to set it", host.Host, host.Lacking[0])
		}
	}
	return ""
}

// Round is the one that the plan would agree on.
func (p *Plan) Round() reconcile.Round { return p.commit.Round }
