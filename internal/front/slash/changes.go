package slash

import (
	"context"
	"strconv"
	"strings"

	"godspeed/internal/agent"
)

const reviewPrompt = "Review the uncommitted changes below. Look for bugs, security problems and missing tests; read the code around them as needed. " +
	"Report what you find, the worst first, with file and line. Change nothing."

func diff(ctx context.Context, env *Env, _ string) error {
	_, err := showChanges(ctx, env)
	return err
}

func showChanges(ctx context.Context, env *Env) (agent.Changes, error) {
	c, err := env.Session.Changes(ctx)
	if err != nil {
		return c, err
	}
	if len(c.Diffs) > 0 {
		env.UI.Diff(c.Diffs)
	}
	switch {
	case len(c.Unshown) > 0:
		return c, env.say("Changed, and not shown:\n  %s", strings.Join(c.Unshown, "\n  "))
	case len(c.Diffs) == 0:
		return c, env.say("Nothing has changed since the last commit.")
	}
	return c, nil
}

func review(ctx context.Context, env *Env, focus string) error {
	c, err := showChanges(ctx, env)
	if err != nil || len(c.Diffs) == 0 {
		return err
	}
	var b strings.Builder
	b.WriteString(reviewPrompt)
	if focus != "" {
		b.WriteString(" Pay most attention to: " + focus)
	}
	b.WriteString("\n\n<diff>\n")
	room := env.Session.Model().Window // in bytes, about a quarter of the window
	for _, d := range c.Diffs {
		if len(d.Unified) > room {
			c.Unshown = append(c.Unshown, d.Path+": no room here, so read it yourself")
			continue
		}
		room -= len(d.Unified)
		b.WriteString(d.Unified)
	}
	b.WriteString("</diff>")
	if len(c.Unshown) > 0 {
		b.WriteString("\nAlso changed:\n" + strings.Join(c.Unshown, "\n"))
	}
	env.UI.Prompt(agent.Input{Text: b.String()})
	return nil
}

func undo(ctx context.Context, env *Env, _ string) error {
	id, subject, err := env.Session.UndoCommit(ctx)
	if err != nil {
		return err
	}
	return env.say("Undid commit %s: %s\nIts changes are staged. `git reset --soft %[1]s` brings it back.", id, subject)
}

func rewind(ctx context.Context, env *Env, args string) error {
	s, args := env.Session, strings.ToLower(args)
	if args == "list" {
		turns, err := s.ListTurns()
		if err != nil {
			return err
		}
		return env.say("%s", turns)
	}
	way, err := planRewind(ctx, s, args)
	if err != nil {
		return err
	}
	env.UI.Print(env.redact(way.Preview))
	if !env.UI.Confirm(ctx, "Go ahead?") {
		return env.say("Nothing was changed.")
	}
	if err := s.Rewind(ctx, way); err != nil {
		return err
	}
	if args == "undo" {
		return env.say("The rewind is undone.")
	}
	return env.say("Rewound. /rewind undo takes it back, until your next prompt.")
}

func planRewind(ctx context.Context, s *agent.Session, args string) (*agent.Rewind, error) {
	switch args {
	case "":
		return s.PlanRewind(ctx, len(s.State().Turns)-1)
	case "undo":
		return s.PlanUndoRewind(ctx)
	}
	keep, err := strconv.Atoi(args)
	if err != nil {
		return nil, errUsage
	}
	return s.PlanRewind(ctx, keep)
}
