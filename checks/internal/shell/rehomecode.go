package shell

import (
	"path"
	"slices"
	"strings"

	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/charset"
	"hsync/internal/textual"
)

// A pathString is a string of Python, JavaScript or PowerShell that starts with a home.
type pathString struct {
	writtenPath
	tokens code.Expr
	at     int
	// prefix is Python's r or f, and below is the source between the home and the closing quote, with forward slashes.
	prefix, quote, below string
	// backslashed says how it was written, and interpolates that below has code in it.
	backslashed, interpolates bool
}

var stringOpening = textual.Lazy("^(?i:([rfu]{0,2})(\"\"\"|'''|[\"'`]))")

// rehomeString takes a string that is the start of name.
func rehomeString(w writtenPath, name string) []rewrite {
	file := w.Script.Code
	if file == nil || file.Garbled {
		return nil
	}
	p := pathString{writtenPath: w, tokens: file.Tokens, at: file.At(w.Start)}
	if p.at >= len(p.tokens) || p.tokens[p.at].Kind != code.String || w.Script.ExprSite(p.tokens[p.at:p.at+1]) != w.Site {
		return nil
	}
	token, content := p.tokens[p.at], w.Text()
	if m := stringOpening().FindStringSubmatch(content); m != nil {
		p.prefix, p.quote, content = m[1], m[2], strings.TrimSuffix(content[len(m[0]):], m[2])
	}
	p.backslashed, p.interpolates = strings.Contains(content, `\`), token.Parts != nil
	if p.backslashed {
		// Only a plain path is sure to have no escape but its separators.
		content = slashed(token.Text)
	}
	below, starts := strings.CutPrefix(content, w.home)
	switch {
	case !starts, p.backslashed && (p.interpolates || !w.hasDrive()):
		return nil
	case !p.interpolates && (!plainPath().MatchString(below) || !strings.HasPrefix(name, content)):
		return nil
	case p.held && p.backslashed && (strings.HasSuffix(below, "/") || strings.Contains(token.Text, "/") || path.Clean("/"+below) != "/"+strings.TrimPrefix(below, "/")):
		return nil // no joining of folders gives that spelling back
	}
	p.below = below
	switch w.Script.Language {
	case code.Python:
		return p.inPython()
	case code.JavaScript:
		return p.inJavaScript()
	}
	return p.inPowerShell()
}

// keepsSlashes and keepsBackslashes say which separators a Windows path must keep, as the script may compare it.
func (p pathString) keepsSlashes() bool     { return p.held && p.hasDrive() && !p.backslashed }
func (p pathString) keepsBackslashes() bool { return p.held && p.backslashed }

func (p pathString) isString(i int) bool {
	return i >= 0 && i < len(p.tokens) && p.tokens[i].Kind == code.String
}

// atMargin reports whether token i starts a statement outside every block.
func (p pathString) atMargin(i int) bool {
	before := strings.TrimPrefix(p.Script.Source[:p.tokens[i].Start], charset.BOM)
	return p.Script.Code.StartsStatement(i) && (before == "" || strings.HasSuffix(before, "\n"))
}

// before inserts a statement in front of token i.
func (p pathString) before(i int, statement string) rewrite {
	switch {
	case !p.Script.IsFile():
		statement = strings.TrimSuffix(statement, ";") + "; "
	case strings.Contains(p.Script.Source, "\r\n"):
		statement += "\r\n"
	default:
		statement += "\n"
	}
	return rewrite{p.Script.Site(p.tokens[i].Start, p.tokens[i].Start), statement}
}

// bindings lists the places where a name stands other than to reach a member of it, or as a member itself.
func (p pathString) bindings(name string) []int {
	return slices.DeleteFunc(p.tokens.Find(name), func(i int) bool { return p.tokens.Is(i-1, ".") || p.tokens.Is(i+1, ".") && !p.tokens.Is(i-1, "import") })
}

func (p pathString) inPython() []rewrite {
	if p.isString(p.at-1) && !p.tokens[p.at].First || p.isString(p.at+1) && !p.tokens[p.at+1].First {
		return nil // strings side by side are one
	}
	text := "os.path.expanduser(" + p.quote + "~" + p.below + p.quote + ")"
	if p.interpolates {
		text = "os.path.expanduser(" + p.prefix + p.quote + "~" + p.below + p.quote + ")"
	}
	if p.keepsSlashes() {
		text += `.replace("\\", "/")`
	} else if p.keepsBackslashes() {
		text = "os.path.normpath(" + text + ")"
	}
	imported := false
	for _, i := range p.bindings("os") {
		from, _ := p.Script.Code.Statement(i)
		if !p.tokens.Is(from, "import", "from") || p.tokens.Is(i-1, "as") || p.tokens.Is(from, "from") && i > from+1 || p.tokens.Is(from, "import") && !p.atMargin(from) {
			return nil
		}
		imported = imported || p.tokens.Is(from, "import") && i < p.at && !p.tokens.Is(i+1, "as") && !p.tokens.Is(i+3, "as")
	}
	if imported {
		return []rewrite{{p.Site, text}}
	}
	for i := range p.at {
		if p.atMargin(i) && !p.isString(i) && !p.tokens.Is(i+1, "__future__") && (p.Script.IsFile() || p.tokens.Is(i, "import", "from")) {
			return []rewrite{p.before(i, "import os"), {p.Site, text}}
		}
	}
	return nil
}

func (p pathString) inJavaScript() []rewrite {
	isSpecifier := p.tokens.Is(p.at-1, "from", "import") || p.tokens.Is(p.at-2, "import")
	isTagged := p.quote == "`" && p.at > 0 && p.tokens[p.at-1].Kind == code.Name && !p.tokens.Is(p.at-1, "return")
	rewrites, usable := p.module("os")
	if isSpecifier || isTagged || !usable {
		return nil
	}
	home := "os.homedir()"
	if p.keepsSlashes() {
		home += `.replace(/\\/g, "/")`
	}
	text := "`${" + home + "}" + p.below + "`"
	switch {
	case p.keepsBackslashes():
		more, usable := p.module("path")
		if !usable {
			return nil
		}
		rewrites, text = append(rewrites, more...), "path.join("+home+", "+p.quote+strings.TrimPrefix(p.below, "/")+p.quote+")"
	case !p.Script.IsFile() && !p.interpolates: // A shell would read the backticks.
		text = "(" + home + " + " + p.quote + p.below + p.quote + ")"
	}
	return append(rewrites, rewrite{p.Site, text})
}

// module gives what it takes for a name to stand for Node's module of that name.
func (p pathString) module(name string) (rewrites []rewrite, usable bool) {
	e, bindings := p.tokens, p.bindings(name)
	loads := func(i int) bool { return p.isString(i) && strings.TrimPrefix(e[i].Text, "node:") == name }
	if len(bindings) > 0 {
		i := bindings[0]
		required := e.Is(i+1, "=") && e.Is(i+2, "require") && loads(i+4) && !e.Is(i+6, ".") && i > 0 && p.atMargin(i-1) && i < p.at
		return nil, len(bindings) == 1 && (required || e.Is(i+1, "from") && loads(i+2))
	}
	first := 0
	for p.isString(first) || e.Is(first, ";") { // "use strict" stays first
		first++
	}
	quote, ext := strings.ReplaceAll(p.quote, "`", `"`), path.Ext(p.Script.File.Path.Name)
	switch {
	case first >= p.at:
		return nil, false
	case ext == ".mjs" || ext == ".mts" || slices.ContainsFunc(e.Find("import"), func(i int) bool { return p.atMargin(i) && !e.Is(i+1, "(", ".") }):
		return []rewrite{p.before(first, "import * as "+name+" from "+quote+"node:"+name+quote+";")}, true
	case ext == ".cjs" || e.Has("require") || p.Script.Start == script.Inline:
		return []rewrite{p.before(first, "const "+name+" = require("+quote+name+quote+");")}, true
	}
	return nil, false
}

func (p pathString) inPowerShell() []rewrite {
	text := `"$HOME` + p.below + `"`
	switch {
	case p.Script.Start == script.Inline, strings.HasPrefix(p.Text(), "@"):
		return nil
	case p.keepsSlashes():
		text = `"$($HOME.Replace('\', '/'))` + p.below + `"`
	case p.keepsBackslashes() && p.below != "":
		text = `(Join-Path $HOME '` + p.below[1:] + `')`
	}
	// A bare path runs where a command may start, and a string there does not.
	startsCommand := p.Script.Code.StartsStatement(p.at) || p.tokens[p.at-1].Kind == code.Punct && !p.tokens.Is(p.at-1, "&", ".", ">", ">>", ",", ")", "]")
	if p.quote == "" && startsCommand {
		text = "& " + text
	}
	return []rewrite{{p.Site, text}}
}
