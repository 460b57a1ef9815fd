package needs

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"hsync/checks"
	"hsync/checks/harness"
	"hsync/checks/portable"
	"hsync/internal/textual"
)

// LeftBehind describes the results of Behind. It has no Run, since what travels depends on the policy.
var LeftBehind = &checks.Check{
	ID: "parity.left-behind", Severity: checks.Low,
	Title: "Named, but stays behind",
	Cause: "The setup names a file or folder under its root that hsync does not send: it is private, ignored, too large, or " +
		"looks like a program's output. On the other hosts the model or the script finds nothing there.",
	Hint: "`hsync share PATH` lets it travel. Waive this if each host is to have its own.",
}

// Behind is a path that is named and does not travel.
type Behind struct {
	Path string `cbor:"path"`
	By   string `cbor:"by"`
	Why  Why    `cbor:"why"`
}

// Why is a reason to stay behind.
type Why uint8

const (
	goes Why = iota
	// unremarkable is what each host makes for itself, such as logs and the client's state. Nobody would miss it.
	unremarkable
	Secret
	Ignored
	// The owner can overrule the rest.
	Private
	HostState
	Written
	Stamped
	TooLarge
	Confined
)

func (w Why) canBeShared() bool { return w >= Private }

var reasons = map[Why]string{
	Secret:    "files that may hold keys or credentials never travel",
	Ignored:   "hsync.toml ignores it",
	Private:   "it may be private, or hold keys",
	HostState: "it lies where Claude Code keeps each host's own files",
	Written:   "it may be a program's output",
	Stamped:   "its files that are named by a date or an id may be a program's output",
	Confined:  "that is for some hosts alone, and the file would reach the others too",
	TooLarge:  fmt.Sprintf("it holds more than %d files or %d MiB", MostFiles, MostBytes>>20),
}

var plainWord = textual.Lazy(`^[\w./@+-]+$`)

// Result is the row for parity.
func (b Behind) Result() checks.Result {
	typed := b.Path
	if !plainWord().MatchString(typed) {
		typed = `"` + typed + `"`
	}
	finding := checks.Finding{
		Status:  checks.Warn,
		Message: fmt.Sprintf("%s names %s, which stays behind: %s.", b.By, b.Path, reasons[b.Why]),
		Hint:    fmt.Sprintf("`hsync share %s` lets it travel.", typed),
	}
	switch b.Why {
	case Secret:
		finding.Hint = "Give each host its own, then waive this."
	case Confined:
		finding.Hint = fmt.Sprintf("Say where it belongs with `hsync only %s`, or send it to all with `hsync share %[1]s`.", typed)
	case Ignored:
		finding.Hint = "Take it out of files.ignore, or waive this."
	}
	return LeftBehind.Outside(b.Path, finding)
}

// whyStays judges a path that is named by itself.
func (f *finder) whyStays(ref Reference, place portable.Place, dir bool) Why {
	switch place {
	case portable.Listed:
		return goes
	case portable.IfNamed:
		return f.whyUnlistedStays(ref, dir)
	case portable.Ignored:
		return Ignored
	case portable.Secret:
		return Secret
	case portable.IfShared:
		// A plan or a marketplace that the owner keeps there is no state of the client's.
		isOwnWork := !dir && isMarkdown(ref.Path) && strings.HasPrefix(ref.Path, "plans/") || strings.HasPrefix(ref.By, marketplacePrefix)
		if isOwnWork && ref.Use == Reads {
			return HostState
		}
	}
	return unremarkable
}

func (f *finder) whyUnlistedStays(ref Reference, dir bool) Why {
	use, avoided := f.avoided[ref.Path]
	isHidden := strings.HasPrefix(ref.Path, ".") && !strings.Contains(ref.Path, "/")
	isOutput := dir && isOutputFolder(ref.Path) || !dir && (isStateFile(ref.Path) || isHidden)
	switch {
	case use == Unlocks:
		return Private
	case ref.Use == Passes && (dir || avoided || isOutput || !isAuthored(ref.Path) && !isConfiguration(ref.Path)), ref.Path == "plugins":
		return unremarkable
	case portable.IsSettings(ref.Path):
		return Secret
	case use == Forbids, soundsPrivate(ref.Path, dir), !dir && f.holdsSettings(ref.Path):
		return Private
	case dir && isStateFolder(ref.Path), ref.Use != Reads && (isOutput || use == Writes), ref.Use == MayWrite && isOutputFolder(ref.Path):
		return unremarkable
	case isOutput, ref.Use == MayWrite, ref.Use == Lists && (dir || !isAuthored(ref.Path)):
		return Written
	case avoided && (dir || !isAuthored(ref.Path)):
		// Notes and configuration that are both read and added to are the owner's own.
		return Written
	}
	return goes
}

// holdsSettings reports a file with the values of settings or of MCP entries, which are masked only under their own name.
func (f *finder) holdsSettings(file string) bool {
	if path.Ext(file) != ".json" || portable.IsSettings(file) {
		return false
	}
	f.consulted[file] = true
	// Older clients keep the API key in config.json.
	return file == "config.json" || hasValues.Of(f.inv, userPath(file))
}

var hasValues = &harness.Derived[bool]{From: func(data []byte) bool {
	has := func(key string) bool { return bytes.Contains(data, []byte(`"`+key+`"`)) }
	return has("apiKeyHelper") || (has("env") || has("headers")) && (has("mcpServers") || has("permissions") || has("hooks") || has("model"))
}}
