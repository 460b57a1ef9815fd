package script

import (
	"slices"
	"strings"

	"hsync/checks/harness"
	"hsync/checks/script/code"
)

// sameRun finds an earlier start of a Python file that this one could only repeat. A launcher that tries ten names for
// Python starts its script once, and reading it ten times would show nothing new.
func (t *tracer) sameRun(script *Script) *Script {
	if script.Language != code.Python || script.Start != Interpreted || script.Certain {
		return nil
	}
	call := script.Caller
	for _, first := range t.Scripts {
		if first.Code == nil || first.Start != Interpreted || first.File.Path != script.File.Path || !first.Caller.MayRun() {
			continue
		}
		sameInput := slices.EqualFunc(first.Args, script.Args, Value.same) && first.Caller.Fed == call.Fed && first.Caller.Captured == call.Captured
		// A known version has faults of its own, unless the launcher prefers a Python that it names by version.
		sameVersion := call.Tool.Version == "" || call.Tool.Version == first.Caller.Tool.Version || strings.Contains(first.Interpreter, ".")
		if sameInput && sameVersion && encodingOf(first) == encodingOf(script) {
			return first
		}
	}
	return nil
}

// encodingOf spells out what decides the encodings of a run of Python.
func encodingOf(script *Script) [3]any {
	utf8, _ := script.Caller.Env("PYTHONUTF8")
	streams, _ := script.Caller.Env("PYTHONIOENCODING")
	return [3]any{utf8.Text, streams.Text, strings.Contains(joinValues(script.Options, " ").Text, "utf8")}
}

// manySteps is the size from which one trace serves all the hooks of a file that have the same command. What is found
// in the command line itself is then shown at the first of them, which is not worth it for a small trace.
const manySteps = 2_000

// withoutPlace describes a command, less where in its file it stands.
func withoutPlace(command *harness.Command) string {
	moved := *command
	moved.Location.Line, moved.Pointer = 0, ""
	return describe(&moved)
}
