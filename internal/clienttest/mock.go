package clienttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
)

type object = map[string]any

// mock is the Messages API, played by a model that makes its calls in order and then says it is done.
type mock struct {
	mu       sync.Mutex
	run      string
	tokens   int
	calls    []Call
	made     int
	requests []string
}

func callID(run string, index int) string { return fmt.Sprintf("toolu_%s%d", run, index) }

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	var request struct {
		Model string
		Tools []struct{}
	}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, string(body))
	block, delta, stop := m.next(len(request.Tools) > 0)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprintf("msg_%s%d", m.run, len(m.requests)), "type": "message", "role": "assistant", "model": request.Model,
			"content": []any{}, "stop_reason": nil, "usage": object{"input_tokens": m.tokens, "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 5}},
		{"type": "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}

// next keeps the script for requests that offer tools. The others are the client's own errands, such as a title.
func (m *mock) next(offersTools bool) (block, delta object, stop string) {
	if !offersTools || m.made == len(m.calls) {
		return object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	}
	call := m.calls[m.made]
	block = object{"type": "tool_use", "id": callID(m.run, m.made), "name": call.Tool, "input": object{}}
	m.made++
	return block, object{"type": "input_json_delta", "partial_json": encode(call.Input)}, "tool_use"
}

// encode takes only values that came from JSON or are written out in this package, so it cannot fail.
func encode(value object) string {
	if value == nil {
		return "{}"
	}
	text, _ := json.Marshal(value)
	return string(text)
}
