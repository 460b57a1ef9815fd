package script

import (
	"hsync/checks/facts"
	"hsync/checks/harness"
)

// FollowMentioned traces a command in the text of a skill, command or agent.
func FollowMentioned(inv *harness.Inventory, host *facts.Facts, command *harness.Command) *Trace {
	// The host's programs are compared one by one, and its other facts are those of the inventory.
	trace := remember(inv, host, "mentioned", command, detached).value
	trace.Command = command
	return &trace
}

// takesAnyArguments reports whether the user or the model chooses a script's arguments, and even how many there are.
func (t *tracer) takesAnyArguments(script *Script) bool {
	if script.Start == CommandLine {
		return t.Command.IsInline()
	}
	return t.Command.Way == harness.Suggested && script.From.Script.Start == CommandLine
}
