package openai

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

type chunk struct {
	Choices []struct {
		Delta        delta
		Message      *delta // from a server that does not stream
		FinishReason string `json:"finish_reason"`
		Usage        *usage // Moonshot's place for it
	}
	Usage *usage
	Error *wire.Fault
}

type delta struct {
	Content          content
	Refusal          string
	Reasoning        string
	ReasoningContent string      `json:"reasoning_content"`
	ReasoningDetails []detail    `json:"reasoning_details"`
	ToolCalls        []callDelta `json:"tool_calls"`
}

// content is a string, or a list of parts whose text counts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var list []part
	err := json.Unmarshal(data, &list)
	for _, p := range list {
		*c += content(p.Text)
	}
	return err
}

// detail is a piece of OpenRouter's signed or encrypted reasoning.
type detail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

type callDelta struct {
	Index    *int // Gemini leaves it out
	ID       string
	Function struct {
		Name      string
		Arguments arguments
	}
	ExtraContent json.RawMessage `json:"extra_content"`
}

// arguments is JSON text in a string or, from some servers, the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	CacheHit   int `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached     int `json:"cached_tokens"`           // Moonshot
	Details    struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
}

type decoder struct {
	*wire.Builder
	origin            string
	calls             []openCall
	details           []detail
	started, finished bool
}

// openCall is a call with the index and the ID under which the server sends it.
type openCall struct {
	*wire.PartialCall
	index *int
	id    string
}

func (d *decoder) read(resp *http.Response) error {
	d.started = true
	if wire.HasType(resp, "application/json") {
		data, err := io.ReadAll(resp.Body)
		if err == nil {
			_, err = d.event(data)
		}
		if err == nil && !d.finished {
			return &wire.Error{Status: http.StatusOK, Message: "not a chat completion: " + string(data)}
		}
		return err
	}
	err := wire.Events(resp, d.event)
	if d.finished && errors.Is(err, io.ErrUnexpectedEOF) {
		return nil // not every server ends with [DONE]
	}
	return err
}

func (d *decoder) event(data []byte) (last bool, err error) {
	if wire.Done(data) {
		return bytes.Contains(data, []byte("DONE")), nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	}
	d.count(c.Usage)
	if c.Error != nil {
		return false, c.Error.Err()
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := &c.Choices[0]
	d.count(choice.Usage)
	if choice.Message != nil && !d.finished {
		choice.Delta, d.finished = *choice.Message, true
	}
	d.delta(&choice.Delta)
	switch choice.FinishReason {
	case "":
		return false, nil
	case "length":
		d.Truncated = true
	case "content_filter":
		return false, wire.Filtered("content filter")
	case "error", "insufficient_system_resource":
		return false, &wire.Error{Status: http.StatusInternalServerError, Message: "the reply ended with " + choice.FinishReason}
	}
	d.finished = true
	return false, nil
}

func (d *decoder) count(u *usage) {
	if u == nil {
		return
	}
	d.Usage = model.Usage{
		Input:      u.Prompt,
		Output:     max(u.Completion, u.Total-u.Prompt), // some count reasoning in the total alone
		CacheRead:  max(u.Details.Cached, u.CacheHit, u.Cached),
		CacheWrite: u.Details.CacheWrite,
	}
}

func (d *decoder) delta(in *delta) {
	if in.ReasoningContent != "" {
		d.Think(d.origin, in.ReasoningContent)
	} else {
		d.Think("", in.Reasoning) // servers that use this name refuse the other
	}
	for _, piece := range in.ReasoningDetails {
		d.detail(piece)
	}
	d.Text(string(in.Content) + in.Refusal)
	for _, piece := range in.ToolCalls {
		c := d.call(piece)
		if c.Name == "" {
			c.Name = piece.Function.Name
		}
		if len(piece.ExtraContent) > 0 {
			c.Extra = wire.JSON(extra{d.origin, piece.ExtraContent})
		}
		d.Args(c, string(piece.Function.Arguments))
	}
}

func (d *decoder) detail(piece detail) {
	if n := len(d.details); n > 0 && piece.Data == "" {
		if last := &d.details[n-1]; last.Type == piece.Type && last.Index == piece.Index {
			last.Text += piece.Text
			last.Summary += piece.Summary
			last.Signature += piece.Signature
			return
		}
	}
	d.details = append(d.details, piece)
}

// call finds the call that a piece continues, or starts one. Servers leave out
// the index, the ID or both, or give every call the same one.
func (d *decoder) call(piece callDelta) *wire.PartialCall {
	named := piece.Function.Name != ""
	for _, c := range slices.Backward(d.calls) {
		if piece.Index != nil && c.index != nil {
			if *piece.Index != *c.index {
				continue
			}
			if named && piece.ID != "" && piece.ID != c.id {
				break
			}
		} else if piece.ID != "" && piece.ID != c.id {
			continue
		}
		if named && c.Name != "" && (c.Name != piece.Function.Name || piece.ID == "" && c.Complete() && piece.Function.Arguments != "") {
			break
		}
		return c.PartialCall
	}
	c := d.StartCall(piece.ID, piece.Function.Name)
	d.calls = append(d.calls, openCall{c, piece.Index, piece.ID})
	return c
}

func (d *decoder) end(err error) (*model.Reply, error) {
	if len(d.details) > 0 {
		d.StartThought(d.origin).Opaque = string(wire.JSON(d.details))
	}
	return d.End(err)
}
