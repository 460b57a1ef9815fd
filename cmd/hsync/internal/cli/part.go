package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"hsync/checks/facts"
	"hsync/checks/policy"
	"hsync/cmd/hsync/internal/render"
)

func partCommands() []*cli.Command {
	return []*cli.Command{{
		Name:        "only",
		Usage:       "say on which hosts a component, a pattern of them or a path belongs",
		ArgsUsage:   "KIND/NAME|PATH",
		Description: "Example: hsync only hook/notify --os macos",
		Flags: append(consentFlags(),
			&cli.StringSliceFlag{Name: "host", Usage: "it belongs on this `HOST`"},
			&cli.StringSliceFlag{Name: "os", Usage: "it belongs on every host of this `SYSTEM`"},
			&cli.StringSliceFlag{Name: "except", Usage: "it does not belong on this `HOST`"},
			toggle("everywhere", "it belongs on every host again"),
		),
		Action: action(1, 1, only),
	}, {
		Name:        "override",
		Usage:       "keep this host's own value for a setting that the others go on sharing",
		ArgsUsage:   "KEY",
		Description: "Example: hsync override model",
		Flags:       append(consentFlags(), toggle("remove", "take the shared value again, with the next sync")),
		Action:      action(1, 1, override),
	}}
}

func only(s session) error {
	audience := policy.Audience{Hosts: s.listed("host"), Except: s.listed("except")}
	for _, name := range s.listed("os") {
		system, err := facts.ParseOS(strings.ToLower(name))
		if err != nil {
			return misuse(s.Context, "--os: %v", err)
		}
		audience.Systems = append(audience.Systems, system)
	}
	if audience.IsEveryone() != s.Bool("everywhere") {
		return misuse(s.Context, "say where it belongs with --host, --os or --except, or else give --everywhere")
	}
	plan, err := s.host.Amender.PlanOnly(s.ctx(), s.Args().First(), audience)
	return carryOut(s, plan.Plan, plan, err, render.Placing)
}

// listed gives the values of a flag that may be repeated, and may have several with commas between.
func (s session) listed(flag string) (values []string) {
	for _, given := range s.StringSlice(flag) {
		for value := range strings.SplitSeq(given, ",") {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func override(s session) error {
	plan, err := s.host.Amender.PlanOverride(s.Args().First(), s.Bool("remove"))
	return carryOut(s, plan.Plan, plan, err, render.Overriding)
}
