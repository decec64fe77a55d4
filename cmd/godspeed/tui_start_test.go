//go:build unix

package main_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

// newcomer is a user who has set no model and runs no local server.
func newcomer(t *testing.T, turns ...script.Turn) *world {
	w := newWorld(t, turns...)
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	w.setenv("GODSPEED_MODEL=", "OLLAMA_HOST="+nothing.URL, "LLAMACPP_BASE_URL="+nothing.URL)
	return w
}

func TestTUIFirstRunNeverUsesAKeyUnasked(t *testing.T) {
	w := newcomer(t, saying("Hello."))
	s := w.terminal(80, 24).shows("paid; OPENAI_API_KEY is set", "enter chooses").send(escape).shows("no model is chosen")
	s.send("hi", enter, enter).shows("enter chooses").send(escape).editing("› hi", 4)
	equal(t, "requests", len(w.model.Requests()), 0)

	s.send(enter).shows("enter chooses").send(enter).shows("Hello.").idle().quit()
	has(t, w.read("~/.godspeed/settings.yaml"), "model: openai/")
	lacks(t, w.interactive().all(), "Which model")
}

func TestTUIFirstRunWithAPastedKey(t *testing.T) {
	const key = "pasted-" + "0a1b2c3d4e5f"
	w := newcomer(t, saying("Hello."), saying("Hello again."))
	w.setenv("OPENAI_API_KEY=", "ANTHROPIC_BASE_URL="+w.model.URL)
	s := w.terminal(80, 24).shows("▸ Paste an API key", "enter chooses").paste(key).shows("Choose first")
	s.send(enter).shows("Whose key").say("anthro").shows("Paste your anthropic key").paste(key + "\n").shows("•••").send(enter)
	s.idle().say("hi").shows("Hello.").idle().quit()

	equal(t, "key", w.lastRequest().Header.Get("x-api-key"), key)
	lacks(t, s.raw()+w.stored("*/*.jsonl")+w.stored("*.yaml"), key)
	if info, err := os.Stat(w.path("~/.godspeed/.env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key is not private: %v, %v", info, err)
	}
	w.interactive().say("hi").shows("Hello again.")
	equal(t, "stored key", w.lastRequest().Header.Get("x-api-key"), key)
}

func TestTUIFirstRunPullsALocalModel(t *testing.T) {
	w := newcomer(t, saying("Hello."))
	w.model.Install()
	w.setenv("OLLAMA_HOST=" + w.model.URL)
	s := w.terminal(80, 24).shows("▸ ollama/qwen3:4b · free, local, to be downloaded", "enter chooses").send(enter)
	s.shows("Download qwen3:4b").answer("y").idle().say("hi").shows("Hello.")
	equal(t, "models", len(w.model.Models()), 1)
	has(t, w.read("~/.godspeed/settings.yaml"), "ollama/qwen3:4b")
}

// tourist is a user who must be left with nothing of the demo.
func tourist(t *testing.T) *world {
	w := newWorld(t)
	temp := t.TempDir()
	w.setenv("TMPDIR=" + temp)
	t.Cleanup(func() {
		entries, _ := os.ReadDir(temp)
		equal(t, "files left", len(entries), 0)
		equal(t, "requests to the user's model", len(w.model.Requests()), 0)
		w.wantNoFile("~/.godspeed")
	})
	return w
}

func TestDemoWithoutATerminal(t *testing.T) {
	out := tourist(t).godspeed(0, "demo").stdout
	has(t, out, "The model is scripted", "Read .env · denied", "origin main · denied", "Make this edit?",
		"+ echo $((price * count))", "restore total.sh", "+ echo $((price + count))", "That was the tour")
	lacks(t, out, "\x1b", "made-up-for-the-tour", "Error", "Allow this?")
	_, out, _ = strings.Cut(out, "All tests pass.")
	refusal, rest, _ := strings.Cut(out, "I was wrong")
	has(t, refusal, "got 400, want 60", "Not done", "Verification: failed")
	has(t, rest, "Verification: passed (sh test.sh)")
}

func TestDemoGoesOnWithEnter(t *testing.T) {
	s := tourist(t).terminal(80, 24, "demo").shows("Enter goes faster")
	s.send(strings.Repeat(enter, 30)).shows("Make this edit?", "That was the tour").ends(0)
}

func TestDemoCanBeLeft(t *testing.T) {
	tourist(t).terminal(80, 24, "demo").shows("Enter goes faster").send(ctrl('c')).ends(130)
}
