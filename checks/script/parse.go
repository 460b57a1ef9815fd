package script

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/harness"
	"hsync/checks/script/code"
)

type parsed struct {
	shell *syntax.File
	nodes []node
	code  *code.File
	err   error
}

// node is one of a shell script's, in the order of a walk.
type node struct {
	syntax.Node
	// next is the index of the first one that is not inside it.
	next int
}

// parseKey has the path of a file, so that an edit displaces the old tree, or else the source itself.
type parseKey struct {
	language code.Language
	file     harness.Path
	inline   string
}

type parsing struct {
	source string
	get    func() parsed
}

// parses lets every system and every later run share a tree. None sees a stale one, as the source is compared.
var parses struct {
	sync.Mutex
	byKey map[parseKey]parsing
	bytes int
}

// maxCached is how much source the cache holds before it starts afresh.
const maxCached = 4 << 20

func parse(script *Script) parsed {
	language, source := script.Language, script.Source
	key := parseKey{language: language, file: script.File.Path}
	if !script.IsFile() {
		key.inline = source
	}
	parses.Lock()
	known := parses.byKey[key]
	if known.get == nil || known.source != source {
		if parses.bytes += len(source) - len(known.source); parses.byKey == nil || parses.bytes > maxCached {
			parses.byKey, parses.bytes = map[parseKey]parsing{}, len(source)
		}
		known = parsing{source, sync.OnceValue(func() parsed { return parseSource(language, source) })}
		parses.byKey[key] = known
	}
	parses.Unlock()
	return known.get()
}

func parseSource(language code.Language, source string) parsed {
	if language != code.Shell {
		return parsed{code: code.Parse(language, source)}
	}
	if rest, ok := strings.CutPrefix(source, "\ufeff"); ok {
		source = "   " + rest // as long as the mark, so offsets hold
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return parsed{err: err}
	}
	return parsed{shell: file, nodes: flatten(file)}
}

// flatten walks a tree once for the many checks that would.
func flatten(file *syntax.File) []node {
	var nodes []node
	var open []int
	syntax.Walk(file, func(n syntax.Node) bool {
		if n != nil {
			open, nodes = append(open, len(nodes)), append(nodes, node{Node: n})
		} else {
			nodes[open[len(open)-1]].next, open = len(nodes), open[:len(open)-1]
		}
		return true
	})
	return slices.Clone(nodes)
}
