package languages

import (
	"strings"

	"hsync/checks"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/internal/textual"
)

var pastedURL = textual.Lazy("^(?:`file://\\$\\{process\\.argv\\[1\\]\\}`|['\"]file://['\"] *\\+ *process\\.argv\\[1\\])")

// asFileURL has Node make the URL of the main script, where token i starts one that is pasted together.
func asFileURL(c hookCode, i int) []checks.Edit {
	start := c.tokens[i].Start
	pasted := pastedURL().FindString(c.Source[start:])
	if pasted == "" {
		return nil
	}
	// Unlike pasting, it throws when there is no main script.
	return withURLFunction(c, "pathToFileURL", repair.Change{Site: c.Site(start, start+len(pasted)), Text: `pathToFileURL(process.argv[1] ?? "").href`})
}

// asFilePath has Node make a path of a URL, in place of its pathname.
func asFilePath(c hookCode, url *script.CodeCall) []checks.Edit {
	end := url.At + len(url.Whole)
	if !c.tokens.Is(url.At-1, "new") || c.tokens.Is(end+2, ".") || c.Says("decodeURI") || len(c.tokens.Find("pathname")) > 1 {
		return nil
	}
	opening := repair.Prepend(c.ExprSite(c.tokens[url.At-1:end]), "fileURLToPath(")
	return withURLFunction(c, "fileURLToPath", opening, repair.Change{Site: c.ExprSite(c.tokens[end : end+2]), Text: ")"})
}

// withURLFunction imports a function of node:url for the changes. A script that has import.meta is a module.
func withURLFunction(c hookCode, name string, changes ...repair.Change) []checks.Edit {
	if c.Says(name) || !c.IsFile() {
		return nil
	}
	first := c.ExprSite(c.tokens[:1])
	if _, startsLine := repair.Indent(first); !startsLine || strings.HasPrefix(first.Text(), "#") {
		return nil
	}
	return repair.Patch(c.subject, c.trace, append(changes, repair.Prepend(first, "import { "+name+" } from \"node:url\";\n"))...)
}
