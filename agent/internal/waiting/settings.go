package waiting

import (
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
	contents  map[snapshots.ID][]byte
	changes   map[snapshots.ID]map[diffing.Setting]settingValue
}

func (f Fleet) newSettingsVersions(reference snapshots.ID) *settingsVersions {
	v := &settingsVersions{Fleet: f, contents: map[snapshots.ID][]byte{}, changes: map[snapshots.ID]map[diffing.Setting]settingValue{}}
	v.reference, _ = v.read(reference) // With none, every setting is listed.
	return v
}

// read gives settings as they would travel today, so that a change of form is no change.
func (v *settingsVersions) read(id snapshots.ID) (data []byte, known bool) {
	if data, done := v.contents[id]; done || id.IsZero() {
		return data, true
	}
	data, err := v.Get(id)
	if err != nil {
		return nil, false
	}
	v.contents[id] = v.Travels.Restate(data)
	return v.contents[id], true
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
		values[change.Setting] = settingValue{true, change.New}
	}
	v.changes[id] = values
	return values, true
}

// valueIn takes a version that is lost for the reference.
func (v *settingsVersions) valueIn(id snapshots.ID, setting diffing.Setting) settingValue {
	values, _ := v.changesIn(id)
	return values[setting]
}

// agree reports whether two versions are known to have the same value for a setting.
func (v *settingsVersions) agree(a, b snapshots.ID, setting diffing.Setting) bool {
	_, known := v.changesIn(b)
	return known && v.valueIn(a, setting) == v.valueIn(b, setting)
}

// apartOn lists the settings that are meant to differ on a host, of those that the reference or any side has.
func (v *settingsVersions) apartOn(h *Host, sides []side) (apart []diffing.Setting) {
	for _, key := range v.Travels.HostKeys { // A host that is away may have spoken before these were each host's own.
		apart = append(apart, diffing.Setting{Key: key})
	}
	if h.Concerning == nil {
		return apart
	}
	versions := map[string]bool{string(v.reference): true}
	for _, s := range sides {
		data, _ := v.read(s.now.ID)
		versions[string(data)] = true
	}
	for data := range versions {
		changes, _ := diffing.SettingChanges(h.Concerning([]byte(data)), []byte(data)) // These have been parsed before.
		for _, change := range changes {
			apart = append(apart, change.Setting)
		}
	}
	return apart
}
