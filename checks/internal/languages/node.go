package languages

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/internal/common"
	"hsync/checks/internal/repair"
	"hsync/checks/script"
	"hsync/checks/script/code"
	"hsync/internal/charset"
	"hsync/internal/textual"
)

var nodeArrivals = []arrival{
	{"15.0", ".replaceAll() Promise.any timers/promises node:timers/promises"},
	{"16.9", "Object.hasOwn .at() fs.cpSync"},
	{"17.0", "structuredClone() readline/promises node:readline/promises"},
	{"18.0", "fetch() .findLast() .findLastIndex() node:test"},
	{"20.0", ".toSorted() .toReversed() .toSpliced()"},
	{"20.11", "import.meta.dirname import.meta.filename"},
	{"20.12", "process.loadEnvFile util.styleText util.parseEnv"},
	{"21.0", "Object.groupBy Map.groupBy"},
	{"22.0", "Promise.withResolvers Array.fromAsync fs.globSync .isSubsetOf() .isDisjointFrom() .symmetricDifference()"},
	{"22.5", "node:sqlite"},
	{"24.0", "RegExp.escape Error.isError"},
}

var nodeVersion = codeCheck(checks.Check{
	ID: "node.version", Severity: checks.High, Measured: true,
	Title: "Script needs a newer Node",
	Cause: "A hook runs the node on the client's PATH, which may be older than the one that the script was written for.",
	Hint:  "Update Node on this host, or write it the older way.",
}, findNewerNode, code.JavaScript)

func findNewerNode(c hookCode) {
	have := c.interpreterVersion("node")
	if have == "" || len(c.tokens) == 0 {
		return
	}
	lacks := func(what, release string) string {
		return fmt.Sprintf("%s needs Node %s and node is %s", what, release, have)
	}
	if isPlainNode(c) && textual.Among(path.Ext(c.File.Path.Name), ".ts .mts") && c.Start != script.Imported && predates(have, "22.18") {
		c.unparsed(0, "", lacks("Running TypeScript", "22.18"))
	}
	for _, use := range c.features() {
		i, name := use.at, use.name
		if release := arrivedIn(nodeArrivals, name); predates(have, release) && !c.provides(i, name) && !declares(c, strings.Trim(name, ".()")) &&
			!c.statement(i).Has("??", "||") {
			c.crash(i, "", lacks(name, release))
		}
	}
}

// isPlainNode reports whether Node loads the file by its own rules, with no loader such as tsx.
func isPlainNode(c hookCode) bool {
	if !c.IsFile() || c.Interpreter != "node" || c.Caller == nil {
		return false
	}
	first, _, _ := strings.Cut(c.root().Source, "\n")
	launch := c.Caller.Site.Text() + first
	return !strings.Contains(launch, "npx") && !strings.Contains(launch, "bunx") && !slices.ContainsFunc(c.Options, func(v script.Value) bool {
		return v.Text == "-r" || strings.HasPrefix(v.Text, "--") && !strings.HasPrefix(v.Text, "--no-")
	})
}

// declares reports whether a script gives the name a value of its own.
func declares(c hookCode, name string) bool {
	return slices.ContainsFunc(c.tokens.Find(name), func(i int) bool {
		return c.tokens.Is(i-1, "const", "let", "var", "function", "import", "as", "typeof") || c.tokens.Is(i+1, "=") || c.statement(i).Is(0, "import")
	})
}

var nodeModuleKind = codeCheck(checks.Check{
	ID: "node.module-kind", Severity: checks.High,
	Title: "Script mixes up CommonJS and ES modules",
	Cause: "The file's extension, or else the type in the nearest package.json, decides what kind of module it is. An ES " +
		"module has no require or __dirname and must spell out the extension of what it imports. CommonJS has no import statement.",
	Hint: "Name the file .cjs if it uses require, and .mjs if it uses import.",
}, findMixedModules, code.JavaScript)

func findMixedModules(c hookCode) {
	if !isPlainNode(c) || !textual.Among(path.Ext(c.File.Path.Name), ".js .mjs .cjs") {
		return
	}
	kind, decider := moduleKind(c)
	statement := -1
	for i := 0; i < len(c.tokens) && statement < 0; i = c.tokens.Next(i) {
		if c.tokens.Is(i, "import", "export") && c.Code.StartsStatement(i) && !c.tokens.Is(i+1, "(", ".") {
			statement = i
		}
	}
	found := func(i int, cause string) {
		finding := c.stopped("", cause, nil)
		finding.Related = []harness.Path{decider}
		c.report(i, finding)
	}
	switch have := c.interpreterVersion("node"); {
	case statement >= 0 && kind == "commonjs":
		found(statement, "Node loads this file as CommonJS, which has no import or export statement")
	case statement >= 0 && kind == "" && (predates(have, "20.19") || predates(have, "22.7") && !predates(have, "21")):
		found(statement, "Node "+have+" loads a .js file as CommonJS, which has no import or export statement")
	case statement >= 0 || kind == "module":
		for i := range c.tokens {
			if name, _ := c.tokens.Dotted(i); isCommonJS(c, i, name) {
				found(i, "Node loads this file as an ES module, which has no "+name)
			}
		}
		findBareImports(c)
	}
}

func isCommonJS(c hookCode, i int, name string) bool {
	first, _, _ := strings.Cut(name, ".")
	uses := name == "require" && c.tokens.Is(i+1, "(") || textual.Among(name, "__dirname __filename require.main require.resolve module.exports")
	return uses && c.Reaches(i) && !declares(c, first)
}

func findBareImports(c hookCode) {
	for i := range c.tokens {
		for _, module := range c.Code.Imports[i] {
			if !strings.HasPrefix(module, ".") || c.subject.Harness.Stat(c.beside(module)).Presence == harness.Present && path.Ext(module) != "" {
				continue
			}
			for _, ending := range []string{".js", ".mjs", ".cjs", "/index.js"} {
				if c.subject.Harness.Stat(c.beside(module+ending)).Presence == harness.Present {
					inside := c.Site(c.tokens[i+1].End-1, c.tokens[i+1].End-1)
					c.crash(i, module, "An ES module must import "+module+ending+" by its whole name", repair.Site(c.subject, c.trace, inside, ending)...)
				}
			}
		}
	}
}

// moduleKind is "module", "commonjs" or empty, with the file that decides.
func moduleKind(c hookCode) (string, harness.Path) {
	switch path.Ext(c.File.Path.Name) {
	case ".mjs":
		return "module", c.File.Path
	case ".cjs":
		return "commonjs", c.File.Path
	}
	for dir := c.File.Path.Dir(); ; dir = dir.Dir() {
		if data, err := c.subject.Harness.ReadFile(dir.Join("package.json")); err == nil {
			var manifest struct{ Type string }
			_ = json.Unmarshal([]byte(charset.TrimBOM(string(data))), &manifest) // One that does not parse names no type.
			return manifest.Type, dir.Join("package.json")
		}
		if dir == dir.Dir() {
			return "", c.File.Path
		}
	}
}

var nodeFileURL = codeCheck(checks.Check{
	ID: "node.file-url", Severity: checks.High,
	Title: "Script confuses a Windows path with a URL",
	Cause: "On Unix a path and its file URL differ only by a prefix. On Windows import() reads C: as a URL scheme, and the " +
		"pathname of a file URL is /C:/…, which names no file.",
	Hint: "Convert with pathToFileURL and fileURLToPath from node:url.",
}, findPathsAsURLs, code.JavaScript)

func findPathsAsURLs(c hookCode) {
	if !c.windows() {
		return
	}
	for _, call := range c.CodeCalls {
		end := call.At + len(call.Whole)
		switch {
		case call.Name != "import" && call.Name != "URL" || c.asksFirst(call.At, ""):
		case call.Name == "import" && c.Interpreter == "node" && len(call.Args) > 0 && isFilePath(c, call.Args[0], call.Values[0]):
			c.crash(call.At, "import", "On Windows import() refuses an absolute path that is not a file URL")
		case call.Name == "URL" && len(call.Whole.Find("meta", ".", "url")) > 0 && c.tokens.Is(end+1, "pathname") &&
			!c.statement(call.At).Has("replace", "slice", "substring", "basename", "endsWith") && !c.Says("win32"):
			c.crash(call.At, "pathname", "On Windows the pathname of import.meta.url starts with /C:/ and names no file", asFilePath(c, call)...)
		}
	}
	for _, i := range c.tokens.Find("import", ".", "meta", ".", "url") {
		statement := c.statement(i)
		if c.Start != script.Imported && c.tokens.Is(i+5, "===", "==") && i+6 < len(c.tokens) && c.tokens[i+6].Text == "file://" &&
			statement.Is(0, "if") && statement.Has("argv") && !statement.Has("||") {
			severity, _ := common.LostHook(c.trace)
			c.report(i, checks.Finding{Key: "main", Severity: severity, Edits: asFileURL(c, i+6),
				Message: "On Windows import.meta.url never equals file:// and a path, so the script ends without doing anything."})
		}
	}
}

// isFilePath reports whether an expression gives an absolute path, itself or through the variable that it names.
func isFilePath(c hookCode, e code.Expr, v script.Value) bool {
	if len(e) == 1 && e[0].Kind == code.Name {
		for _, i := range c.tokens.Find("const", e[0].Text, "=") {
			e = c.tokens[i+3 : c.Code.End(i+3)]
		}
	}
	if len(e) == 0 || e.Has("pathToFileURL", "URL", "href") || strings.HasPrefix(e[0].Text, "file:") {
		return false
	}
	name, _ := e.Dotted(0)
	return textual.Among(name, "path.join path.resolve join resolve") && (v.Origin != script.Written || strings.HasSuffix(name, "resolve")) ||
		v.Origin != script.Written && !e.Has("url")
}
