package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
)

// Errors that a caller tells apart with errors.Is.
var (
	ErrBudget   = errors.New("the cost limit is reached")
	ErrUnpriced = errors.New("a cost limit needs the model's price")
	ErrOverflow = errors.New("the conversation does not fit the model's context window")
)

// Budget counts what a session and its children spend. It is safe for
// concurrent use.
type Budget struct {
	mu    sync.Mutex
	limit float64
	usage Usage
	cost  float64
}

// NewBudget returns a budget of limitUSD, where 0 means no limit.
func NewBudget(limitUSD float64) *Budget { return &Budget{limit: limitUSD} }

// SetLimit replaces the limit.
func (b *Budget) SetLimit(limitUSD float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limit = limitUSD
}

// Limit returns the limit in USD, or 0 if there is none.
func (b *Budget) Limit() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.limit
}

// Add counts a reply.
func (b *Budget) Add(u Usage, costUSD float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.usage, b.cost = b.usage.Plus(u), b.cost+costUSD
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{Input: u.Input + v.Input, Output: u.Output + v.Output, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite}
}

// Spent returns the tokens and the USD counted so far.
func (b *Budget) Spent() (Usage, float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.usage, b.cost
}

// Check says why the budget allows no request to a model, or returns nil.
func (b *Budget) Check(info Info) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.limit <= 0:
		return nil
	case !info.Priced:
		return fmt.Errorf("%w: set input_price and output_price (USD per million tokens) under models.%s in the settings, or remove the limit",
			ErrUnpriced, info.Name)
	case b.cost >= b.limit:
		return fmt.Errorf("%w: $%.4f spent of $%g; raise max_cost_usd, --max-cost or /budget to go on", ErrBudget, b.cost, b.limit)
	}
	return nil
}

// Metered returns m with b checked before each request, retries included, and
// charged for each reply, whole or broken.
func Metered(m Model, b *Budget) Model { return metered{m, b} }

type metered struct {
	Model
	budget *Budget
}

func (m metered) Stream(ctx context.Context, req *Request, emit func(Delta)) (*Reply, error) {
	if err := m.budget.Check(m.Info()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var refusal error
	reply, err := m.Model.Stream(ctx, req, func(d Delta) {
		switch {
		case d.Broken != nil:
			m.budget.Add(d.Broken.Usage, d.Broken.CostUSD)
		case d.Retry != "":
			if refusal = m.budget.Check(m.Info()); refusal != nil {
				cancel()
				return
			}
		}
		emit(d)
	})
	if err != nil {
		return nil, cmp.Or(refusal, err)
	}
	m.budget.Add(reply.Usage, reply.CostUSD)
	return reply, nil
}
