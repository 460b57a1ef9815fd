package intent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"hsync/agent/internal/wire"
	"hsync/diffing/reconcile"
)

// Step is what stands between a host and the others, for one component.
type Step struct {
	wire.InstallStep
	// Trouble is what came of the last try, if there was one.
	Trouble wire.Trouble
	// Sides has the revisions in dispute, or the doubtful removal.
	Sides []Side
	// Lone is set for what settings ask for and no host has.
	Lone bool
}

// Side is a revision, and the hosts that hold it.
type Side struct {
	Hosts    []string
	Revision wire.Revision
}

// Named is Hosts, for a side that may be of a host which is away.
func (s Side) Named() []string {
	if len(s.Hosts) == 0 {
		return []string{"another host"}
	}
	return s.Hosts
}

func keyOf(step wire.InstallStep) uint64 {
	return sumOf(step.Component, step.Action, step.Want.Definition.Sum, step.Version)
}

// ForClient reports a step that needs no word from the owner.
func (s Step) ForClient() bool { return s.Action != wire.Resolve && s.Action != wire.Confirm }

// Untried reports a step for the client that has not failed.
func (s Step) Untried() bool { return s.ForClient() && s.Trouble.Why == "" }

// Steps lists what a host has to do, in the order to do it in.
func (f Fleet) Steps(host Host) (steps []Step) {
	if host.Role == reconcile.SendOnly || host.Unreadable != "" {
		return nil
	}
	for _, ref := range f.components() {
		step := f.step(host, ref)
		if step.Action == "" {
			continue
		}
		step.Component, step.Had = ref, host.Held[ref].Seen
		if trouble := host.Troubles[ref]; trouble.Step == keyOf(step.InstallStep) {
			step.Trouble = trouble
		}
		steps = append(steps, step)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(turnOf(a), turnOf(b)) })
	return steps
}

// turnOf puts a marketplace before its plugins, and on the way out after them.
func turnOf(step Step) int {
	kind, _ := split(step.Component)
	if step.Action == wire.Remove {
		return slices.Index([]string{pluginKind, marketKind, serverKind}, kind) - 3
	}
	return slices.Index([]string{marketKind, pluginKind, serverKind}, kind)
}

func stepTo(action wire.InstallAction, want wire.Revision) Step {
	return Step{InstallStep: wire.InstallStep{Action: action, Want: want}}
}

func (f Fleet) step(host Host, ref string) Step {
	switch kind, _ := split(ref); kind {
	case serverKind:
		return f.byHistory(host, ref)
	case pluginKind:
		return f.pluginStep(host, ref)
	case marketKind:
		return f.marketStep(host, ref)
	}
	return Step{}
}

// byHistory gives the step from what a host holds to the latest revision.
func (f Fleet) byHistory(host Host, ref string) Step {
	own, heads := f.revisionOf(host, ref), f.heads(ref)
	if !f.isFor(host, ref) {
		// It goes only once a host where it belongs has the same.
		if present(own) && len(f.holders(ref, own.Definition)) > 0 {
			return stepTo(wire.Remove, wire.Revision{})
		}
		return Step{}
	}
	// The edits of a host that sends nothing are among no heads, and are never overwritten.
	if own.ID != 0 && !f.sends(host, ref) {
		heads = latest(append(heads, own))
	}
	if len(heads) == 0 {
		return Step{}
	}
	switch want := heads[0]; {
	case len(heads) > 1:
		return f.forOwner(wire.Resolve, ref, heads)
	case alike(want, own) && !host.Held[ref].Incomplete:
		return Step{}
	case want.Doubtful && !f.AllowDeletes:
		return f.forOwner(wire.Confirm, ref, heads)
	case !present(want):
		return stepTo(wire.Remove, want)
	case !present(own):
		return stepTo(wire.Add, want)
	default:
		return stepTo(wire.Replace, want)
	}
}

func (f Fleet) forOwner(action wire.InstallAction, ref string, heads []wire.Revision) Step {
	step := stepTo(action, wire.Revision{})
	for _, head := range heads {
		step.Sides = append(step.Sides, Side{Hosts: f.holders(ref, head.Definition), Revision: head})
	}
	return step
}

// pluginStep goes by the host's settings, which a sync has merged already. History says only whether one that they do not
// list was uninstalled elsewhere.
func (f Fleet) pluginStep(host Host, ref string) Step {
	enabled, isListed := host.Enabled[ref]
	own := host.Held[ref]
	switch {
	case !isListed:
		if step := f.byHistory(host, ref); step.Action == wire.Remove {
			return step
		}
		return Step{}
	case !enabled || !f.isFor(host, ref):
		return Step{}
	case !present(own.Revision):
		step := stepTo(wire.Add, wire.Revision{})
		step.Lone = len(f.holders(ref, installed)) == 0
		return step
	}
	newest := own
	for _, other := range f.Hosts {
		if f.sends(other, ref) && isNewer(other.Held[ref], newest) {
			newest = other.Held[ref]
		}
	}
	if newest.Version == own.Version {
		return Step{}
	}
	step := stepTo(wire.Update, wire.Revision{})
	step.Version = newest.Version
	return step
}

// isNewer compares releases by number, and commits by when they were installed.
func isNewer(a, b wire.Holding) bool {
	if a.Version == "" || b.Version == "" || a.Version == b.Version {
		return false
	}
	if x, y := release(a.Version), release(b.Version); x != nil && y != nil {
		return x.GreaterThan(y)
	}
	return a.Updated.After(b.Updated)
}

// release is nil for a commit, even one that has only digits.
func release(text string) *version.Version {
	if !strings.Contains(text, ".") {
		return nil
	}
	parsed, _ := version.NewVersion(text)
	return parsed
}

// official is in no settings file, as the client adds it by itself, though only in an interactive session.
const official = "claude-plugins-official"

// marketStep gives a host the marketplaces that its settings declare or its plugins come from. Others may be a project's.
func (f Fleet) marketStep(host Host, ref string) Step {
	declared, isDeclared := host.Declared[ref]
	own, step := host.Held[ref], f.byHistory(host, ref)
	needed, keepsPlugins := false, own.InUse
	for _, plugin := range union(sortedKeys(host.Enabled), sortedKeys(host.Held)) {
		if kind, _ := split(plugin); kind == pluginKind && marketOf(plugin) == ref {
			needed = needed || host.Enabled[plugin] && f.isFor(host, plugin)
			keepsPlugins = keepsPlugins || present(host.Held[plugin].Revision) && f.pluginStep(host, plugin).Action != wire.Remove
		}
	}
	// A client may record a source otherwise than settings spell it, so a declaration counts once one has recorded it so.
	confirmed := isDeclared && len(f.holders(ref, declared)) > 0
	switch has := present(own.Revision); {
	case !has && (needed || confirmed && f.isFor(host, ref)):
		step = stepTo(wire.Add, wire.Revision{Definition: f.sourceOf(host, ref)})
		step.Lone = !slices.ContainsFunc(f.heads(ref), present)
		return step
	case has && confirmed && declared.Sum != own.Revision.Definition.Sum:
		return stepTo(wire.Replace, wire.Revision{Definition: declared})
	case !has || isDeclared:
		return Step{}
	case needed && step.Action != wire.Remove, !needed && !keepsPlugins && step.Action == wire.Remove:
		return step
	}
	return Step{}
}

func (f Fleet) sourceOf(host Host, ref string) wire.Definition {
	if declared, isDeclared := host.Declared[ref]; isDeclared {
		return declared
	}
	for _, head := range slices.Backward(f.heads(ref)) {
		if present(head) {
			return head.Definition
		}
	}
	if _, name := split(ref); name == official {
		return definitionOf(object{"source": "github", "repo": "anthropics/" + official})
	}
	return wire.Definition{}
}
