// Package intent keeps plugins, marketplaces and user-scope MCP servers level between hosts.
//
// Each host reads its client's files and makes a revision of every edit. The revisions that no other replaces are what
// all hosts should have. A host gets there by commands to its own client, which alone writes those files.
package intent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"hsync/agent/internal/wire"
	"hsync/checks/portable"
	"hsync/internal/jsondoc"
)

// The kinds of component.
const (
	serverKind = "mcp"
	pluginKind = "plugin"
	marketKind = "marketplace"
)

func refOf(kind, name string) string { return kind + "/" + name }

func split(ref string) (kind, name string) {
	kind, name, _ = strings.Cut(ref, "/")
	return kind, name
}

// marketOf gives a plugin's marketplace, or nothing for one that is never installed.
func marketOf(plugin string) string {
	_, market, _ := strings.Cut(plugin, "@")
	if slices.Contains([]string{"", "builtin", "skills-dir", "inline"}, market) {
		return ""
	}
	return refOf(marketKind, market)
}

type object = map[string]any

func definitionOf(value any) wire.Definition {
	text := jsondoc.Compact(value)
	return wire.Definition{Sum: xxhash.Sum64String(text), JSON: []byte(text)}
}

func fieldsOf(definition wire.Definition) (fields object) {
	_ = json.Unmarshal(definition.JSON, &fields) // What is no object has no fields.
	return fields
}

// shortestSecret keeps a value such as "1" from being masked wherever it occurs.
const shortestSecret = 6

// defineServer gives an entry in the form that is equal on all hosts.
func defineServer(rules portable.Rules, entry *jsondoc.Node) wire.Definition {
	fields, _ := rules.Value(entry).(object)
	var secrets []string
	for _, member := range slices.Concat(entry.Get("env").Members(), entry.Get("headers").Members()) {
		if rules.Value(member) == portable.SecretMarker && len(member.Text()) >= shortestSecret {
			secrets = append(secrets, member.Text(), portable.SecretMarker)
		}
	}
	// A secret may be given again where nothing marks it.
	mask := strings.NewReplacer(slices.Concat([]string{portable.SecretMarker, portable.SecretMarker, portable.HomeToken, portable.HomeToken}, secrets)...)
	eachText(fields, nil, func(_ []string, text string) string { return mask.Replace(text) })
	return definitionOf(plainForm(fields))
}

// plainForm takes out of an entry what makes no difference: defaults, and the wrapper that Windows once needed.
func plainForm(fields object) object {
	if isWrapped(fields) {
		args, _ := fields["args"].([]any)
		fields["command"], fields["args"] = args[1], args[2:]
	}
	if fields["type"] == "stdio" {
		delete(fields, "type")
	}
	for _, list := range []string{"args", "env", "headers"} {
		if text := jsondoc.Compact(fields[list]); text == "[]" || text == "{}" {
			delete(fields, list)
		}
	}
	return fields
}

var cmdProgram = regexp.MustCompile(`(?i)(^|[\\/])cmd(\.exe)?$`)

// isWrapped reports `cmd /c PROGRAM ARGS`, where cmd does nothing but start the program.
func isWrapped(fields object) bool {
	command, _ := fields["command"].(string)
	args, _ := fields["args"].([]any)
	if !cmdProgram.MatchString(command) || len(args) < 2 {
		return false
	}
	flag, _ := args[0].(string)
	program, _ := args[1].(string)
	isOperator := func(arg any) bool { return arg == "&&" || arg == "&" || arg == "|" || arg == "||" }
	return strings.EqualFold(flag, "/c") && program != "" && !strings.Contains(program, " ") && !slices.ContainsFunc(args, isOperator)
}

// eachText replaces every string under value, in an order that is always the same.
func eachText(value any, path []string, change func(path []string, text string) string) any {
	switch value := value.(type) {
	case string:
		return change(path, value)
	case []any:
		for i, item := range value {
			value[i] = eachText(item, append(slices.Clip(path), strconv.Itoa(i)), change)
		}
	case object:
		for _, key := range sortedKeys(value) {
			value[key] = eachText(value[key], append(slices.Clip(path), key), change)
		}
	}
	return value
}

func nodeOf(value any) *jsondoc.Node { return jsondoc.RootOf([]byte(jsondoc.Compact(value))) }

// coreFields are those of an entry that every client keeps. It drops others that it does not know.
var coreFields = []string{"type", "command", "args", "env", "url", "headers"}

// fits reports whether a host that was to install wanted could have ended up with actual.
func fits(actual, wanted wire.Definition) bool {
	if actual.Sum == wanted.Sum || actual.JSON == nil || wanted.JSON == nil {
		return actual.Sum == wanted.Sum
	}
	has, wants := fieldsOf(actual), fieldsOf(wanted)
	isServer := wants["source"] == nil
	for key := range wants {
		if _, kept := has[key]; !kept && isServer && !slices.Contains(coreFields, key) {
			delete(wants, key)
		}
	}
	filled := nodeOf(has)
	eachText(wants, nil, func(path []string, text string) string {
		if own := filled.Get(path...).Text(); fillings(text, own) != nil {
			return own
		}
		return text
	})
	return jsondoc.Compact(wants) == jsondoc.Compact(has)
}

// fillings gives what text has in the place of each marker of masked, or nil if they differ in anything else.
func fillings(masked, text string) []string {
	if !strings.Contains(masked, portable.SecretMarker) {
		return nil
	}
	pattern, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(masked), regexp.QuoteMeta(portable.SecretMarker), "(.+?)") + "$")
	if err != nil {
		return nil
	}
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1:]
	}
	return nil
}

const hidden = "<secret>"

// placeholder stands in a command for the value that stayed behind at a path.
func placeholder(path []string) string {
	if len(path) == 2 && (path[0] == "env" || path[0] == "headers") {
		return fmt.Sprintf("<%s>", path[1])
	}
	return hidden
}

var errElsewhere = errors.New("its definition is with the hosts where it belongs, so run `hsync sync` on one of them")

// arrive gives a definition as a host would write it, with a placeholder for each value that stayed behind.
func arrive(host wire.Intent, definition wire.Definition) (object, error) {
	if definition.JSON == nil {
		return nil, errElsewhere
	}
	fields := fieldsOf(definition)
	eachText(fields, nil, func(path []string, text string) string {
		return strings.ReplaceAll(text, portable.SecretMarker, placeholder(path))
	})
	data, _, err := portable.Rules{Home: host.Home, OS: host.OS}.Localise(jsondoc.Canonical(object{"mcpServers": object{"entry": fields}}), nil)
	local, _ := jsondoc.RootOf(data).Get("mcpServers", "entry").Value().(object)
	if err != nil || len(local) == 0 {
		return nil, errors.New("its entry cannot be passed on, so copy it by hand")
	}
	return local, nil
}

func hasMarker(definition wire.Definition) bool {
	return strings.Contains(string(definition.JSON), portable.SecretMarker)
}

func addressOf(source *jsondoc.Node) string {
	return cmp.Or(source.Get("repo"), source.Get("url"), source.Get("path")).Text()
}

func isLocal(source *jsondoc.Node) bool {
	kind := source.Get("source").Text()
	return kind == "directory" || kind == "file"
}
