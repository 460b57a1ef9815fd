package intent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/agent/internal/wire"
	"hsync/checks/facts"
	"hsync/internal/jsondoc"
)

// Install is a step as the owner sees it, with the command that carries it out by hand.
type Install struct {
	// Kind is marketplace, plugin or mcp.
	Kind   string             `json:"kind"`
	Name   string             `json:"name"`
	Action wire.InstallAction `json:"action"`
	// Command is written for Shell, which is sh or powershell. When there can be none, Note says why.
	Command string `json:"command,omitempty"`
	Shell   string `json:"shell,omitempty"`
	Note    string `json:"note,omitempty"`
	// Why says what stopped the last try to carry it out.
	Why string `json:"why,omitempty"`
}

// Component is its KIND/NAME.
func (i Install) Component() string { return refOf(i.Kind, i.Name) }

// ForClient reports one that needs no word from the owner.
func (i Install) ForClient() bool { return stepTo(i.Action, wire.Revision{}).ForClient() }

// call is one run of the client.
type call struct {
	words []string
	input string
}

func callOf(words ...string) call { return call{words: words} }

func describe(host wire.Intent, step Step) Install {
	install := Install{Action: step.Action, Why: step.Trouble.Why}
	install.Kind, install.Name = split(step.Component)
	if !step.ForClient() {
		why, next := askOwner(step)
		install.Note = why + ". " + next
		return install
	}
	calls, err := callsFor(host, step.InstallStep)
	if err == nil {
		install.Command, err = shellOf(host).line(calls)
	}
	if err != nil {
		install.Note = err.Error()
		return install
	}
	install.Shell, install.Note = string(shellOf(host)), cmp.Or(step.Trouble.Next, noteFor(host, step))
	return install
}

func noteFor(host wire.Intent, step Step) string {
	var notes []string
	kind, _ := split(step.Component)
	if held := host.Held[step.Component]; kind == serverKind && hasMarker(held.Revision.Definition) && !held.Incomplete {
		notes = append(notes, "the entry that this removes has that host's own "+placesOf(slotsOf(nil, held.Revision.Definition))+", so keep a copy")
	}
	if step.Action != wire.Remove && hasMarker(step.Want.Definition) {
		notes = append(notes, "fill in each <placeholder> first")
	}
	if kind == marketKind && isLocal(jsondoc.RootOf(step.Want.Definition.JSON)) {
		notes = append(notes, "the marketplace must be at that path first")
	}
	return strings.Join(notes, "; ")
}

// safeName can be taken for no flag, path or address.
var safeName = regexp.MustCompile(`^\w[\w.-]*(@\w[\w.-]*)?$`)

// callsFor gives the commands of a step. No word of them that comes from a peer can pass for a flag.
func callsFor(host wire.Intent, step wire.InstallStep) ([]call, error) {
	kind, name := split(step.Component)
	if !safeName.MatchString(name) {
		return nil, errors.New("its name cannot be given to the client")
	}
	switch removes := step.Action == wire.Remove; {
	case kind == pluginKind && removes:
		return []call{callOf("plugin", "uninstall", "--keep-data", name)}, nil
	case kind == pluginKind && step.Action == wire.Update:
		return []call{refresh(name), callOf("plugin", "update", name)}, nil
	case kind == pluginKind:
		return []call{callOf("plugin", "install", name)}, nil
	case kind == marketKind && removes:
		return []call{callOf("plugin", "marketplace", "remove", name)}, nil
	case kind == marketKind:
		add, err := addMarket(host, step.Want.Definition)
		return []call{add}, err
	case kind != serverKind:
		return nil, fmt.Errorf("this hsync cannot install a %s", kind)
	case removes:
		return []call{removeServer(name)}, nil
	}
	fields, err := arrive(host, step.Want.Definition)
	if step.Action == wire.Replace {
		return []call{removeServer(name), addServer(host, name, fields)}, err
	}
	return []call{addServer(host, name, fields)}, err
}

// refresh fetches the catalogue that a plugin is in.
func refresh(plugin string) call {
	_, market := split(marketOf(plugin))
	return callOf("plugin", "marketplace", "update", market)
}

func addMarket(host wire.Intent, definition wire.Definition) (call, error) {
	if definition.Sum == 0 {
		return call{}, errors.New("no host knows where it comes from")
	}
	fields, err := arrive(host, definition)
	if err != nil {
		return call{}, err
	}
	source := nodeOf(fields)
	where, sparse := addressOf(source), texts(source.Get("sparsePaths"))
	// The client would declare it anew, without what it has no flag for.
	for _, key := range []string{"source", "ref", "sparsePaths", cmp.Or(source.Get("repo"), source.Get("url"), source.Get("path")).Key()} {
		delete(fields, key)
	}
	if len(fields) > 0 || slices.ContainsFunc(append(sparse, where), func(word string) bool { return word == "" || word[0] == '-' }) {
		return call{}, errors.New("no command can add its source. Claude Code does when it next starts there, if settings declare it")
	}
	if ref := source.Get("ref").Text(); ref != "" {
		where += "#" + ref
	}
	words := []string{"plugin", "marketplace", "add", where}
	if len(sparse) > 0 {
		words = append(append(words, "--sparse"), sparse...)
	}
	return callOf(words...), nil
}

func removeServer(name string) call { return callOf("mcp", "remove", "--scope", "user", name) }

// addServer gives the command that is easiest to read and to fill in.
func addServer(host wire.Intent, name string, fields object) call {
	if words := serverWords(name, nodeOf(fields)); words != nil && shellOf(host).carries(words) {
		return callOf(words...)
	}
	// Windows PowerShell drops the double quotes of an argument, but not those of a pipe.
	return addJSON(name, fields, host.Terminal == facts.Windows)
}

func addJSON(name string, fields object, piped bool) call {
	words := []string{"mcp", "add-json", "--scope", "user", name}
	if piped {
		return call{words: append(words, "-"), input: asciiJSON(fields)}
	}
	return callOf(append(words, asciiJSON(fields))...)
}

// serverWords gives nil for an entry that `claude mcp add` has no flags for.
func serverWords(name string, entry *jsondoc.Node) []string {
	only := func(keys ...string) bool {
		return !slices.ContainsFunc(entry.Members(), func(member *jsondoc.Node) bool { return !slices.Contains(keys, member.Key()) })
	}
	isFlag := func(member *jsondoc.Node) bool { return strings.HasPrefix(member.Key(), "-") }
	if slices.ContainsFunc(slices.Concat(entry.Get("env").Members(), entry.Get("headers").Members()), isFlag) {
		return nil
	}
	words := []string{"mcp", "add", "--scope", "user"}
	switch kind, url := cmp.Or(entry.Get("type").Text(), "stdio"), entry.Get("url").Text(); {
	case kind == "stdio" && only("type", "command", "args", "env") && entry.Get("command") != nil:
		words = append(words, name)
		for _, variable := range entry.Get("env").Members() {
			words = append(words, "--env", variable.Key()+"="+variable.Text())
		}
		return append(append(words, "--", entry.Get("command").Text()), texts(entry.Get("args"))...)
	case (kind == "http" || kind == "sse") && only("type", "url", "headers") && strings.HasPrefix(url, "http"):
		words = append(words, "--transport", kind, name, url)
		for _, header := range entry.Get("headers").Members() {
			words = append(words, "--header", header.Key()+": "+header.Text())
		}
		return words
	}
	return nil
}

func texts(list *jsondoc.Node) (items []string) {
	for _, item := range list.Items() {
		items = append(items, item.Text())
	}
	return items
}
