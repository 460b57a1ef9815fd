package repair

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hsync/checks/script"
)

// Around lists the nodes of a shell script that hold a node, innermost first.
func Around(s *script.Script, node syntax.Node) []syntax.Node {
	var open, found []syntax.Node
	syntax.Walk(s.Shell, func(n syntax.Node) bool {
		switch n {
		case nil:
			open = open[:len(open)-1]
			return true
		case node:
			found = slices.Clone(open)
		}
		if found == nil {
			open = append(open, n)
		}
		return found == nil
	})
	slices.Reverse(found)
	return found
}

// Is reports whether a node is of a type.
func Is[T syntax.Node](n syntax.Node) bool {
	_, is := n.(T)
	return is
}

// Holds reports whether a node is, or has inside it, one of a type.
func Holds[T syntax.Node](node syntax.Node) (found bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		found = found || Is[T](n)
		return !found
	})
	return found
}

// Head is a statement up to the end of its last word or redirection, without a here-document's text or a closing ; or &.
func Head(s *script.Script, stmt *syntax.Stmt) script.Site {
	site := s.NodeSite(stmt.Cmd)
	if chain, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		site.End = Head(s, chain.Y).End
	}
	for _, r := range stmt.Redirs {
		site.Start, site.End = min(site.Start, int(r.Pos().Offset())), max(site.End, s.NodeSite(r.Word).End)
	}
	return site
}

// Define puts a definition in front of the first command of a shell script, below the comment that heads it.
// The code must be valid on one line too, which is how a command line gets it.
func Define(s *script.Script, comment, code string) Change {
	if !s.IsFile() {
		return Prepend(s.Site(0, 0), strings.Join(strings.Fields(code), " ")+"; ")
	}
	at := 0
	for line := range strings.Lines(s.Source) {
		if !strings.HasPrefix(line, "#") {
			break
		}
		at += len(line)
	}
	text := "# " + comment + "\n" + code + "\n"
	if at > 0 {
		text = "\n" + text
	}
	if !strings.HasPrefix(s.Source[at:], "\n") {
		text += "\n"
	}
	return Prepend(s.Site(at, at), text)
}

// Indent is the white space in front of a site. It is not ok when the site does not start its line.
func Indent(site script.Site) (indent string, ok bool) {
	before := site.Script.Source[:site.Start]
	indent = before[strings.LastIndexByte(before, '\n')+1:]
	return indent, strings.Trim(indent, " \t") == ""
}
