// Package slash holds the commands of the terminal interface, apart from the
// screen. One table makes their dispatch, /help and docs/commands.md.
package slash

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"godspeed/internal/agent"
	"godspeed/internal/guard"
)

// Command is one entry of the table.
type Command struct {
	Name    string // without the slash, like the aliases
	Aliases []string
	Args    string // empty if it takes none
	Help    string
	// WhileBusy says that the command may run during a turn.
	WhileBusy bool

	run func(ctx context.Context, env *Env, args string) error
}

// Env is what a command acts on.
type Env struct {
	Session *agent.Session
	Options agent.Options // those that Session was opened with
	UI      UI
}

// UI is the screen. The text that it gets, like that of Run's errors, holds no
// secret, but may come from files and models: it is not safe for a terminal as it is.
type UI interface {
	Print(text string)
	Markdown(text string)
	Diff([]guard.Diff)
	Confirm(ctx context.Context, question string) bool
	// Pick returns the index of the chosen item, or false if none was chosen.
	Pick(ctx context.Context, title string, items []string) (int, bool)
	// Prompt starts a turn once the command has returned.
	Prompt(agent.Input)
	// Resume replaces the session with a stored one once the command has returned.
	Resume(sessionID string)
	Quit()
}

// Find returns the command that a line such as "/model fast" names.
func Find(line string) (Command, bool) {
	name, _ := split(line)
	for _, c := range All() {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c, true
		}
	}
	return Command{}, false
}

// Run carries out a line. It may wait for the user, so it needs a goroutine
// other than the screen's, and an idle session unless the command is WhileBusy.
func Run(ctx context.Context, env *Env, line string) error {
	name, args := split(line)
	c, ok := Find(line)
	if !ok {
		return fmt.Errorf("there is no command /%s", name)
	}
	return c.run(ctx, env, args)
}

func split(line string) (name, args string) {
	name, args = cutWord(strings.TrimPrefix(strings.TrimSpace(line), "/"))
	return strings.ToLower(name), args
}

// cutWord returns the first word of s and what follows it.
func cutWord(s string) (word, rest string) {
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}
