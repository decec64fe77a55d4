package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"godspeed/internal/guard/audit"
	"godspeed/internal/model"
	"godspeed/internal/model/provider"
	"godspeed/internal/model/route"
)

// newPool returns the models that stand in for the session's own. None is downloaded for that.
func (s *Session) newPool() *route.Pool {
	return route.NewPool(func(ctx context.Context, name string) (model.Model, error) {
		options := s.opts.ProviderOptions()
		options.OfferPull = nil
		m, err := provider.Open(ctx, name, options)
		if err != nil {
			return nil, err
		}
		return model.Metered(m, s.budget), nil
	})
}

// use makes m the session's model.
func (s *Session) use(m model.Model) {
	s.model = m
	s.renewChain()
}

// renewChain gives the models that have failed another chance.
func (s *Session) renewChain() {
	s.chain = &route.Chain{Pool: s.chain.Pool, Main: s.model}
	s.setSpeaker(s.model)
}

// standIn starts the session on a fallback, as its own model cannot be opened.
// The transcript keeps naming the latter, so that a resumed session tries it again.
func (s *Session) standIn(ctx context.Context, name string, cause error) error {
	if s.model != nil || name != s.WantedModel() || ctx.Err() != nil {
		return cause
	}
	err := s.chain.Try(ctx, s.opts.Settings.FallbackModels, func(m model.Model, failures string) error {
		s.use(m)
		s.notice(s.fellBack(m, strings.TrimSpace(fmt.Sprintf("%s failed: %v. %s", name, cause, failures))))
		return nil
	})
	if err != nil && len(s.opts.Settings.FallbackModels) > 0 {
		return fmt.Errorf("%w\nNor can a fallback be opened: %w", cause, err)
	} else if err != nil {
		return cause
	}
	return nil
}

// fellBack records that m takes over after failures, and returns what to tell the user.
func (s *Session) fellBack(m model.Model, failures string) string {
	note := s.guard.Secrets.Redact(fmt.Sprintf("%s Falling back to %s.", failures, m.Info().Name))
	_ = s.guard.Record(audit.Note{Event: "fallback", Text: note}) // a log that fails ends the turn at the reply
	s.happened("fallback", "to "+m.Info().Name)
	return note
}

// Speaker describes the model that was last asked for a reply: a fallback, a
// route's model, or the session's own. It may be called at any time.
func (s *Session) Speaker() model.Info {
	if info := s.speaker.Load(); info != nil {
		return *info
	}
	return model.Info{}
}

func (s *Session) setSpeaker(m model.Model) { s.speaker.Store(new(m.Info())) }

// routeFor returns the model that the settings give a task, or "".
func (s *Session) routeFor(task route.Task) string {
	cfg := s.opts.Settings
	routes := cfg.Routing
	switch task {
	case route.Edit:
		return cmp.Or(routes.Edit, cfg.CheapModel)
	case route.Read:
		return cmp.Or(routes.Read, cfg.CheapModel)
	case route.Shell:
		return cmp.Or(routes.Shell, cfg.CheapModel)
	case route.Chat:
		return cmp.Or(routes.Chat, s.routeFor(route.Plan))
	case route.Compaction:
		return routes.Compaction
	case route.Architect:
		return cmp.Or(routes.Architect, cfg.ArchitectModel, s.routeFor(route.Plan))
	}
	return cmp.Or(routes.Plan, cfg.StrongModel)
}

// routed returns the model that the next reply is routed to, or "". A
// sub-agent stays on the model that it was given, unless it is the architect.
func (s *Session) routed() string {
	switch {
	case s.task != "":
		return s.routeFor(s.task)
	case s.parent != nil:
		return ""
	}
	return s.routeFor(route.Classify(s.log.Messages(), func(c model.Call) string {
		if call, err := s.tools.Parse(c.Name, c.Args); err == nil {
			return call.Tool.Spec().Name
		}
		return c.Name
	}))
}

// outgrown reports whether m is the routed model, and has too small a window.
// A route is not worth compacting for.
func (s *Session) outgrown(ctx context.Context, routed string, m model.Model) bool {
	if info := m.Info(); routed == "" || info.Window >= s.Model().Window || !s.full(info) {
		return false
	}
	named, _ := s.chain.Get(ctx, routed) // if it cannot be opened, it is not m
	return named != nil && named.Info().Name == m.Info().Name
}

// candidates returns first, the session's model and its fallbacks.
func (s *Session) candidates(first ...string) []string {
	return slices.Concat(first, []string{s.model.Info().Name}, s.opts.Settings.FallbackModels)
}

const (
	leastThinking = 1000
	// DefaultThinking is the budget of a medium effort.
	DefaultThinking = 10_000
)

// ParseEffort returns the budget for reasoning that a word or a number stands for.
func ParseEffort(effort string) (tokens int, err error) {
	switch strings.ToLower(effort) {
	case "off":
		return 0, nil
	case "low":
		return 2048, nil
	case "medium":
		return DefaultThinking, nil
	case "high":
		return 32_000, nil
	}
	if tokens, err = strconv.Atoi(effort); err != nil || tokens < leastThinking {
		return 0, errors.New("give low, medium, high, off, or a number of tokens from 1000 up")
	}
	return tokens, nil
}

// Thinking returns the budget for reasoning, in tokens. 0 leaves it to the provider.
func (s *Session) Thinking() int { return s.thinking }

// SetThinking changes the budget for reasoning.
func (s *Session) SetThinking(tokens int) error {
	s.thinking = tokens
	return s.guard.Record(audit.Note{Event: "thinking", Text: strconv.Itoa(tokens)})
}
