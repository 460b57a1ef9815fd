package waiting

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// namesIn gives the names of some hosts, in the fleet's order.
func (f Fleet) namesIn(set map[*Host]bool) (names []string) {
	for i := range f.Hosts {
		if set[&f.Hosts[i]] {
			names = append(names, f.Hosts[i].Name)
		}
	}
	return names
}

// lastSeen says when any of some hosts was.
func (f Fleet) lastSeen(hosts map[*Host]bool) string {
	var latest time.Time
	for h := range hosts {
		if h.Seen.After(latest) {
			latest = h.Seen
		}
	}
	return lastSeenWords(latest, f.Now)
}

// lastSeenWords goes by the calendar, so that its words hold until midnight.
func lastSeenWords(seen, now time.Time) string {
	seen = seen.In(now.Location())
	daysAgo := func(days int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()-days, 0, 0, 0, 0, now.Location())
	}
	switch {
	case seen.IsZero():
		return "not seen lately"
	case !seen.Before(daysAgo(0)):
		return "last seen today at " + seen.Format("15:04")
	case !seen.Before(daysAgo(1)):
		return "last seen yesterday"
	case !seen.Before(daysAgo(6)):
		return "last seen " + seen.Weekday().String()
	case seen.Year() == now.Year():
		return "last seen " + seen.Format("2 January")
	}
	return "last seen " + seen.Format("2 January 2006")
}

// list joins names as a sentence would: "a, b and c".
func list(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// aFew lists the first names, and counts the rest.
func aFew(names []string) string {
	const listed = 4
	if len(names) > listed+1 {
		names = append(slices.Clone(names[:listed]), fmt.Sprint(len(names)-listed, " more"))
	}
	return list(names)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func plural(names []string, one, many string) string {
	if len(names) == 1 {
		return one
	}
	return many
}
