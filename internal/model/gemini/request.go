package gemini

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

// foreign is the signature that Google provides for a call that the model did not make.
const foreign = "skip_thought_signature_validator"

type head struct {
	Config struct {
		MaxOutput int      `json:"maxOutputTokens,omitempty"`
		Thinking  thinking `json:"thinkingConfig,omitzero"`
	} `json:"generationConfig"`
	Tools  []tools `json:"tools,omitempty"`
	System content `json:"systemInstruction,omitzero"`
}

type thinking struct {
	Show   bool   `json:"includeThoughts"`
	Budget int    `json:"thinkingBudget,omitempty"`
	Level  string `json:"thinkingLevel,omitempty"`
}

type tools struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      string    `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Data      *blob     `json:"inlineData,omitempty"`
	Call      *call     `json:"functionCall,omitempty"`
	Response  *response `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	Type string `json:"mimeType"`
	Data []byte `json:"data"`
}

type call struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type response struct {
	ID     string `json:"id,omitempty"`
	Name   string `json:"name"`
	Result struct {
		Output string `json:"output,omitempty"`
		Error  string `json:"error,omitempty"`
	} `json:"response"`
}

// extra is what Call.Extra holds: a thought signature, and who gave it.
type extra struct {
	Origin    string `json:"origin"`
	Signature string `json:"thought_signature"`
}

// body puts the results of a reply's calls in one turn of their own, in the
// order of the calls, by which Gemini pairs them.
func (m *Model) body(req *model.Request) wire.Body {
	results, comma := []byte(`{"role":"user","parts":[`), []byte(",")
	encoded := m.cache.Encode(req.Messages, m.encode)
	body := wire.OpenAs(m.head(req), "contents", 2*len(encoded))
	for i, msg := range req.Messages {
		if msg.Role == model.Tool {
			continue
		}
		body = body.Add(encoded[i])
		answered := false
		for _, c := range msg.Calls {
			at := slices.IndexFunc(req.Messages[i:], func(r *model.Message) bool { return r.CallID == c.ID })
			switch {
			case at < 0:
			case answered:
				body = append(body, comma, encoded[i+at])
			default:
				body, answered = append(body.Add(results), encoded[i+at]), true
			}
		}
		if answered {
			body = body.Close()
		}
	}
	return body.Close()
}

func (m *Model) head(req *model.Request) (h head) {
	h.Config.MaxOutput = m.info.MaxOutput
	switch budget, level := req.ThinkingBudget, strings.ToUpper(wire.Effort(req.ThinkingBudget)); {
	case budget <= 0:
	case m.early():
		h.Config.Thinking = thinking{Show: true, Budget: max(min(budget, cmp.Or(m.info.MaxOutput*3/4, budget), 24576), 512)} // what every 2.5 model takes
	case level == "MEDIUM" && strings.HasPrefix(m.id, "gemini-3-pro"):
		h.Config.Thinking = thinking{Show: true, Level: "HIGH"} // it has no level between
	default:
		h.Config.Thinking = thinking{Show: true, Level: level}
	}
	var functions []function
	for _, t := range req.Tools {
		functions = append(functions, function{t.Name, t.Description, wire.NarrowSchema(t)})
	}
	if functions != nil {
		h.Tools = []tools{{functions}}
	}
	if strings.TrimSpace(req.System) != "" {
		h.System = content{"user", []part{{Text: req.System}}}
	}
	return h
}

// early reports whether the model comes before Gemini 3, which brought thinking
// levels and began to demand signatures.
func (m *Model) early() bool { return strings.HasPrefix(m.id, "gemini-2") }

// encode returns a turn or, for a result, one part of a turn.
func (m *Model) encode(msg *model.Message) []byte {
	text := wire.Text(msg)
	if msg.Role == model.Tool {
		r := &response{ID: m.callID(msg.CallID), Name: wire.Safe(msg.Name)}
		if msg.IsError {
			r.Result.Error = text
		} else {
			r.Result.Output = text
		}
		return wire.JSON(part{Response: r})
	}
	turn := content{Role: "user"}
	if msg.Role == model.Assistant {
		turn.Role = "model"
	}
	for _, media := range msg.Media {
		turn.Parts = append(turn.Parts, part{Data: &blob{media.Type, media.Data}})
	}
	var signature string // of the text, or else of the first call
	if i := slices.IndexFunc(msg.Thinking, wire.Signed(m.info.Name)); i >= 0 {
		signature = msg.Thinking[i].Signature
	}
	if text != "" {
		turn.Parts, signature = append(turn.Parts, part{Text: text, Signature: signature}), ""
	}
	for i, c := range msg.Calls {
		p := part{Call: &call{m.callID(c.ID), wire.Safe(c.Name), wire.Args(c)}}
		var e extra
		switch {
		case json.Unmarshal(c.Extra, &e) == nil && e.Origin == m.info.Name && e.Signature != "":
			p.Signature = e.Signature
		case i > 0:
		case signature != "" || m.early():
			p.Signature = signature
		default:
			p.Signature = foreign
		}
		turn.Parts = append(turn.Parts, p)
	}
	return wire.JSON(turn)
}

// callID returns the ID to send. Not every model on Vertex AI takes one.
func (m *Model) callID(id string) string {
	if m.vertex {
		return ""
	}
	return wire.Safe(id)
}
