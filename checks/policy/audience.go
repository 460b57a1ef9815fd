package policy

import (
	"cmp"
	"slices"
	"strings"

	"hsync/checks/facts"
)

// Audience is the hosts where something belongs. The zero Audience is every host.
type Audience struct {
	// Systems and Hosts list where it belongs. With neither, that is everywhere.
	Systems []facts.OS
	Hosts   []string
	// Except has hosts where it does not, whatever those say.
	Except []string
}

// join gives the audience of what two tables both name.
func (a Audience) join(other Audience) Audience {
	return Audience{union(a.Systems, other.Systems), union(a.Hosts, other.Hosts), union(a.Except, other.Except)}
}

// or gives an audience that holds both.
func (a Audience) or(other Audience) Audience {
	either := a.join(other)
	if !a.isListed() || !other.isListed() {
		either.Systems, either.Hosts = nil, nil
	}
	either.Except = slices.DeleteFunc(either.Except, func(host string) bool {
		return !slices.Contains(a.Except, host) || !slices.Contains(other.Except, host)
	})
	return either
}

func union[T cmp.Ordered](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func lowered(names []string) (lower []string) {
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return lower
}

// Normal is the audience as a policy reads it: in order, and with names in lower case.
func (a Audience) Normal() Audience {
	return Audience{}.join(Audience{a.Systems, lowered(a.Hosts), lowered(a.Except)})
}

// Equal compares audiences that are Normal.
func (a Audience) Equal(other Audience) bool {
	return slices.Equal(a.Systems, other.Systems) && slices.Equal(a.Hosts, other.Hosts) && slices.Equal(a.Except, other.Except)
}

func (a Audience) isListed() bool { return len(a.Systems)+len(a.Hosts) > 0 }

// Includes reports whether a host is among them. A stock profile has no name.
func (a Audience) Includes(host string, os facts.OS) bool {
	host = strings.ToLower(host)
	return !slices.Contains(a.Except, host) && (!a.isListed() || slices.Contains(a.Systems, os) || slices.Contains(a.Hosts, host))
}

// IsEveryone reports whether no host is left out.
func (a Audience) IsEveryone() bool { return !a.isListed() && len(a.Except) == 0 }

// IsOneHost reports whether it is a single host by name. A system may have any number of hosts.
func (a Audience) IsOneHost() bool { return len(a.Hosts) == 1 && len(a.Systems) == 0 }

// Narrows reports whether it may leave out a host that the other has.
func (a Audience) Narrows(other Audience) bool {
	if !isSubset(a.Except, other.Except) {
		return true
	}
	return a.isListed() && (!other.isListed() || !isSubset(other.Systems, a.Systems) || !isSubset(other.Hosts, a.Hosts))
}

// Within reports whether the other is sure to have all of its hosts.
func (a Audience) Within(other Audience) bool {
	if len(a.Hosts) == 0 || len(a.Systems) > 0 {
		return !other.Narrows(a)
	}
	return !slices.ContainsFunc(a.Hosts, func(host string) bool { return a.Includes(host, "") && !other.Includes(host, "") })
}

func isSubset[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(whole, item) })
}

// String is as in "macOS and host "desk"", or "every host but "work"".
func (a Audience) String() string {
	var listed, excepted []string
	for _, os := range a.Systems {
		listed = append(listed, os.Title())
	}
	for _, host := range a.Hosts {
		listed = append(listed, "host "+quote(host))
	}
	for _, host := range a.Except {
		excepted = append(excepted, quote(host))
	}
	text := cmp.Or(strings.Join(listed, " and "), "every host")
	if len(excepted) > 0 {
		text += " but " + strings.Join(excepted, " and ")
	}
	return text
}
