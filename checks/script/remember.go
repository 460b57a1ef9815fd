package script

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/facts"
	"hsync/checks/harness"
	"hsync/checks/script/code"
	"hsync/internal/charset"
	"hsync/internal/memo"
)

// traceAll gives the commands that are meant for the host, and what keep makes of the trace of each.
func traceAll[V any](inv *harness.Inventory, host *facts.Facts, keep func(*Trace) V) (commands []*harness.Command, kept []V) {
	variant := fmt.Sprint(harness.FixedFacts(host))
	large := map[string]traced[V]{}
	for _, command := range inv.Commands {
		if !command.Owner.IsMeantFor(host.OS) {
			continue
		}
		var result traced[V]
		if len(large) > 0 {
			result = large[withoutPlace(command)]
		}
		if !result.large {
			result = remember(inv, host, variant, command, keep)
		}
		if result.large {
			large[withoutPlace(command)] = result
		}
		commands, kept = append(commands, command), append(kept, result.value)
	}
	return commands, kept
}

// traced is what is kept of a trace, with the answers that it had about programs.
type traced[V any] struct {
	value V
	tools map[string]toolAnswer
	large bool
}

// remember traces a command again only if a file, a program or a fact that it consulted has changed. Each type of
// value has one keep, and variant stands for the rest of the host's facts.
func remember[V any](inv *harness.Inventory, host *facts.Facts, variant string, command *harness.Command, keep func(*Trace) V) traced[V] {
	var key [2]string
	if inv.Lasts() {
		key = [2]string{variant, describe(command)}
	}
	sameTools := func(earlier traced[V]) bool {
		for name, answer := range earlier.tools {
			if toolAnswerOf(host, name) != answer {
				return false
			}
		}
		return true
	}
	return harness.Remember(inv, key, sameTools, func(view *harness.Inventory) traced[V] {
		t := &tracer{Trace: &Trace{Command: command}, inv: view, host: host, probed: map[string]bool{}, tools: map[string]toolAnswer{}}
		t.importPaths = map[*Call][]Value{}
		t.follow()
		return traced[V]{keep(t.Trace), t.tools, t.steps >= manySteps}
	})
}

// describe spells out all that a tracer may know of a command.
func describe(command *harness.Command) string {
	own := *command
	own.Owner, own.Hook = nil, nil
	ofUser := command.Owner != nil && command.Owner.Scope == harness.UserScope
	guards := (&Trace{Command: command}).Guards()
	return fmt.Sprintf("%#v %v %v %v %v", own, ofUser, command.Hook != nil, guards, command.FailureBlocks())
}

// detached is a trace without its command, which belongs to one inventory.
func detached(t *Trace) Trace {
	kept := *t
	kept.Command = nil
	return kept
}

// toolAnswer is what a name starts on a host, and what is listed under exactly that name.
type toolAnswer struct{ started, listed facts.Tool }

func toolAnswerOf(host *facts.Facts, name string) toolAnswer {
	return toolAnswer{host.Tool(name), host.Tools[name]}
}

// askHost is the tracer's one way to the host's programs.
func (t *tracer) askHost(name string) toolAnswer {
	answer := toolAnswerOf(t.host, name)
	if t.inv.Lasts() {
		t.tools[name] = answer
	}
	return answer
}

type parsed struct {
	source string
	shell  *syntax.File
	nodes  []node
	code   *code.File
	err    error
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

// parse lets every system and every later judgement share a tree.
func parse(trees *memo.Memo, script *Script) parsed {
	key := parseKey{language: script.Language, file: script.File.Path}
	if !script.IsFile() {
		key.inline = script.Source
	}
	return memo.Get(trees, key, func(p parsed) bool { return p.source == script.Source }, func() parsed {
		return parseSource(script.Language, script.Source)
	})
}

func parseSource(language code.Language, source string) parsed {
	if language != code.Shell {
		return parsed{source: source, code: code.Parse(language, source)}
	}
	text := source
	if rest, ok := strings.CutPrefix(source, charset.BOM); ok {
		text = "   " + rest // as long as the mark, so offsets hold
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		file = shellPart(text)
	}
	if file == nil {
		return parsed{source: source, err: err}
	}
	return parsed{source: source, shell: file, nodes: flatten(file)}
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
