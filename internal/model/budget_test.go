package model_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"godspeed/internal/model"
)

// flatRate charges a quarter of a dollar for each reply.
type flatRate struct{ priced bool }

func (f flatRate) Info() model.Info { return model.Info{Name: "acme/m", Priced: f.priced} }

func (flatRate) Stream(context.Context, *model.Request, func(model.Delta)) (*model.Reply, error) {
	return &model.Reply{Usage: model.Usage{Input: 4, Output: 3, CacheRead: 2, CacheWrite: 1}, CostUSD: 0.25}, nil
}

func TestBudgetStopsAtItsLimit(t *testing.T) {
	b := model.NewBudget(1)
	b.Add(model.Usage{}, 0.5)
	m := model.Metered(flatRate{true}, b)
	for i, want := range []error{nil, nil, model.ErrBudget} {
		if _, err := m.Stream(t.Context(), nil, nil); !errors.Is(err, want) {
			t.Fatalf("request %d: got %v, want %v", i, err, want)
		}
	}
	b.SetLimit(2)
	if _, err := m.Stream(t.Context(), nil, nil); err != nil || b.Limit() != 2 {
		t.Fatalf("after raising the limit to %g: %v", b.Limit(), err)
	}
}

func TestBudgetIsShared(t *testing.T) {
	b := model.NewBudget(0)
	var wg sync.WaitGroup
	for range 40 {
		wg.Go(func() {
			if _, err := model.Metered(flatRate{}, b).Stream(t.Context(), nil, nil); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if usage, cost := b.Spent(); cost != 10 || usage != (model.Usage{Input: 160, Output: 120, CacheRead: 80, CacheWrite: 40}) {
		t.Errorf("spent %+v, $%g", usage, cost)
	}
}

func TestLimitNeedsAPrice(t *testing.T) {
	_, err := model.Metered(flatRate{}, model.NewBudget(1)).Stream(t.Context(), nil, nil)
	if !errors.Is(err, model.ErrUnpriced) || !strings.Contains(err.Error(), "models.acme/m") {
		t.Errorf("got %v", err)
	}
}

func TestEstimateTokens(t *testing.T) {
	text := strings.Repeat("word", 1000)
	n := model.EstimateTokens(&model.Request{System: text, Tools: []model.ToolSpec{{Description: text}}, Messages: []*model.Message{
		{Text: text, Media: []model.Media{{Data: make([]byte, 1<<20)}}},
		{Calls: []model.Call{{Args: text}}, Thinking: []model.Thinking{{Origin: "a/b", Text: text}, {Text: text}}},
	}})
	if n < 6000 || n > 6100 {
		t.Errorf("got %d, want about 1000 for each text that is sent and for the image", n)
	}
}
