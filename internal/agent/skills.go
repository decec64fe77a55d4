package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"godspeed/internal/base/text"
	"godspeed/internal/proof/skills"
	"godspeed/internal/store/skill"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
)

const (
	// maxSkillList is how many bytes of names and descriptions the model gets unasked.
	maxSkillList = 6000
	// maxRepeated is how many bytes of arguments are said again after a skill's text.
	maxRepeated = 2000
	skillsNote  = "\n# Skills\n\nWhen one of these fits the task, first load it: call the skill tool with its name.\n"
	godNote     = "Call the godpowers tool by its name or through more_tools, with the word after `godpowers` as its action. " +
		`To follow another god command, first load it with the skill tool: {"name":"god-build"}.`
)

// library holds the user's and the project's skills.
type library struct {
	mu      sync.Mutex
	folders map[string][]skill.Skill // by path
	all     []skill.Skill
}

// Skills returns the skills that are not built in, by name. It may be called at any time.
func (s *Session) Skills() []skill.Skill {
	l := &s.root().library
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.all
}

// LoadSkills is Skills after a new look at the user's own folders. The project's
// are read once, as the session opens, so that they stay what the user trusted.
func (s *Session) LoadSkills() []skill.Skill {
	all, problems := s.readSkillFolders()
	s.notice(strings.Join(problems, "\n"))
	return all
}

func (s *Session) readSkillFolders() (all []skill.Skill, problems []string) {
	l := &s.library
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.folders == nil {
		l.folders = map[string][]skill.Skill{}
	}
	named := map[string]skill.Skill{}
	for _, f := range s.opts.Settings.SkillFolders {
		if _, loaded := l.folders[f.Path]; !loaded || f.Workspace == "" {
			found, faults := f.Load(s.guard.MayRead)
			l.folders[f.Path], problems = found, append(problems, faults...)
		}
		for _, found := range l.folders[f.Path] {
			if _, builtIn := skills.Find(found.Name); !builtIn { // else a copy for another agent
				found.Description = s.guard.Secrets.Redact(found.Description)
				named[found.Name] = found
			}
		}
	}
	l.all = slices.SortedFunc(maps.Values(named), func(a, b skill.Skill) int { return cmp.Compare(a.Name, b.Name) })
	return l.all, problems
}

// findSkill returns the skill of that name, built in or not.
func (s *Session) findSkill(name string) (skill.Skill, bool) {
	name = strings.ToLower(strings.TrimPrefix(name, "/"))
	if god, ok := skills.Find(name); ok && !god.IsAgent() {
		return skill.Skill{Name: name, Body: god.Body(skills.Builtin)}, true
	}
	all := s.Skills()
	if i := slices.IndexFunc(all, func(found skill.Skill) bool { return found.Name == name }); i >= 0 {
		return all[i], true
	}
	return skill.Skill{}, false
}

// commandText returns the text of the skill that the user's prompt starts with, if it does.
func (s *Session) commandText(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	if !strings.HasPrefix(prompt, "/") || s.parent != nil {
		return ""
	}
	name, args := prompt, ""
	if i := strings.IndexFunc(prompt, unicode.IsSpace); i >= 0 {
		name, args = prompt[:i], strings.TrimSpace(prompt[i:])
	}
	command, ok := s.findSkill(name)
	if !ok || command.ModelOnly {
		return ""
	}
	body, placed := command.Expand(args)
	if !placed && args != "" && len(args) <= maxRepeated {
		body += "\n\nArguments: " + args
	}
	body = fmt.Sprintf("The user's %s asks for this:\n\n%s%s", "/"+command.Name, body, s.otherFiles(command))
	if command.Path != "" {
		return body
	}
	if shared := skills.Shared().Body(skills.Builtin); !s.holds(shared) {
		body += "\n\n# The godpowers skill\n\n" + shared
	}
	return body + "\n\n" + godNote
}

// otherFiles tells the model how to reach the files beside a skill's text, if there are any.
func (s *Session) otherFiles(found skill.Skill) string {
	names, _ := found.File(".", s.guard.MayRead)
	if !strings.Contains(names, "\n") {
		return ""
	}
	return fmt.Sprintf("\n\nThis skill's folder, %s, holds: %s. Read a file in it with the skill tool: {\"name\":%q,\"file\":PATH}.",
		s.guard.Show(found.Dir), text.Line(strings.ReplaceAll(names, "\n", ", "), 500), found.Name)
}

// modelSkills returns the skills that the model may load.
func (s *Session) modelSkills() []skill.Skill {
	return slices.DeleteFunc(slices.Clone(s.Skills()), func(found skill.Skill) bool { return found.UserOnly })
}

// listSkills names skills in about limit bytes: the descriptions shrink first, and then the list.
func listSkills(all []skill.Skill, limit int) string {
	const leastWidth, mostWidth = 40, 1024
	var b strings.Builder
	for i, found := range all {
		if b.Len() >= limit {
			fmt.Fprintf(&b, "And %d more. The skill tool searches them when its name is a keyword.\n", len(all)-i)
			break
		}
		b.WriteString("- " + found.Name)
		if width := (limit-b.Len())/(len(all)-i) - len(found.Name); width >= leastWidth {
			b.WriteString(": " + text.Line(found.Description, min(width, mostWidth)))
		}
		b.WriteString("\n")
	}
	return b.String()
}

// skillList returns what the model is told of skills unasked.
func (s *Session) skillList() string {
	all := s.modelSkills()
	if len(all) == 0 {
		return ""
	}
	return s.guard.Secrets.Redact(skillsNote + listSkills(all, min(maxSkillList, s.resultLimit()/2)))
}

// announceSkills appends the list of skills, if the model has another.
func (s *Session) announceSkills() error {
	if list := s.skillList(); list != "" && !s.holds(list) {
		return s.say(transcript.Rules, list)
	}
	return nil
}

type skillArgs struct {
	Name string `json:"name"`
	File string `json:"file"`
}

func (s *Session) skillTool() tool.Tool {
	spec := tool.Spec{
		Name:        "skill",
		Tier:        tool.ReadOnly,
		Description: "Load a skill's instructions, or one of its other files. A name that is no skill's lists those that mention it.",
		Schema: []byte(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"file":{"type":"string","description":"A file or folder within the skill's folder"}},"required":["name"]}`),
		Examples: []string{`{"name":"god-build"}`, `{"name":"pdf","file":"references/forms.md"}`},
	}
	return tool.Func(spec, func(_ tool.Paths, args skillArgs) (*tool.Action, error) {
		// The subject is the name in its one spelling, so that a rule on it holds.
		args.Name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(args.Name), "/"))
		return &tool.Action{Subject: args.Name, Run: func(context.Context, tool.Host) (tool.Result, error) {
			content, err := s.readSkill(args)
			return tool.Result{Text: content, Summary: cmp.Or(args.File, text.Count(strings.Count(content, "\n")+1, "line"))}, err
		}}, nil
	})
}

func (s *Session) readSkill(args skillArgs) (string, error) {
	found, ok := s.findSkill(args.Name)
	switch {
	case !ok:
		return s.searchSkills(args.Name)
	case found.UserOnly && !s.holds("The user's /"+found.Name+" asks"):
		return "", fmt.Errorf("only the user can start the skill %s", found.Name)
	case args.File != "":
		return found.File(args.File, s.guard.MayRead)
	}
	return found.Body + s.otherFiles(found), nil
}

func (s *Session) searchSkills(keyword string) (string, error) {
	all := s.modelSkills()
	for _, god := range skills.Commands() {
		all = append(all, skill.Skill{Name: god.Name, Description: god.Description})
	}
	all = slices.DeleteFunc(all, func(found skill.Skill) bool {
		return !strings.Contains(found.Name+" "+strings.ToLower(found.Description), keyword)
	})
	if len(all) == 0 {
		return "", fmt.Errorf("no skill is named %q or mentions it; an empty name lists them all", keyword)
	}
	return "No skill has that name. Load one of these:\n" + listSkills(all, s.resultLimit()/2), nil
}
