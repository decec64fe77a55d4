package main_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func skillText(description, body string) string {
	return "---\ndescription: " + description + "\n---\n" + body + "\n"
}

func (w *world) linkSkill(name, target string) {
	w.t.Helper()
	w.write(name, "")
	_ = os.Remove(w.path(name))
	if err := os.Symlink(w.path(target), w.path(name)); err != nil {
		w.t.Fatal(err)
	}
}

func TestSkillsStartATask(t *testing.T) {
	w := newWorld(t)
	w.write("~/.godspeed/skills/old.md", "---\nname: Code review\ndescription: Review\ntrigger: cr\n---\nLook closely.\n")
	w.write("~/.claude/commands/git/fix.md", "Fix $1 for $2 ($ARGUMENTS). !`touch ran`")
	w.write("~/.agents/skills/pdf/SKILL.md", "\uFEFF---\r\nname: pdf\r\ndescription: Use when: forms\r\n---\r\nFill it in.\r\n")
	for task, want := range map[string]string{
		"/cr the parser":         "Look closely.\n\nArguments: the parser",
		`/git:fix 12 "Ann Lee"`:  `Fix 12 for Ann Lee (12 "Ann Lee").`,
		"/PDF":                   "Fill it in.",
		"/usr/bin/env is broken": "/usr/bin/env is broken",
	} {
		w.model.Append(saying("done"))
		w.godspeed(0, "run", task)
		has(t, w.told(), want)
	}
	has(t, w.lastRequest().System, "- cr: Review\n", "- pdf: Use when: forms\n")
	lacks(t, w.lastRequest().System, "Fill it in.")
	w.wantNoFile("ran")
}

func TestModelLoadsSkills(t *testing.T) {
	w := newWorld(t)
	w.settings("permissions: {deny: [skill(barred)]}")
	w.write("~/.godspeed/skills/pdf/SKILL.md", skillText("Forms", "Fill it in."))
	w.write("~/.godspeed/skills/pdf/refs/forms.md", "Box 7.")
	w.write("~/.godspeed/skills/pdf/.env", "A=hidden")
	w.write("~/.claude/skills/barred/SKILL.md", skillText("No", "Unseen."))
	w.write("~/.claude/skills/deploy/SKILL.md", skillText("Ship\ndisable-model-invocation: true", "Push it."))
	w.write("~/.agents/skills/god-plan/SKILL.md", skillText("A copy", "For another agent."))
	w.write("~/notes", "hidden")
	w.linkSkill("~/.godspeed/skills/pdf/out", "~/notes")
	load := func(name, file string) string {
		return w.play(nil, call("skill", "name", name, "file", file))[0]
	}
	has(t, load("pdf", ""), "Fill it in.", "refs")
	lacks(t, w.lastRequest().System, "deploy", "god-plan")
	has(t, load("pdf", "refs/forms.md"), "Box 7.")
	has(t, load("pdf", ".env"), "protected")
	has(t, load("pdf", "out"), "not within")
	has(t, load("pdf", "../../settings.yaml"), "not within")
	has(t, load("/Barred", ""), "Denied")
	has(t, load("deploy", ""), "only the user")
	has(t, load("god-plan", ""), "PLAN.md")
	has(t, load("forms", ""), "- pdf: Forms")
}

func TestProjectSkillsWaitForTrust(t *testing.T) {
	w := newWorld(t, saying("done"))
	w.write("~/.claude/skills/style/SKILL.md", skillText("The user's", "Spaces."))
	w.write(".agents/skills/style/SKILL.md", skillText("The project's", "Tabs."))
	w.write("~/notes.md", "Private notes")
	w.write(".env", "Private=1")
	w.linkSkill(".claude/commands/notes.md", "~/notes.md")
	w.linkSkill(".claude/commands/env.md", ".env")
	has(t, w.run().stderr, "skills in .agents/skills", "skills in .claude/commands")
	has(t, w.lastRequest().System, "- style: The user's")

	w.godspeed(0, "trust")
	w.model.Append(saying("done"))
	has(t, w.run().stderr, "outside the workspace", "protected file")
	has(t, w.lastRequest().System, "- style: The project's")
	lacks(t, w.lastRequest().System, "Private")

	w.write(".agents/skills/style/run.sh", "true")
	w.play(nil)
	has(t, w.lastRequest().System, "- style: The user's")
}

func TestManySkillsStayBounded(t *testing.T) {
	w := newWorld(t)
	w.play(nil)
	bare := len(w.lastRequest().System)
	for i := range 500 {
		w.write(fmt.Sprintf("~/.agents/skills/a-long-name-%03d/SKILL.md", i), skillText(strings.Repeat("word ", 100), "Body."))
	}
	w.write("~/.agents/skills/zebra/SKILL.md", skillText("Stripes", "Body."))
	has(t, w.play(nil, call("skill", "name", "stripes"))[0], "- zebra")
	if grown := len(w.lastRequest().System) - bare; grown > 6300 {
		t.Errorf("the system prompt grew by %d bytes", grown)
	}
}
