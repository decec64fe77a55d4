package checkpoint

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/model"
)

// message has the shape of OpenAI's chat messages.
type message struct {
	Role    model.Role `json:"role"`
	Content content    `json:"content"`
	Calls   []call     `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	IsError bool       `json:"is_error,omitempty"`
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra,omitempty"`
}

// arguments is JSON text: in a string, or as the object that some providers give.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

// content is null, a string or a list of blocks.
type content []block

type block struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func (c content) MarshalJSON() ([]byte, error) {
	if len(c) == 1 && c[0].Type == "text" {
		return json.Marshal(c[0].Text)
	}
	return json.Marshal([]block(c))
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func encode(m *model.Message) message {
	out := message{Role: m.Role, CallID: m.CallID, IsError: m.IsError}
	if m.Text != "" {
		out.Content = content{{Type: "text", Text: m.Text}}
	}
	for _, media := range m.Media {
		b := block{Type: "image_url"}
		b.Image.URL = "data:" + media.Type + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
		out.Content = append(out.Content, b)
	}
	for _, c := range m.Calls {
		stored := call{ID: c.ID, Type: "function", Extra: c.Extra}
		stored.Function.Name, stored.Function.Arguments = c.Name, arguments(c.Args)
		out.Calls = append(out.Calls, stored)
	}
	return out
}

// read returns the text and the inline images. Other blocks, such as thinking, are dropped.
func (c content) read() (string, []model.Media) {
	var texts []string
	var media []model.Media
	for _, b := range c {
		kind, encoded, inline := strings.Cut(strings.TrimPrefix(b.Image.URL, "data:"), ";base64,")
		if !inline {
			texts = append(texts, b.Text, b.Image.URL)
		} else if data, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			media = append(media, model.Media{Type: kind, Data: data})
		} else {
			texts = append(texts, "[an image that could not be read]")
		}
	}
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return strings.TrimSpace(s) == "" }), "\n"), media
}

// decode returns the messages that a provider can take.
func decode(stored []message) []*model.Message {
	var messages []*model.Message
	ids := callIDs{used: map[string]bool{}}
	for _, s := range stored {
		m := &model.Message{Role: s.Role}
		m.Text, m.Media = s.Content.read()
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

func (ids *callIDs) calls(stored []call) []model.Call {
	var calls []model.Call
	ids.waiting = map[string][]string{}
	for _, c := range stored {
		if c.Function.Name == "" {
			continue
		}
		id := c.ID
		for n := len(ids.used); id == "" || ids.used[id]; n++ {
			id = fmt.Sprintf("call_restored_%d", n)
		}
		ids.used[id], ids.waiting[c.ID] = true, append(ids.waiting[c.ID], id)
		calls = append(calls, model.Call{ID: id, Name: c.Function.Name, Args: cmp.Or(string(c.Function.Arguments), "{}"), Extra: c.Extra})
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
