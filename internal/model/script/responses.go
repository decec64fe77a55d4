package script

import (
	"cmp"
	"encoding/json"
	"fmt"

	"godspeed/internal/model"
)

// responsesFormat is OpenAI Responses, which Codex speaks. It sends each item
// whole, and leaves out thinking.
type responsesFormat struct{ messagesFormat }

func (f responsesFormat) content(s stream, t *Turn) {
	s.Header().Set("Content-Type", "text/event-stream")
	f.event(s, "response.created", `,"response":{"id":"resp_script","object":"response","status":"in_progress"}`)
	index := 0
	item := func(layout string, args ...any) {
		f.event(s, "response.output_item.done", fmt.Sprintf(`,"output_index":%d,"item":{"status":"completed",%s}`, index, fmt.Sprintf(layout, args...)))
		index++
	}
	if t.Text != "" {
		item(`"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]`, quote(t.Text))
	}
	for _, c := range t.Calls {
		item(`"type":"function_call","call_id":%s,"name":%s,"arguments":%s`, quote(c.ID), quote(c.Name), quote(c.Args))
	}
}

func (f responsesFormat) end(s stream, t *Turn) {
	u, status := t.Usage, t.stopReason("completed", "completed", "incomplete")
	f.event(s, "response."+status, fmt.Sprintf(`,"response":{"id":"resp_script","object":"response","status":%q,"usage":`+
		`{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,"input_tokens_details":{"cached_tokens":%d}}}`,
		status, u.Input, u.Output, u.Input+u.Output, u.CacheRead))
}

// decodeResponses reads the parts of a request that only this format has.
func (r *Request) decodeResponses() error {
	var raw struct {
		Instructions string
		Input        []struct {
			Type, Name, Arguments string
			Role                  model.Role
			CallID                string `json:"call_id"`
			Content, Output       blocks
		}
	}
	if err := json.Unmarshal(r.Body, &raw); err != nil {
		return err
	}
	r.System = raw.Instructions
	for _, item := range raw.Input {
		switch kind := cmp.Or(item.Type, "message"); {
		case kind == "function_call":
			if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != model.Assistant {
				r.Messages = append(r.Messages, Message{Role: model.Assistant})
			}
			last := &r.Messages[len(r.Messages)-1]
			last.Calls = append(last.Calls, Call{item.Name, item.Arguments, item.CallID})
		case kind == "function_call_output":
			r.Messages = append(r.Messages, Message{Role: model.Tool, Text: item.Output.text(), CallID: item.CallID})
		case item.Role == "system", item.Role == "developer":
			r.System += item.Content.text()
		case kind == "message":
			r.Messages = append(r.Messages, Message{Role: item.Role, Text: item.Content.text()})
		}
	}
	return nil
}
