// Package skills holds the prompts of Godpowers: eight commands, the skill
// that they share and four agents.
//
// The files in skills/ and agents/ are also the Claude Code plugin's, as they
// stand, so they are written for an agent that has godpowers on its PATH. A
// file in builtin/ replaces the last section of its namesake inside Godspeed.
package skills

import (
	"embed"
	"slices"
	"strings"
)

//go:embed skills agents builtin
var source embed.FS

// Skill is a command, the shared skill or an agent.
type Skill struct {
	Name         string
	Description  string
	ArgumentHint string
	// Tools is what an agent may use, by Claude Code's names.
	Tools []string
	// ReadOnly is set for an agent that must change nothing.
	ReadOnly bool
	// Path is the source file, relative to this package.
	Path string

	text string
}

// Target is who reads a text: Builtin, or else an agent that runs the
// godpowers binary by these words of shell.
type Target string

// Builtin is Godspeed, whose model has a godpowers tool and no binary.
const Builtin Target = ""

// Commands returns the eight commands. Their texts rely on Shared, and those
// of god and god-harden name other commands for the model to load.
func Commands() []Skill {
	var all []Skill
	for _, name := range []string{"god", "god-init", "god-plan", "god-build", "god-review", "god-harden", "god-ship", "god-status"} {
		all = append(all, load("skills/"+name+"/SKILL.md"))
	}
	return all
}

// Shared returns the rules and file formats that the commands rely on.
func Shared() Skill { return load("skills/godpowers/SKILL.md") }

// Agents returns the four agents.
func Agents() []Skill {
	var all []Skill
	for _, name := range []string{"god-planner", "god-executor", "god-reviewer", "god-security-auditor"} {
		all = append(all, load("agents/"+name+".md"))
	}
	return all
}

// All returns the shared skill, the commands and the agents.
func All() []Skill { return slices.Concat([]Skill{Shared()}, Commands(), Agents()) }

// Find returns the command, shared skill or agent with that name.
func Find(name string) (Skill, bool) {
	for _, s := range All() {
		if s.Name == name {
			return s, true
		}
	}
	return Skill{}, false
}

// IsAgent reports whether s is an agent.
func (s Skill) IsAgent() bool { return len(s.Tools) > 0 }

// Body returns the prompt, without frontmatter, as target must read it.
func (s Skill) Body(target Target) string {
	const call = "`godpowers "
	if target != Builtin {
		return strings.ReplaceAll(s.text, call, "`"+string(target)+" ")
	}
	text := s.text
	if section := read("builtin/" + s.Name + ".md"); section != "" {
		text = text[:strings.LastIndex(text, "\n## ")+1] + section
	}
	parts := strings.Split(text, call)
	for i, part := range parts[1:] {
		parts[i+1] = strings.Replace(part, "`", "\")`", 1)
	}
	return strings.Join(parts, "`godpowers(action: \"")
}

func load(path string) Skill {
	front, text, _ := strings.Cut(read(path), "\n---\n")
	s := Skill{Path: path, text: text}
	for line := range strings.SplitSeq(front, "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "name":
			s.Name = value
		case "description":
			s.Description = value
		case "argument-hint":
			s.ArgumentHint = strings.Trim(value, `"`)
		case "tools":
			s.Tools = strings.Split(value, ", ")
			s.ReadOnly = !slices.Contains(s.Tools, "Edit")
		}
	}
	return s
}

// read returns an embedded file, or "" if there is none. A checkout on Windows
// may have given it CRLF.
func read(path string) string {
	data, _ := source.ReadFile(path)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
