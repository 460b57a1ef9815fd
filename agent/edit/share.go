package edit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hsync/agent/internal/change"
	"hsync/agent/internal/state"
	"hsync/agent/internal/workspace"
	"hsync/agent/reports"
	"hsync/checks/harness"
	"hsync/checks/installed"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/internal/realpath"
)

// SharePlan is the edit to hsync.toml that lets values or files travel.
type SharePlan struct {
	*Plan
	Shared []Shared `json:"shared"`
}

// Shared is a setting or a file that would have stayed on this host.
type Shared struct {
	Key  string `json:"key,omitempty"`
	Path string `json:"path,omitempty"`
	// Text is the setting without the value, or why the file stayed.
	Text string `json:"text"`

	shares []portable.Share
}

// PlanShare works out how to let a path, a dotted key or a component's values travel. Applying the plan also puts that
// in force on every host.
func (a *Amender) PlanShare(ctx context.Context, what string) (SharePlan, error) {
	inForce, err := a.State.Policy.Effective()
	if err != nil {
		return SharePlan{}, err
	}
	captured, err := a.Workspace.Capture(inForce, nil)
	if err != nil {
		return SharePlan{}, err
	}
	plan := SharePlan{}
	if path, exists := pathIn(a.State.HarnessDir, what); exists {
		plan.Shared, err = withheldFiles(captured, path)
	} else {
		plan.Shared, err = a.withheldValues(ctx, captured.Rules, what)
	}
	if err != nil {
		return SharePlan{}, err
	}
	var shares []portable.Share
	for _, shared := range plan.Shared {
		shares = append(shares, shared.shares...)
	}
	plan.Shared = reports.OrEmpty(plan.Shared)
	if len(shares) == 0 {
		plan.Plan = a.NewPlan(change.NewSet(a.State.HarnessDir), "")
		return plan, nil
	}
	plan.Plan, err = a.planAmendment("share "+what, func(text []byte) ([]byte, error) { return policy.AddShares(text, shares) })
	return plan, err
}

// pathIn spells a typed path from the harness root.
func pathIn(root, typed string) (path string, exists bool) {
	if inside, err := filepath.Rel(root, typed); err == nil {
		typed = inside
	}
	_, err := os.Stat(filepath.Join(root, typed))
	return realpath.Typed(typed), err == nil
}

func withheldFiles(captured workspace.Capture, path string) (found []Shared, err error) {
	rules := captured.Rules
	info, err := fs.Stat(captured.Files, path)
	if err != nil || portable.CheckPath(path) != nil {
		return nil, fmt.Errorf("%s is not a file or folder inside the harness", path)
	}
	if portable.IsSettings(path) {
		return nil, fmt.Errorf("the values in %s are shared one by one, as in `hsync share env.NAME`", path)
	}
	included := rules
	included.Include = []string{"**"}
	if rules.Place(path, info.IsDir()) == portable.Installed || slices.Contains(installed.In(captured.Files, path), path) {
		return nil, reports.Refusal(path + " cannot be shared: packages and virtual environments are installed on each host, and `hsync doctor` there gives the command")
	}
	if !included.Travels(path, info.IsDir()) {
		return nil, reports.Refusal(path + " cannot be shared: hsync.toml ignores it, or it is of a kind that never travels, such as an env file, a key or a log")
	}
	isListed := true
	err = fs.WalkDir(captured.Files, path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			included.Installed = slices.Concat(included.Installed, installed.In(captured.Files, name))
		}
		if err != nil || entry.IsDir() || !included.Travels(name, false) {
			return err
		}
		isListed = isListed && rules.Travels(name, false)
		data, _ := state.ReadRegular(captured.Files, name) // A sync names what cannot be read.
		if _, why := rules.Convert(name, data); why != "" && len(rules.SharesFor(name, data)) > 0 {
			found = append(found, Shared{Path: name, Text: "was withheld for a " + why, shares: rules.SharesFor(name, data)})
		}
		return nil
	})
	if !isListed {
		found = slices.Insert(found, 0, Shared{Path: path, Text: "was not among the paths that travel", shares: []portable.Share{{Path: path}}})
	}
	return found, err
}

func (a *Amender) withheldValues(ctx context.Context, rules portable.Rules, what string) (found []Shared, err error) {
	inventory, err := a.Workspace.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	settings, settingsErr := state.ReadJSON(filepath.Join(a.State.HarnessDir, portable.SettingsFile))
	clientState, stateErr := state.ReadJSON(a.State.ClientState)
	servers := clientState.Get("mcpServers")
	node := cmp.Or(nodeAt(settings, what), nodeAt(settings, "env."+what), nodeAt(servers, "mcpServers."+strings.TrimPrefix(what, "mcp/")), nodeAt(servers, what))
	for _, hook := range inventory.Hooks {
		if hook.Ref() == what && hook.Scope == harness.UserScope && hook.Parent.Kind == harness.SettingsKind {
			node = hook.Handler
		}
	}
	if node == nil {
		return nil, cmp.Or(settingsErr, stateErr, nothingNamed(what, append(rules.WithheldIn(settings), rules.WithheldIn(servers)...)))
	}
	if rules.IsHostKey(node) {
		return nil, reports.Refusal(what + " is kept by each host for itself: take it out of [[only]] in hsync.toml first")
	}
	for _, value := range rules.WithheldIn(node) {
		found = append(found, Shared{Key: value.Key, Text: value.Shown, shares: value.Shares})
	}
	return found, nil
}

// nodeAt finds a dotted key, whose parts may hold dots themselves.
func nodeAt(root *jsondoc.Node, key string) *jsondoc.Node {
	for n := range root.All() {
		if key != "" && !n.Overridden() && strings.Join(n.Path(), ".") == key {
			return n
		}
	}
	return nil
}

func nothingNamed(what string, withheld []portable.Withheld) error {
	var keys []string
	for _, value := range withheld {
		keys = append(keys, value.Key)
	}
	return fmt.Errorf("this host has no setting or file named %s; the values that stay here are: %s", what, cmp.Or(strings.Join(keys, ", "), "none"))
}
