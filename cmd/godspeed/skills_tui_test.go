//go:build unix

package main_test

import "testing"

func TestTUISkills(t *testing.T) {
	w := newWorld(t, saying("Greeted."), saying("Tidied."))
	w.write("~/.claude/commands/greet.md", skillText("Say hello", "Greet $ARGUMENTS."))
	w.write("~/.claude/commands/stats.md", "Shadowed")
	s := w.interactive().send("/gree").shows("Say hello").send("\t").say("Ann").shows("Greeted.").idle()
	has(t, w.told(), "Greet Ann.")

	s.say("/skills").shows("/stats is built in", "~/.claude/commands/greet.md").idle()
	s.say("/skill add tidy Sort the imports: all").shows("Saved /tidy").idle()
	s.say("/help tidy").shows("skills/tidy/SKILL.md").idle().say("/tidy now").shows("Tidied.").idle()
	has(t, w.told(), "Sort the imports: all\n\nArguments: now")

	s.say("/skill add clear x").shows("/clear is built in").idle()
	s.say("/skill remove greet").shows("other agents use").idle()
	s.say("/skill remove tidy").shows("Delete ~/.godspeed/skills/tidy").answer("y").shows("Deleted /tidy").idle().quit()
	w.wantNoFile("~/.godspeed/skills/tidy")
}

func TestTUIHookAsks(t *testing.T) {
	w := newWorld(t, calling(readFile("README")), saying("Read."))
	w.hooks(`pre_tool_call: |
  echo '{"hookSpecificOutput":{"permissionDecision":"ask","permissionDecisionReason":"private"}}'
session_end: cat >> ~/events`)
	w.interactive().say("read").shows("hook asks first: private").answer("y").shows("Read.").idle().quit()
	has(t, w.results()[0], "A project.")
	equal(t, "event", w.hookEvents()[0].Name, "SessionEnd")
}
