package waiting

import (
	"slices"

	"hsync/diffing"
	"hsync/snapshots"
)

// settingValue is the zero value for a setting that is as in the reference.
type settingValue struct {
	changed bool
	json    string
}

// settingsVersions says how each version of a settings file differs from one reference.
type settingsVersions struct {
	Fleet
	reference []byte
	changes   map[snapshots.ID]map[diffing.Setting]settingValue
}

func (f Fleet) newSettingsVersions(reference snapshots.ID) *settingsVersions {
	v := &settingsVersions{Fleet: f, changes: map[snapshots.ID]map[diffing.Setting]settingValue{}}
	v.reference, _ = v.read(reference) // With none, every setting is listed.
	return v
}

// read gives settings as they would travel today, so that a change of form is no change.
func (v *settingsVersions) read(id snapshots.ID) (data []byte, known bool) {
	if id.IsZero() {
		return nil, true
	}
	data, err := v.Get(id)
	if err != nil {
		return nil, false
	}
	return v.Travels.Restate(data), true
}

func (v *settingsVersions) changesIn(id snapshots.ID) (values map[diffing.Setting]settingValue, known bool) {
	if values, done := v.changes[id]; done {
		return values, values != nil
	}
	v.changes[id] = nil
	data, known := v.read(id)
	changes, err := diffing.SettingChanges(v.reference, data)
	if !known || err != nil {
		return nil, false
	}
	values = map[diffing.Setting]settingValue{}
	for _, change := range changes {
		// A host that is away may have spoken before a key became each host's own.
		isHostKey := func(key string) bool { return diffing.Setting{Key: key}.Covers(change.Setting) }
		if !slices.ContainsFunc(v.Travels.HostKeys, isHostKey) {
			values[change.Setting] = settingValue{true, change.New}
		}
	}
	v.changes[id] = values
	return values, true
}
