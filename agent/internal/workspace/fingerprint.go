package workspace

import (
	"cmp"
	"os"
	"slices"

	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/snapshots"
	"hsync/snapshots/store"
)

// Fingerprint sums the capture up.
func (c Capture) Fingerprint() reports.Fingerprint {
	fingerprint := reports.Fingerprint{Tree: c.ID}
	for path, entry := range c.Tree.Unknown() {
		fingerprint.Unknown = append(fingerprint.Unknown, reports.UnknownPath{Path: path, Reason: entry.Unknown})
	}
	slices.SortFunc(fingerprint.Unknown, func(a, b reports.UnknownPath) int { return cmp.Compare(a.Path, b.Path) })
	fingerprint.Files = c.Tree.Len() - len(fingerprint.Unknown)
	return fingerprint
}

// knownFingerprint stands for as long as the stamps sum up the same under the same rules.
type knownFingerprint struct {
	Fingerprint  reports.Fingerprint `cbor:"fingerprint"`
	StampSum     uint64              `cbor:"stamps"`
	Rules        snapshots.ID        `cbor:"rules"`
	Needed       dependencies        `cbor:"needed"`
	Surroundings snapshots.ID        `cbor:"surroundings"`
	Scope        string              `cbor:"scope"`
}

func hashRules(rules portable.Rules) snapshots.ID {
	return wire.Hash([]any{state.Version(), rules.Key(), rules})
}

// Fingerprint is that of this host's harness. While no file has been touched, it builds no tree.
func (w *Workspace) Fingerprint(policy *policy.Policy) (reports.Fingerprint, error) {
	cache, rules := w.State.CachePath(w.State.HarnessDir, "fingerprint"), w.ownRules(policy)
	known, _ := state.Load[knownFingerprint](cache) // A damaged cache is an empty one.
	rules.Reached, rules.Installed = known.Needed.Reached, known.Needed.Environments.Paths
	if known.StampSum != 0 && known.Rules == hashRules(rules) && known.Scope == w.State.Policy.OwnScope(policy).Key() &&
		known.Surroundings == known.Needed.surroundings(os.DirFS(w.State.HarnessDir), w.entries()) {
		if stamps, err := store.SumStamps(w.State.HarnessDir, rules.Travels); err == nil && stamps == known.StampSum {
			return known.Fingerprint, nil
		}
	}
	captured, err := w.Capture(policy, nil)
	if err != nil {
		return reports.Fingerprint{}, err
	}
	known = knownFingerprint{captured.Fingerprint(), captured.StampSum, hashRules(captured.Rules), captured.needed, captured.surroundings, captured.Scope.Key()}
	state.SaveCache(cache, known)
	return known.Fingerprint, nil
}
