package script

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"godspeed/internal/model"
)

// responsesFormat is OpenAI Responses. Its encryption of reasoning is base64.
type responsesFormat struct{ messagesFormat }

func (f responsesFormat) content(s stream, t *Turn) {
	s.Header().Set("Content-Type", "text/event-stream")
	f.event(s, "response.created", `,"response":{"id":"resp_script","object":"response","created_at":1,"status":"in_progress","output":[]}`)
	// item sends an item empty, then text in pieces, and then the item whole.
	item := func(delta, text, empty, whole string) {
		index := len(t.output)
		id := fmt.Sprintf("item_%d_%d", t.number, index)
		f.event(s, "response.output_item.added", fmt.Sprintf(`,"output_index":%d,"item":{"id":%q,"status":"in_progress",%s}`, index, id, empty))
		for _, p := range pieces(text) {
			f.event(s, "response."+delta+".delta", fmt.Sprintf(`,"item_id":%q,"output_index":%d,"content_index":0,"summary_index":0,"delta":%s`, id, index, p))
		}
		t.output = append(t.output, fmt.Sprintf(`{"id":%q,"status":"completed",%s}`, id, whole))
		f.event(s, "response.output_item.done", fmt.Sprintf(`,"output_index":%d,"item":%s`, index, t.output[index]))
	}
	if t.Thinking != "" {
		item("reasoning_summary_text", t.Thinking, `"type":"reasoning","summary":[]`,
			fmt.Sprintf(`"type":"reasoning","summary":[{"type":"summary_text","text":%s}],"encrypted_content":"%s%s"`,
				quote(t.Thinking), sealed, base64.StdEncoding.EncodeToString([]byte(t.Thinking))))
	}
	if t.Text != "" {
		const message = `"type":"message","role":"assistant","content":`
		item("output_text", t.Text, message+"[]", message+fmt.Sprintf(`[{"type":"output_text","annotations":[],"text":%s}]`, quote(t.Text)))
	}
	for _, c := range t.Calls {
		call := fmt.Sprintf(`"type":"function_call","call_id":%s,"name":%s,"arguments":`, quote(c.ID), quote(c.Name))
		item("function_call_arguments", c.Args, call+`""`, call+string(quote(c.Args)))
	}
}

const sealed = "sealed:"

func (f responsesFormat) end(s stream, t *Turn) {
	u, status := t.Usage, t.stopReason("completed", "completed", "incomplete")
	f.event(s, "response."+status, fmt.Sprintf(`,"response":{"id":"resp_script","object":"response","created_at":1,"status":%q,"output":[%s],"usage":`+
		`{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}}`,
		status, strings.Join(t.output, ","), u.Input, u.Output, u.Input+u.Output, u.CacheRead, u.CacheWrite))
}

type responsesItem struct {
	Type, Name, Arguments string
	Role                  model.Role
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Content, Output       blocks
	Summary               *blocks
}

func (responsesFormat) decode(r *Request) error {
	var raw struct {
		Instructions string
		Input        []responsesItem
	}
	if err := errors.Join(r.decodeShared(), json.Unmarshal(r.Body, &raw)); err != nil {
		return err
	}
	r.System = raw.Instructions
	for _, item := range raw.Input {
		if err := r.addItem(item); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) addItem(item responsesItem) error {
	reply := func() *Message { // the items of one reply make one message
		if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != model.Assistant {
			r.Messages = append(r.Messages, Message{Role: model.Assistant})
		}
		return &r.Messages[len(r.Messages)-1]
	}
	switch kind := cmp.Or(item.Type, "message"); {
	case kind == "reasoning":
		encoded, ours := strings.CutPrefix(item.Encrypted, sealed)
		thinking, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || !ours || item.Summary == nil {
			return errors.New("the encrypted content could not be verified, or the summary is missing")
		}
		reply().Thinking += string(thinking)
	case kind == "function_call":
		if len(item.CallID) > 64 {
			return errors.New("call_id is too long")
		}
		m := reply()
		m.Calls = append(m.Calls, Call{item.Name, item.Arguments, item.CallID})
	case kind == "function_call_output":
		r.Messages = append(r.Messages, Message{Role: model.Tool, Text: item.Output.text(), CallID: item.CallID})
	case item.Role == "system", item.Role == "developer":
		r.System += item.Content.text()
	case item.Role == model.Assistant:
		reply().Text += item.Content.text()
	case kind == "message":
		m := Message{Role: item.Role, Text: item.Content.text()}
		for _, b := range item.Content {
			if b.Type == "input_image" || b.Type == "input_file" {
				m.Images++
			}
		}
		r.Messages = append(r.Messages, m)
	}
	return nil
}
