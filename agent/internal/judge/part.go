package judge

import (
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/checks/portable"
)

// completed adds to proposed settings what this host has, and the proposer is not meant to.
func (l landing) completed(change *wire.Change, settings []byte) []byte {
	if change.Proposer == nil {
		return settings
	}
	st := l.Workspace.State
	own, _ := st.Objects.Get(l.own.Tree.Get(portable.SettingsFile).ID) // With none, there is nothing to keep.
	return st.RulesOn(l.own.Scope.Rules, change.Proposer.Host, change.Proposer.OS).Complete(settings, own)
}

// asCopied is the settings that a copy would bring. Only the proposer has those of its pieces that are its alone.
func (l landing) asCopied(change *wire.Change, path string, written []byte) []byte {
	if l.source == nil || change.Project || l.own.Rules.Part.Place == nil {
		return l.completed(change, written)
	}
	data, unread := state.ReadRegular(l.source, path)
	whole, err := l.Workspace.State.Rules(l.own.Scope.Rules, false).Mask(data)
	if unread != nil || err != nil {
		return written
	}
	return whole
}
