package state

import (
	"path/filepath"

	"hsync/snapshots"
)

// Name is a file or folder in the state folder. Only this package can make one, so the list below is complete.
type Name struct{ path string }

// What this host is and has chosen.
var (
	ConfigFile   = Name{"host.json"}
	PolicyFile   = Name{"policy.cbor"}
	FleetDir     = Name{"fleet"}
	PrivateMarks = Name{"private.cbor"}
	ServiceDir   = Name{"service"}
)

// History, and what goes with it.
var (
	StoreDir       = Name{"store"}
	PendingEffects = Name{"pending.cbor"}
	LocalArchives  = Name{"archive"}
	Unverified     = Name{"unverified.cbor"}
	Purged         = Name{"purged.cbor"}
	Pruned         = Name{"pruned.cbor"}
)

// What hosts tell each other. The index lies outside the records' folder, so that the loss of that shows.
var (
	Digests     = Name{"digests"}
	Records     = Name{"records"}
	RecordIndex = Name{"record-index.cbor"}
	UsageLedger = Name{"usage/ledger.cbor"}
	PeersUsage  = Name{"usage/hosts"}
)

// The gate.
var (
	GateLog     = Name{"gates.log"}
	LastGate    = Name{"last-gate.cbor"}
	Receipts    = Name{"receipts"}
	Baseline    = Name{"baseline.cbor"}
	PassedHooks = Name{"hooks.cbor"}
	Guards      = Name{"guards.cbor"}
)

// Sync.
var (
	SyncDir         = Name{"sync"}
	SyncPosition    = Name{"sync/state.cbor"}
	MemoryPositions = Name{"sync/memory"}
	Offers          = Name{"sync/offers"}
	SyncPolicy      = Name{"sync/policy.cbor"}
	SyncWaiting     = Name{"sync/waiting.cbor"}
	GitState        = Name{"sync/git.cbor"}
	PullWarnings    = Name{"sync/pull.cbor"}
	LastCommit      = Name{"sync/commit.cbor"}
	Installs        = Name{"sync/installs.cbor"}
	Imports         = Name{"sync/imports.cbor"}
	executeBits     = Name{"sync/modes.cbor"}
)

// The mailbox. Losing any of it costs only letters that are read or written again.
var (
	MailboxDir     = Name{"mailbox"}
	Inbox          = Name{"mailbox/in.cbor"}
	Outboxes       = Name{"mailbox/out.cbor"}
	AskedGates     = Name{"mailbox/asked.cbor"}
	MailboxOffered = Name{"mailbox/offered.cbor"}
	MailboxReplies = Name{"mailbox/replies"}
	MailboxReading = Name{"mailbox/reading.cbor"}
	MailboxWriting = Name{"mailbox/writing.cbor"}
	MailboxMirror  = Name{"mailbox/git"}
)

// The running agent.
var (
	HealthNote = Name{"health.json"}
	AgentLog   = Name{"logs/agent.log"}
)

// Caches, which may be deleted at any time.
var (
	CacheDir     = Name{"cache"}
	ProgramCache = Name{"cache/programs"}
	LiveCache    = Name{"cache/live"}
	ClientCache  = Name{"cache/client"}
	SessionMemos = Name{"cache/sessions"}
	Landings     = Name{"cache/landings.cbor"}
	LastClient   = Name{"cache/last-client.cbor"}
)

// Lock is a file that one process at a time can lock.
type Lock Name

// The locks. Whoever needs several takes them in this order.
var (
	// MailboxLock is held while letters are read or written.
	MailboxLock = Lock{"mailbox.lock"}
	// ClientLock keeps two syncs from giving the client commands at once.
	ClientLock = Lock{"client.lock"}
	PurgeLock  = Lock{"purge.lock"}
	// PlanLock keeps other commands from applying a plan or pruning.
	PlanLock = Lock{"pending.lock"}
	// HistoryLock keeps every other hsync from recording or pruning. Whoever stores objects and then names them keeps
	// it throughout.
	HistoryLock = Lock{"history.lock"}
)

// The locks of single files.
var (
	SyncLock        = Lock{"sync.lock"}
	DigestsLock     = Lock{"digests.lock"}
	RecordIndexLock = Lock{"record-index.lock"}
	GuardsLock      = Lock{"guards.lock"}
	UsageLock       = Lock{"usage/lock"}
	InstallsLock    = Lock{"installs.lock"}
	AskedLock       = Lock{"asked.lock"}
	policyLock      = Lock{"policy.lock"}
)

// In places the name in a state folder. With more names, it is a folder that holds them.
func (n Name) In(stateDir string, more ...string) string {
	return filepath.Join(stateDir, n.path, filepath.Join(more...))
}

// Path places a name in this state folder.
func (s *State) Path(name Name, more ...string) string { return name.In(s.Dir, more...) }

// CachePath names a cache about a folder.
func (s *State) CachePath(dir, kind string) string { return s.Path(CacheDir, cacheName(dir, kind)) }

func cacheName(dir, kind string) string { return snapshots.Sum([]byte(dir)).Short() + "." + kind }
