package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Lifted lists what the next policy may give to a host that the old one keeps it from.
func Lifted(old, next *Policy) []Item {
	return slices.DeleteFunc(Moved(old, next), func(item Item) bool {
		if item.List == Keys || item.List == Overrides {
			return !next.PlacementOf(item).IsEveryone()
		}
		return next.AudienceOfItem(item).Within(old.AudienceOfItem(item))
	})
}

// Releases says, a line each, what the next policy lets travel without loosening anything.
func Releases(old, next *Policy) []string {
	ways := eachAdded(next.Ignore, old.Ignore, "%s is no longer ignored")
	for _, item := range Lifted(old, next) {
		switch host, key := splitOverride(item.Name); item.List {
		case Overrides:
			ways = append(ways, fmt.Sprintf("host %s no longer keeps its own %s", quote(host), quote(key)))
		case Keys:
			ways = append(ways, fmt.Sprintf("the setting %s no longer stays on each host", quote(item.Name)))
		default:
			ways = append(ways, fmt.Sprintf("%s now belongs on %s", quote(strings.TrimSuffix(item.Name, "**")), next.AudienceOfItem(item)))
		}
	}
	return ways
}

// Widens reports whether anything would travel further under the next policy.
func Widens(old, next *Policy) bool {
	return len(Releases(old, next))+len(newShares(old.Shared, next.Shared)) > 0 ||
		!isSubset(next.Include, old.Include) || !isSubset(next.NotSecret, old.NotSecret)
}
