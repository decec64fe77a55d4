package slash

import (
	"context"
	"strings"

	"godspeed/internal/agent"
	"godspeed/internal/proof/skills"
)

func verify(ctx context.Context, env *Env, args string) error {
	if args != "" && args != "again" {
		return errUsage
	}
	verdict, err := env.Session.Verify(ctx, args == "again")
	if err == nil {
		env.UI.Print(verdict.String())
	}
	return err
}

// godCommands returns the Godpowers commands. Each is a prompt, which the session expands.
func godCommands() []Command {
	var commands []Command
	for _, skill := range skills.Commands() {
		help, _, _ := strings.Cut(skill.Description, ". ")
		commands = append(commands, Command{
			Name: skill.Name, Args: strings.ToUpper(skill.ArgumentHint), Help: strings.TrimSuffix(help, "."),
			run: func(_ context.Context, env *Env, args string) error {
				env.UI.Prompt(agent.Input{Text: strings.TrimSpace("/" + skill.Name + " " + args)})
				return nil
			},
		})
	}
	return commands
}
