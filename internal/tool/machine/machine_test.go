package machine

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"godspeed/internal/model/provider"
	"godspeed/internal/tool/tooltest"
)

func options(env map[string]string) provider.Options {
	return provider.Options{Getenv: func(name string) string { return env[name] }, Retries: -1}
}

func TestOllamaActions(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/api/tags":
			fmt.Fprint(w, `{"models":[{"name":"tiny:1b","size":1500000000}]}`)
		case !strings.Contains(string(body), `"tiny:1b"`):
			http.Error(w, `{"error":"not found"}`, http.StatusNotFound)
		case r.URL.Path == "/api/show":
			fmt.Fprint(w, `{"details":{"family":"llama"}}`)
		case r.URL.Path == "/api/pull":
			fmt.Fprint(w, `{"status":"a","completed":51,"total":100}{"status":"a","completed":52,"total":100}{"status":"success"}`)
		}
	}))
	defer server.Close()
	shown := ""
	host := tooltest.New(t, t.TempDir())
	host.Secrets, host.OnProgress = regexp.MustCompile("swordfish"), func(s string) { shown += s }
	ollama := Ollama(options(map[string]string{"OLLAMA_HOST": server.URL}))
	for _, c := range [][3]string{
		{"list", "", "tiny:1b\t1.5 GB"}, {"show", "ollama/tiny:1b", "Family\tllama"}, {"pull", "tiny:1b", "Downloaded"}, {"delete", "tiny:1b", "Deleted"},
		{"delete", "other", "not installed"}, {"pull", "other", "not found"}, {"pull", "", "needs model"}, {"show", "a b", "needs model"}, {"pull", "swordfish", "holds a secret"},
	} {
		result, err := host.Run(t.Context(), ollama, fmt.Sprintf(`{"action":%q,"model":%q}`, c[0], c[1]))
		if err != nil {
			result.Text = err.Error()
		}
		if !strings.Contains(result.Text, c[2]) {
			t.Errorf("%q: got %q", c, result.Text)
		}
	}
	if shown != "a 50%\nsuccess\n" {
		t.Errorf("showed %q", shown)
	}
}

func TestOllamaIsNotStarted(t *testing.T) {
	stopped, dir := httptest.NewServer(nil), t.TempDir()
	stopped.Close()
	if err := os.WriteFile(filepath.Join(dir, "ollama"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err := tooltest.Run(t, dir, Ollama(options(map[string]string{"OLLAMA_HOST": stopped.URL, "PATH": dir})), `{"action":"list"}`)
	if err == nil || !strings.Contains(err.Error(), "no Ollama server is running") {
		t.Errorf("got %v", err)
	}
}

func TestOllamaEffects(t *testing.T) {
	host := tooltest.New(t, t.TempDir())
	for name, want := range map[string]string{"a": "", "me/a:1": "", "x.invalid/me/a": "x.invalid", "http://x.invalid:81/me/a": "x.invalid:81"} {
		action, err := Ollama(options(nil)).Prepare(host, fmt.Appendf(nil, `{"action":"pull","model":%q}`, name))
		if err != nil || strings.Join(action.Effects.Hosts, " ") != want || !action.Effects.Outside {
			t.Errorf("%s: got %+v, %v", name, action, err)
		}
	}
}

func TestMeasureSeesThisProcessByName(t *testing.T) {
	u, err := measure(t.Context(), t.TempDir())
	i := slices.IndexFunc(u.processes, func(p processUsage) bool { return int(p.pid) == os.Getpid() })
	if err != nil || i < 0 || u.cores == 0 || u.memory.used == 0 || u.disk.free == 0 {
		t.Fatalf("got %+v, %v", u, err)
	}
	if p := u.processes[i]; p.name != filepath.Base(os.Args[0]) || p.memory == 0 {
		t.Errorf("got %+v", p)
	}
}

func TestReportAndAdvice(t *testing.T) {
	u := usage{cores: 2, memory: space{1 << 30, 3 << 30}, processes: []processUsage{{1, "busy", 1 << 20, 99}, {2, "large", 9 << 20, 0}}}
	expect := func(lines []string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if got := strings.Join(lines, "\n") + "$"; !strings.Contains(got, part) {
				t.Errorf("want %q in %q", part, got)
			}
		}
	}
	expect(u.report(1, "memory"), "1.0 GiB used (25%), 3.0 GiB free", "Swap: none", "NAME\n2\t9 MiB\t0%\tlarge$")
	expect(u.report(1, "cpu"), "NAME\n1\t1 MiB\t99%\tbusy$")
	expect(u.advice(), "all have room", "ollama/qwen2.5:1.5b")
	u.cpu, u.memory, u.disk = 95, space{95, 5}, space{99, 1}
	expect(u.advice(), "closed: large (2), busy (1)", "busiest: busy (1)", "nearly full")
}
