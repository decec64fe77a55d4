package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/store/chat"
)

// message has the shape of OpenAI's chat messages.
type message struct {
	Role    model.Role    `json:"role"`
	Content *chat.Content `json:"content"`
	Calls   chat.Calls    `json:"tool_calls,omitempty"`
	CallID  string        `json:"tool_call_id,omitempty"`
	IsError bool          `json:"is_error,omitempty"`
}

func encode(m *model.Message) message {
	out := message{Role: m.Role, Calls: m.Calls, CallID: m.CallID, IsError: m.IsError}
	if m.Text != "" || len(m.Media) > 0 {
		out.Content = &chat.Content{Text: m.Text, Media: m.Media}
	}
	return out
}

// decode returns the messages that a provider can take.
func decode(stored []message) []*model.Message {
	var messages []*model.Message
	ids := callIDs{used: map[string]bool{}}
	for _, s := range stored {
		m := &model.Message{Role: s.Role}
		if s.Content != nil {
			m.Text, m.Media = s.Content.Text, s.Content.Media
		}
		if strings.TrimSpace(m.Text) == "" {
			m.Text = ""
		}
		switch s.Role {
		case model.User:
		case model.Assistant:
			m.Media, m.Calls = nil, ids.calls(s.Calls)
		case model.Tool:
			m.Text, m.IsError = cmp.Or(m.Text, "(no output)"), s.IsError
			if m.CallID = ids.answered(s.CallID); m.CallID == "" {
				continue
			}
		default:
			continue
		}
		if m.Text != "" || len(m.Media)+len(m.Calls) > 0 {
			messages = append(messages, m)
		}
	}
	if len(messages) > 0 && messages[0].Role != model.User {
		messages = slices.Insert(messages, 0, &model.Message{Role: model.User, Text: "[The conversation was restored from a checkpoint.]"})
	}
	return messages
}

// callIDs gives each call an id of its own. Local models leave ids out, or reuse them.
type callIDs struct {
	used    map[string]bool
	waiting map[string][]string // from an id as stored to those of the last reply's unanswered calls
}

func (ids *callIDs) calls(stored []model.Call) []model.Call {
	var calls []model.Call
	ids.waiting = map[string][]string{}
	for _, c := range stored {
		if c.Name == "" {
			continue
		}
		id := c.ID
		for n := len(ids.used); id == "" || ids.used[id]; n++ {
			id = fmt.Sprintf("call_restored_%d", n)
		}
		ids.used[id], ids.waiting[c.ID] = true, append(ids.waiting[c.ID], id)
		calls = append(calls, model.Call{ID: id, Name: c.Name, Args: cmp.Or(c.Args, "{}"), Extra: c.Extra})
	}
	return calls
}

// answered returns the id of the call that a result answers, or "" if there is none.
func (ids *callIDs) answered(stored string) string {
	waiting := ids.waiting[stored]
	if len(waiting) == 0 {
		return ""
	}
	ids.waiting[stored] = waiting[1:]
	return waiting[0]
}
