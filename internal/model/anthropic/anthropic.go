// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

// Model is a model behind a Messages endpoint.
type Model struct {
	info     model.Info
	id       string
	endpoint *wire.Endpoint
	header   http.Header
	cache    wire.Cache
}

// New returns the model that endpoint calls id.
func New(info model.Info, id string, endpoint *wire.Endpoint) *Model {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if endpoint.Key != "" {
		header.Set("X-Api-Key", endpoint.Key)
	}
	return &Model{info: info, id: id, endpoint: endpoint, header: header}
}

// Info implements model.Model.
func (m *Model) Info() model.Info { return m.info }

// Stream implements model.Model.
func (m *Model) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	reply, err := m.send(ctx, req, emit)
	e, ok := errors.AsType[*wire.Error](err)
	if !ok || e.Status != http.StatusBadRequest || e.Kind != wire.Rejected || !e.Mentions("thinking", "signature") {
		return reply, err
	}
	if !m.stripThinking(req.Messages) && req.ThinkingBudget == 0 {
		return nil, err
	}
	emit(model.Delta{Retry: "the provider refused the reasoning in this conversation; trying again without it"})
	plain := *req
	plain.ThinkingBudget = 0
	return m.send(ctx, &plain, emit)
}

func (m *Model) send(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	d := &decoder{origin: m.info.Name, Builder: wire.NewBuilder(req, emit), calls: map[int]*wire.PartialCall{}}
	if err := m.endpoint.Do(ctx, "/v1/messages", m.header, m.body(req), d.read); err != nil {
		return nil, err
	}
	return d.Reply(), nil
}

// stripThinking drops the thinking of these messages from every later request,
// so that a refusal costs one retry and not one on each turn. It reports
// whether there was any.
func (m *Model) stripThinking(messages []*model.Message) (stripped bool) {
	for _, msg := range messages {
		if slices.ContainsFunc(msg.Thinking, m.signed) {
			plain := *msg
			plain.Thinking = nil
			m.cache.Replace(msg, m.encode(&plain))
			stripped = true
		}
	}
	return stripped
}

func (m *Model) signed(t model.Thinking) bool {
	return t.Origin == m.info.Name && (t.Signature != "" || t.Opaque != "")
}
