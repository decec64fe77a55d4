package slash

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
)

func quit(_ context.Context, env *Env, _ string) error {
	env.UI.Quit()
	return nil
}

// toggle returns what on, off or no word makes of a switch.
func toggle(now bool, word string) (bool, error) {
	switch strings.ToLower(word) {
	case "":
		return !now, nil
	case "on":
		return true, nil
	case "off":
		return false, nil
	}
	return now, errUsage
}

func plan(_ context.Context, env *Env, args string) error {
	policy := env.Session.Guard().Policy
	on, err := toggle(policy.Plan(), args)
	if err != nil {
		return err
	}
	if err := env.Session.SetMode(policy.Mode(), on); err != nil {
		return err
	}
	if on {
		return env.say("Plan mode is on: the model only reads.")
	}
	return env.say("Plan mode is off.")
}

func pause(_ context.Context, env *Env, _ string) error {
	env.Session.Pause(true)
	return env.say("The model will wait before its next reply. /resume or /guidance goes on.")
}

func resume(_ context.Context, env *Env, _ string) error {
	if !env.Session.Paused() {
		return errors.New("nothing is paused; /sessions goes on with an earlier session")
	}
	env.Session.Pause(false)
	return env.say("No longer paused.")
}

func guidance(_ context.Context, env *Env, words string) error {
	if words == "" {
		return errUsage
	}
	env.Session.Steer(agent.Input{Text: words})
	env.Session.Pause(false)
	return env.say("The model gets that before its next reply.")
}

func extend(_ context.Context, env *Env, args string) error {
	if args != "" {
		n, err := strconv.Atoi(args)
		if err != nil || n < 1 {
			return errors.New("give the number of replies, 1 or more, as in /extend 100")
		}
		env.Session.SetMaxIterations(n)
	}
	return env.say("A turn may take %s.", text.Count(env.Session.MaxIterations(), "iteration"))
}

func budget(_ context.Context, env *Env, args string) error {
	b := env.Session.Budget()
	if strings.EqualFold(args, "off") {
		b.SetLimit(0)
	} else if args != "" {
		limit, err := strconv.ParseFloat(strings.TrimPrefix(args, "$"), 64)
		if err != nil || !(limit > 0) || math.IsInf(limit, 0) {
			return errors.New("give US dollars above 0, as in /budget 2.50, or off")
		}
		b.SetLimit(limit)
	}
	if b.Limit() == 0 {
		return env.say("There is no cost limit.")
	}
	_, cost := b.Spent()
	report := fmt.Sprintf("The cost limit is $%g, and $%.4f counts against it.", b.Limit(), cost)
	if info := env.Session.Speaker(); info.Name != "" && !info.Priced {
		report += fmt.Sprintf("\nRequests will be refused, as %v.", b.Check(info))
	}
	return env.say("%s", report)
}

func autoCommit(_ context.Context, env *Env, args string) error {
	a := env.Session.AutoCommit()
	if n, err := strconv.Atoi(args); err == nil && n > 0 {
		a = agent.AutoCommit{On: true, Threshold: n}
	} else if a.On, err = toggle(a.On, args); err != nil {
		return err
	}
	if err := env.Session.SetAutoCommit(a); err != nil {
		return err
	}
	return env.say("Auto-commit is %s.", a)
}
