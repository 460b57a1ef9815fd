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
		Confines(old, next),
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

// Confines is the part of Loosens that keeps something from a host where the old policy has it.
func Confines(old, next *Policy) []string {
	var overrides []string
	for _, item := range next.items(Overrides) {
		if host, key := splitOverride(item); !slices.Contains(old.Overrides(host), key) {
			overrides = append(overrides, fmt.Sprintf("host %s now keeps its own %s", quote(host), quote(key)))
		}
	}
	return slices.Concat(
		narrower(old.places[Paths], next.places[Paths]),
		narrower(old.places[Components], next.places[Components]),
		eachAdded(old.HostKeys(), next.HostKeys(), "the setting %s now stays on each host, so changes to it are not gated"),
		overrides,
	)
}

func narrower(old, next map[string]Audience) []string {
	var ways []string
	remaining := slices.Sorted(maps.Keys(next))
	for _, glob := range remaining {
		if next[glob].Narrows(old[glob]) {
			ways = append(ways, fmt.Sprintf("%s is now judged only on %s", quote(glob), next[glob]))
		}
	}
	// A glob that names no place any more has its files judged everywhere, unless another glob still claims them.
	for _, glob := range slices.Sorted(maps.Keys(old)) {
		rival := slices.IndexFunc(remaining, func(other string) bool { return next[other].isListed() && mayOverlap(glob, other) })
		if old[glob].isListed() && !next[glob].isListed() && rival >= 0 {
			ways = append(ways, fmt.Sprintf("%s is no longer judged on %s where %s covers it", quote(glob), old[glob], quote(remaining[rival])))
		}
	}
	return ways
}

// mayOverlap errs towards yes: it compares only the literal starts of two globs.
func mayOverlap(a, b string) bool {
	a, b = a[:strings.IndexAny(a+"*", "*?[{")], b[:strings.IndexAny(b+"*", "*?[{")]
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
