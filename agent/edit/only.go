package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hsync/agent/internal/syncing"
	"hsync/agent/reports"
	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/internal/textual"
	"hsync/parity"
)

// OnlyPlan is the edit to hsync.toml that says where something belongs.
type OnlyPlan struct {
	*Plan
	// Where is the audience in words.
	Where string `json:"where"`
	// Components and Paths are as hsync.toml names them.
	Components []string `json:"components"`
	Paths      []string `json:"paths"`
	// Shared lists the scripts of its hooks that stay where they are, since something else uses them too.
	Shared []string `json:"shared,omitempty"`
	// Leaves and Reaches list the hosts that the next sync takes it from, and brings it to.
	Leaves  []string `json:"leaves"`
	Reaches []string `json:"reaches"`
}

// PlanOnly works out how to give a component, a pattern of them or a path to some hosts alone, or with the zero
// audience to all. Applying the plan also puts that in force on every host.
func (a *Amender) PlanOnly(ctx context.Context, what string, audience policy.Audience) (OnlyPlan, error) {
	s, err := a.selectionOf(ctx, what, audience)
	if err != nil {
		return OnlyPlan{}, err
	}
	amended, err := s.amend(s.text)
	if err != nil {
		return OnlyPlan{}, err
	}
	next, err := policy.Parse(amended)
	if err = cmp.Or(err, s.requireNoRival(next), s.requireHandover(what), a.requireInstalledHandover(ctx, s, what)); err != nil {
		return OnlyPlan{}, err
	}
	if err := a.requireLatest(ctx, s, what); err != nil {
		return OnlyPlan{}, err
	}
	plan := OnlyPlan{Where: s.audience.String(), Components: s.named(policy.Components), Paths: s.named(policy.Paths), Shared: s.shared}
	plan.Leaves, plan.Reaches = s.hostsMoved(s.rules, next), s.hostsMoved(next, s.rules)
	if plan.Plan, err = a.planAmendment("only "+what+" on "+plan.Where, s.amend); err != nil {
		return OnlyPlan{}, err
	}
	return plan, a.warnOf(plan.Plan, s, next)
}

func (a *Amender) selectionOf(ctx context.Context, what string, audience policy.Audience) (*selection, error) {
	s := &selection{root: a.State.HarnessDir, audience: audience.Normal()}
	inForce, err := a.State.Policy.Effective()
	if err != nil {
		return nil, err
	}
	if s.fleetView, err = a.viewFleet(ctx, inForce); err != nil {
		return nil, err
	}
	if s.text, err = a.State.Policy.WorkingText(); err != nil {
		return nil, err
	}
	s.rules = s.own.Scope.Pending
	if err := cmp.Or(s.requireKnownHosts(), s.choose(what)); err != nil {
		return nil, err
	}
	if err := s.addNamed(a.Workspace); err != nil {
		return nil, err
	}
	items := s.items()
	s.files = slices.DeleteFunc(s.paths(), func(file string) bool {
		return !slices.ContainsFunc(items, func(item policy.Item) bool { return item.List == policy.Paths && item.List.Covers(item.Name, file) })
	})
	return s, nil
}

func (s *selection) requireKnownHosts() error {
	var names []string
	for _, host := range s.hosts {
		names = append(names, strings.ToLower(host.Name))
	}
	for _, typed := range slices.Concat(s.audience.Hosts, s.audience.Except) {
		switch nearest := textual.Nearest(typed, names); {
		case slices.Contains(s.audience.Hosts, typed) && slices.Contains(s.audience.Except, typed):
			return fmt.Errorf("%s is given to both --host and --except", typed)
		case slices.Contains(names, typed):
		case nearest != "":
			return fmt.Errorf("no host is called %q: did you mean %s?", typed, nearest)
		default:
			return fmt.Errorf("no host is called %q: the hosts are %s", typed, strings.Join(names, ", "))
		}
	}
	return nil
}

func (s *selection) items() []policy.Item { return slices.Concat(s.groups...) }

func (s *selection) named(list policy.List) []string {
	names := []string{}
	for _, item := range s.items() {
		if name := strings.TrimSuffix(item.Name, "**"); item.List == list && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// amend places the items in a policy file, in the place of whatever it said of them.
func (s *selection) amend(text []byte) ([]byte, error) {
	rules, err := policy.Parse(text)
	if err != nil {
		return nil, err
	}
	var dropped []policy.Placement
	for _, placed := range rules.Placements() {
		if s.supersedes(placed) {
			dropped = append(dropped, policy.Placement{List: placed.List, Item: placed.Item})
		}
	}
	if text, err = policy.Place(text, dropped); err != nil {
		return nil, err
	}
	for _, group := range s.groups {
		var placements []policy.Placement
		for _, item := range group {
			placements = append(placements, policy.Placement{List: item.List, Item: item.Name, Audience: s.audience})
		}
		if text, err = policy.Place(text, placements); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// supersedes reports an earlier placement that would contradict the new ones.
func (s *selection) supersedes(placed policy.Placement) bool {
	switch {
	case slices.Contains(s.items(), policy.Item{List: placed.List, Name: placed.Item}):
		return false
	case placed.List == policy.Paths && slices.Contains(s.shared, placed.Item):
		return placed.Narrows(s.audience)
	case placed.List == policy.Components:
		for _, hook := range s.hooks {
			if slices.Contains(policy.NamesOfPiece(hook), placed.Item) {
				return true
			}
		}
	}
	// Taking a folder from one host must not give more hosts what is kept from them inside it.
	return slices.ContainsFunc(s.items(), func(item policy.Item) bool {
		within := item.List == placed.List && item.List.Covers(item.Name, placed.Item)
		return within && (!s.onlyExcepts() || item.List.Covers(placed.Item, item.Name))
	})
}

func (s *selection) onlyExcepts() bool {
	return len(s.audience.Except) > 0 && len(s.audience.Hosts)+len(s.audience.Systems) == 0
}

// audiences says where a policy has each of the selected things.
func (s *selection) audiences(rules *policy.Policy) (audiences []policy.Audience) {
	for _, item := range s.items() {
		audiences = append(audiences, rules.AudienceOfItem(item))
	}
	for _, file := range s.files {
		audiences = append(audiences, rules.AudienceOf(file))
	}
	for _, hook := range s.hooks {
		audiences = append(audiences, rules.AudienceOfPiece(hook))
	}
	return audiences
}

// requireNoRival refuses where a wider pattern would make the things belong elsewhere than was asked.
func (s *selection) requireNoRival(next *policy.Policy) error {
	for _, got := range s.audiences(next) {
		if !s.audience.Narrows(got) && (s.onlyExcepts() || !got.Narrows(s.audience)) {
			continue
		}
		rival := "another pattern"
		for _, placed := range next.Placements() {
			isWider := func(item policy.Item) bool {
				return item.List == placed.List && item.Name != placed.Item && item.List.Covers(placed.Item, item.Name)
			}
			if slices.ContainsFunc(s.items(), isWider) {
				rival = strings.TrimSuffix(placed.Item, "**")
			}
		}
		return reports.Refusal(fmt.Sprintf("it would belong on %s, since %s in hsync.toml covers it too: place that instead, or narrow it by hand", got, rival))
	}
	return nil
}

// requireHandover refuses a move between hosts of which none has the thing both before and after. Nothing travels
// from a host where it does not belong, so it would never arrive.
func (s *selection) requireHandover(what string) error {
	isInstalled := func(item policy.Item) bool {
		return item.List == policy.Components && !strings.HasPrefix(item.Name, harness.HookKind.Ref(""))
	}
	if s.unmatched || slices.ContainsFunc(s.items(), isInstalled) && len(s.named(policy.Paths)) == 0 {
		return nil
	}
	for _, before := range s.audiences(s.rules) {
		holders, takers := s.hostsIn(before), s.hostsIn(s.audience)
		stays := func(host string) bool { return slices.Contains(takers, host) }
		if len(holders) > 0 && len(takers) > 0 && !slices.ContainsFunc(holders, stays) {
			return reports.Refusal(fmt.Sprintf("%s is on %s alone, and must reach %s first: run `hsync only %s --host %s --host %s` and `hsync sync`, and then this again",
				what, before, takers[0], what, holders[0], takers[0]))
		}
	}
	return nil
}

func (s *selection) hostsIn(audience policy.Audience) (names []string) {
	for _, host := range s.hosts {
		if audience.Includes(host.Name, host.Facts.OS) {
			names = append(names, host.Name)
		}
	}
	return names
}

// hostsMoved lists those where one policy has any of the things that another does not.
func (s *selection) hostsMoved(from, to *policy.Policy) []string {
	moved, before, after := []string{}, s.audiences(from), s.audiences(to)
	for _, host := range s.hosts {
		for i := range before {
			if isLeft(host, before[i], after[i]) && !slices.Contains(moved, host.Name) {
				moved = append(moved, host.Name)
			}
		}
	}
	return moved
}

// isLeft says nothing of a host whose system is not known, where that matters.
func isLeft(host parity.Host, before, after policy.Audience) bool {
	isKnown := host.Facts.OS != "" || len(before.Systems)+len(after.Systems) == 0
	return isKnown && before.Includes(host.Name, host.Facts.OS) && !after.Includes(host.Name, host.Facts.OS)
}

func (a *Amender) warnOf(plan *Plan, s *selection, next *policy.Policy) error {
	if s.unmatched {
		plan.Warn("No host is known to have such a file yet.")
	}
	if len(s.hosts) == 1 {
		return nil
	}
	if len(s.hostsIn(s.audience)) == 0 && !slices.ContainsFunc(s.hosts, func(host parity.Host) bool { return host.Facts.OS == "" }) {
		plan.Warn("No host is among those. It is withdrawn from none until one has it.")
	}
	if left := s.unseenNamed(); len(left) > 0 {
		plan.Warn("This host cannot read what it names. If it needs %s, place that too, or run this on a host that has it.", strings.Join(left, " or "))
	}
	edited, err := syncing.NewLedger(a.Workspace).Stranded(s.own, next)
	if len(edited) > 0 {
		plan.Warn("No other host has %s as it is here, so it will stay here and not travel. To hand it over, run `hsync sync` before this, or make it on a host where it belongs.", slices.Min(edited))
	}
	return err
}
