package catalog

import (
	"math"
	"strings"
	"testing"

	"godspeed/internal/model"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]Price{
		"anthropic/claude-sonnet-4-6": {3, 15, 0.3, 3.75},
		"anthropic/claude-haiku-4-5":  {1, 5, 0.1, 1.25},
		"openai/gpt-5.5":              {5, 30, 0.5, 5},
		"openai/gpt-4o":               {2.5, 10, 1.25, 2.5},
	} {
		if m := Load("").Lookup(name); m.Price == nil || *m.Price != want || m.Window < 128000 {
			t.Errorf("%s: got %+v, %+v", name, m, m.Price)
		}
	}
	for _, name := range []string{"", "openai/", "openai/gpt", "gpt-4o", "openai/gpt-4o\t128000\t8192", "openai/gpt-4o\t128000"} {
		if m := Load("").Lookup(name); m != (Model{}) {
			t.Errorf("%q: got %+v", name, m)
		}
	}
}

func TestTablesAreSound(t *testing.T) {
	for line := range strings.Lines(models) {
		if line[0] == '#' {
			continue
		}
		m := Load("").Lookup(fields(line)[0])
		if p := m.Price; m.Window <= 0 || p != nil && (p.CacheRead > p.Input || p.CacheWrite < p.Input || p.Output < 0) {
			t.Errorf("unsound: %s", line)
		}
	}
	for _, p := range Providers() {
		if !strings.HasPrefix(p.URL, "https://") || p.KeyVar == "" || p.Default == "" {
			t.Errorf("unsound: %+v", p)
		}
	}
}

func TestCost(t *testing.T) {
	got := Price{3, 15, 0.3, 3.75}.Cost(model.Usage{Input: 1e6, Output: 1e5, CacheRead: 7e5, CacheWrite: 2e5})
	if want := 0.3 + 1.5 + 0.21 + 0.75; math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
}
