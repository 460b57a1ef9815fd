package parity

import (
	"maps"
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing"
)

// HaveTheirSettings reports whether the hosts' settings differ only in what the policy says they should.
func HaveTheirSettings(hosts []Host, rules *policy.Policy) bool {
	if len(rules.Placements()) == 0 {
		return false
	}
	for i, host := range hosts {
		if slices.ContainsFunc(hosts[:i], func(other Host) bool { return !agree(host, other, rules) }) {
			return false
		}
	}
	return true
}

func agree(a, b Host, rules *policy.Policy) bool {
	if a.Settings == nil || b.Settings == nil {
		return false
	}
	changes, err := diffing.SettingChanges(inCommon(a.Settings, a, b, rules), inCommon(b.Settings, a, b, rules))
	return err == nil && len(changes) == 0
}

// inCommon gives portable settings without what either of two hosts has no say in.
func inCommon(settings []byte, a, b Host, rules *policy.Policy) []byte {
	for _, host := range []Host{a, b} {
		settings = portable.Rules{Part: rules.PartOf(host.Name, host.Facts.OS, rules)}.Concerning(settings)
	}
	return settings
}

// withoutMeantAbsences leaves out the gaps of components that only hosts lack which are not meant to have them.
func withoutMeantAbsences(gaps []Gap, all []Host, rules *policy.Policy) []Gap {
	if len(rules.Placements()) == 0 {
		return gaps
	}
	hosts := withFiles(all)
	return slices.DeleteFunc(gaps, func(gap Gap) bool {
		// What a hook is called depends on the others that a host has, so those are compared as settings.
		if strings.HasPrefix(gap.Component, harness.HookKind.Ref("")) && gap.Path == portable.SettingsFile && !slices.Contains(slices.Collect(maps.Values(gap.Cells)), "off") {
			return HaveTheirSettings(hosts, rules)
		}
		return !slices.ContainsFunc(hosts, func(host Host) bool {
			belongs := rules.Belongs(gap.Path, host.Name, host.Facts.OS) && rules.ComponentBelongs(gap.Component, host.Name, host.Facts.OS)
			return belongs && slices.Contains(gap.Hosts, host.Name)
		})
	})
}
