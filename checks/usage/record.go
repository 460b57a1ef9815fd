package usage

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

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

// record has the fields of a transcript's line that tell of a use.
type record struct {
	Type, Subtype, UUID, Timestamp string
	SessionID, ToolUseID           string
	IsMeta, IsSidechain            bool
	AgentSetting                   string
	Message                        struct{ Content content }
	Attachment                     struct {
		Type, HookEvent, ToolUseID, Command string
		BlockingError                       struct{ Command string }
	}
	HookInfos []struct{ Command string }
}

type block struct {
	Type, Text, ID, Name string
	Input                struct {
		Skill, Name string
		Agent       string `json:"subagent_type"`
	}
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   content
}

// content is a list of blocks, or a string in place of one block of text.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	// A field of another type than expected is passed over, and must not cost the rest.
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		_ = json.Unmarshal(data, &(*c)[0].Text)
	} else {
		_ = json.Unmarshal(data, (*[]block)(c))
	}
	return nil
}

func (c content) text() string {
	for _, b := range c {
		if b.Type == "text" {
			return b.Text
		}
	}
	return ""
}

// read takes one line. One that is no JSON, or of a kind not known here, tells of nothing.
func (s *sightings) read(line []byte) {
	if s.first != 0 && !mayTell(line) {
		return
	}
	var r record
	_ = json.Unmarshal(line, &r)
	day := s.first
	if at, err := time.Parse(time.RFC3339, r.Timestamp); err == nil {
		day = DayOf(at)
		s.first = s.first.Earlier(day)
	}
	switch a := r.Attachment; {
	case r.Type == "assistant":
		s.readCalls(r.Message.Content, day)
	case r.Type == "user" && !r.IsMeta:
		s.readPrompt(r, day)
		s.readFailures(r.Message.Content, day)
	case r.Type == "attachment" && strings.HasPrefix(a.Type, "hook_"):
		s.addHook(a.HookEvent, cmp.Or(a.Command, a.BlockingError.Command), cmp.Or(a.ToolUseID, r.UUID), day)
	case r.Type == "system" && r.Subtype == "stop_hook_summary":
		event := map[bool]string{false: "Stop", true: "SubagentStop"}[r.IsSidechain]
		for _, hook := range r.HookInfos {
			s.addHook(event, hook.Command, cmp.Or(r.ToolUseID, r.UUID), day)
		}
	case r.Type == "agent-setting":
		s.add(agentKey(r.AgentSetting), r.SessionID, day)
	}
}

// addHook leaves the command out of the id: one run can be recorded twice, by its command and by its status message.
func (s *sightings) addHook(event, command, occasion string, day Day) {
	if command != "" && occasion != "" {
		s.add(hookKey(event, command), event+" "+occasion, day)
	}
}

func (s *sightings) readCalls(blocks content, day Day) {
	for _, b := range blocks {
		switch {
		case b.Type != "tool_use":
		case b.Name == "Skill":
			s.add(invokedKey(b.Input.Skill), b.ID, day)
		case b.Name == "Workflow":
			s.add(invokedKey(b.Input.Name), b.ID, day)
		case b.Name == "Agent", b.Name == "Task":
			s.add(agentKey(cmp.Or(b.Input.Agent, "general-purpose")), b.ID, day)
		case strings.HasPrefix(b.Name, "mcp__"):
			s.add(toolKey(b.Name), b.ID, day)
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
	if name := typedCommand().FindStringSubmatch(r.Message.Content.text()); name != nil && !r.IsSidechain {
		s.add(invokedKey(name[1]+name[2]), r.UUID, day)
	}
}

func (s *sightings) readFailures(blocks content, day Day) {
	for _, b := range blocks {
		if b.Type != "tool_result" || !b.IsError {
			continue
		}
		if hook := blockedCall().FindStringSubmatch(b.Content.text()); hook != nil {
			s.addHook("PreToolUse", hook[1], b.ToolUseID, day)
		} else if unknownThing().MatchString(b.Content.text()) {
			s.unknown[idOf(b.ToolUseID)] = true
		}
	}
}
