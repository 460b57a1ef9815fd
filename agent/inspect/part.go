package inspect

import (
	"hsync/checks/policy"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/parity"
)

// differAsMeant reports a difference between the settings of this host and another that the policy asks for.
func (cm *Comparer) differAsMeant(change diffing.Change, own, other parity.Host, rules *policy.Policy) bool {
	if change.Path != portable.SettingsFile || change.Kind != diffing.Modified || other.Facts.OS == "" {
		return false
	}
	own.Facts.OS = cm.State.System()
	own.Settings, _ = cm.State.Objects.Get(own.Tree.Get(change.Path).ID) // Without it, any difference counts.
	return parity.HaveTheirSettings([]parity.Host{own, other}, rules)
}
