package toolchain

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const node = `package.json={"scripts":{"test":"jest"}}`

// tree builds files from "name" or "name=content".
func tree(files ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func TestDetect(t *testing.T) {
	for _, tc := range []struct {
		want  string
		files []string
	}{
		{"npm test", []string{node, "go.mod"}},
		{"npm test", []string{"package.json=\uFEFF{\"scripts\":{\"test\":\"x\"}}\r\n"}},
		{"pnpm test", []string{node, "yarn.lock", "pnpm-lock.yaml"}},
		{"bun run test", []string{node, "bun.lockb"}},
		{"go test ./...", []string{`package.json={"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}`, "go.mod"}},
		{"make test", []string{"package.json={", "Makefile=all:\r\ntest: all\r\n", "Cargo.toml"}},
		{"cargo test", []string{"Makefile=retest:", "Cargo.toml", "go.mod"}},
		{"pytest", []string{"tox.ini", "gradlew"}},
		{"deno test", []string{"deno.jsonc", "justfile=test:"}},
		{"dotnet test", []string{"App.csproj"}},
		{"flutter test", []string{"pubspec.yaml=sdk: flutter"}},
		{"", []string{"test_a.py", "tests/test_b.py"}},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, tree(tc.files...)); err != nil {
			t.Fatal(err)
		}
		if got, ok := Detect(dir); got != tc.want || ok != (tc.want != "") {
			t.Errorf("%q: got %q, want %q", tc.files, got, tc.want)
		}
	}
}

func TestChecks(t *testing.T) {
	t.Setenv("PATH", "")
	mono := tree("pnpm-lock.yaml", "web/"+node, "web/src/a.js", "api/go.mod", "api/tools/test_x.py", "py/tests/test_a.py", "py/lib/a.py", "misc/x")
	for _, tc := range []struct {
		root    fstest.MapFS
		dir     string
		changed []string
		want    []Check
	}{
		{mono, "api", []string{"web/src/a.js"}, []Check{{"api", "go test ./..."}, {"web", "pnpm test"}}},
		{tree("go.mod", "tools/go.mod", "testdata/x/go.mod"), ".", []string{"tools/a.go", "testdata/x/a.go"}, []Check{{".", "go test ./..."}, {"tools", "go test ./..."}}},
		{tree("Makefile=test:\n\tcd api && tox", "api/tox.ini", "web/"+node), ".", []string{"api/a.py", "web/a.js"}, []Check{{".", "make test"}, {"web", "npm test"}}},
		{tree("Cargo.toml=[workspace]", "a/Cargo.toml"), ".", []string{"a/a.rs"}, []Check{{".", "cargo test"}}},
		{tree("Cargo.toml=[package]\n[workspace]", "a/Cargo.toml"), ".", []string{"a/a.rs"}, []Check{{".", "cargo test"}, {"a", "cargo test"}}},
		{tree("gradlew", "app/build.gradle"), ".", []string{"app/A.java"}, []Check{{".", "./gradlew test"}}},
		{tree("setup.py", "pkg/test_a.py"), ".", []string{"pkg/a.py"}, []Check{{".", "pytest"}}},
		{tree("setup.py", "tests/test_a.py"), ".", nil, []Check{{".", "pytest -o pythonpath=."}}},
		{tree("pytest.ini=pythonpath = lib", "tests/test_a.py"), ".", nil, []Check{{".", "pytest"}}},
		{tree("test_a.py=def test_a(): pass"), ".", nil, []Check{{".", "pytest"}}},
		{mono, "", []string{"web/src/a.js", "web/gone/b.js", "api/tools/test_x.py", "misc/x", "../out", "/abs"}, []Check{{"api", "go test ./..."}, {"web", "pnpm test"}}},
		{mono, ".", []string{"py/tests/test_a.py", "py/lib/a.py"}, []Check{{"py", "python3 -m unittest discover -s tests"}}},
		{mono, ".", nil, nil},
		{tree("go.mod", "cmd/a.go"), "cmd", []string{"cmd/a.go"}, []Check{{".", "go test ./..."}}},
		{tree("test_a.py"), ".", nil, []Check{{".", "python3 -m unittest"}}},
		{tree("tests/a.js"), ".", []string{"tests/a.js"}, nil},
	} {
		if got := Checks(tc.root, tc.dir, tc.changed); !slices.Equal(got, tc.want) {
			t.Errorf("in %q after %q: got %v, want %v", tc.dir, tc.changed, got, tc.want)
		}
	}
}

func TestLooseTestsPreferPytest(t *testing.T) {
	bin, name := t.TempDir(), "pytest"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	if err := os.WriteFile(filepath.Join(bin, name), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	if got := Checks(tree("test_a.py"), ".", nil); !slices.Equal(got, []Check{{".", "pytest"}}) {
		t.Errorf("got %v", got)
	}
}

func TestDocs(t *testing.T) {
	for name, want := range map[string]bool{
		"README.md": true, "doc/X.RST": true, "sub/LICENSE": true, "NOTICE.txt": true,
		"page.mdx": false, "requirements.txt": false, "license": false, "a/testdata/in.md": false, "a.md/b.go": false,
	} {
		if Docs(name) != want {
			t.Errorf("Docs(%q) = %v", name, !want)
		}
	}
}

func TestRanNoTests(t *testing.T) {
	for output, want := range map[string]bool{
		"?   \ta\t[no test files]\nok  \ta/b\t0.002s [no tests to run]\n": true,
		"?   \ta\t[no test files]\nok  \ta/b\t(cached)\n":                 false,
		"running 0 tests\n\ntest result: ok. 0 passed; 0 failed\n":        true,
		"test result: ok. 10 passed; 0 failed\n\nrunning 0 tests\n":       false,
		"# tests 0\n# pass 0\n":                                           true,
		"ℹ pass 0\nℹ pass 2\n":                                            false,
		"Ran 0 tests in 0.000s\n\nOK\n":                                   true,
		"==== 2 skipped in 0.01s ====\n":                                  true,
		"==== 1 passed, 2 skipped in 0.01s ====\n":                        false,
		"": false,
	} {
		if RanNoTests(output) != want {
			t.Errorf("RanNoTests(%q) = %v", output, !want)
		}
	}
}
