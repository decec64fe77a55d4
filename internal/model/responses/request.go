package responses

import (
	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

type head struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitempty"`
	MaxOutput int      `json:"max_output_tokens,omitempty"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Tools        []tool `json:"tools,omitempty"`
	Instructions string `json:"instructions,omitempty"`
}

type tool struct {
	Type string `json:"type"`
	model.ToolSpec
	Strict bool `json:"strict"` // unless it is false, every argument becomes required
}

// item is an entry of the input or of the output. None is sent with its ID,
// which a server that stores nothing would fail to look up.
type item struct {
	Type      string     `json:"type"`
	Role      model.Role `json:"role,omitempty"`
	Content   content    `json:"content,omitzero"`
	Phase     string     `json:"phase,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    content    `json:"output,omitzero"`
	Summary   []part     `json:"summary,omitzero"` // required even when empty
	Encrypted string     `json:"encrypted_content,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

// content is a list of parts. Text alone is sent as a string.
type content []part

func (c content) MarshalJSON() ([]byte, error) {
	if len(c) == 1 && c[0].Text != "" {
		return wire.JSON(c[0].Text), nil
	}
	return wire.JSON([]part(c)), nil
}

func (m *Model) body(req *model.Request, refused uint32) wire.Body {
	h := head{Model: m.id, Stream: true, Instructions: req.System}
	if refused&encrypted == 0 {
		h.Include = []string{"reasoning.encrypted_content"}
	}
	if refused&outputCap == 0 {
		h.MaxOutput = m.info.MaxOutput
	}
	if req.ThinkingBudget > 0 && refused&effort == 0 {
		h.Reasoning.Effort = wire.Effort(req.ThinkingBudget)
		if refused&summary == 0 {
			h.Reasoning.Summary = "auto"
		}
	}
	for _, f := range wire.Functions(req.Tools) {
		h.Tools = append(h.Tools, tool{Type: f.Type, ToolSpec: f.Function})
	}
	body := wire.OpenAs(h, "input", len(req.Messages))
	for _, items := range m.cache.Encode(req.Messages, m.encode) {
		body = body.Add(items)
	}
	return body.Close()
}

func (m *Model) encode(msg *model.Message) []byte {
	switch msg.Role {
	case model.User:
		return wire.JSON(item{Type: "message", Role: msg.Role, Content: input(msg)})
	case model.Tool:
		return wire.JSON(item{Type: "function_call_output", CallID: wire.Safe(msg.CallID), Output: input(msg)})
	}
	var items []item
	var phase string
	for p := range wire.Parts(msg, m.info.Name) {
		switch {
		case p.Call != nil:
			items = append(items, item{Type: "function_call", CallID: wire.Safe(p.Call.ID), Name: wire.Safe(p.Call.Name), Arguments: string(wire.Args(*p.Call))})
		case p.Thinking != nil && p.Thinking.Opaque == "":
			phase = p.Thinking.Signature
		case p.Thinking != nil:
			thought := item{Type: "reasoning", Summary: []part{}, Encrypted: p.Thinking.Opaque}
			if p.Thinking.Text != "" {
				thought.Summary = []part{{Type: "summary_text", Text: p.Thinking.Text}}
			}
			items = append(items, thought)
		default:
			items = append(items, item{Type: "message", Role: msg.Role, Content: content{{Text: p.Text}}, Phase: phase})
		}
	}
	return wire.Elements(items)
}

func input(msg *model.Message) (c content) {
	for _, media := range msg.Media {
		if media.Type == wire.PDF {
			c = append(c, part{Type: "input_file", Filename: wire.PDFName, FileData: wire.DataURL(media)})
		} else {
			c = append(c, part{Type: "input_image", ImageURL: wire.DataURL(media), Detail: "auto"})
		}
	}
	if text := wire.Text(msg); text != "" {
		c = append(c, part{Type: "input_text", Text: text})
	}
	return c
}
