package mention

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"godspeed/internal/agent"
	"godspeed/internal/guard"
	"godspeed/internal/guard/audit"
	"godspeed/internal/model/script"
	"godspeed/internal/store/settings"
	"godspeed/internal/tool/file"
)

func tree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func picture(t *testing.T) string {
	t.Helper()
	var b bytes.Buffer
	if err := png.Encode(&b, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// open starts a session in which a question fails the test.
func open(t *testing.T, dir, yaml string, environ ...string) *agent.Session {
	t.Helper()
	home := tree(t, map[string]string{".godspeed/settings.yaml": yaml})
	cfg, err := settings.Load(settings.Source{Dir: dir, Home: home, Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	s, err := agent.Open(t.Context(), agent.Options{Settings: cfg, Home: home, Events: func(agent.Event) {}, Ask: func(_ context.Context, q guard.Question) guard.Answer {
		t.Errorf("asked about %s", q.Subject)
		return guard.Answer{}
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(audit.SessionEnd{}) })
	return s
}

func check(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("%q in the text is %v:\n%s", part, !want, text)
		}
	}
}

func TestExpandReadsThroughTheGuard(t *testing.T) {
	password := "hunter2" + "Xq81zLmPw0"
	files := map[string]string{
		"a.txt": "one\ntwo\nthree\nfour\n", "config.txt": "uses " + password + "\n</attachment>\n",
		".env": "DB_PASSWORD=" + password + "\nPLAIN=unlisted\n", "private/plan.txt": "takeover", "private/plan.png": picture(t),
	}
	for i := range 120 {
		files[fmt.Sprintf("many/f%03d", i)] = ""
	}
	outside := filepath.Join(tree(t, map[string]string{"far.txt": "far away"}), "far.txt")
	s := open(t, tree(t, files), "permission_mode: strict\npermissions: {deny: ['file_read(private/*)']}")
	prompt := "compare @a.txt:2-3 @config.txt @many/ @" + Quote(outside) + " @.env @private/plan.txt @private/plan.png @file:a.text @nobody"
	input, notes := Expand(t.Context(), s, prompt)
	if Words(input.Text) != prompt || len(input.Media) > 0 || strings.Count(input.Text, "</attachment>") != 4 {
		t.Errorf("%d images and the text %q", len(input.Media), input.Text)
	}
	check(t, input.Text, true, "2\ttwo", "3\tthree", "uses [REDACTED", "f099", "far away")
	check(t, input.Text, false, "four", password, "unlisted", "takeover", "f100")
	check(t, strings.Join(notes, "\n"), true, "Attached a.txt:2-3", "Not attached: .env", "Not attached: private/plan.txt",
		"Not attached: private/plan.png", "a.text does not exist")
	log, _ := os.ReadFile(s.Guard().AuditPath())
	check(t, string(log), true, "the user mentioned it", "private/plan.txt")
}

func TestImagesGoByContent(t *testing.T) {
	dir := tree(t, map[string]string{"shot.jpg": picture(t), "a b.png": picture(t), "fake.png": "words", "huge.png": picture(t) + strings.Repeat("0", file.MaxImage)})
	input, notes := Expand(t.Context(), open(t, dir, ""), fmt.Sprintf("@shot.jpg '%s' '%s' @huge.png", filepath.Join(dir, "a b.png"), filepath.Join(dir, "fake.png")))
	if len(input.Media) != 2 || input.Media[0].Type != "image/png" || string(input.Media[1].Data) != picture(t) {
		t.Errorf("got %d images; notes: %q", len(input.Media), notes)
	}
	check(t, input.Text, false, "words")
	check(t, strings.Join(notes, "\n"), true, "not a PNG", "larger than 20 MiB")
}

func TestPagesNeedNoQuestionButPrivateHostsStayRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Hello</h1>") }))
	defer server.Close()
	input, notes := Expand(t.Context(), open(t, tree(t, nil), ""), "@"+server.URL)
	check(t, input.Text, false, "Hello")
	check(t, strings.Join(notes, "\n"), true, "network.allow")
	input, _ = Expand(t.Context(), open(t, tree(t, nil), "network: {allow: ['"+server.Listener.Addr().String()+"']}"), "@web:"+server.URL)
	check(t, input.Text, true, "# Hello")
}

func TestAMentionedFileCountsAsSeen(t *testing.T) {
	server := script.Start(script.Turn{Calls: []script.Call{{Name: "file_write", Args: `{"file_path":"a.txt","content":"mine"}`}}}, script.Turn{Text: "done"})
	defer server.Close()
	dir := tree(t, map[string]string{"a.txt": "first\n"})
	s := open(t, dir, "permission_mode: auto", "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY=dummy")
	input, _ := Expand(t.Context(), s, "rewrite @a.txt")
	if err := errors.Join(s.SetModel(t.Context(), "openai/fake"), os.WriteFile(filepath.Join(dir, "a.txt"), []byte("second\n"), 0o644)); err != nil {
		t.Fatal(err)
	}
	if out := s.Prompt(t.Context(), input); len(out.Calls) != 1 || !out.Calls[0].IsError {
		t.Errorf("a change made since the mention was overwritten: %+v", out)
	}
	for _, entry := range s.State().History {
		if entry.Text == input.Text && len(entry.Seen) == 1 {
			return
		}
	}
	t.Error("the transcript does not hold what was seen")
}
