// Package protocol is the client's side of a hook: what it sends, to which hooks, and what it makes of the answer.
package protocol

import (
	"path"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
	"hsync/internal/textual"
)

// Object is a JSON object that keeps its keys in order, as hooks that search the raw text depend on.
type Object []Field

// Field is one member of an Object.
type Field struct {
	Key   string
	Value any
}

// Fields builds an Object from keys and values in turn.
func Fields(pairs ...any) Object {
	object := Object{}
	for pair := range slices.Chunk(pairs, 2) {
		object = append(object, Field{pair[0].(string), pair[1]})
	}
	return object
}

// Get is a member's value, or nil.
func (o Object) Get(key string) any {
	return lists.Find(o, func(f Field) bool { return f.Key == key }).Value
}

// With is a copy in which a member has been replaced, or added at the end.
func (o Object) With(key string, value any) Object {
	copied := slices.Clone(o)
	if i := slices.IndexFunc(o, func(f Field) bool { return f.Key == key }); i >= 0 {
		copied[i].Value = value
		return copied
	}
	return append(copied, Field{key, value})
}

// Path is a slash path that is sent absolute. It may be relative to the project or start with ~/.
type Path string

// Event is one occasion on which hooks run.
type Event struct {
	Name string
	// Fields are the event's own, which follow hook_event_name.
	Fields Object
}

// Tool is the tool that the event is about, if any.
func (e Event) Tool() string {
	tool, _ := e.Fields.Get("tool_name").(string)
	return tool
}

// Input is the tool's input.
func (e Event) Input() Object {
	input, _ := e.Fields.Get("tool_input").(Object)
	return input
}

// File is the file that the tool works on, if any.
func (e Event) File() Path {
	file, _ := e.Input().Get("file_path").(Path)
	return file
}

// With is a copy with one field changed.
func (e Event) With(key string, value any) Event { return Event{e.Name, e.Fields.With(key, value)} }

// Session is what every payload of one conversation shares. Its paths have forward slashes.
type Session struct {
	Schema                        *client.Schema
	ID, Home, Project, Transcript string
	// Backslashes spells paths as Windows does.
	Backslashes bool
	// Spaced puts a space after each colon and comma, which the client does not.
	Spaced bool
}

// Model is the model that sessions claim to use.
const Model = "claude-opus-5-6"

const promptID = "b4b06fd4-598e-4cae-95fb-7c298296f2ef"

// Payload is a hook's stdin for an event.
func (s Session) Payload(e Event) []byte {
	among := func(names string) bool { return textual.Among(e.Name, names) }
	inTurn := e.Tool() != "" || among("PostToolBatch Stop SubagentStop")
	fields := Fields("session_id", s.ID, "transcript_path", Path(s.Transcript), "cwd", Path("."))
	if !among("SessionStart Setup InstructionsLoaded") {
		fields = fields.With("prompt_id", promptID)
	}
	if inTurn || among("UserPromptSubmit UserPromptExpansion") {
		fields = fields.With("permission_mode", "default")
	}
	if among("SubagentStart SubagentStop") {
		fields = fields.With("agent_id", e.Fields.Get("agent_id")).With("agent_type", e.Fields.Get("agent_type"))
	}
	if inTurn {
		fields = fields.With("effort", Fields("level", "medium"))
	}
	if inTurn && s.Schema.Does(client.ModelInPayload) {
		fields = fields.With("model", Model).With("context_window", Fields("context_window_size", 1_000_000))
	}
	fields = fields.With("hook_event_name", e.Name)
	for _, field := range e.Fields {
		fields = fields.With(field.Key, field.Value)
	}
	return s.Line(fields)
}

// Line is a value as one line of JSON.
func (s Session) Line(value any) []byte { return []byte(s.encode(value) + "\n") }

func (s Session) encode(value any) string {
	space := ""
	if s.Spaced {
		space = " "
	}
	var parts []string
	switch value := value.(type) {
	case Path:
		return jsondoc.Compact(s.spell(value))
	case Object:
		for _, field := range value {
			parts = append(parts, jsondoc.Compact(field.Key)+":"+space+s.encode(field.Value))
		}
		return "{" + strings.Join(parts, ","+space) + "}"
	case []Object:
		parts = lists.Map(value, func(item Object) string { return s.encode(item) })
		return "[" + strings.Join(parts, ","+space) + "]"
	}
	return jsondoc.Compact(value)
}

// spell gives a path as it is sent.
func (s Session) spell(file Path) string {
	if s.Backslashes {
		return strings.ReplaceAll(s.abs(file), "/", `\`)
	}
	return s.abs(file)
}

func (s Session) abs(file Path) string {
	name := string(file)
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(s.Home, rest)
	}
	if path.IsAbs(name) || strings.Index(name, ":") == 1 {
		return name
	}
	return path.Join(s.Project, name)
}
