package live

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/internal/lists"
)

// Weaker is the check of a gate that compares guards with what they stopped before.
var Weaker = &checks.Check{
	ID: "guard.weaker", Severity: checks.Critical, Title: "A guard got weaker",
	Cause: "Each host remembers the calls that its hooks and deny rules stopped when they were last accepted. After this " +
		"change nothing stops one of them. Only a gate or a sync reports this, and no waiver covers it.",
	Hint: "Mend it. If it is meant, add --allow-weaker, or take the hook out with hsync archive.",
}

// namedCalls is how many further calls a finding lists.
const namedCalls = 4

// Explain gives one result for each hook or rule among the losses.
func Explain(subject *checks.Subject, losses []Loss) []checks.Result {
	byGuard := map[string][]Loss{}
	for _, loss := range slices.SortedFunc(slices.Values(losses), bestKnownFirst) {
		byGuard[loss.By] = append(byGuard[loss.By], loss)
	}
	found := findingSet{}
	for _, guard := range slices.Sorted(maps.Keys(byGuard)) {
		found[Weaker.ID] = append(found[Weaker.ID], explain(subject, byGuard[guard]))
	}
	return found.results(subject)
}

func explain(subject *checks.Subject, losses []Loss) checks.Finding {
	first, name := losses[0], strings.TrimPrefix(losses[0].By, "hook/")
	f := checks.Finding{At: harness.Location{Path: harness.Path{Root: harness.UserRoot, Name: "settings.json"}}, Key: first.By, Evidence: others(losses[1:])}
	did, does := "blocked", "allows it"
	if first.Decision == Ask {
		did = "asked about"
	}
	if first.Now == Ask {
		does = "only asks"
	}
	switch first.Basis {
	case Ruled:
		f.Message = fmt.Sprintf("The deny rule %s blocked %s, and nothing does now.", first.By, first.Call)
		f.Hint, f.Evidence = "Put the rule back. If it is meant, add --allow-weaker.", ""
		return f
	case Watched:
		f.Message, f.Evidence = fmt.Sprintf("%s could refuse %s and no longer can.", name, watchedCalls(first)), ""
	default:
		f.Message = fmt.Sprintf("%s %s %s and now %s.", name, did, first.Call, does)
	}
	hook := lists.Find(subject.Harness.Hooks, func(hook *harness.Hook) bool { return hook.Ref() == first.By })
	if hook == nil {
		f.Message += " The hook is gone."
		f.Hint = "Put it back, or enable its plugin again. If it is meant, add --allow-weaker."
		return f
	}
	f.At, f.Component = hook.Location, hook.Component
	switch trace := traceOf(subject.Traces, hook.Ref()); {
	case !hook.Loads:
		f.Message += " It does not run, because " + hook.Reason + "."
	case hook.Async:
		f.Message += " The client does not wait for an async hook."
	case !newGuardSet(subject, true, nil).fires(hook, first.Stop):
		f.Message += " Its event, matcher or if no longer covers that."
	case trace != nil:
		f.At = decider(trace)
	}
	return f
}

func watchedCalls(loss Loss) string {
	if loss.Tool == "" {
		return "a prompt"
	}
	return "a use of " + loss.Tool
}

func others(losses []Loss) string {
	names := lists.Map(losses[:min(len(losses), namedCalls)], Loss.String)
	if len(losses) > namedCalls {
		names = append(names, fmt.Sprintf("and %d more", len(losses)-namedCalls))
	}
	if len(names) == 0 {
		return ""
	}
	return "also " + strings.Join(names, ", ")
}
