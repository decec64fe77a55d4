package anthropic

import (
	"encoding/json"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

const ephemeral = `{"type":"ephemeral"}`

type head struct {
	Model     string `json:"model,omitempty"`
	Version   string `json:"anthropic_version,omitempty"`
	MaxTokens int    `json:"max_tokens"`
	Stream    bool   `json:"stream"`
	Thinking
	Tools  []tool  `json:"tools,omitempty"`
	System []block `json:"system,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

// block is a content block of any type, in a request or in a stream.
type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Thinking     *string         `json:"thinking,omitempty"` // required even when empty
	Signature    string          `json:"signature,omitempty"`
	Data         string          `json:"data,omitempty"`
	Source       source          `json:"source,omitzero"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      any             `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (m *Model) body(req *model.Request) wire.Body {
	encoded := m.cache.Encode(req.Messages, m.encode)
	return wire.Open(m.head(req), 2*len(encoded)).Turns(req.Messages, encoded, func(b wire.Body, blocks []byte) wire.Body {
		return append(b, blocks[:len(blocks)-1], []byte(`,"cache_control":`+ephemeral+`}`))
	})
}

func (m *Model) head(req *model.Request) head {
	h := head{Model: m.id, MaxTokens: m.info.MaxOutput, Stream: true, Thinking: Think(m.info, req)}
	if m.vertex {
		h.Model, h.Version = "", "vertex-2023-10-16" // the path names the model
	}
	for _, t := range req.Tools {
		h.Tools = append(h.Tools, tool{t.Name, t.Description, wire.Schema(t)})
	}
	if strings.TrimSpace(req.System) != "" {
		h.System = []block{{Type: "text", Text: req.System, CacheControl: json.RawMessage(ephemeral)}}
	}
	return h
}

// encode returns the blocks of a message, without brackets around them.
func (m *Model) encode(msg *model.Message) []byte {
	var blocks []block
	for _, media := range msg.Media {
		kind := "image"
		if media.Type == wire.PDF {
			kind = "document"
		}
		blocks = append(blocks, block{Type: kind, Source: source{"base64", media.Type, media.Data}})
	}
	for p := range wire.Parts(msg, m.info.Name) {
		switch t := p.Thinking; {
		case p.Call != nil:
			blocks = append(blocks, block{Type: "tool_use", ID: wire.Safe(p.Call.ID), Name: wire.Safe(p.Call.Name), Input: wire.Args(*p.Call)})
		case t == nil:
			blocks = append(blocks, block{Type: "text", Text: p.Text})
		case t.Opaque != "":
			blocks = append(blocks, block{Type: "redacted_thinking", Data: t.Opaque})
		default:
			blocks = append(blocks, block{Type: "thinking", Thinking: &t.Text, Signature: t.Signature})
		}
	}
	if msg.Role == model.Tool {
		blocks = []block{{Type: "tool_result", ToolUseID: wire.Safe(msg.CallID), Content: blocks, IsError: msg.IsError}}
	}
	return wire.Elements(blocks)
}
