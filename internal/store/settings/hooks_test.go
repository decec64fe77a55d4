package settings

import (
	"strings"
	"testing"
)

func TestHookShapes(t *testing.T) {
	for _, content := range []string{
		"turn_end: make fmt",
		"\uFEFFTurn-End:\r\n  - make fmt\r\n",
		"turn_end: {command: make fmt, timeout: 30}",
		"- event: turn_end\n  command: make fmt",
		"hooks:\n- turn_end: make fmt",
		`{"hooks": {"Notification": ["x"], "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "make fmt"}]}]}}`,
	} {
		hooks := newWorld(t, "G/hooks.yaml", content).load().Hooks
		if len(hooks) != 1 || hooks[0].Event != "Stop" || hooks[0].Command != "make fmt" || hooks[0].Timeout != 30 {
			t.Errorf("%q gives %+v", content, hooks)
		}
	}
}

func TestHookFaults(t *testing.T) {
	for content, want := range map[string]string{
		"make fmt":                                "needs an event",
		"- event: turn_end":                       "needs a command",
		"turn_ends: x":                            "no event of hooks",
		"turn_end: {command: x, tool: shell}":     `no key "tool"`,
		"turn_end: {command: x, timeout: 0}":      "timeout must be",
		"turn_end: {command: [a, b]}":             "single value",
		"turn_end: {type: prompt}":                "only type",
		"pre_tool_call: {command: x, matcher: (}": "regular expression",
		"turn_end: &a [*a]":                       "without end",
	} {
		_, err := Load(newWorld(t, "G/hooks.yaml", content).Source)
		if err == nil || !strings.Contains(err.Error(), "hooks.yaml:1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", content, err, want)
		}
	}
}
