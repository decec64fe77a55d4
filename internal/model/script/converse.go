package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"godspeed/internal/model"
)

// converseFormat is Bedrock's ConverseStream.
type converseFormat struct{ model string }

func (converseFormat) event(s stream, name, layout string, args ...any) {
	frame := eventstream.Message{Payload: fmt.Appendf(nil, "{"+layout+"}", args...)}
	frame.Headers.Set(":message-type", eventstream.StringValue("event"))
	frame.Headers.Set(":event-type", eventstream.StringValue(name))
	frame.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	_ = eventstream.NewEncoder().Encode(s, frame) // a client that has left is no error
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

func (f converseFormat) content(s stream, t *Turn) {
	s.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	f.event(s, "messageStart", `"role":"assistant"`)
	index := 0
	delta := func(layout string, value []byte) {
		f.event(s, "contentBlockDelta", `"contentBlockIndex":%d,"delta":{`+layout+`}`, index, value)
	}
	block := func(layout, text string) {
		if text == "" {
			return
		}
		for _, p := range pieces(text) {
			delta(layout, p)
		}
		if strings.Contains(layout, "reasoning") {
			delta(`"reasoningContent":{"signature":%s}`, quote(signature(text)))
		}
		f.event(s, "contentBlockStop", `"contentBlockIndex":%d`, index)
		index++
	}
	block(`"reasoningContent":{"text":%s}`, t.Thinking)
	block(`"text":%s`, t.Text)
	for _, c := range t.Calls {
		f.event(s, "contentBlockStart", `"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%s,"name":%s}}`, index, quote(c.ID), quote(c.Name))
		block(`"toolUse":{"input":%s}`, c.Args)
	}
}

func (f converseFormat) end(s stream, t *Turn) {
	u := t.Usage
	f.event(s, "messageStop", `"stopReason":%q`, t.stopReason("end_turn", "tool_use", "max_tokens"))
	f.event(s, "metadata", `"usage":{"inputTokens":%d,"outputTokens":%d,"totalTokens":%d,"cacheReadInputTokens":%d,"cacheWriteInputTokens":%d},`+
		`"metrics":{"latencyMs":1}`, u.Input-u.CacheRead-u.CacheWrite, u.Output, u.Input+u.Output, u.CacheRead, u.CacheWrite)
}

type converseBlock struct {
	Text             *string
	Image, Document  *struct{ Name string }
	CachePoint       *struct{}
	ReasoningContent *struct {
		ReasoningText struct{ Text, Signature string }
	}
	ToolUse *struct {
		ToolUseID, Name string
		Input           jsonText
	}
	ToolResult *struct {
		ToolUseID string
		Content   blocks
	}
}

func (f converseFormat) decode(r *Request) error {
	var raw struct {
		System     blocks
		ToolConfig struct {
			Tools []struct {
				ToolSpec struct {
					Name        string
					InputSchema struct{ JSON json.RawMessage }
				}
			}
		}
		Messages []struct {
			Role    model.Role
			Content []converseBlock
		}
	}
	if err := json.Unmarshal(r.Body, &raw); err != nil {
		return err
	}
	r.Model, r.System = f.model, raw.System.text()
	for _, t := range raw.ToolConfig.Tools {
		if err := r.declare(t.ToolSpec.Name, t.ToolSpec.InputSchema.JSON, false); err != nil {
			return err
		}
	}
	var documents []string
	for i, m := range raw.Messages {
		if (m.Role == model.Assistant) != (i%2 == 1) {
			return errors.New("a conversation must start with the user, and alternate")
		}
		content, err := f.asMessages(m.Content, &documents, len(r.Tools) > 0)
		if err == nil {
			err = r.add(rawMessage{Role: m.Role, Content: content})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// asMessages checks a turn, and returns it as the Messages format would have it.
func (f converseFormat) asMessages(turn []converseBlock, documents *[]string, tools bool) (out blocks, err error) {
	claude := strings.Contains(f.model, "claude")
	hasText := slices.ContainsFunc(turn, func(b converseBlock) bool { return b.Text != nil })
	for _, b := range turn {
		switch {
		case b.CachePoint != nil && !claude:
			return nil, errors.New("this model does not allow prompt caching")
		case b.ToolUse != nil && !tools:
			return nil, errors.New("the toolConfig field must be defined when using toolUse and toolResult content blocks")
		case b.ToolResult != nil && hasText && !claude:
			return nil, errors.New("conversation blocks and tool result blocks cannot be provided in the same turn")
		case b.Document != nil && (!hasText || slices.Contains(*documents, b.Document.Name)):
			return nil, errors.New("a document needs a text block, and a name of its own")
		case b.Document != nil:
			*documents, out = append(*documents, b.Document.Name), append(out, block{Type: "document"})
		case b.Image != nil:
			out = append(out, block{Type: "image"})
		case b.Text != nil:
			out = append(out, block{Type: "text", Text: *b.Text})
		case b.ReasoningContent != nil:
			t := b.ReasoningContent.ReasoningText
			out = append(out, block{Type: "thinking", Thinking: t.Text, Signature: t.Signature})
		case b.ToolUse != nil:
			out = append(out, block{Type: "tool_use", ID: b.ToolUse.ToolUseID, Name: b.ToolUse.Name, Input: b.ToolUse.Input})
		case b.ToolResult != nil:
			out = append(out, block{Type: "tool_result", CallID: b.ToolResult.ToolUseID, Content: b.ToolResult.Content})
		}
	}
	return out, nil
}
