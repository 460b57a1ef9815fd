package usage

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hsync/internal/textual"
)

// A key is a thing as a transcript names it. Which component that is, is settled later.
func invokedKey(name string) string {
	return "invoked/" + strings.TrimPrefix(strings.TrimSpace(name), "/")
}
func agentKey(name string) string { return "agent/" + strings.ToLower(name) }
func toolKey(name string) string  { return "tool/" + name }

// hookKey is a hash, as a command line can hold a secret.
func hookKey(event, command string) string {
	return "hook/" + strconv.FormatUint(idOf(event+"\n"+command), 16)
}

const longestKey = 300

// sightings is what some records showed.
type sightings struct {
	uses map[string][]use
	// unknown has the calls that the client answered with "no such thing".
	unknown map[uint64]bool
	// first is the day of the earliest record, which a record with no time of its own is given.
	first Day
}

func newSightings() *sightings {
	return &sightings{uses: map[string][]use{}, unknown: map[uint64]bool{}}
}

func (s *sightings) add(key, id string, day Day) {
	if id != "" && len(key) <= longestKey {
		s.uses[key] = append(s.uses[key], use{idOf(id), day})
	}
}

// record has the fields of a transcript's line that tell of a use. One of another type than expected reads as empty.
type record struct {
	kind, subtype, uuid, timestamp, sessionID, toolUseID, agentSetting string
	isMeta, isSidechain                                                bool
	content, attachment, hookInfos                                     gjson.Result
}

func parse(line string) (r record) {
	for key, value := range gjson.Parse(line).ForEach {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "subtype":
			r.subtype = value.Str
		case "uuid":
			r.uuid = value.Str
		case "timestamp":
			r.timestamp = value.Str
		case "sessionId":
			r.sessionID = value.Str
		case "toolUseID":
			r.toolUseID = value.Str
		case "agentSetting":
			r.agentSetting = value.Str
		case "isMeta":
			r.isMeta = value.Bool()
		case "isSidechain":
			r.isSidechain = value.Bool()
		case "message":
			r.content = value.Get("content")
		case "attachment":
			r.attachment = value
		case "hookInfos":
			r.hookInfos = value
		}
	}
	return r
}

// textOf takes a string, or the first text in a list of blocks.
func textOf(content gjson.Result) string {
	if content.IsArray() {
		return content.Get(`#(type=="text").text`).Str
	}
	return content.Str
}

// read takes one line. One that is no JSON, or of a kind not known here, tells of nothing.
func (s *sightings) read(line []byte) {
	// gjson would answer from a line that is cut short.
	if s.first != 0 && !mayTell(line) || !gjson.ValidBytes(line) {
		return
	}
	r, day := parse(string(line)), s.first
	if at, err := time.Parse(time.RFC3339, r.timestamp); err == nil {
		day = DayOf(at)
		s.first = s.first.Earlier(day)
	}
	switch a := r.attachment; {
	case r.kind == "assistant":
		s.readCalls(r.content, day)
	case r.kind == "user" && !r.isMeta:
		s.readPrompt(r, day)
		s.readFailures(r.content, day)
	case r.kind == "attachment" && strings.HasPrefix(a.Get("type").Str, "hook_"):
		command := a.Get("command")
		if !command.Exists() {
			command = a.Get("blockingError.command")
		}
		s.addHook(a.Get("hookEvent").Str, command.Str, cmp.Or(a.Get("toolUseID").Str, r.uuid), day)
	case r.kind == "system" && r.subtype == "stop_hook_summary":
		event := map[bool]string{false: "Stop", true: "SubagentStop"}[r.isSidechain]
		for _, hook := range r.hookInfos.ForEach {
			s.addHook(event, hook.Get("command").Str, cmp.Or(r.toolUseID, r.uuid), day)
		}
	case r.kind == "agent-setting":
		s.add(agentKey(r.agentSetting), r.sessionID, day)
	}
}

// addHook leaves the command out of the id: one run can be recorded twice, by its command and by its status message.
func (s *sightings) addHook(event, command, occasion string, day Day) {
	if command != "" && occasion != "" {
		s.add(hookKey(event, command), event+" "+occasion, day)
	}
}

func (s *sightings) readCalls(blocks gjson.Result, day Day) {
	for _, b := range blocks.ForEach {
		switch name, id := b.Get("name").Str, b.Get("id").Str; {
		case b.Get("type").Str != "tool_use":
		case name == "Skill":
			s.add(invokedKey(b.Get("input.skill").Str), id, day)
		case name == "Workflow":
			s.add(invokedKey(b.Get("input.name").Str), id, day)
		case name == "Agent", name == "Task":
			s.add(agentKey(cmp.Or(b.Get("input.subagent_type").Str, "general-purpose")), id, day)
		case strings.HasPrefix(name, "mcp__"):
			s.add(toolKey(name), id, day)
		}
	}
}

var (
	// The client wraps a typed command in tags, unless it is a skill that runs in an agent of its own.
	typedCommand = textual.Lazy(`^\s*(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<]+)</command-name>|^/([\w:.-]+)(?:\s|$)`)
	blockedCall  = textual.Lazy(`(?s)^PreToolUse:\S* hook error: \[(.+?)\]: `)
	unknownThing = textual.Lazy(`^<tool_use_error>(?:Unknown skill|Error: No such tool|Workflow ".*" not found)|^Agent type '.*' not found`)
)

func (s *sightings) readPrompt(r record, day Day) {
	// An agent's first prompt is the model's text, which the client does not take for a command.
	if name := typedCommand().FindStringSubmatch(textOf(r.content)); name != nil && !r.isSidechain {
		s.add(invokedKey(name[1]+name[2]), r.uuid, day)
	}
}

func (s *sightings) readFailures(blocks gjson.Result, day Day) {
	for _, b := range blocks.ForEach {
		if b.Get("type").Str != "tool_result" || !b.Get("is_error").Bool() {
			continue
		}
		text, call := textOf(b.Get("content")), b.Get("tool_use_id").Str
		if hook := blockedCall().FindStringSubmatch(text); hook != nil {
			s.addHook("PreToolUse", hook[1], call, day)
		} else if unknownThing().MatchString(text) {
			s.unknown[idOf(call)] = true
		}
	}
}
