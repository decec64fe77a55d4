package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

var appendCases = []struct{ name, key, before, after string }{
	{"no file", "network.allow", "", "network:\n  allow:\n    - new\n"},
	{"comments only", "network.allow", "# hi", "# hi\nnetwork:\n  allow:\n    - new\n"},
	{"new section", "tools.core", "model: x # why\n\n# end\n", "model: x # why\ntools:\n  core:\n    - new\n\n# end\n"},
	{"new key", "permissions.ask", "permissions:\n    deny: [a]\n\n# m\nmodel: x\n", "permissions:\n    deny: [a]\n    ask:\n      - new\n\n# m\nmodel: x\n"},
	{"block", "permissions.deny", "permissions:\n  deny:\n    - a # one\n    # two\n    - b\n  # asks\n  ask: [c]\n", "permissions:\n  deny:\n    - a # one\n    # two\n    - b\n    - new\n  # asks\n  ask: [c]\n"},
	{"unindented block", "permissions.deny", "permissions:\n  deny:\n  - a\n  ask:\n  - b", "permissions:\n  deny:\n  - a\n  - new\n  ask:\n  - b\n"},
	{"duplicate", "permissions.deny", "permissions: {deny: ['new']}", "permissions: {deny: ['new']}"},
	{"flow", "permissions.deny", "permissions:\n  deny: [\"é]\", 'b''s' ] # c\n", "permissions:\n  deny: [\"é]\", 'b''s', new ] # c\n"},
	{"flow with escapes", "permissions.deny", `permissions: {deny: ["a\\b\u00e9\x41\"", "c\n\u00e9"]}`, `permissions: {deny: ["a\\b\u00e9\x41\"", "c\n\u00e9", new]}`},
	{"empty flow", "permissions.deny", "permissions:\n  deny: []\n", "permissions:\n  deny: [new]\n"},
	{"flow on lines", "permissions.deny", "permissions:\n  deny: [\n    a, # c\n    b # d\n  ]\n", "permissions:\n  deny: [\n    a, # c\n    b, new # d\n  ]\n"},
	{"trailing comma", "permissions.deny", "permissions:\n  deny: [a,]\n", "permissions:\n  deny: [a, new,]\n"},
	{"flow map", "permissions.ask", "permissions: {deny: [a]}\n", "permissions: {deny: [a], ask: [new]}\n"},
	{"empty top", "permissions.ask", "{}\n", "{permissions: {ask: [new]}}\n"},
	{"json", "permissions.ask", `{"permissions":{"ask":"a"}}`, `{"permissions":{"ask": ["a", new]}}`},
	{"null list", "permissions.deny", "permissions:\n  deny: # none\nmodel: x\n", "permissions:\n  deny: # none\n    - new\nmodel: x\n"},
	{"null section", "permissions.deny", "permissions: ~ # none\n", "permissions: # none\n  deny:\n    - new\n"},
	{"single string", "permissions.deny", "permissions:\n  deny: shell(rm *) # c\n", "permissions:\n  deny: # c\n    - shell(rm *)\n    - new\n"},
	{"scalar sandbox", "sandbox.read", "sandbox: on # c\nmodel: x\n", "sandbox: # c\n  mode: on\n  read:\n    - new\nmodel: x\n"},
	{"scalar sandbox in flow", "sandbox.read", "{sandbox: off}", "{sandbox: {mode: off, read: [new]}}"},
	{"letter case", "permissions.deny", "Permissions:\n  DENY: [a]\n", "Permissions:\n  DENY: [a, new]\n"},
	{"dotted", "permissions.deny", "permissions.deny: [a]\n", "permissions.deny: [a, new]\n"},
	{"document marks", "tools.core", "---\nmodel: x\n...\n", "---\nmodel: x\ntools:\n  core:\n    - new\n...\n"},
	{"CRLF, BOM, cp1252", "tools.core", "\uFEFF# caf\xe9\r\ntools:\r\n  core:\r\n    - a\r\n# \x99\n", "\uFEFF# caf\xe9\r\ntools:\r\n  core:\r\n    - a\r\n    - new\r\n# \x99\n"},
	{"UTF-16", "tools.core", utf16("tools:\r\n  core: [a]\r\n"), "tools:\r\n  core: [a, new]\r\n"},
}

func edited(t *testing.T, before string, do func(file string) error) (string, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "new", "file")
	if before != "" {
		write(t, file, before)
	}
	err := do(file)
	data, _ := os.ReadFile(file)
	return string(data), err
}

func TestAppend(t *testing.T) {
	for _, c := range appendCases {
		got, err := edited(t, c.before, func(file string) error { return Append(file, c.key, "new") })
		if err != nil || got != c.after {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.after)
		}
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct{ key, value, before, after string }{
		{"model", "ollama/q:4b", "model: 'old' # c\n", "model: \"ollama/q:4b\" # c\n"},
		{"model", "b", "model:\ntheme: dark\n", "model: b\ntheme: dark\n"},
		{"max_iterations", "7", "model: a\n", "model: a\nmax_iterations: 7\n"},
		{"sandbox", "off", "sandbox: none\n", "sandbox: off\n"},
		{"sandbox", "off", "sandbox:\n  read: [a]\n", "sandbox:\n  read: [a]\n  mode: off\n"},
		{"models.a/gpt-4.1.max_output", "9", "", "models:\n  a/gpt-4.1:\n    max_output: 9\n"},
	} {
		got, err := edited(t, c.before, func(file string) error { return Set(file, c.key, c.value) })
		if err != nil || got != c.after {
			t.Errorf("%s in %q: got %q, %v; want %q", c.key, c.before, got, err, c.after)
		}
	}
}

func TestRefusedEditLeavesTheFile(t *testing.T) {
	for _, c := range []struct {
		edit                     func(file, key, value string) error
		key, value, before, want string
	}{
		{Append, "permissions.deny", "x", "permissions: [\n", "not valid YAML"},
		{Append, "permissions.deny", "x", "permissions:\n  deny: &a [b]\n  allow: *a\n", "edit it by hand"},
		{Append, "permissions.deny", " ", "# c\n", "needs a value"},
		{Append, "model", "x", "# c\n", "not a list"},
		{Set, "tools.core", "x", "# c\n", "is a list"},
		{Set, "modl", "x", "# c\n", "not a key"},
		{Set, "theme", "pink", "# c\n", "one of auto, light, dark"},
		{SetEnv, "A", "b\nC=d", "# c\n", "one line"},
		{SetEnv, "A=B", "c", "# c\n", "plain name"},
	} {
		got, err := edited(t, c.before, func(file string) error { return c.edit(file, c.key, c.value) })
		if err == nil || !strings.Contains(err.Error(), c.want) || got != c.before {
			t.Errorf("%s=%q: got %q, %v; want an error with %q", c.key, c.value, got, err, c.want)
		}
	}
}

func TestConcurrentAppends(t *testing.T) {
	w := newWorld(t)
	var wg sync.WaitGroup
	for i := range 12 {
		wg.Go(func() { must(t, Append(w.path("G/settings.yaml"), "network.allow", fmt.Sprint("host", i))) })
	}
	wg.Wait()
	same(t, len(w.load().Network.Allow), 12)
	wantPrivate(t, w.path("G/settings.yaml"))
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%s is not private: %v, %v", path, info, err)
	}
}

func TestSetEnv(t *testing.T) {
	got, err := edited(t, "# c\r\nexport A=1\r\nAB=2", func(file string) error { return SetEnv(file, "A", "3") })
	must(t, err)
	same(t, got, "# c\r\nexport A=3\r\nAB=2")

	w := newWorld(t, "G/.env", "OTHER=1")
	for _, value := range []string{"plain", "", "a$HOME", `C:\new\`, " a #b ", `it's "so" #1`, `"quoted"`} {
		must(t, SetEnv(w.path("G/.env"), "NAME", value))
		c := w.load()
		same(t, c.Getenv("NAME"), value)
		same(t, c.Getenv("OTHER"), "1")
	}
	wantPrivate(t, w.path("G/.env"))
}

func TestInit(t *testing.T) {
	w := newWorld(t)
	path, created, err := Init(w.path("G/"))
	must(t, err)
	same(t, created, true)
	wantPrivate(t, path)
	same(t, w.load().Settings, w.defaults())

	// Every example in it works.
	write(t, path, regexp.MustCompile(`(?m)^# ([a-z ])`).ReplaceAllString(starter, "$1"))
	_, created, err = Init(w.path("G/"))
	must(t, err)
	same(t, created, false)
	c := w.load()
	same(t, c.Network.Allow, []string{"example.com"})
	same(t, len(c.Warnings), 0)
}

func comments(content string) (list []string) {
	for _, t := range lexer.Tokenize(content) {
		if t.Type == token.CommentType {
			list = append(list, strings.TrimSpace(t.Value))
		}
	}
	return list
}

func FuzzAppend(f *testing.F) {
	keys := []string{"permissions.deny", "permissions.ask", "sandbox.read", "tools.core"}
	for i, c := range appendCases {
		f.Add(c.before, uint8(i), "shell(echo \"a: b\" # \\ é\n*)")
	}
	f.Fuzz(func(t *testing.T, content string, n uint8, value string) {
		key := keys[int(n)%len(keys)]
		if _, _, err := target(key, strings.TrimSpace(value), true); err != nil {
			return
		}
		if _, err := change("f", "", key, value, true); err != nil {
			t.Fatalf("cannot write %q to an empty file: %v", value, err)
		}
		after, err := change("f", content, key, value, true)
		if err != nil {
			return
		}
		values, err := meaning("f", after)
		if list, _ := values[key].([]string); err != nil || !slices.Contains(list, strings.TrimSpace(value)) {
			t.Fatalf("%q lacks %q: %v", after, value, err)
		}
		if !slices.Equal(comments(content), comments(after)) {
			t.Fatalf("comments of %q changed in %q", content, after)
		}
	})
}
