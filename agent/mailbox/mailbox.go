// Package mailbox lets hosts that are never on together leave each other what they would have answered.
//
// A host keeps one letter in the mailbox for each other host, with parcels of the objects that this one lacks. A letter
// tells how its writer stands, and commands nothing: the reader syncs and judges for itself, as a host that wakes does
// on the network. So a carrier that loses, repeats or damages files can only make a host act on older news.
package mailbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hsync/agent/internal/asked"
	"hsync/agent/internal/carrier"
	"hsync/agent/internal/digests"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/records"
	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/agent/reports"
	"hsync/internal/output"
	"hsync/internal/realpath"
)

// The kinds of file.
const letterKind, parcelKind, requestKind, welcomeKind = "letter", "parcel", "join", "welcome"

// visitTimeout allows for a first letter, with a whole harness, over a slow line.
const visitTimeout = 10 * time.Minute

// ErrNotSet is for commands that need a mailbox.
var ErrNotSet = errors.New("this host has no mailbox: run `hsync mailbox set FOLDER`")

// Mailbox is this host's use of one. While none is set, and on a nil Mailbox, nothing is collected or posted.
type Mailbox struct {
	State    *state.State
	Peers    *peer.Peers
	Progress reports.Progress
	Records  records.Log
	Digests  digests.Book
	Ledger   syncing.Ledger
	Judge    judge.Judge
	Asked    asked.Book
}

func (m *Mailbox) config() state.Mailbox {
	if m == nil {
		return state.Mailbox{}
	}
	config, _ := m.State.Config() // Whatever judges or syncs says that it cannot be read.
	return config.Mailbox
}

// IsSet reports whether this host has a mailbox.
func (m *Mailbox) IsSet() bool { return m.config().Place != "" }

// PollEvery is how often it is worth looking for letters.
func (m *Mailbox) PollEvery() time.Duration {
	if m.config().Git {
		return time.Minute
	}
	return 5 * time.Second
}

func (m *Mailbox) open(at state.Mailbox) carrier.Carrier {
	if at.Git {
		return carrier.Git(at.Place, m.State.Path(state.MailboxMirror), m.State.Environ())
	}
	return carrier.Folder(at.Place)
}

// resolve reads a place as the owner has typed it.
func (m *Mailbox) resolve(typed string) (at state.Mailbox, err error) {
	if strings.TrimSpace(typed) == "" || strings.HasPrefix(typed, "-") {
		return at, fmt.Errorf("%q is neither a folder nor a git address", typed)
	}
	if carrier.IsAddress(typed) {
		return state.Mailbox{Place: typed, Git: true}, nil
	}
	if at.Place, err = filepath.Abs(typed); err != nil {
		return at, err
	}
	target := realpath.OfExisting(at.Place)
	for _, own := range []string{m.State.HarnessDir, m.State.Dir} {
		if realpath.Within(target, realpath.OfExisting(own)) {
			return at, fmt.Errorf("a mailbox cannot lie inside %s: choose a folder that every host can reach", own)
		}
	}
	at.Git = carrier.IsBare(at.Place)
	return at, nil
}

// Set names the mailbox, and makes a first exchange through it.
func (m *Mailbox) Set(ctx context.Context, place string) (Report, error) {
	if err := m.State.Member.Require(); err != nil {
		return Report{}, err
	}
	at, err := m.resolve(place)
	if err != nil {
		return Report{}, err
	}
	if err := m.switchTo(ctx, at); err != nil {
		return Report{}, err
	}
	return m.Exchange(ctx)
}

func (m *Mailbox) switchTo(ctx context.Context, at state.Mailbox) error {
	unlock, err := m.State.Lock(ctx, state.MailboxLock)
	if err != nil {
		return err
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	if err := m.open(at).Prepare(ctx); err != nil {
		return fmt.Errorf("cannot use the mailbox: %w", err)
	}
	if old := m.config(); old.Place != "" && old != at {
		_ = m.clear(ctx, old) // It may be left because it is gone.
	}
	defer m.wakeAgent(ctx)
	return m.State.Configure(func(config *state.Config) { config.Mailbox = at })
}

// Removal says what is left of a mailbox.
type Removal struct {
	// Place is empty if none was set.
	Place string `json:"place"`
	// Problem says why this host's files are still there.
	Problem string `json:"problem,omitempty"`
}

// Remove stops this host's use of the mailbox, and takes its files out.
func (m *Mailbox) Remove(ctx context.Context) (Removal, error) {
	if err := m.State.Member.RequireKey(); err != nil || !m.IsSet() {
		return Removal{}, err
	}
	unlock, err := m.State.Lock(ctx, state.MailboxLock)
	if err != nil {
		return Removal{}, err
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	removal := Removal{Place: carrier.Shown(m.config().Place), Problem: textOf(m.clear(ctx, m.config()))}
	if err := m.State.Configure(func(config *state.Config) { config.Mailbox = state.Mailbox{} }); err != nil {
		return Removal{}, err
	}
	return removal, os.RemoveAll(m.State.Path(state.MailboxDir))
}

func (m *Mailbox) clear(ctx context.Context, at state.Mailbox) error {
	box := m.open(at)
	if err := box.Fetch(ctx); err != nil {
		return err
	}
	if _, err := box.List(ctx); err != nil {
		return err
	}
	return box.Keep(ctx, m.ownTag(), nil)
}

func (m *Mailbox) ownTag() string { return m.State.Member.Roster().Tag(m.State.Member.Self().ID) }

// wakeAgent has this host's agent, if there is one, read what a command has changed.
func (m *Mailbox) wakeAgent(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, peer.SurveyTimeout)
	defer cancel()
	accepted, _, _ := m.State.Policy.InForce()
	_, _ = m.Peers.OwnAgent().Policy(ctx, accepted)
}

// Exchange reads the letters, judges what they ask, and writes this host's. It syncs nothing.
func (m *Mailbox) Exchange(ctx context.Context) (Report, error) {
	if err := m.State.Member.Require(); err != nil {
		return Report{}, err
	}
	if !m.IsSet() {
		return Report{}, ErrNotSet
	}
	defer m.Progress("")
	m.Progress("Visiting the mailbox")
	m.Collect(ctx)
	judged := m.Answer(ctx)
	m.Post(ctx, PostOptions{})
	report := m.Report()
	report.Judged = judged
	return report, ctx.Err()
}

// visit is one use of the carrier, under the lock.
type visit struct {
	*Mailbox
	box   carrier.Carrier
	files map[carrier.Name]int64
	in    inbox
}

// visit runs work, and keeps what went wrong for the owner. No command fails for its mailbox.
func (m *Mailbox) visit(ctx context.Context, step state.Name, fetches bool, work func(context.Context, *visit) error) {
	if !m.IsSet() || m.State.Member.Require() != nil {
		return
	}
	limited, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	unlock, err := m.State.Lock(limited, state.MailboxLock)
	if err != nil {
		return // Whoever has it is at the same work.
	}
	defer unlock()
	at := m.config()
	if at.Place == "" {
		return
	}
	v := &visit{Mailbox: m, box: m.open(at), in: m.inbox()}
	if fetches {
		err = v.box.Fetch(limited)
	}
	if err == nil {
		v.files, err = v.box.List(limited)
	}
	if err == nil {
		err = work(limited, v)
	}
	if errors.Is(err, carrier.ErrNoFolder) {
		err = fmt.Errorf("%w (mount its drive, or if it was deleted, run `hsync mailbox set` again)", err)
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		state.SaveCache(m.State.Path(step), textOf(err))
	}
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return output.Text(strings.ReplaceAll(err.Error(), "\n", "; "))
}

// Problem says why letters could last not be read or written.
func (m *Mailbox) Problem() string {
	if !m.IsSet() {
		return ""
	}
	reading, writing := m.problemOf(state.MailboxReading), m.problemOf(state.MailboxWriting)
	if reading == "" && writing != "" {
		return "the last try to write there failed: " + writing // Its cause may be gone, but the letters are still to go.
	}
	return reading
}

func (m *Mailbox) problemOf(step state.Name) string {
	problem, _ := state.Load[string](m.State.Path(step)) // The next visit finds it again.
	return problem
}
