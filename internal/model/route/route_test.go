package route_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"godspeed/internal/model"
	"godspeed/internal/model/route"
)

type named struct {
	model.Model
	name string
}

func (n named) Info() model.Info { return model.Info{Name: n.name} }

func TestChain(t *testing.T) {
	var opened []string
	chain := route.Chain{Main: named{name: "main"}, Pool: route.NewPool(func(_ context.Context, name string) (model.Model, error) {
		opened = append(opened, name)
		return named{name: strings.ToLower(name)}, nil
	})}
	down := errors.New("down")
	for _, step := range []struct {
		fail  map[string]error
		asked string
		err   error
	}{
		{nil, "main", nil},
		{map[string]error{"main": model.ErrBudget}, "main", model.ErrBudget},
		{map[string]error{"main": down}, "main spare", nil}, // MAIN is the same model
		{nil, "spare", nil},
		{map[string]error{"spare": down, "last": route.ErrPass}, "spare last main", nil},
		{map[string]error{"main": down, "spare": down, "last": down}, "main last spare", down},
	} {
		var asked []string
		err := chain.Try(t.Context(), []string{"", "main", "MAIN", "spare", "last"}, func(m model.Model, _ string) error {
			asked = append(asked, m.Info().Name)
			return step.fail[m.Info().Name]
		})
		if got := strings.Join(asked, " "); got != step.asked || !errors.Is(err, step.err) {
			t.Fatalf("with %v failing, asked %q and got %v; want %q and %v", step.fail, got, err, step.asked, step.err)
		}
	}
	if want := []string{"MAIN", "spare", "last"}; !slices.Equal(opened, want) {
		t.Errorf("opened %q, want %q", opened, want)
	}
}

func TestClassifyTakesTheWeightiestCall(t *testing.T) {
	for tools, want := range map[string]route.Task{
		"file_read grep_search": route.Read, "file_read spawn_agent": route.Plan,
		"spawn_agent shell": route.Shell, "shell file_read file_edit": route.Edit,
	} {
		reply := &model.Message{Role: model.Assistant}
		for name := range strings.FieldsSeq(tools) {
			reply.Calls = append(reply.Calls, model.Call{Name: name})
		}
		if got := route.Classify([]*model.Message{reply, {Role: model.Tool}}, func(c model.Call) string { return c.Name }); got != want {
			t.Errorf("%s: got %s, want %s", tools, got, want)
		}
	}
}
