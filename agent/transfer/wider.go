package transfer

import (
	"fmt"
	"slices"
	"strings"

	"hsync/agent/internal/workspace"
	"hsync/checks/policy"
	"hsync/diffing/reconcile"
)

// widerPolicy stands where the id of a check would, for what an export's hsync.toml may not decide by itself.
const (
	widerPolicy = "policy.wider"
	acceptIt    = "If that is meant, add --accept-policy. It is needed once."
)

// confinedTo takes out of a policy from a file what would let an import write or run more than this machine's own does,
// and says what that was.
func confinedTo(own, next *policy.Policy) (confined *policy.Policy, wider []string) {
	within := func(allowed, wanted []string, format string) (kept []string) {
		for _, item := range wanted {
			if slices.Contains(allowed, item) {
				kept = append(kept, item)
			} else {
				wider = append(wider, fmt.Sprintf(format, item))
			}
		}
		return kept
	}
	rules := *next
	rules.Include = within(own.Include, next.Include, "%.120q be written")
	rules.Live.Allow = within(own.Live.Allow, next.Live.Allow, "%.120q run without confinement")
	rules.Live.MCP = within(own.Live.MCP, next.Live.MCP, "%.120q be started or contacted")
	return &rules, wider
}

// newlyExempt lists the hooks that this machine has and tries, and that the export's policy would keep from being tried.
func (j *judging) newlyExempt() (refs []string) {
	if j.ownLive == nil || slices.Equal(j.ownLive.Exempt, j.rules.Live.Exempt) {
		return nil
	}
	for ref := range j.now.HookKeys() {
		if j.rules.Live.Exempts(ref) && !j.ownLive.Exempts(ref) {
			refs = append(refs, ref)
		}
	}
	slices.Sort(refs)
	return refs
}

func (j *judging) objectionToPolicy(exempted []string) reconcile.Objection {
	ways := slices.Clone(j.unaccepted)
	for _, ref := range exempted {
		ways = append(ways, fmt.Sprintf("%.120q change without being tried", ref))
	}
	return reconcile.Objection{
		Host: thisMachine, ID: widerPolicy, Check: widerPolicy, Path: policy.FileName,
		Why: "It would let " + strings.Join(ways, ", and ") + ".", Next: acceptIt,
	}
}

// changedUnseen holds changes to those hooks. They are not run, since the owner may have a reason for that.
func (j *judging) changedUnseen(exam workspace.Exam, exempted []string) (objections []reconcile.Objection) {
	if len(exempted) == 0 {
		return nil
	}
	before, after := j.now.HookKeys(), exam.HookKeys()
	for _, ref := range exempted {
		if before[ref] != after[ref] {
			objections = append(objections, reconcile.Objection{
				Host: thisMachine, ID: ref, Check: widerPolicy, Component: ref,
				Why: "It has changed, and the export's hsync.toml keeps it from being tried.", Next: acceptIt,
			})
		}
	}
	return objections
}
