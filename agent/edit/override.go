package edit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/state"
	"hsync/agent/internal/syncing"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/internal/textual"
)

// OverridePlan is the edit to hsync.toml by which this host keeps its own value for a key, or stops doing so.
type OverridePlan struct {
	*Plan
	Host    string `json:"host"`
	Key     string `json:"key"`
	Removed bool   `json:"removed,omitempty"`
}

// PlanOverride works that out for a dotted key of settings. Applying the plan also puts it in force on every host.
func (a *Amender) PlanOverride(key string, remove bool) (OverridePlan, error) {
	if err := a.State.Member.Require(); err != nil {
		return OverridePlan{}, err
	}
	rules, rulesErr := a.State.Policy.Working()
	settings, settingsErr := state.ReadJSON(filepath.Join(a.State.HarnessDir, portable.SettingsFile))
	if err := cmp.Or(rulesErr, settingsErr); err != nil {
		return OverridePlan{}, err
	}
	plan := OverridePlan{Host: a.State.Member.Name(), Key: key, Removed: remove}
	placement, why := policy.Placement{List: policy.Overrides, Item: policy.OverrideOf(plan.Host, key)}, "override "+key+" --remove"
	var err error
	if remove {
		err = requireOverridden(key, slices.Concat(rules.Overrides(plan.Host), a.State.Policy.Lenient().Overrides(plan.Host)))
	} else {
		placement.Hosts, why = []string{plan.Host}, "override "+key
		err = requireKey(key, settings, rules)
	}
	if err != nil {
		return OverridePlan{}, err
	}
	plan.Plan, err = a.planAmendment(why, func(text []byte) ([]byte, error) { return policy.Place(text, []policy.Placement{placement}) })
	switch {
	case err != nil:
	case remove: // No sync may have seen the override, and the value that it kept must still not read as an edit.
		follow := syncing.NewLedger(a.Workspace).Follow
		plan.Before, plan.After = follow, follow
	case nodeAt(settings, key) == nil:
		plan.Warn("%s does not set %s here.%s", portable.SettingsFile, key, likelyKey(key, settings))
	}
	return plan, err
}

func requireOverridden(key string, overridden []string) error {
	if slices.Contains(overridden, key) {
		return nil
	}
	slices.Sort(overridden)
	return fmt.Errorf("this host does not override %s; it overrides %s", key, cmp.Or(strings.Join(slices.Compact(overridden), ", "), "nothing"))
}

func requireKey(key string, settings *jsondoc.Node, rules *policy.Policy) error {
	parts := strings.Split(key, ".")
	if slices.Contains(parts, "") || strings.ContainsAny(key, "\n\t=*[") || strings.TrimSpace(key) != key {
		return fmt.Errorf("%q is not a key of settings, such as model or env.EDITOR", key)
	}
	for i := range parts {
		above := strings.Join(parts[:i+1], ".")
		if slices.Contains(rules.HostKeys(), above) {
			return fmt.Errorf("every host keeps its own %s already, by [[only]] in hsync.toml", above)
		}
		if n := nodeAt(settings, above); above != key && n != nil && n.Kind() != jsondoc.Object {
			return fmt.Errorf("%s has no keys of its own: override it as a whole", above)
		}
	}
	return nil
}

func likelyKey(typed string, settings *jsondoc.Node) string {
	var keys []string
	for n := range settings.All() {
		if n.Parent().Kind() == jsondoc.Object {
			keys = append(keys, strings.Join(n.Path(), "."))
		}
	}
	if nearest := cmp.Or(textual.Nearest(typed, keys), textual.Nearest("env."+typed, keys)); nearest != "" {
		return " Did you mean " + nearest + "?"
	}
	return ""
}
