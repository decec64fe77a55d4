package slash

import (
	"context"
	"fmt"
	"strings"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
	"godspeed/internal/store/memory"
	"godspeed/internal/store/transcript"
)

func think(_ context.Context, env *Env, effort string) (err error) {
	tokens := 0
	if effort != "" {
		tokens, err = agent.ParseEffort(effort)
	} else if env.Session.Thinking() == 0 {
		tokens = agent.DefaultThinking
	}
	if err != nil {
		return err
	}
	if err := env.Session.SetThinking(tokens); err != nil {
		return err
	}
	if tokens == 0 {
		return env.say("No thinking is asked for. A model that always thinks still does.")
	}
	return env.say("The model may think for %d tokens.", tokens)
}

func architect(_ context.Context, env *Env, args string) error {
	on, err := toggle(env.Session.Architect(), args)
	if err != nil {
		return err
	}
	if err := env.Session.SetArchitect(on); err != nil {
		return err
	}
	if on {
		return env.say("Architect mode is on: %s plans each prompt first.", env.Session.ArchitectModel())
	}
	return env.say("Architect mode is off.")
}

// byModel returns a row for each model that has replied, unless only the session's own has.
func byModel(s *agent.Session) (rows []string) {
	spending := s.State().Spending
	if len(spending) == 1 && spending[0].Model == s.Model().Name {
		return nil
	}
	for _, by := range spending {
		rows = append(rows, fmt.Sprintf("  %s\t%d in, %d out, %s", text.Line(by.Model, 60), by.Usage.Input, by.Usage.Output, costOf(by)))
	}
	return rows
}

func costOf(by transcript.Spend) string {
	if by.Unpriced {
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", by.Cost)
}

func correct(_ context.Context, env *Env, words string) error {
	if words == "" {
		return errUsage
	}
	item, err := env.Session.Correct(words)
	if err != nil {
		return err
	}
	return env.say("Remembered for this project, as %s: %s", item.ID, item.Text)
}

func preferences(_ context.Context, env *Env, args string) error {
	if args == "" {
		return listMemory(env, false, "There are no preferences; /preferences KEY VALUE sets one.", memory.Preference)
	}
	key, value := cutWord(args)
	if k, v, ok := strings.Cut(key, "="); ok {
		key, value = k, v+" "+value
	}
	key, value = strings.TrimSuffix(key, ":"), strings.TrimSpace(strings.TrimPrefix(value, "= "))
	if key == "" || value == "" {
		return errUsage
	}
	item, err := env.Session.Prefer(key, value)
	if err != nil {
		return err
	}
	return env.say("Remembered for every project, as %s: %s", item.ID, item.Text)
}

func showMemory(_ context.Context, env *Env, args string) error {
	verb, ids := cutWord(strings.ToLower(args))
	switch {
	case args == "", verb == "all" && ids == "":
		return listMemory(env, verb == "all", "Nothing is remembered.", "")
	case verb != "forget" || ids == "":
		return errUsage
	}
	for id := range strings.FieldsSeq(ids) {
		item, err := env.Session.Forget(id)
		if err != nil {
			return err
		}
		env.UI.Print(env.redact(fmt.Sprintf("Forgot %s: %s", item.ID, item.Text)))
	}
	return env.say("What the model has been told stays with it until a new session.")
}

// listMemory prints the items of a kind, or of every kind.
func listMemory(env *Env, all bool, none string, kind memory.Kind) error {
	items, err := agent.Memory(env.Options.Settings).List(all)
	if err != nil {
		return err
	}
	var rows []string
	for _, item := range items {
		if item.Text = env.redact(item.Text); kind == "" || item.Kind == kind {
			rows = append(rows, item.Row(all))
		}
	}
	if rows == nil {
		return env.say("%s", none)
	}
	return env.table(rows...)
}
