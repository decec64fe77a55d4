package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"godspeed/internal/agent"
)

// effort holds the flags that say how hard the models work, and for how much.
type effort struct {
	thinking  *int
	maxCost   *float64
	architect bool
}

func (e *effort) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("effort", "how much the model thinks: a `level` (low, medium, high, off) or a number of tokens", func(word string) error {
		tokens, err := agent.ParseEffort(word)
		e.thinking = &tokens
		return err
	})
	flags.Func("max-cost", "stop once the session has cost so many US `dollars`; 0 for no limit", func(amount string) error {
		limit, err := strconv.ParseFloat(strings.TrimPrefix(amount, "$"), 64)
		if err != nil || !(limit >= 0) || math.IsInf(limit, 0) {
			return errors.New("give US dollars, such as 2.50, or 0 for no limit")
		}
		e.maxCost = &limit
		return nil
	})
	flags.BoolVar(&e.architect, "architect", false, "have each prompt planned first, by architect_model")
}

func (e *effort) apply(opts *agent.Options) {
	opts.Architect = e.architect
	if e.thinking != nil {
		opts.Settings.ThinkingBudget = *e.thinking
	}
	if e.maxCost != nil {
		opts.Settings.MaxCostUSD = *e.maxCost
	}
}
