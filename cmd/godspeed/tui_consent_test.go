//go:build unix

package main_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

func TestTUIReview(t *testing.T) {
	w := newWorld(t,
		calling(readFile("README")),
		calling(editFile("README", "A project", "A mess")),
		calling(editFile("README", "A project", "A tool")),
		calling(writeFile("b.txt", "bee\n")),
		calling(writeFile("c.txt", "sea\n")),
		saying("All done."),
	)
	s := w.interactive().say("edit").shows("Make this edit?", "- A project.", "+ A mess.")
	s.answer("n").say("be kinder").shows("+ A tool.")
	has(t, s.raw(), "\x1b]9;Godspeed: Make this edit?")
	w.wantFile("README", "A project.\n")
	s.answer("y").shows("+ bee").answer("a").shows("All done.").idle()

	has(t, w.results()[1], "the user said no. be kinder")
	w.wantFile("README", "A tool.\n")
	w.wantFile("c.txt", "sea\n")
	s.once("+ A tool.", "+ bee", "+ sea")
	lacks(t, s.all(), "Make this edit?", "A mess")
}

func TestTUIReviewSideBySide(t *testing.T) {
	w := newWorld(t, calling(readFile("README")), calling(editFile("README", "A project", "A tool")))
	s := w.terminal(160, 50).idle().say("edit").shows("Make this edit?")
	if !regexp.MustCompile(`A project\..*A tool\.`).MatchString(s.screen()) {
		t.Errorf("the two sides are not on one row:\n%s", s.screen())
	}
	s.send(escape).shows("Interrupted.").idle()
	w.wantFile("README", "A project.\n")
}

func TestTUILongReviewIsReadableInFull(t *testing.T) {
	lines := numberedLines("line %03d.", 200)
	w := newWorld(t, calling(writeFile("long.txt", strings.Join(lines, "\n")+"\n")), saying("Done."))
	s := w.interactive().say("write").shows("scroll up", "press a key")
	s.once(lines...)
	s.answer("y").shows("Done.").once(lines...)
}

func TestTUIAlways(t *testing.T) {
	w := newWorld(t,
		calling(sh("mkdir one")), calling(sh("mkdir one")), calling(sh("touch two")), calling(sh("cp two three")), saying("Done."),
		calling(sh("cp two four")), saying("Unasked."))
	s := w.interactive("--sandbox", "external").say("go").shows("Run this command?", "│ mkdir one", "always, in this project: shell(mkdir")
	s.answer("a").shows("│ touch two", "every command in the sandbox").answer("s").shows("Done.").idle().quit()
	w.interactive("--sandbox", "external").say("more").shows("Unasked.")
	w.wantFile("three", "")
	w.wantFile("four", "")
}

func TestTUILossIsNamedAndNeverAlways(t *testing.T) {
	w := newWorld(t, calling(sh("git reset --hard")), saying("Left alone."))
	w.write("README", "A day's work.\n")
	s := w.interactive().say("go").shows("Would be lost: README", "press a key")
	lacks(t, s.screen(), "always")
	s.answer("n").send(enter).shows("Left alone.")
	w.wantFile("README", "A day's work.\n")
}

func TestTUIShowsTheWholeCommand(t *testing.T) {
	w := newWorld(t, calling(sh("touch first #\x1b[2K\rls"+strings.Repeat("\n", 40)+"touch "+strings.Repeat("x", 100)+" last")))
	w.interactive().say("go").shows("touch first #<U+001B>[2K<U+000D>ls", "x last", "scroll up")
}

func TestTUITypingAheadNeverAnswers(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, script.Turn{Calls: []script.Call{writeFile("a.txt", "a\n")}, Hold: hold}, saying("Done."))
	s := w.interactive().say("go").shows("Working").send("y").shows("› y")
	close(hold)
	s.until("the question", func() bool { return strings.Contains(s.send("y").screen(), "Make this edit?") })
	s.send(ctrl('u')).shows("press a key").paste("y").editing("› y", 3)
	s.shows("press a key").send("also").editing("› yalso", 7).shows("press a key")
	w.wantNoFile("a.txt")
	s.answer("y").shows("Done.").editing("› yalso", 7)
	w.wantFile("a.txt", "a\n")
}

func TestTUIQuestionWhileIdle(t *testing.T) {
	need(t, "curl")
	job, _ := json.Marshal(map[string]any{
		"command":    "until test -e go; do sleep 0.05; done; curl -so page http://site.onion/",
		"background": true,
	})
	w := newWorld(t, calling(script.Call{Name: "shell", Args: string(job)}), saying("It runs."))
	w.setenv("HTTP_PROXY="+newSite(t, "the page").URL, "GODEBUG=netdns=go") // Go asks no server about a name in .onion
	w.needSandbox()
	s := w.interactive("--permission-mode", "auto").say("go").shows("It runs.").idle()
	w.write("go", "")
	s.shows("Let a command reach this host?", "site.onion").answer("y").until("the page", func() bool { return w.exists("page") })
	s.editing("›", 2).quit()
}

func TestTUITrust(t *testing.T) {
	w := newWorld(t)
	w.settings("no_such_key: 1\n")
	w.write(".godspeed/settings.yaml", "permission_mode: auto\npermissions:\n  allow: [shell(make)]\n")
	s := w.terminal(80, 24).shows("Trust this project?", "permissions.allow").answer("n").idle().shows("no_such_key", "· normal ·")
	s.quit()
	w.terminal(80, 24).answer("y").idle().shows("· auto ·").quit()
	w.interactive().shows("· auto ·")
}
