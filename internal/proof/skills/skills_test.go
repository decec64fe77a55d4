package skills

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func TestEveryFileLoadsAsYAMLReadsIt(t *testing.T) {
	inSkills, _ := fs.Glob(source, "skills/*/*")
	inAgents, _ := fs.Glob(source, "agents/*")
	if len(All()) != 13 || len(inSkills)+len(inAgents) != 13 {
		t.Fatalf("%d loaded from %v and %v", len(All()), inSkills, inAgents)
	}
	for _, s := range All() {
		var front struct {
			Name, Description, Tools string
			Hint                     string `yaml:"argument-hint"`
		}
		head, _, _ := strings.Cut(read(s.Path), "\n---\n")
		if err := yaml.UnmarshalWithOptions([]byte(head), &front, yaml.Strict()); err != nil {
			t.Fatal(s.Path, err)
		}
		if front.Name != s.Name || front.Description != s.Description || front.Hint != s.ArgumentHint || front.Tools != strings.Join(s.Tools, ", ") {
			t.Errorf("%s: YAML reads %+v", s.Path, front)
		}
		if found, ok := Find(s.Name); !ok || found.Path != s.Path || s.Description == "" || !strings.Contains(s.Path, "/"+s.Name) {
			t.Errorf("%s: named %q, described as %q", s.Path, s.Name, s.Description)
		}
		if want := s.IsAgent() && s.Name != "god-executor"; s.ReadOnly != want {
			t.Errorf("%s: ReadOnly is %v", s.Name, s.ReadOnly)
		}
	}
	if _, ok := Find("god-foo"); ok {
		t.Error("found a skill that does not exist")
	}
}

func TestBuiltinTextsUseOnlyTheToolsActions(t *testing.T) {
	actions := []string{"status", "init", "lint", "gate", "verify", "review", "harden", "ship"}
	call := regexp.MustCompile("`godpowers\\(action: \"([^\"]*)\"\\)`")
	var used []string
	for _, s := range All() {
		body := s.Body(Builtin)
		if strings.Contains(body, "`godpowers ") || strings.Contains(body, "--") {
			t.Errorf("%s runs the binary:\n%s", s.Name, body)
		}
		for _, m := range call.FindAllStringSubmatch(body, -1) {
			used = append(used, m[1])
		}
		if section := read("builtin/" + s.Name + ".md"); section != "" {
			heading, _, _ := strings.Cut(section, "\n")
			if !strings.Contains(s.text, heading+"\n") || strings.Count(body, heading+"\n") != 1 {
				t.Errorf("%s does not end with the section %q", s.Name, heading)
			}
		}
	}
	slices.Sort(used)
	slices.Sort(actions)
	if used = slices.Compact(used); !slices.Equal(used, actions) {
		t.Errorf("the texts use %q", used)
	}
}

func TestOtherAgentsRunTheBinaryByItsPath(t *testing.T) {
	for _, s := range append(Commands(), Shared()) {
		body := s.Body("'/a b/godpowers'")
		if !strings.Contains(body, "`'/a b/godpowers' ") || strings.Contains(body, "`godpowers") || strings.Contains(body, "spawn_agent") {
			t.Errorf("%s:\n%s", s.Name, body)
		}
	}
}

func TestJudgesEndWithAVerdict(t *testing.T) {
	for _, name := range []string{"god-reviewer", "god-security-auditor"} {
		s, _ := Find(name)
		if body := s.Body(Builtin); !strings.HasSuffix(body, "`VERDICT: pass` or `VERDICT: fail`.\n") || !strings.Contains(body, "file:line") {
			t.Errorf("%s:\n%s", name, body)
		}
	}
}

func TestBudget(t *testing.T) {
	if b := Measure(strings.Repeat("x", 400)); b.Corpus > 4000 || b.AlwaysLoaded.Tokens > 900 || len(b.Violations) > 0 {
		t.Errorf("%d tokens, %d always loaded, %q", b.Corpus, b.AlwaysLoaded.Tokens, b.Violations)
	}
	if b := Measure(strings.Repeat("x", 4000)); len(b.Violations) != 1 {
		t.Errorf("a long note gives %q", b.Violations)
	}
}
