package anthropic

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/model/wire"
)

const leastBudget = 1024

// Thinking holds the members of a request that ask Claude to reason.
type Thinking struct {
	Thinking struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens,omitempty"`
	} `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

// Think turns the request's budget into the form that the model takes.
func Think(info model.Info, req *model.Request) (t Thinking) {
	switch budget := min(max(req.ThinkingBudget, leastBudget), info.MaxOutput*3/4); {
	case req.ThinkingBudget <= 0:
	case adaptive(path.Base(info.Name)):
		t.Thinking.Type, t.OutputConfig.Effort = "adaptive", wire.Effort(req.ThinkingBudget)
	case budget >= leastBudget && !begunWithout(req.Messages, info.Name):
		t.Thinking.Type, t.Thinking.Budget = "enabled", budget
	}
	return t
}

// begunWithout reports whether a run of calls is under way that did not open
// with origin's thinking. A budget is refused until that run ends.
func begunWithout(messages []*model.Message, origin string) (without bool) {
	for _, m := range slices.Backward(messages) {
		if m.Role != model.Assistant {
			continue
		}
		if len(m.Calls) == 0 {
			break
		}
		without = !slices.ContainsFunc(m.Thinking, wire.Signed(origin))
	}
	return without
}

// adaptive reports whether a model takes an effort in place of a budget, as
// Claude does from 4.6 on.
func adaptive(id string) bool {
	_, name, isClaude := strings.Cut(id, "claude-")
	var major, minor int
	version := strings.ReplaceAll(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz-"), ".", "-")
	n, _ := fmt.Sscanf(version, "%d-%d", &major, &minor)
	return isClaude && (n == 0 || major > 4 || major == 4 && minor >= 6 && minor < 100) // a larger number is a date
}
