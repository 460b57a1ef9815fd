package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Loosens says, a line each, how the next policy lets through more than the old. It is empty when it does not.
func Loosens(old, next *Policy) []string {
	var ways []string
	if next.FailOn.Rank() > old.FailOn.Rank() {
		ways = append(ways, fmt.Sprintf("fail_on rises from %s to %s, so %s failures pass", old.FailOn, next.FailOn, old.FailOn))
	}
	if old.Strict && !next.Strict {
		ways = append(ways, "sync is no longer strict, so changes land while a host is red or away")
	}
	return slices.Concat(ways,
		widerWaivers(old.Waivers, next.Waivers),
		eachAdded(old.Ignore, next.Ignore, "%s is now ignored"),
		eachAdded(next.Include, old.Include, "%s is no longer included, so changes to it are not gated"),
		eachAdded(old.Include, next.Include, "%s is now included, so it travels to other hosts"),
		eachAdded(old.NotSecret, next.NotSecret, "%s now travels even if it seems to hold a secret"),
		newShares(old.Shared, next.Shared),
		narrowerPaths(old.paths, next.paths),
		eachAdded(old.HostKeys(), next.HostKeys(), "the setting %s now stays on each host, so changes to it are not gated"),
		looserLive(old.Live, next.Live),
	)
}

func eachAdded(before, after []string, format string) []string {
	var ways []string
	for _, item := range slices.Compact(slices.Sorted(slices.Values(after))) {
		if !slices.Contains(before, item) {
			ways = append(ways, fmt.Sprintf(format, quote(item)))
		}
	}
	return ways
}

func widerWaivers(old, next []Waiver) []string {
	var ways []string
	held := newWaiverSet(old)
	for _, waiver := range next {
		before, known := held[waiver.target()]
		if !held.add(waiver) {
			continue
		}
		what, term := quote(waiver.ID), "for good"
		if waiver.Path != "" {
			what += " in " + quote(waiver.Path)
		}
		if !waiver.Expires.IsZero() {
			term = "until " + waiver.lastDay()
		}
		if known {
			term += " instead of until " + before.lastDay()
		}
		ways = append(ways, fmt.Sprintf("%s is now waived %s, because %s", what, term, quote(waiver.Reason)))
	}
	return ways
}

func narrowerPaths(old, next map[string][]place) []string {
	var ways []string
	for _, glob := range slices.Sorted(maps.Keys(next)) {
		before, known := old[glob]
		if !known || slices.ContainsFunc(before, func(p place) bool { return !slices.Contains(next[glob], p) }) {
			ways = append(ways, fmt.Sprintf("%s is now judged only on %s", quote(glob), names(next[glob])))
		}
	}
	// Dropping a glob has its files judged everywhere, unless another glob still claims them.
	remaining := slices.Sorted(maps.Keys(next))
	for _, glob := range slices.Sorted(maps.Keys(old)) {
		rival := slices.IndexFunc(remaining, func(other string) bool { return mayOverlap(glob, other) })
		if next[glob] == nil && rival >= 0 {
			ways = append(ways, fmt.Sprintf("%s is no longer judged on %s where %s covers it", quote(glob), names(old[glob]), quote(remaining[rival])))
		}
	}
	return ways
}

// mayOverlap errs towards yes: it compares only the literal starts of two globs.
func mayOverlap(a, b string) bool {
	a, b = a[:strings.IndexAny(a+"*", "*?[{")], b[:strings.IndexAny(b+"*", "*?[{")]
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func names(places []place) string {
	var names []string
	for _, p := range places {
		names = append(names, p.String())
	}
	return strings.Join(names, " and ")
}
