package anthropic

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

const (
	ephemeral   = `{"type":"ephemeral"}`
	leastBudget = 1024
)

type head struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Stream    bool   `json:"stream"`
	Thinking  struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens,omitempty"`
	} `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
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

// body joins the blocks of neighbouring messages of one side into a turn. The
// last two user turns end in a cache marker: one to write the cache, and one to
// find what the previous request wrote however many blocks have come since.
func (m *Model) body(req *model.Request) wire.Body {
	var (
		user      = []byte(`{"role":"user","content":[`)
		assistant = []byte(`{"role":"assistant","content":[`)
		comma     = []byte(",")
		marker    = []byte(`,"cache_control":` + ephemeral + `}`)
	)
	messages := req.Messages
	side := func(i int) bool { return messages[i].Role == model.Assistant }
	previous := len(messages) - 1
	for previous >= 0 && (side(previous) || previous+1 == len(messages) || !side(previous+1)) {
		previous--
	}
	body := wire.Open(m.head(req), 2*len(messages))
	for i, blocks := range m.cache.Encode(messages, m.encode) {
		switch {
		case i > 0 && side(i) == side(i-1):
			body = append(body, comma)
		case side(i):
			body = body.Add(assistant)
		default:
			body = body.Add(user)
		}
		last := i == len(messages)-1
		if i == previous || last {
			body = append(body, blocks[:len(blocks)-1], marker)
		} else {
			body = append(body, blocks)
		}
		if last || side(i) != side(i+1) {
			body = body.Close()
		}
	}
	return body.Close()
}

func (m *Model) head(req *model.Request) head {
	h := head{Model: m.id, MaxTokens: m.info.MaxOutput, Stream: true}
	switch budget := min(max(req.ThinkingBudget, leastBudget), h.MaxTokens*3/4); {
	case req.ThinkingBudget <= 0:
	case adaptive(m.id):
		h.Thinking.Type, h.OutputConfig.Effort = "adaptive", wire.Effort(req.ThinkingBudget)
	case budget >= leastBudget:
		h.Thinking.Type, h.Thinking.Budget = "enabled", budget
	}
	for _, t := range req.Tools {
		h.Tools = append(h.Tools, tool{t.Name, t.Description, wire.Schema(t)})
	}
	if strings.TrimSpace(req.System) != "" {
		h.System = []block{{Type: "text", Text: req.System, CacheControl: json.RawMessage(ephemeral)}}
	}
	return h
}

// adaptive reports whether a model takes an effort in place of a budget, as
// Claude does from 4.6 on.
func adaptive(id string) bool {
	_, name, isClaude := strings.Cut(id, "claude-")
	var major, minor int
	version := strings.ReplaceAll(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz-"), ".", "-")
	n, _ := fmt.Sscanf(version, "%d-%d", &major, &minor)
	return isClaude && (n == 0 || major > 4 || major == 4 && minor >= 6 && minor < 100) // a larger number is a date
}

// encode returns the blocks of a message, without brackets around them.
func (m *Model) encode(msg *model.Message) []byte {
	var blocks []block
	for _, t := range msg.Thinking {
		switch {
		case !m.signed(t):
		case t.Opaque != "":
			blocks = append(blocks, block{Type: "redacted_thinking", Data: t.Opaque})
		default:
			blocks = append(blocks, block{Type: "thinking", Thinking: &t.Text, Signature: t.Signature})
		}
	}
	for _, media := range msg.Media {
		kind := "image"
		if media.Type == "application/pdf" {
			kind = "document"
		}
		blocks = append(blocks, block{Type: kind, Source: source{"base64", media.Type, media.Data}})
	}
	if text := wire.Text(msg); text != "" {
		blocks = append(blocks, block{Type: "text", Text: text})
	}
	for _, c := range msg.Calls {
		blocks = append(blocks, block{Type: "tool_use", ID: safeID(c.ID), Name: c.Name, Input: wire.Args(c)})
	}
	if msg.Role == model.Tool {
		blocks = []block{{Type: "tool_result", ToolUseID: safeID(msg.CallID), Content: blocks, IsError: msg.IsError}}
	}
	data := wire.JSON(blocks)
	return data[1 : len(data)-1]
}

// safeID rewrites an ID from another provider that has characters this one refuses.
func safeID(id string) string {
	safe := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
	if safe == id {
		return id
	}
	return fmt.Sprintf("%s_%08x", safe, crc32.ChecksumIEEE([]byte(id)))
}
