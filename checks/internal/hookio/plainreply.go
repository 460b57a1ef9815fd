package hookio

import "hsync/checks/harness"

// refusesSpecificOutput holds for the part of a reply that this hook's event cannot take.
func (h hook) refusesSpecificOutput(e entry) bool {
	if !h.event.PlainReply || e.key != "hookSpecificOutput" {
		return false
	}
	// A script that serves several events, or a library, may keep that reply for another.
	isShared := h.alsoServes(e.site.Script, func(other *harness.Hook) bool { return other.Event != h.event.Name })
	return !isShared || h.says(`"hookEventName": "`+h.event.Name, `"hookEventName":"`+h.event.Name, `hookEventName: "`+h.event.Name, `hookEventName: '`+h.event.Name)
}

func (h hook) plainReplyHint() string {
	if h.event.Matcher == "trigger" {
		return `Print what the model should know after a compaction from a SessionStart hook with the matcher "compact".`
	}
	return `Leave it out. {"systemMessage": "…"} is a reply that every event takes.`
}
