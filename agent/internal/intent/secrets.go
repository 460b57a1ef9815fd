package intent

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
)

// slot is a text of an entry that holds a value which does not travel.
type slot struct {
	path []string
	// place is where it stands: a key, or for an argument the flag before it.
	place        string
	masked, text string
}

func (s slot) isPlaceholder() bool { return strings.Contains(s.text, placeholder(s.path)) }

// slotsOf lists them for an entry, given its definitions. Those of an entry that is nil have no text.
func slotsOf(entry *jsondoc.Node, definitions ...wire.Definition) (slots []slot) {
	fields, _ := entry.Value().(object)
	written := nodeOf(plainForm(fields))
	for _, definition := range definitions {
		root := jsondoc.RootOf(definition.JSON)
		for n := range root.All() {
			known := slices.ContainsFunc(slots, func(s slot) bool { return slices.Equal(s.path, n.Path()) })
			if !known && strings.Contains(n.Text(), portable.SecretMarker) {
				slots = append(slots, slot{path: n.Path(), place: placeOf(n), masked: n.Text(), text: opaque.Text(written.Get(n.Path()...))})
			}
		}
	}
	return slots
}

func placeOf(n *jsondoc.Node) string {
	index, _ := strconv.Atoi(n.Key())
	if before := n.Parent().Get(strconv.Itoa(index - 1)).Text(); n.Parent().Kind() == jsondoc.Array && strings.HasPrefix(before, "--") && !strings.Contains(before, "=") {
		return n.Name() + " " + before
	}
	return n.Name()
}

// ownSecrets lists the values in a host's entry that may exist nowhere else.
func ownSecrets(entry *jsondoc.Node, definitions ...wire.Definition) []slot {
	return slices.DeleteFunc(slotsOf(entry, definitions...), func(s slot) bool { return s.text == "" || s.isPlaceholder() })
}

func placesOf(slots []slot) string {
	var places []string
	for _, s := range slots {
		places = append(places, s.place)
	}
	return strings.Join(union(places), ", ")
}

// fill gives the entry that a host should have for a definition, with its own secrets in their places. It fails if one
// of those would be lost, or if one is lacking.
func fill(host wire.Intent, wanted wire.Definition, old *jsondoc.Node, own []slot) (object, error) {
	fields, err := arrive(host, wanted)
	if err != nil {
		return nil, err
	}
	if len(own) > 0 && originOf(old.Get("url").Text()) != originOf(nodeOf(fields).Get("url").Text()) {
		return nil, fmt.Errorf("it has moved to another address, where the host's own %s is not sent unasked", placesOf(own))
	}
	var lacking []slot
	own = slices.Clone(own)
	for _, gap := range slotsOf(nil, wanted) {
		at := slices.IndexFunc(own, func(s slot) bool { return s.textFor(gap) != "" })
		if at < 0 {
			lacking = append(lacking, gap)
			continue
		}
		eachText(fields, nil, func(path []string, text string) string {
			if slices.Equal(path, gap.path) {
				return own[at].textFor(gap)
			}
			return text
		})
		own = slices.Delete(own, at, at+1)
	}
	switch {
	case len(own) > 0:
		return nil, keeps(own)
	case len(lacking) > 0:
		return nil, lacks(lacking)
	}
	return fields, nil
}

func lacks(gaps []slot) error {
	return fmt.Errorf("the value of %s does not travel", placesOf(gaps))
}

func keeps(own []slot) error {
	return fmt.Errorf("it holds the host's own %s, which may be the only copy of a secret", placesOf(own))
}

// textFor gives what a secret makes of a gap, or nothing if it does not go there.
func (s slot) textFor(gap slot) string {
	if s.place != gap.place {
		return ""
	}
	if s.masked == gap.masked {
		return s.text
	}
	// An address may change around its key.
	values, text := fillings(s.masked, s.text), gap.masked
	if len(values) != strings.Count(text, portable.SecretMarker) || strings.Contains(text, portable.HomeToken) ||
		originOf(s.masked) == "" || originOf(s.masked) != originOf(text) {
		return ""
	}
	for _, value := range values {
		text = strings.Replace(text, portable.SecretMarker, value, 1)
	}
	return text
}

// originOf is the scheme and the host of an address, and empty for other text.
func originOf(address string) string {
	parsed, err := url.Parse(strings.NewReplacer(portable.SecretMarker, "x", hidden, "x").Replace(address))
	switch {
	case err != nil && strings.Contains(address, "://"):
		return address
	case err != nil || parsed.Host == "":
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}
