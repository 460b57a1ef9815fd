package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hsync/checks/facts"
	"hsync/internal/charset"
	"hsync/internal/jsondoc"
)

// Item is one entry of a List.
type Item struct {
	List List   `cbor:"list"`
	Name string `cbor:"name"`
}

// Placement is where the tables put one item. With the zero Audience, none names it.
type Placement struct {
	List List
	Item string
	Audience
}

// Placements lists all that the tables say, in order.
func (p *Policy) Placements() (placements []Placement) {
	for _, list := range []List{Components, Paths, Keys, Overrides} {
		for _, item := range p.items(list) {
			placements = append(placements, p.PlacementOf(Item{list, item}))
		}
	}
	return placements
}

// PlacementOf goes by the tables that have this very item, and by no other pattern.
func (p *Policy) PlacementOf(item Item) Placement {
	return Placement{item.List, item.Name, p.places[item.List][item.Name]}
}

// AudienceOfItem also goes by the wider patterns that cover an item.
func (p *Policy) AudienceOfItem(item Item) (audience Audience) {
	for pattern, named := range p.places[item.List] {
		if item.List.Covers(pattern, item.Name) {
			audience = audience.join(named)
		}
	}
	return audience
}

// Moved lists the items that two policies place differently.
func Moved(old, next *Policy) (items []Item) {
	for _, placed := range slices.Concat(old.Placements(), next.Placements()) {
		item := Item{placed.List, placed.Item}
		if !old.PlacementOf(item).Equal(next.PlacementOf(item).Audience) && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// Literal makes a pattern that matches one path or name.
func Literal(name string) string { return literal.Replace(name) }

// Covers reports whether all that one item of a list stands for is also meant by another.
func (l List) Covers(outer, inner string) bool {
	if l == Paths {
		return outer == inner || covers(outer, inner)
	}
	return outer == inner || Matches(outer, widerNames(inner))
}

// widerNames lists a name, and those that leave out what tells it from others.
func widerNames(name string) []string {
	names := []string{name}
	for i, c := range name {
		if c == '@' || c == '#' {
			names = append(names, name[:i])
		}
	}
	return names
}

// Place returns a policy file's bytes with items put where the placements say, whatever it said of them before. Items
// with one audience share a table. The rest of the file stays as it is.
func Place(file []byte, placements []Placement) ([]byte, error) {
	was, err := Parse(file)
	if err != nil {
		return nil, err
	}
	isNews := func(placed Placement) bool {
		return !was.PlacementOf(Item{placed.List, placed.Item}).Equal(placed.Normal())
	}
	if !slices.ContainsFunc(placements, isNews) {
		return file, nil
	}
	text := string(charset.Decode(file))
	for _, placed := range placements {
		text = withoutItem(text, Item{placed.List, placed.Item})
	}
	mark := charset.MarkOf(file)
	file = []byte(string(mark) + mark.Encode(text))
	for _, table := range tablesFor(placements) {
		file = appendText(file, table)
	}
	// A sync takes a file that was cut to nothing for an accident.
	if len(charset.Decode(file)) == 0 {
		file = appendText(file, fmt.Sprintf("version = %d\n", formatVersion))
	}
	if was, err = Parse(file); err != nil || slices.ContainsFunc(placements, isNews) {
		return nil, errors.Join(fmt.Errorf("%s is laid out in a way that hsync cannot edit: start each table with [[only]] or [[override]] on a line of its own", FileName), err)
	}
	return file, nil
}

func tablesFor(placements []Placement) (tables []string) {
	for rest := slices.Clone(placements); len(rest) > 0; {
		first, lists := rest[0], map[List][]string{}
		rest = slices.DeleteFunc(rest, func(placed Placement) bool {
			alike := placed.Equal(first.Audience) && (placed.List == Overrides) == (first.List == Overrides)
			if alike && !slices.Contains(lists[placed.List], placed.Item) {
				lists[placed.List] = append(lists[placed.List], placed.Item)
			}
			return alike
		})
		switch {
		case first.IsEveryone():
		case first.List == Overrides:
			tables = append(tables, overrideTable(first.Hosts[0], lists[Overrides]))
		default:
			tables = append(tables, onlyTables(first.Audience, lists)...)
		}
	}
	return tables
}

func overrideTable(host string, items []string) string {
	var keys []string
	for _, item := range items {
		_, key := splitOverride(item)
		keys = append(keys, key)
	}
	return "[[override]]\n" + oneOrList("host", []string{host}) + listLine("keys", keys)
}

// onlyTables gives two for systems and hosts together, as a table has one or the other.
func onlyTables(audience Audience, lists map[List][]string) (tables []string) {
	var systems, paths []string
	for _, os := range audience.Systems {
		systems = append(systems, strings.Replace(string(os), string(facts.Darwin), "macos", 1))
	}
	for _, glob := range lists[Paths] {
		if strings.HasSuffix(glob, "/**") {
			glob = strings.TrimSuffix(glob, "**")
		}
		paths = append(paths, glob)
	}
	body := oneOrList("except", audience.Except) + listLine("components", lists[Components]) + listLine("paths", paths) + listLine("keys", lists[Keys])
	for _, places := range slices.Compact([]string{oneOrList("os", systems), oneOrList("host", audience.Hosts)}) {
		if places != "" || !audience.isListed() {
			tables = append(tables, "[[only]]\n"+places+body)
		}
	}
	return tables
}

func oneOrList(key string, values []string) string {
	if len(values) == 1 {
		return key + " = " + jsondoc.Compact(values[0]) + "\n"
	}
	return listLine(key, values)
}

// listLine relies on a string of JSON being one of TOML too.
func listLine(key string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, jsondoc.Compact(value))
	}
	return key + " = [" + strings.Join(quoted, ", ") + "]\n"
}
