package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"hsync/checks"
	"hsync/internal/charset"
)

const (
	formatVersion = 1
	// maxSize leaves room for over a thousand waivers. Decoding slows with the square of a table's size.
	maxSize = 256 << 10
)

// Parse reads a policy. No data gives the defaults. An error is one line, naming the file's line and the cause.
func Parse(data []byte) (*Policy, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d KiB", FileName, maxSize>>10)
	}
	text := charset.Decode(data)
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return nil, syntaxError(string(text), err)
	}
	doc := &document{text: text}
	policy := readPolicy(table{doc: doc, values: values})
	if doc.err != nil {
		return nil, doc.err
	}
	return policy, nil
}

func syntaxError(text string, err error) error {
	line, cause := 1, strings.TrimPrefix(err.Error(), "toml: ")
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = located.Position()
	}
	lines := strings.Split(text, "\n")
	switch {
	case strings.Contains(cause, "U+000D"):
		cause += "; save the file with LF or CRLF line endings"
	case strings.ContainsAny(lines[min(line, len(lines))-1], "\u00a0“”‘’"):
		cause += "; the line has curly quotes or a no-break space, so retype them"
	case strings.Contains(cause, "UTF-8"), strings.Contains(cause, "U+0000"):
		cause += "; save the file as UTF-8"
	case strings.Contains(cause, "escape"):
		cause += "; write paths with forward slashes"
	}
	return lineError(line, cause)
}

func readPolicy(root table) *Policy {
	// A newer file has keys that this hsync does not know, and its version explains them better than a suggestion.
	if version, given := root.values["version"]; given && version != int64(formatVersion) {
		root.fail("version", "this hsync reads only version = %d; upgrade it if the file is newer", formatVersion)
	}
	root.allow()
	policy := &Policy{FailOn: checks.High, routes: map[string]string{}, places: map[List]map[string]Audience{}}
	if root.has("fail_on") {
		var err error
		if policy.FailOn, err = checks.ParseSeverity(strings.ToLower(root.text("fail_on"))); err != nil {
			root.fail("fail_on", "%v", err)
		}
	}
	files := root.table("files")
	files.allow()
	policy.Include, policy.Ignore, policy.NotSecret = files.globs("include"), files.globs("ignore"), files.globs("not_secret")
	for _, entry := range root.tables("waiver") {
		policy.Waivers = append(policy.Waivers, readWaiver(entry))
	}
	for _, entry := range root.tables("only") {
		policy.readOnly(entry)
	}
	for _, entry := range root.tables("override") {
		policy.readOverride(entry)
	}
	policy.readShares(root)
	sync := root.table("sync")
	sync.allow()
	policy.Strict = sync.flag("strict")
	policy.Live = readLive(root)
	policy.readRoutes(root.table("routes"), "")
	return policy
}

func readWaiver(entry table) Waiver {
	entry.allow()
	waiver := Waiver{
		ID: entry.text("id"), Path: entry.text("path"), Finding: entry.text("finding"),
		Severity: checks.Severity(entry.text("severity")), Reason: entry.text("reason"), Expires: entry.date("expires"),
	}
	if err := waiver.validate(); err != nil {
		entry.fail("", "%v", err)
	}
	return waiver
}

// readRoutes joins nested keys again, since TOML reads an unquoted check id as a table and a key.
func (p *Policy) readRoutes(routes table, prefix string) {
	for _, key := range slices.Sorted(maps.Keys(routes.values)) {
		if _, nested := routes.values[key].(map[string]any); nested && prefix == "" {
			p.readRoutes(routes.table(key), key+".")
			continue
		}
		// A setting added at the end of the file lands in the last table, and here it would pass for a route.
		if home := homeOf(key); prefix == "" && home != "" {
			routes.fail(key, "%s is not a route; it belongs %s", key, home)
		}
		owner := routes.text(key)
		if strings.TrimSpace(owner) == "" {
			routes.fail(key, "the route for %s needs an owner", quote(prefix+key))
		}
		p.routes[routes.glob(key, prefix+key)] = owner
	}
}
