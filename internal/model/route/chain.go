package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"godspeed/internal/model"
)

// Pool opens each model once, when it is first needed. It is safe for concurrent use.
type Pool struct {
	open   func(context.Context, string) (model.Model, error)
	opened sync.Map // by the name that was asked for, and by the model's own
}

// NewPool returns a pool that opens models with open.
func NewPool(open func(ctx context.Context, name string) (model.Model, error)) *Pool {
	return &Pool{open: open}
}

// Get returns the named model. A failure is not remembered.
func (p *Pool) Get(ctx context.Context, name string) (model.Model, error) {
	m, ok := p.opened.Load(name)
	if !ok {
		opened, err := p.open(ctx, name)
		if err != nil {
			return nil, err
		}
		m, _ = p.opened.LoadOrStore(opened.Info().Name, opened)
		p.opened.Store(name, m)
	}
	return m.(model.Model), nil
}

// ErrPass is what an attempt returns to leave a request to the next model, without having failed.
var ErrPass = errors.New("the model is passed over")

// Chain tries models in order. One that has failed goes to the back for the
// life of the chain, so that an outage is not waited out on every request.
type Chain struct {
	*Pool
	// Main answers to its own name, in place of the pool's. It may be nil.
	Main model.Model

	failed map[string]bool
}

// Aside returns a chain that knows of the failures so far, and keeps its own to itself.
func (c *Chain) Aside() *Chain { return &Chain{c.Pool, c.Main, maps.Clone(c.failed)} }

func (c *Chain) get(ctx context.Context, name string) (model.Model, error) {
	if c.Main != nil && name == c.Main.Info().Name {
		return c.Main, nil
	}
	return c.Get(ctx, name)
}

// Try runs attempt on each named model until one succeeds; empty names are
// skipped. attempt is also given the failures since it last ran, in words. A
// cost limit or the end of ctx is no failure of a model, and is returned at once.
// So is the lack of a price, unless the model was only standing in for another.
func (c *Chain) Try(ctx context.Context, names []string, attempt func(m model.Model, failures string) error) error {
	if c.failed == nil {
		c.failed = map[string]bool{}
	}
	var failures []error
	var untold []string
	tried := map[string]bool{"": true}
	for _, name := range c.healthyFirst(names) {
		if tried[name] {
			continue
		}
		m, err := c.get(ctx, name)
		if err == nil {
			if name = m.Info().Name; tried[name] {
				continue
			}
			if err = attempt(m, strings.Join(untold, " ")); errors.Is(err, ErrPass) {
				continue
			}
			untold = nil
		}
		if ctx.Err() != nil || errors.Is(err, model.ErrBudget) || errors.Is(err, model.ErrUnpriced) && failures == nil {
			return err
		}
		if tried[name], c.failed[name] = true, err != nil; err == nil {
			return nil
		}
		failures, untold = append(failures, fmt.Errorf("%s: %w", name, err)), append(untold, fmt.Sprintf("%s failed: %v.", name, err))
	}
	switch len(failures) {
	case 0:
		return errors.New("no model is set")
	case 1:
		return errors.Unwrap(failures[0])
	}
	return fmt.Errorf("every model failed:\n%w", errors.Join(failures...))
}

func (c *Chain) healthyFirst(names []string) []string {
	var healthy, failed []string
	for _, name := range names {
		if m, ok := c.opened.Load(name); c.failed[name] || ok && c.failed[m.(model.Model).Info().Name] {
			failed = append(failed, name)
		} else {
			healthy = append(healthy, name)
		}
	}
	return append(healthy, failed...)
}

// Cheapest returns the names of the models that can be opened, in the order of
// what cost says of them. Equals keep their order.
func (c *Chain) Cheapest(ctx context.Context, names []string, cost func(model.Info) float64) []string {
	var open []string
	costs := map[string]float64{}
	for _, name := range names {
		if name == "" {
			continue
		}
		if m, err := c.get(ctx, name); err == nil {
			open, costs[name] = append(open, name), cost(m.Info())
		}
	}
	slices.SortStableFunc(open, func(a, b string) int { return cmp.Compare(costs[a], costs[b]) })
	return open
}
