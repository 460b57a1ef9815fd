package clienttest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The files in a home folder by which a test follows and steers the fake client.
const (
	// CallsFile gets a line for each command.
	CallsFile = "fake-calls"
	// RefusesFile is a pattern for the commands that fail, and IgnoresFile for those that succeed and do nothing.
	RefusesFile = "fake-refuses"
	IgnoresFile = "fake-ignores"
	// VersionFile has the version that every marketplace gives its plugins.
	VersionFile = "fake-version"
)

// Fake returns a program for HSYNC_CLIENT that has only the commands for plugins and user-scope servers. It is far
// quicker than the client, and needs no marketplace to exist. A marketplace is named after the end of its address.
func Fake(t testing.TB) string { return launcher(t, fakeRole) }

type object = map[string]any

func playFake(args []string) error {
	home, line := os.Getenv("HOME"), strings.Join(args, " ")
	if line == "--version" {
		_, err := fmt.Println("2.1.358 (Claude Code)")
		return err
	}
	told := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(home, name)) // A test leaves out what it does not need.
		return string(data)
	}
	matches := func(name string) bool { return told(name) != "" && regexp.MustCompile(told(name)).MatchString(line) }
	if err := os.WriteFile(filepath.Join(home, CallsFile), []byte(told(CallsFile)+line+"\n"), 0o600); err != nil || matches(IgnoresFile) {
		return err
	}
	if matches(RefusesFile) {
		return errors.New("refused: " + line)
	}
	moved := os.Getenv("CLAUDE_CONFIG_DIR")
	root, state := cmp.Or(moved, filepath.Join(home, ".claude")), filepath.Join(cmp.Or(moved, home), ".claude.json")
	settings, last := filepath.Join(root, "settings.json"), args[len(args)-1]
	plugins, markets := filepath.Join(root, "plugins/installed_plugins.json"), filepath.Join(root, "plugins/known_marketplaces.json")
	switch is := func(start string) bool { return strings.HasPrefix(line, start+" ") }; {
	case is("mcp add-json --scope user"):
		return addFakeServer(state, args[4], last)
	case is("mcp remove --scope user"):
		return set(state, "mcpServers", last, nil)
	case is("plugin install"), is("plugin update"):
		record := object{"scope": "user", "installPath": filepath.Join(root, "plugins"), "version": cmp.Or(told(VersionFile), "1.0.0")}
		return errors.Join(set(plugins, "plugins", last, []any{record}), set(settings, "enabledPlugins", last, true))
	case is("plugin uninstall"):
		return errors.Join(set(plugins, "plugins", last, nil), set(settings, "enabledPlugins", last, nil))
	case is("plugin marketplace add"):
		name, market := filepath.Base(last), object{"source": object{"source": "github", "repo": last}}
		if filepath.IsAbs(last) {
			market["source"] = object{"source": "directory", "path": last}
		}
		return errors.Join(set(markets, "", name, market), set(settings, "extraKnownMarketplaces", name, market))
	case is("plugin marketplace remove"):
		return errors.Join(set(markets, "", last, nil), set(settings, "extraKnownMarketplaces", last, nil))
	case is("plugin marketplace update"):
		return nil
	}
	return errors.New("unknown command")
}

func addFakeServer(state, name, text string) error {
	if text == "-" {
		piped, _ := io.ReadAll(os.Stdin) // What is cut short does not parse.
		text = string(piped)
	}
	var entry object
	if err := json.Unmarshal([]byte(text), &entry); err != nil {
		return err
	}
	for key := range entry {
		if !slices.Contains([]string{"type", "command", "args", "env", "url", "headers", "timeout"}, key) {
			delete(entry, key)
		}
	}
	return set(state, "mcpServers", name, entry)
}

// set changes a member of an object in a file, or with nil removes it. As the client does, it refuses to replace a server.
func set(file, within, key string, value any) error {
	root := object{}
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &root) != nil {
		return errors.New(file + " is corrupt")
	}
	members := root
	if within != "" {
		if members, _ = root[within].(object); members == nil {
			members = object{}
		}
		root[within] = members
	}
	if within == "mcpServers" && value != nil && members[key] != nil {
		return errors.New(key + " already exists")
	}
	members[key] = value
	if value == nil {
		delete(members, key)
	}
	data, err := json.Marshal(root)
	temporary := filepath.Join(os.Getenv("HOME"), "fake-writing")
	return errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(temporary, data, 0o644), os.Rename(temporary, file))
}
