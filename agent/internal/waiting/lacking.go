package waiting

import (
	"slices"

	"hsync/internal/textual"
)

// lackingValues lists the values in settings that hosts have yet to be given. Hosts that lack the same share a line.
func lackingValues(hosts []*Host) (items []Item) {
	for i, h := range hosts {
		lacksSame := func(other *Host) bool { return slices.Equal(other.Lacking, h.Lacking) }
		if len(h.Lacking) == 0 || slices.IndexFunc(hosts, lacksSame) < i {
			continue
		}
		var names []string
		for _, other := range hosts {
			if lacksSame(other) {
				names = append(names, other.Name)
			}
		}
		keys := slices.Compact(slices.Clone(h.Lacking))
		items = append(items, Item{
			Summary: aFew(names) + plural(names, " lacks", " lack") + plural(keys, " the value of ", " the values of ") + aFew(keys),
			Cause:   Lacking, What: list(keys), Hosts: names, For: names, Why: whyLacking(keys),
			Next: "Set " + plural(keys, "it", list(keys)) + " in settings.json on " + list(names) + ". If a value is no secret, run `hsync share " +
				plural(keys, keys[0], "KEY") + "` on the host that has it.",
		})
	}
	return items
}

// whyLacking also says where protection is not what it is elsewhere.
func whyLacking(keys []string) string {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return textual.StartsWith(key, prefixes...) })
	}
	why := "a value travels only if it is known to be plain"
	if has("permissions.deny", "permissions.ask") {
		why += "; meanwhile a deny or ask rule has * for it, or is left out if it names nothing else"
	}
	if has("hooks.") {
		why += "; meanwhile the hook does not work as it does elsewhere, and a guard may let through what it should stop"
	}
	return why
}
