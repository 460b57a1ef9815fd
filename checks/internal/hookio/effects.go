package hookio

import (
	"slices"
	"strings"

	"hsync/checks/script"
	"hsync/internal/textual"
)

const (
	readers    = "cat head tail jq grep cut tr wc sort uniq date basename dirname ls uname env"
	gitReaders = "status log diff branch rev-parse"
)

// onlyReads reports whether each program that the hook starts is one of its own scripts, or merely reads.
func (h hook) onlyReads() bool {
	return !slices.ContainsFunc(h.Calls, func(call *script.Call) bool {
		switch {
		case call.Builtin, call.Probe, textual.Among(call.Name, readers):
			return false
		case call.Name == "git":
			return len(operands(call)) == 0 || !textual.Among(operands(call)[0].Text, gitReaders)
		case call.Site.Start == 0 && strings.HasPrefix(call.Site.Text(), "#!"):
			return false
		}
		return !slices.ContainsFunc(h.Scripts, func(s *script.Script) bool { return s.Caller == call && s.Source != "" && s.Language != "" })
	})
}

// otherEffects are the ways to write that a trace does not list, such as to a path that is wholly computed.
var otherEffects = textual.Lazy(`\.(?:write_text|touch|unlink|dump)\(|(?:write|append)File|unlinkSync|, *["'][wax]b?["']|urlopen|requests\.|fetch\(|` +
	`(?i:set-content|add-content|out-file|new-item|remove-item)|[^2]>>? *"?\$`)

func (h hook) writesFiles() bool {
	return slices.ContainsFunc(h.Uses, func(use *script.Use) bool {
		return use.Access == script.Write && !strings.HasPrefix(use.File.Name.Text, "/dev/")
	}) || h.matches(otherEffects())
}
