package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"godspeed/internal/base/text"
	"godspeed/internal/model"
)

// PDF is the type of a document. All other media are images.
const PDF = "application/pdf"

// Takes says what a model accepts besides text.
type Takes struct {
	Media     []string // MIME types
	InResults bool     // media in a tool's result too
	Budget    bool     // a thinking budget
}

// Fitting returns m with each request cut down to what the model takes. Media
// that it cannot see become a line of text that says so. If the server still
// refuses media or earlier reasoning, the request is sent once more without
// them; if that works, later ones leave them out too.
func Fitting(m model.Model, takes Takes) model.Model { return &fitting{Model: m, takes: takes} }

type fitting struct {
	model.Model
	takes    Takes
	standIns memo[*model.Message] // nil for a message that goes as it is
	used     atomic.Bool          // there are stand-ins
}

func (f *fitting) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	fitted := *req
	fitted.Messages = f.fit(req.Messages, emit)
	if !f.takes.Budget {
		fitted.ThinkingBudget = 0
	}
	reply, err := f.Model.Stream(ctx, &fitted, emit)
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return reply, err
	}
	plain, what := f.without(refusal, fitted)
	if what == "" {
		return nil, err
	}
	emit(model.Delta{Retry: "the provider refused " + what + " in this conversation; trying again without it"})
	if reply, err = f.Model.Stream(ctx, &plain, emit); err != nil {
		return nil, err
	}
	for i, m := range plain.Messages {
		if m != fitted.Messages[i] {
			f.standIns.replace(req.Messages[i], m)
			f.used.Store(true)
		}
	}
	if what != reasoning {
		emit(model.Delta{Notice: f.Info().Name + " answered without the attachments, which it refused: " + text.Line(refusal.Message, 200)})
	}
	return reply, nil
}

func (f *fitting) fit(messages []*model.Message, emit func(model.Delta)) []*model.Message {
	if !f.used.Load() && !slices.ContainsFunc(messages, func(m *model.Message) bool { return len(m.Media) > 0 }) {
		return messages
	}
	hidden := false
	fitted := f.standIns.Encode(messages, func(m *model.Message) *model.Message {
		standIn := f.takes.standIn(m)
		hidden = hidden || standIn != nil && m.Role == model.User
		return standIn
	})
	if hidden {
		emit(model.Delta{Notice: f.Info().Name + " cannot see an attachment in this conversation, and is told so"})
	}
	for i, m := range fitted {
		if m == nil {
			fitted[i] = messages[i]
		}
	}
	return fitted
}

const reasoning = "the reasoning"

// without returns req without what the refusal points to, and the name of
// that. The name is empty if nothing would change.
func (f *fitting) without(refusal *Error, req model.Request) (model.Request, string) {
	replace := func(change func(*model.Message) *model.Message) (changed bool) {
		req.Messages = slices.Clone(req.Messages)
		for i, m := range req.Messages {
			if plain := change(m); plain != nil {
				req.Messages[i], changed = plain, true
			}
		}
		return changed
	}
	if refusal.Kind == Rejected && refusal.Status == http.StatusBadRequest && refusal.Mentions("thinking", "signature", "encrypted") &&
		(replace(f.unreasoned) || req.ThinkingBudget > 0) {
		req.ThinkingBudget = 0
		return req, reasoning
	}
	// llama.cpp refuses an image with a 500, and OpenRouter with a 404.
	if refusal.Kind != Overflow && slices.Contains([]int{400, 404, 415, 422, 500}, refusal.Status) &&
		refusal.Mentions("image", "modal", "vision", "pdf", "document", "file", "mime", "media", "content[].type") && replace(Takes{}.standIn) {
		return req, "an attachment"
	}
	return req, ""
}

// unreasoned returns m without this model's reasoning, or nil if it has none.
func (f *fitting) unreasoned(m *model.Message) *model.Message {
	if !slices.ContainsFunc(m.Thinking, func(t model.Thinking) bool { return t.Origin == f.Info().Name }) &&
		!slices.ContainsFunc(m.Calls, func(c model.Call) bool { return len(c.Extra) > 0 }) {
		return nil
	}
	plain := *m
	plain.Thinking, plain.Calls = nil, slices.Clone(m.Calls)
	for i := range plain.Calls {
		plain.Calls[i].Extra = nil
	}
	return &plain
}

// standIn returns m with text in place of the media that are not taken, or nil
// if there are none.
func (t Takes) standIn(m *model.Message) *model.Message {
	plain := *m
	plain.Media = nil
	var notes strings.Builder
	for _, media := range m.Media {
		if slices.Contains(t.Media, media.Type) && (m.Role == model.User || t.InResults) {
			plain.Media = append(plain.Media, media)
		} else {
			fmt.Fprintf(&notes, "[An attachment (%s, %d bytes) is left out, because you cannot be shown it. Say so if it matters.]\n", media.Type, len(media.Data))
		}
	}
	if notes.Len() == 0 {
		return nil
	}
	plain.Text = notes.String() + m.Text
	return &plain
}
