package policy

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"hsync/internal/charset"
)

// span is a stretch of a policy's text.
type span struct{ start, end int }

// writtenTable is an [[only]] or [[override]] table as it lies in the text, from its header to its last value.
type writtenTable struct {
	span
	// keys has the lines of each key, and items its strings.
	keys  map[string]span
	items []writtenItem
}

type writtenItem struct {
	span
	Item
	key string
}

func writtenTables(text string) (tables []*writtenTable) {
	var parser unstable.Parser
	var open *writtenTable
	var header string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		parts := node.Key()
		parts.Next()
		name, start := string(parts.Node().Data), lineStart(text, int(parts.Node().Raw.Offset))
		switch {
		case node.Kind == unstable.ArrayTable && (name == "only" || name == "override"):
			open, header = &writtenTable{span: span{start, start}, keys: map[string]span{}}, name
			tables = append(tables, open)
		case node.Kind != unstable.KeyValue:
			open = nil
		case open != nil:
			open.end = lineEnd(text, int(node.Raw.Offset+node.Raw.Length))
			open.keys[name] = span{start, open.end}
			open.addItems(header, name, node.Value())
		}
	}
	for _, table := range tables {
		table.nameOverrides()
	}
	return tables
}

func (t *writtenTable) addItems(header, key string, value *unstable.Node) {
	for children := value.Children(); children.Next(); {
		t.addItems(header, key, children.Node())
	}
	if value.Kind != unstable.String {
		return
	}
	item := Item{List(key), string(value.Data)}
	switch {
	case header == "override" && item.List == Keys:
		item.List = Overrides
	case item.List == Paths:
		item.Name = NormalGlob(item.Name)
	}
	t.items = append(t.items, writtenItem{span{int(value.Raw.Offset), int(value.Raw.Offset + value.Raw.Length)}, item, key})
}

// nameOverrides joins each key of an [[override]] with its host, and leaves of the items only what the table places.
func (t *writtenTable) nameOverrides() {
	at := slices.IndexFunc(t.items, func(item writtenItem) bool { return item.key == "host" })
	for i, item := range t.items {
		if item.List == Overrides && at >= 0 {
			t.items[i].Name = OverrideOf(t.items[at].Name, item.Name)
		}
	}
	t.items = slices.DeleteFunc(t.items, func(item writtenItem) bool { return slices.Contains([]string{"os", "host", "except"}, item.key) })
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text string, at int) int {
	return min(at+strings.IndexByte(text[at:]+"\n", '\n')+1, len(text))
}

// withoutItem takes an item out of every table, along with a key or a table that has no other.
func withoutItem(text string, gone Item) string {
	for _, table := range writtenTables(text) {
		at := slices.IndexFunc(table.items, func(item writtenItem) bool { return item.Item == gone })
		if at < 0 {
			continue
		}
		item := table.items[at]
		others := slices.Delete(table.items, at, at+1)
		cut := table.keys[item.key]
		switch {
		case len(others) == 0:
			cut = withBlankLine(text, table.span)
		case slices.ContainsFunc(others, func(other writtenItem) bool { return other.key == item.key }):
			cut = withComma(text, item.span)
		}
		return withoutItem(text[:cut.start]+text[cut.end:], gone)
	}
	return text
}

// withBlankLine adds the line that sets a table off from what is above it, or at the top from what is below.
func withBlankLine(text string, table span) span {
	if table.start == 0 {
		if below := lineEnd(text, table.end); strings.TrimSpace(text[table.end:below]) == "" {
			table.end = below
		}
	} else if above := lineStart(text, table.start-1); strings.TrimSpace(text[above:table.start]) == "" {
		table.start = above
	}
	return table
}

// withComma adds what sets a string off in its list, and the line if that has nothing else.
func withComma(text string, item span) span {
	after, before := strings.TrimLeft(text[item.end:], " \t\r\n"), strings.TrimRight(text[:item.start], " \t")
	line := lineStart(text, item.start)
	if rest, found := strings.CutPrefix(after, ","); found {
		item.end = len(text) - len(strings.TrimLeft(rest, " \t"))
	} else if strings.HasSuffix(before, ",") {
		item.start = len(before) - 1
	}
	if end := lineEnd(text, item.end); strings.TrimSpace(text[line:item.start]+text[item.end:end]) == "" {
		return span{line, end}
	}
	return item
}

// Companions lists the paths that a policy file names in the same table as a component, and as no other.
func Companions(file []byte, component string) (paths []string) {
	for _, table := range writtenTables(string(charset.Decode(file))) {
		named := slices.DeleteFunc(slices.Clone(table.items), func(item writtenItem) bool { return item.List != Components })
		if len(named) != 1 || named[0].Name != component {
			continue
		}
		for _, item := range table.items {
			if item.List == Paths {
				paths = append(paths, item.Name)
			}
		}
	}
	return paths
}
