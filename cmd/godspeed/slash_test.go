//go:build unix

package main_test

import (
	"path/filepath"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

// typed enters a line, and waits until it has shown parts and ended.
func (s *terminal) typed(line string, parts ...string) *terminal {
	s.t.Helper()
	return s.say(line).shows(parts...).idle()
}

// picks waits for a list, narrows it to a word, and takes the first item left.
func (s *terminal) picks(word string) *terminal {
	s.t.Helper()
	return s.shows("enter chooses").send(word, enter).hides("enter chooses")
}

func TestSlashShowsTheSession(t *testing.T) {
	w := newWorld(t, calling(script.Call{Name: "shell", Args: `{"command":"sleep 600","background":true}`}), saying("Started."))
	s := w.interactive("--permission-mode", "auto", "--sandbox", "external")
	s.typed("serve", "Started.")
	s.typed("/help", "Verify this session's audit log")
	s.typed("/help undo", "This is a soft reset")
	s.typed("/stast", "The nearest is /stats")
	s.typed("/stats", "200 in, 20 out", "unknown")
	s.typed("/context", "About 110 of")
	s.typed("/tools", "glob_search")
	s.typed("/jobs", "1  sleep 600")
	s.typed("/audit", "VALID")
	s.typed("/extend 7", "7 iterations")
	s.typed("/budget 2.5", "limit is $2.5")
	s.typed("/plan", "Plan mode is on")
	s.typed("/remember deny shell(rm *) --project", "is in force")
	s.typed("/permissions", "with plan mode on")
	s.say("/exit").ends(0)
	has(t, w.read(".godspeed/settings.yaml"), "shell(rm *)")
}

func TestSlashModels(t *testing.T) {
	w := newWorld(t, saying("Hello."))
	w.setenv("OLLAMA_HOST="+w.model.URL, "LLAMACPP_BASE_URL="+w.model.URL)
	s := w.interactive().typed("/models", "ollama/fake:latest")
	s.say("/model").picks("ollama").shows("The model is ollama/fake:latest").idle().typed("hi", "Hello.")
	equal(t, "path", w.lastRequest().Path, "/api/chat")
	s.say("/quit").ends(0)
}

func TestSlashSteers(t *testing.T) {
	hold := make(chan struct{})
	w := newWorld(t, script.Turn{Text: "Looking.\n\n", Calls: []script.Call{readFile("README")}, Hold: hold}, saying("Tabs it is."))
	s := w.interactive().typed("/pause", "will wait").typed("/resume", "No longer paused")
	s.say("go").shows("Looking.").say("/pause").until("the pause", func() bool { return strings.Count(s.all(), "will wait") == 2 })
	close(hold)
	s.shows("Read README").say("/guidance use tabs").shows("Tabs it is.")
	has(t, w.told(), "use tabs")
}

func TestSlashGit(t *testing.T) {
	w := newWorld(t, calling(writeFile("a", "the agent's\n")), saying("Wrote it."), saying("Add a"), saying("Looks fine."))
	s := w.interactive("--permission-mode", "auto", "--sandbox", "external")
	s.typed("/autocommit 1", "on, after 1 edit").typed("write", "Committed 1 file: Add a")
	s.typed("/undo", "Undid commit")
	equal(t, "status", w.git("status", "--porcelain"), "A  a\n")
	w.write("b", "the user's \x1b]0;title\a\n")
	s.typed("/diff", "the user's").typed("/review", "Looks fine.")
	has(t, w.told(), "+the agent's", "+the user's")
	lacks(t, s.raw(), "\x1b]0;title")
	s.typed("/rewind list", "1  write").say("/rewind 0").answer("y").shows("Rewound.").idle()
	w.wantNoFile("a")
	s.say("/rewind undo").answer("y").shows("The rewind is undone")
	w.wantFile("a", "the agent's\n")
}

func TestSlashConversation(t *testing.T) {
	long := saying(strings.Repeat("Words. ", 50) + "\n\nFirst answer.")
	w := newWorld(t, saying("Earlier answer."), long, saying("The notes."), saying("Second answer."), saying("Third answer."))
	w.godspeed(0, "run", "an earlier weasel")
	s := w.interactive().typed("!echo wal''rus", "walrus").typed("hello", "First answer.")
	has(t, w.told(), "walrus")
	s.typed("/checkpoint one", "Saved 3 messages").typed("/export", "Wrote .godspeed/exports/").typed("/compact", "The context went")
	exports, _ := filepath.Glob(w.path(".godspeed/exports/*.md"))
	equal(t, "exports", len(exports), 1)
	equal(t, "status", w.git("status", "--porcelain"), "")
	s.typed("/clear", "starts afresh").say("/restore").picks("one").shows("Restored 3 messages").idle().typed("again", "Second answer.")
	has(t, w.told(), "walrus")
	s.say("/sessions").picks("weasel").shows("Earlier answer.").idle().typed("go on", "Third answer.")
	has(t, w.told(), "weasel")
	lacks(t, w.told(), "walrus")
}
