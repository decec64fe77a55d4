package hardware

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	for want, m := range map[string]Machine{
		"ollama/devstral-small-2:24b": {Available: 100, GPUs: []GPU{{Free: 6000}, {Free: 6000}}},
		"ollama/qwen2.5-coder:14b":    {Available: 64000, GPUs: []GPU{{Free: 11999}}},
		"ollama/rnj-1:8b":             {Available: 10000, GPUs: []GPU{{Name: "shares memory"}}},
		"ollama/qwen3:4b":             {Available: 5000},
		"no local one fits":           {Available: 2000},
	} {
		if got := strings.Join(m.Report(), "\n"); !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}
