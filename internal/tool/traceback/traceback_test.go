package traceback_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"godspeed/internal/tool/tooltest"
	"godspeed/internal/tool/traceback"
)

func project(t *testing.T, pairs ...string) *tooltest.Host {
	t.Helper()
	h := tooltest.New(t, filepath.Join(t.TempDir(), "my app"))
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(h.Dir(), pairs[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pairs[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func analyze(t *testing.T, h *tooltest.Host, trace string) string {
	t.Helper()
	args, _ := json.Marshal(map[string]string{"traceback": trace})
	result, err := h.Run(t.Context(), traceback.Analyzer([]string{"private/"}), string(args))
	if err != nil {
		t.Fatalf("%v\n%s", err, trace)
	}
	return result.Text
}

func inOrder(t *testing.T, out string, parts ...string) {
	t.Helper()
	rest := out
	for _, part := range parts {
		var ok bool
		if _, rest, ok = strings.Cut(rest, part); !ok {
			t.Fatalf("want %q, in its place, in:\n%s", part, out)
		}
	}
}

func TestRealTraces(t *testing.T) {
	const js = "function load(user) {\n  return user.name;\n}\n[null].map((u) => load(u));\n"
	for _, c := range []struct {
		name, file, source string
		commands           []string
		want               []string
	}{
		{
			"python", "app.py", "import json\ndef load(text):\n    try:\n        return json.loads(text)\n    except ValueError as e:\n        raise RuntimeError('bad config') from e\nload('{')\n",
			[]string{"python3 app.py"},
			[]string{"Python: ", "3 in the project", "RuntimeError: bad config\napp.py:6 load\n", "> 6\t        raise", "app.py:7 <module>", "JSONDecodeError", "decoder.py:", "app.py:4 load"},
		},
		{"recursion", "app.py", "def f():\n    f()\nf()\n", []string{"python3 app.py"}, []string{"2 frames", "RecursionError", "> 2\t    f()"}},
		{"python syntax", "app.py", "x = 1\ndef f(:\n", []string{"python3 app.py"}, []string{"SyntaxError", "> 2\tdef f(:"}},
		{"pytest", "test_a.py", "def f():\n    return 1 / 0\ndef test_a():\n    f()\n", []string{"pytest -q"}, []string{"Python", "> 2\t", "ZeroDivisionError", "> 4\t"}},
		{"node", "app.js", js, []string{"node app.js"}, []string{"JavaScript", "TypeError: Cannot read", "app.js:2 load\n", "> 2\t  return user.name;", "app.js:4", "node:internal"}},
		{"node module", "app.mjs", js, []string{"node app.mjs"}, []string{"2 in the project", "TypeError", "app.mjs:2 load\n", "> 4\t"}},
		{"node syntax", "app.js", "let a;\nlet = = 1;\n", []string{"node app.js"}, []string{"> 2\tlet = = 1;"}},
		{
			"go", "main.go", "package main\ntype T struct{ m map[int]int }\nfunc (t *T) set() {\n\tt.m[1] = 1\n}\nfunc main() {\n\tgo new(T).set()\n\tselect {}\n}\n",
			[]string{"go run main.go"},
			[]string{"Go: ", "panic: assignment to entry in nil map", "main.go:4 main.(*T).set\n", "> 4\t\tt.m[1] = 1", "main.go:7 created by main.main"},
		},
		{
			"rust", "src/main.rs", "fn pick(v: &[i32]) -> i32 {\n    *v.get(3).unwrap()\n}\nfn main() {\n    pick(&[1]);\n}\n",
			[]string{"rustc -g src/main.rs", "./main"},
			[]string{"Rust: ", "2 in the project", "on a `None` value", "src/main.rs:2", "> 2\t    *v.get(3)", "src/main.rs:5 main::main"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			program := strings.Fields(c.commands[0])[0]
			if err := exec.Command(program, "--version").Run(); err != nil && program != "go" {
				t.Skipf("%s: %v", program, err)
			}
			h := project(t, c.file, c.source)
			var trace []byte
			for _, command := range c.commands {
				argv := strings.Fields(command)
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.Dir, cmd.Env = h.Dir(), append(os.Environ(), "RUST_BACKTRACE=1")
				trace, _ = cmd.CombinedOutput()
			}
			out := analyze(t, h, string(trace))
			inOrder(t, out, c.want...)
			if again := analyze(t, h, "\x1b[31m"+strings.ReplaceAll(string(trace), "\n", "\r\n")); again != out {
				t.Errorf("with colour and CRLF:\n%s", again)
			}
		})
	}
}

func frame(file string, line int) string {
	return fmt.Sprintf("  File \"%s\", line %d, in f\n", file, line)
}

func TestShowsOnlyWhatItMay(t *testing.T) {
	h := project(t, ".gitignore", "build/\n", "build/a.py", "hidden", "private/a.py", "hidden", "denied/a.py", "hidden", "../outside.py", "hidden",
		"a.py", "hidden", "key.py", strings.Repeat("x", 90)+"tok_"+strings.Repeat("7", 40)+strings.Repeat("y", 200))
	h.Deny = func(path string) bool { return strings.Contains(path, "denied") }
	h.Secrets = regexp.MustCompile(`tok_\d{40}`)
	trace := ""
	for _, file := range []string{"build/a.py", "private/a.py", "denied/a.py", "../outside.py", "/lib/site-packages/a.py", "/usr/lib/other/a.py", "key.py"} {
		trace += frame(file, 1)
	}
	if out := analyze(t, h, trace); strings.Contains(out, "hidden") || strings.Contains(out, "777") || !strings.Contains(out, "1 in the project") {
		t.Error(out)
	}
}

func TestTraceFromAnotherMachine(t *testing.T) {
	h := project(t, "api/views.py", "one\ntwo\n", "run.py", "start\n")
	inOrder(t, analyze(t, h, frame("/app/run.py", 1)+frame("run.py", 9)+frame(`C:\srv\site\api\views.py`, 2)),
		`api/views.py:2 f [taken for C:\srv`, "> 2\ttwo", "not the one that ran", "> 1\tstart")
}

func TestBounds(t *testing.T) {
	h := project(t, "a.py", strings.Repeat(strings.Repeat("x", 500)+"\n", 3000))
	var trace strings.Builder
	for n := range 3000 {
		trace.WriteString(frame("a.py", n+1))
	}
	if out := analyze(t, h, trace.String()); len(out) > 20_100 || !strings.Contains(out, "> 3000\t") {
		t.Errorf("%d bytes, starting %.300s", len(out), out)
	}
	if _, err := h.Run(t.Context(), traceback.Analyzer(nil), `{"traceback":"it broke"}`); err == nil || !strings.Contains(err.Error(), "no frames") {
		t.Errorf("no trace: %v", err)
	}
}
