package bedrock

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/model/anthropic"
	"godspeed/internal/model/wire"
)

const cachePoint = `{"type":"default"}`

type head struct {
	Inference struct {
		MaxTokens int `json:"maxTokens,omitempty"`
	} `json:"inferenceConfig"`
	Additional struct {
		anthropic.Thinking
		Effort string `json:"reasoning_effort,omitempty"`
	} `json:"additionalModelRequestFields,omitzero"`
	ToolConfig struct {
		Tools []tool `json:"tools"`
	} `json:"toolConfig,omitzero"`
	System []block `json:"system,omitempty"`
}

type tool struct {
	Spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Schema      struct {
			JSON json.RawMessage `json:"json"`
		} `json:"inputSchema"`
	} `json:"toolSpec"`
}

// block is a content block. Exactly one field is set.
type block struct {
	Text       string          `json:"text,omitempty"`
	Image      *file           `json:"image,omitempty"`
	Document   *file           `json:"document,omitempty"`
	Reasoning  *reasoning      `json:"reasoningContent,omitempty"`
	ToolUse    *toolUse        `json:"toolUse,omitempty"`
	ToolResult *toolResult     `json:"toolResult,omitempty"`
	CachePoint json.RawMessage `json:"cachePoint,omitempty"`
}

type file struct {
	Format string `json:"format"`
	Name   string `json:"name,omitempty"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

type reasoning struct {
	Text struct {
		Text      string `json:"text"`
		Signature string `json:"signature"`
	} `json:"reasoningText,omitzero"`
	Redacted string `json:"redactedContent,omitempty"`
}

type toolUse struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type toolResult struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
	Status  string  `json:"status,omitempty"`
}

// full reports whether the model takes all that Converse offers: a result's
// status, and a user's words in the same turn as results.
func (m *Model) full() bool {
	return strings.Contains(m.id, "claude") || strings.Contains(m.id, "amazon.nova")
}

// caches reports whether the model takes cache points. The others refuse them.
func (m *Model) caches() bool {
	return strings.Contains(m.id, "claude") && (!strings.Contains(m.id, "claude-3") || strings.Contains(m.id, "claude-3-7"))
}

func (m *Model) body(req *model.Request) wire.Body {
	messages := req.Messages
	encoded := m.cache.Encode(messages, func(msg *model.Message) []byte { return m.encode(msg, req.Messages) })
	if !m.full() {
		messages, encoded = separate(messages, encoded)
	}
	return wire.Open(m.head(req), 2*len(messages)).Turns(messages, encoded, func(b wire.Body, blocks []byte) wire.Body {
		if !m.caches() {
			return append(b, blocks)
		}
		return append(b, blocks, []byte(`,{"cachePoint":`+cachePoint+`}`))
	})
}

// separate puts a word from the assistant between results and the user's next message.
func separate(messages []*model.Message, encoded [][]byte) (spaced []*model.Message, blocks [][]byte) {
	for i, msg := range messages {
		if i > 0 && msg.Role == model.User && messages[i-1].Role == model.Tool {
			spaced, blocks = append(spaced, &model.Message{Role: model.Assistant}), append(blocks, []byte(`{"text":"Noted."}`))
		}
		spaced, blocks = append(spaced, msg), append(blocks, encoded[i])
	}
	return spaced, blocks
}

func (m *Model) head(req *model.Request) (h head) {
	h.Inference.MaxTokens = m.info.MaxOutput
	if strings.Contains(m.id, "claude") {
		h.Additional.Thinking = anthropic.Think(m.info, req)
	} else if strings.Contains(m.id, "openai.") {
		h.Additional.Effort = wire.Effort(req.ThinkingBudget)
	}
	tools := req.Tools
	if len(tools) == 0 && slices.ContainsFunc(req.Messages, func(msg *model.Message) bool { return len(msg.Calls) > 0 }) {
		// A history with calls is refused unless some tool is declared.
		tools = []model.ToolSpec{{Name: "none", Description: "No tool can be used in this reply. Never call this."}}
	}
	for _, t := range tools {
		var declared tool
		declared.Spec.Name, declared.Spec.Description, declared.Spec.Schema.JSON = t.Name, t.Description, wire.Schema(t)
		h.ToolConfig.Tools = append(h.ToolConfig.Tools, declared)
	}
	if strings.TrimSpace(req.System) != "" {
		h.System = []block{{Text: req.System}}
		if m.caches() {
			h.System = append(h.System, block{CachePoint: json.RawMessage(cachePoint)})
		}
	}
	return h
}

// encode returns the blocks of a message in history, without brackets around them.
func (m *Model) encode(msg *model.Message, history []*model.Message) []byte {
	var blocks []block
	for i, media := range msg.Media {
		f := &file{}
		_, f.Format, _ = strings.Cut(media.Type, "/")
		f.Source.Bytes = media.Data
		if media.Type == wire.PDF {
			f.Name = fmt.Sprintf("document %d-%d", slices.Index(history, msg), i) // no two may share a name
			blocks = append(blocks, block{Document: f})
		} else {
			blocks = append(blocks, block{Image: f})
		}
	}
	for p := range wire.Parts(msg, m.info.Name) {
		b := block{Text: p.Text}
		if c := p.Call; c != nil {
			b.ToolUse = &toolUse{wire.Safe(c.ID), wire.Safe(c.Name), wire.Args(*c)}
		} else if t := p.Thinking; t != nil {
			if b.Reasoning = (&reasoning{Redacted: t.Opaque}); t.Opaque == "" {
				b.Reasoning.Text.Text, b.Reasoning.Text.Signature = t.Text, t.Signature
			}
		}
		blocks = append(blocks, b)
	}
	if len(blocks) == len(msg.Media) {
		blocks = append(blocks, block{Text: "(attached)"}) // a document is refused without text
	}
	if msg.Role == model.Tool {
		result := &toolResult{ID: wire.Safe(msg.CallID), Content: blocks}
		if msg.IsError && m.full() {
			result.Status = "error"
		}
		blocks = []block{{ToolResult: result}}
	}
	return wire.Elements(blocks)
}
