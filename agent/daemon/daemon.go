// Package daemon is the agent that runs on each host: it watches, publishes, answers and syncs.
package daemon

import (
	"context"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"hsync/agent/inspect"
	"hsync/agent/internal/agentlog"
	"hsync/agent/internal/clientenv"
	"hsync/agent/internal/digests"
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
	"hsync/agent/syncer"
	"hsync/internal/output"
	"hsync/internal/wake"
	"hsync/transport"
)

// Daemon is the peer agent.
type Daemon struct {
	State     *state.State
	Workspace *workspace.Workspace
	Records   records.Log
	Digests   digests.Book
	Ledger    syncing.Ledger
	Uses      uses.Book
	Judge     judge.Judge
	Peers     *peer.Peers
	Retention *retention.Retention
	Inspector *inspect.Inspector
	Mover     *syncer.Mover
	Syncer    *syncer.Syncer
	Self      *self.Host
	Installs  *intent.Book
	Mailbox   *mailbox.Mailbox
}

// Options say how the agent runs.
type Options struct {
	Sync, Memory, Install, Verbose bool
	// Supervised is set by the service, which keeps the log itself and closes stdin to stop the agent.
	Supervised bool
}

// Run is Serve with a log, and with the client's environment wherever it was started from.
func (d *Daemon) Run(ctx context.Context, options Options) error {
	if err := d.State.Member.RequireKey(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	level, file := slog.LevelInfo, io.Discard
	if options.Verbose {
		level = slog.LevelDebug
	}
	if options.Supervised {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
	} else {
		file = agentlog.File(d.State.Path(state.AgentLog))
	}
	log := agentlog.New(level, file, output.Stderr)
	// A bare PATH and no terminal is the owner's own plist, unit or cron job.
	if options.Supervised || clientenv.IsBare(os.Getenv("PATH")) && !term.IsTerminal(int(os.Stdin.Fd())) {
		config, err := d.State.Config()
		if err != nil {
			return err
		}
		follower := clientenv.Follow(config.Environment, d.State.Home, log)
		d.Workspace.BeforeJudging = func() { follower.Refresh(ctx) }
	}
	err := d.serve(ctx, log, options)
	if err != nil {
		agentlog.New(level, file).Error("the agent ended", "cause", err) // The caller tells stderr.
	}
	return err
}

// guardsPause keeps a busy agent from examining its guards at every event.
const guardsPause = time.Minute

// server is one run of the agent.
type server struct {
	*Daemon
	options Options
	log     *slog.Logger
	node    *transport.Node
	events  *events
	// worked is raised by whatever may have needed much memory.
	worked wake.Signal
	// offered is raised when this host may have made an offer.
	offered   wake.Signal
	publisher *publisher
	syncer    *autoSyncer
	installer *installer
	usage     *usageKeeper
	workers   sync.WaitGroup

	followingMu sync.Mutex
	following   map[transport.HostID]wake.Signal
}

// serve runs the peer agent until ctx ends: it keeps this host's digest current, follows the other hosts', and
// answers their gates. It writes to the harness only for a sync: one that the owner starts on any host, or with
// options.Sync its own after each settled change.
func (d *Daemon) serve(ctx context.Context, log *slog.Logger, options Options) error {
	if err := d.prepare(ctx, log, options); err != nil {
		return err
	}
	watch, err := d.Workspace.NewWatch()
	if err != nil {
		log.Warn("cannot watch the harness, so edits show only at the next scan", "every", workspace.ScanEvery, "cause", err)
	}
	defer watch.Close()
	d.Workspace.Watch = watch
	s := &server{Daemon: d, options: options, log: log, events: newEvents(), worked: wake.New(), offered: wake.New(), following: map[transport.HostID]wake.Signal{}}
	s.publisher, s.syncer, s.usage = newPublisher(s, watch), newAutoSyncer(s), newUsageKeeper(s)
	s.installer = newInstaller(s)
	ctx, stop := context.WithCancel(ctx)
	defer s.workers.Wait()
	defer stop()
	s.node, err = d.State.Member.Listen(transport.Config{
		Log:      log,
		Handlers: peer.Handlers(s.as),
		OnHint:   func(host transport.HostID, _ transport.Hint) { s.follow(ctx, host) },
		OnChange: s.events.publish,
	})
	if err != nil {
		return err
	}
	log.Info("listening", "host", d.State.Member.Name(), "addr", d.State.Member.Addr(), "harness", d.State.HarnessDir)
	if options.Sync {
		s.workers.Go(func() { s.syncer.run(ctx, s.syncer.inStep, s.syncer.sync) })
		s.workers.Go(func() { s.resumeAfterGit(ctx) })
		s.workers.Go(func() { s.installer.run(ctx) })
	}
	if options.Memory {
		s.workers.Go(func() { s.watchNotes(ctx) })
	}
	s.workers.Go(func() { s.watchClient(ctx) })
	s.workers.Go(func() { s.keepMail(ctx) })
	s.workers.Go(func() { s.keepGuards(ctx) })
	s.workers.Go(func() { s.usage.run(ctx) })
	s.workers.Go(func() { s.keepHealth(ctx) })
	s.workers.Go(func() { keepPruned(ctx, d.Retention.PruneIfDue, log, s.worked) })
	s.workers.Go(func() { releaseAfterWork(ctx, s.worked, allocatedBytes, releaseMemory) })
	s.publisher.run(ctx)
	return s.node.Close()
}

func (d *Daemon) prepare(ctx context.Context, log *slog.Logger, options Options) error {
	if options.Sync {
		if err := d.Ledger.MakeFirstHarness(); err != nil {
			return err
		}
	}
	if _, err := d.State.Policy.Effective(); err != nil {
		return err
	}
	d.State.Serving = true
	d.State.AfterPolicy = func(ctx context.Context) {
		if err := d.Retention.PurgeIfDue(ctx); err != nil && ctx.Err() == nil {
			log.Warn("cannot purge the store", "cause", err)
		}
	}
	d.State.AfterPolicy(ctx)
	return nil
}

// keepGuards learns the guards if that is still to do, and finishes what a gate had no time for. A gate says what goes
// wrong.
func (s *server) keepGuards(ctx context.Context) {
	guards := s.Judge.Guards()
	_ = guards.Learn(ctx)
	s.events.each(ctx, guardsPause, func() {
		_ = guards.Finish(ctx)
		s.worked.Raise()
	})
}
