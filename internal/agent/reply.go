package agent

import (
	"context"
	"errors"
	"strings"

	"godspeed/internal/guard/audit"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
)

// nextReply gets and stores the model's next reply, compacting the history if
// it is too long. The batch holds the calls that have started already.
func (t *turn) nextReply(ctx context.Context) (*model.Reply, *batch, error) {
	if t.full() {
		if err := t.Compact(ctx); err != nil && !errors.Is(err, ErrNothingToCompact) {
			t.notice("Could not compact the conversation: " + err.Error())
		}
	}
	reply, calls, err := t.stream(ctx)
	if errors.Is(err, model.ErrOverflow) && t.compact(ctx, 0) == nil {
		reply, calls, err = t.stream(ctx)
	}
	switch {
	case errors.Is(err, model.ErrBudget):
		return nil, nil, stop(BudgetExceeded, err)
	case err != nil:
		return nil, nil, stop(LLMError, err)
	}
	if err := t.keep(reply); err != nil {
		calls.abandon()
		return nil, nil, err
	}
	return reply, calls, nil
}

func (s *Session) request() *model.Request {
	return &model.Request{
		System: s.log.Prefix.System, Tools: s.log.Prefix.Tools, Messages: s.log.Messages(),
		ThinkingBudget: s.thinking,
	}
}

// stream shows a reply as it comes, and starts the reads that it asks for.
func (t *turn) stream(ctx context.Context) (*model.Reply, *batch, error) {
	secrets := t.guard.Secrets
	calls, text, thinking := t.newBatch(ctx), secrets.Stream(), secrets.Stream()
	var said strings.Builder
	t.emit(Event{Type: EventRequest})
	reply, err := t.model.Stream(ctx, t.request(), func(d model.Delta) {
		if d.Thinking == "" && d.Notice == "" && d.Retry == "" {
			t.emitText(EventThinking, thinking.Flush())
		}
		switch {
		case d.Text != "":
			said.WriteString(d.Text)
			t.emitText(EventText, text.Write(d.Text))
		case d.Thinking != "":
			t.emitText(EventThinking, thinking.Write(d.Thinking))
		case d.Call != nil:
			calls.offer(*d.Call)
		case d.Retry != "":
			calls.abandon()
			said.Reset()
			calls, text, thinking = t.newBatch(ctx), secrets.Stream(), secrets.Stream()
			t.emitText(EventRetry, secrets.Redact(d.Retry))
		default:
			t.notice(d.Notice)
		}
	})
	if err != nil {
		calls.abandon()
		if ctx.Err() != nil && strings.TrimSpace(said.String()) != "" {
			// The user has read this much, and may refer to it. What the stream holds back may be half a secret.
			partial := t.redact(&model.Message{Role: model.Assistant, Text: said.String()})
			partial.Text = strings.TrimSuffix(partial.Text, text.Flush()) + "[interrupted]"
			err = errors.Join(err, t.log.Append(transcript.Entry{Message: partial}))
		}
		return nil, nil, err
	}
	t.emitText(EventThinking, thinking.Flush())
	t.emitText(EventText, text.Flush())
	return reply, calls, nil
}

// keep stores a reply. Its calls run as the model wrote them, but the history gets them redacted.
func (t *turn) keep(reply *model.Reply) error {
	message := t.redact(reply.Message)
	if err := t.log.Append(transcript.Entry{Message: message, Usage: &reply.Usage, Cost: reply.CostUSD}); err != nil {
		return err
	}
	if !t.continues {
		t.out.Response = ""
	}
	t.out.Response += message.Text
	t.continues = reply.Truncated && len(message.Calls) == 0
	t.emit(Event{Type: EventReply, Text: message.Text, Usage: reply.Usage, CostUSD: reply.CostUSD})
	return t.recordReply(reply)
}

func (s *Session) recordReply(reply *model.Reply) error {
	s.unpriced = s.unpriced || !s.model.Info().Priced
	return s.guard.Record(audit.Reply{
		Model: s.model.Info().Name, InputTokens: reply.Usage.Input, OutputTokens: reply.Usage.Output,
		CacheReadTokens: reply.Usage.CacheRead, CostUSD: reply.CostUSD,
	})
}
