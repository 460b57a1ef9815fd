package agent

import (
	"context"

	"hsync/agent/claudehook"
	"hsync/agent/daemon"
	"hsync/agent/edit"
	"hsync/agent/filediff"
	"hsync/agent/fleet"
	"hsync/agent/gate"
	"hsync/agent/githook"
	"hsync/agent/inspect"
	"hsync/agent/internal/asked"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/exchange"
	"hsync/agent/internal/intent"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/records"
	"hsync/agent/internal/retention"
	"hsync/agent/internal/self"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/uses"
	"hsync/agent/internal/workspace"
	"hsync/agent/mailbox"
	"hsync/agent/reports"
	"hsync/agent/review"
	"hsync/agent/syncer"
	"hsync/agent/transfer"
	"hsync/transport"
)

// build gives each part the others that it uses.
func build(st *state.State, progress reports.Progress) *Host {
	ws := workspace.New(st)
	h := &Host{state: st, workspace: ws}
	peers := &peer.Peers{State: st, Agent: func(host transport.HostID) peer.Peer { return peer.Remote(st.Member, host) }}
	log := records.Log{State: st}
	installs := &intent.Book{State: st, Client: ws.ClientProgram, Doctor: ws.FailuresAdded}
	book := digests.Book{State: st, Workspace: ws, Peers: peers, Installs: installs}
	ledger := syncing.NewLedger(ws)
	usage := uses.Book{State: st, Peers: peers}
	verdicts := judge.Judge{State: st, Workspace: ws, Peers: peers}
	describer := &filediff.Describer{State: st, Workspace: ws}
	h.Mailbox = &mailbox.Mailbox{
		State: st, Peers: peers, Progress: progress, Records: log, Digests: book, Ledger: ledger, Judge: verdicts, Asked: asked.Book{State: st},
	}
	h.exchange = &exchange.Exchange{State: st, Peers: peers, Records: log, Progress: progress, Mailbox: h.Mailbox}
	kept := &retention.Retention{State: st, Workspace: ws, Records: log, Digests: book, Ledger: ledger}

	h.Gate = &gate.Gate{State: st, Workspace: ws, Progress: progress, Ledger: ledger, Judge: verdicts, Exchange: h.exchange, Mailbox: h.Mailbox}
	h.Survey = &fleet.Survey{State: st, Progress: progress, Digests: book, Ledger: ledger, Mailbox: h.Mailbox}
	h.Roster = &fleet.Roster{State: st, Progress: progress, Records: log, Exchange: h.exchange}
	h.Setup = &fleet.Setup{
		State: st, Workspace: ws, Peers: peers, Progress: progress,
		Ledger: ledger, Gate: h.Gate, Roster: h.Roster, Survey: h.Survey, Mailbox: h.Mailbox,
	}
	h.Service = &fleet.Service{State: st, Progress: progress}

	h.Inspector = &inspect.Inspector{State: st, Workspace: ws, Progress: progress}
	h.Comparer = &inspect.Comparer{
		State: st, Workspace: ws, Progress: progress, Digests: book,
		Describer: describer, Survey: h.Survey, Inspector: h.Inspector,
	}
	h.Usage = &inspect.Usage{State: st, Workspace: ws, Progress: progress, Uses: usage}

	planner := &edit.Planner{State: st, Workspace: ws, Describer: describer, Exchange: h.exchange}
	h.History = &edit.History{Planner: planner, Records: log, Retention: kept}
	h.Archive = &edit.Archive{Planner: planner, Peers: peers, Records: log, Inspector: h.Inspector}
	h.Fixer = &edit.Fixer{Planner: planner, Progress: progress, Inspector: h.Inspector}
	h.Gate.Proved = h.Fixer.VerifyRepairs
	h.Amender = &edit.Amender{Planner: planner, Comparer: h.Comparer}
	h.Transfer = &transfer.Transfer{State: st, Workspace: ws, Planner: planner, Installs: installs, Progress: progress}

	h.GitHooks = &githook.Hooks{State: st, Workspace: ws, Gate: h.Gate, History: h.History}
	mover := &syncer.Mover{State: st, Workspace: ws, Peers: peers, Ledger: ledger, Judge: verdicts, Gate: h.Gate, Planner: planner}
	h.Syncer = &syncer.Syncer{
		State: st, Workspace: ws, Peers: peers, Progress: progress, Records: log,
		Ledger: ledger, Exchange: h.exchange, Gate: h.Gate, Planner: planner, Mailbox: h.Mailbox,
	}

	h.Reviewer = &review.Reviewer{
		State: st, Workspace: ws, Records: log, Digests: book, Ledger: ledger, Describer: describer, Exchange: h.exchange, Gate: h.Gate,
		Comparer: h.Comparer, Usage: h.Usage, History: h.History, Archive: h.Archive, Fixer: h.Fixer, Amender: h.Amender, Syncer: h.Syncer,
	}
	h.Bundles = &claudehook.Installer{State: st, Inspector: h.Inspector, Planner: planner}
	h.clientHooks = &claudehook.Hooks{State: st, Workspace: ws, Gate: h.Gate, GitHooks: h.GitHooks, Survey: h.Survey}
	own := &self.Host{State: st, Peers: peers, Records: log, Uses: usage, Ledger: ledger, Judge: verdicts, Mover: mover, Installs: installs}
	peers.Own = own.As(transport.Host{})
	h.Daemon = &daemon.Daemon{
		State: st, Workspace: ws, Records: log, Digests: book, Ledger: ledger, Uses: usage, Judge: verdicts,
		Peers: peers, Retention: kept, Inspector: h.Inspector, Mover: mover, Syncer: h.Syncer, Self: own, Installs: installs, Mailbox: h.Mailbox,
	}

	st.AfterPolicy = func(ctx context.Context) { _ = kept.PurgeIfDue(ctx) } // `hsync verify` and the agent say if it fails.
	return h
}
