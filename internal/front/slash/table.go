package slash

import "context"

// All returns the commands, in the order of /help.
func All() []Command {
	return []Command{
		{Name: "quit", Aliases: []string{"exit"}, Help: "End the session", WhileBusy: true, run: quit},
	}
}

func quit(_ context.Context, env *Env, _ string) error {
	env.UI.Quit()
	return nil
}
