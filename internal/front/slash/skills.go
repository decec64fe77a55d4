package slash

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"godspeed/internal/agent"
	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/proof/skills"
	"godspeed/internal/store/skill"
)

// skillCommand returns the command for a skill. It is a prompt, which the session expands.
func skillCommand(name, args, description string) Command {
	help, _, _ := strings.Cut(description, ". ")
	return Command{
		Name: name, Args: args, Help: text.Line(strings.TrimSuffix(help, "."), 140),
		run: func(_ context.Context, env *Env, args string) error {
			env.UI.Prompt(agent.Input{Text: strings.TrimSpace("/" + name + " " + args)})
			return nil
		},
	}
}

func godCommands() (commands []Command) {
	for _, god := range skills.Commands() {
		commands = append(commands, skillCommand(god.Name, strings.ToUpper(god.ArgumentHint), god.Description))
	}
	return commands
}

// Available returns All, and then the session's skills whose names are free. The session may be nil.
func Available(s *agent.Session) []Command {
	builtIn := All()
	if s == nil {
		return builtIn
	}
	commands := slices.Clip(builtIn)
	for _, found := range s.Skills() {
		if _, taken := find(builtIn, found.Name); !taken && !found.ModelOnly {
			c := skillCommand(found.Name, "[ARGUMENTS]", found.Description)
			if found.Hint != "" {
				c.Args = s.Guard().Secrets.Redact(found.Hint)
			}
			c.More = "A skill, from `" + s.Guard().Secrets.Redact(s.Guard().Show(found.Path)) + "`."
			commands = append(commands, c)
		}
	}
	return commands
}

func listSkills(_ context.Context, env *Env, _ string) error {
	var rows []string
	builtIn := All()
	for _, found := range env.Session.LoadSkills() {
		name := "/" + found.Name
		if _, taken := find(builtIn, found.Name); taken {
			name = found.Name + " (" + name + " is built in)"
		} else if found.ModelOnly {
			name = found.Name + " (for the model)"
		}
		rows = append(rows, name+"\t"+text.Line(found.Description, 60)+"\t"+env.place(found.Path))
	}
	if rows == nil {
		rows = []string{"There is no skill of yours or the project's. /skill add NAME TEXT makes one."}
	}
	if slices.ContainsFunc(env.Options.Settings.Untrusted, func(held string) bool { return strings.HasPrefix(held, "skills in ") }) {
		rows = append(rows, "The project's skills wait for `godspeed trust`.")
	}
	return env.table(rows...)
}

// place returns a path as the user would write it.
func (env *Env) place(path string) string {
	shown := env.Session.Guard().Show(path)
	if rel, err := filepath.Rel(env.Options.Home, path); shown == path && err == nil && filepath.IsLocal(rel) {
		return "~/" + filepath.ToSlash(rel)
	}
	return shown
}

func manageSkills(ctx context.Context, env *Env, args string) error {
	verb, rest := cutWord(args)
	written, body := cutWord(rest)
	switch {
	case verb == "" || verb == "list" && rest == "":
		return listSkills(ctx, env, "")
	case verb == "add" && body != "":
		return addSkill(env, written, body)
	case verb == "remove" && written != "" && body == "":
		return removeSkill(ctx, env, written)
	}
	return errUsage
}

func (env *Env) ownSkills() string { return filepath.Join(env.Options.Settings.GlobalDir, "skills") }

func (env *Env) skillNamed(name string) (skill.Skill, bool) {
	for _, found := range env.Session.LoadSkills() {
		if found.Name == name {
			return found, true
		}
	}
	return skill.Skill{}, false
}

func addSkill(env *Env, written, body string) error {
	name, err := skill.Name(written)
	if err != nil {
		return err
	}
	_, isCommand := find(All(), name)
	if _, isGod := skills.Find(name); isCommand || isGod {
		return fmt.Errorf("/%s is built in; choose another name", name)
	}
	if found, ok := env.skillNamed(name); ok {
		return fmt.Errorf("the skill %s exists, in %s", name, env.place(found.Path))
	}
	dir := filepath.Join(env.ownSkills(), name)
	if err := os.MkdirAll(env.ownSkills(), 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; choose another name", env.place(dir))
	} else if err != nil {
		return err
	}
	path, body := filepath.Join(dir, skill.FileName), env.redact(body)
	content := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", name, strconv.Quote(text.Line(body, 200)), body)
	if err := files.Replace(path, []byte(content), 0o600); err != nil {
		return err
	}
	env.Session.LoadSkills()
	return env.say("Saved /%s in %s.", name, env.place(path))
}

func removeSkill(ctx context.Context, env *Env, written string) error {
	name, _ := skill.Name(written)
	found, ok := env.skillNamed(name)
	switch {
	case !ok:
		return fmt.Errorf("there is no skill %q; /skills lists them", text.Line(written, 60))
	case !files.Within(env.ownSkills(), found.Path):
		return fmt.Errorf("the project or other agents use %s too; delete it yourself", env.place(found.Path))
	}
	path, what := found.Path, ""
	if found.Dir != "" {
		path, what = filepath.Dir(path), " and all in it"
	}
	if !env.UI.Confirm(ctx, env.redact(fmt.Sprintf("Delete %s%s?", env.place(path), what))) {
		return env.say("Nothing was deleted.")
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	env.Session.LoadSkills()
	return env.say("Deleted /%s.", name)
}
