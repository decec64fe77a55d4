package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func project(t *testing.T, files ...string) string {
	t.Helper()
	dir, all := t.TempDir(), tree(files...)
	for _, file := range all {
		file.Mode = 0o755
	}
	if err := os.CopyFS(dir, all); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFindPrefersTheNearestOwnCopyWithinTheWorkspace(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("programs need an extension")
	}
	dir := project(t, "node_modules/.bin/jest", "bin/ruff", "bin/pytest", "p/.git/HEAD", "p/.venv/bin/ruff", "p/node_modules/.bin/eslint", "p/web/node_modules/.bin/eslint")
	t.Setenv("PATH", filepath.Join(dir, "bin"))
	web := filepath.Join(dir, "p", "web")
	for program, want := range map[string]string{"eslint": "node_modules/.bin/eslint true", "ruff": "../.venv/bin/ruff true", "pytest": "pytest true", "jest": "jest false"} {
		if name, ok := At(web, web).Find(program, web); fmt.Sprint(name, " ", ok) != want {
			t.Errorf("%s: got %s %v, want %s", program, name, ok, want)
		}
	}
}

func TestSuites(t *testing.T) {
	dir := project(t, "go.mod", `web/package.json={"scripts":{"test":"vitest run"}}`, "py/setup.py", "py/tests/test_a.py", "tools/test_b.py")
	for sub, want := range map[string]string{".": "go .;", "web": "vitest web;go .;", "py/tests": "pytest py;go .;", "tools": "go .;pytest tools;"} {
		got := ""
		for _, s := range At(dir, filepath.Join(dir, sub)).Suites() {
			rel, _ := filepath.Rel(dir, s.Dir)
			got += s.Framework + " " + rel + ";"
		}
		if got != want {
			t.Errorf("in %s: got %q, want %q", sub, got, want)
		}
	}
}
