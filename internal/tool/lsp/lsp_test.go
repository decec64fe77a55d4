package lsp

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"godspeed/internal/base/proc"
	"godspeed/internal/tool"
	"godspeed/internal/tool/tooltest"
)

type project struct {
	t       *testing.T
	host    *tooltest.Host
	servers *Servers
	started []*proc.Piped
}

func newProject(t *testing.T, files map[string]string) *project {
	p := &project{t: t, host: tooltest.New(t, filepath.Join(t.TempDir(), "a b"))}
	p.host.Deny = func(path string) bool { return strings.Contains(filepath.Base(path), "hidden") }
	p.servers = New(func(_ context.Context, _ tool.Host, program tool.Program) (*proc.Piped, error) {
		piped, err := proc.Pipe(proc.Spec{Argv: program.Argv, Dir: program.Dir}, func(spec proc.Spec) (proc.Process, error) { return proc.Start(spec) })
		p.started = append(p.started, piped)
		return piped, err
	})
	t.Cleanup(p.servers.Close)
	for name, content := range files {
		p.write(name, content)
	}
	return p
}

func (p *project) write(name, content string) {
	path := filepath.Join(p.host.Dir(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		p.t.Fatal(err)
	}
}

// want expects every part in the result or the error, and nothing of a file that may not be read.
func (p *project) want(action, file string, line int, symbol string, parts ...string) {
	p.t.Helper()
	result, err := p.host.Run(p.t.Context(), p.servers.Tool(), fmt.Sprintf(`{"action":%q,"file_path":%q,"line":%d,"symbol":%q}`, action, file, line, symbol))
	got := fmt.Sprint(result.Text, err)
	for _, part := range parts {
		if !strings.Contains(got, part) || strings.Contains(got, "hidden") {
			p.t.Errorf("%s of %s: want %q in:\n%s", action, file, part, got)
		}
	}
}

// In each project, line 2 of lib defines half, and line 2 of user calls it after a character of two UTF-16 units.
func TestRealServers(t *testing.T) {
	for _, tc := range []struct {
		server, lib, user, newUser string
		files                      map[string]string
		brokenLib                  string
	}{
		{"gopls", "lib.go", "user.go", "later.go", map[string]string{
			"go.mod": "module m\ngo 1.22\n", "lib.go": "package m\nfunc half(n int) int { return n / 2 }\n",
			"user.go": "package m\r\nvar _, _ = \"😀😀😀😀\", half(4)\r\n", "hidden.go": "package m\nvar _ = half(8)\n",
		}, "package m\nfunc half() int { return 2 }\n"},
		{"pyright-langserver", "lib.py", "user.py", "later.py", map[string]string{
			"lib.py": "\ndef half(n): return n / 2\n", "user.py": "from lib import *\r\nprint(\"😀😀😀😀\", half(4))\r\n", "hidden.py": "from lib import *\nhalf(8)\n",
		}, "\ndef half(): return 2\n"},
		{"typescript-language-server", "lib.ts", "user.ts", "later.ts", map[string]string{
			"tsconfig.json": `{"compilerOptions":{"lib":["es5"],"types":[]}}`, "lib.ts": "\nfunction half(n: number) { return n / 2 }\n",
			"user.ts": "\r\n[\"😀😀😀😀\", half(4)];\r\n", "hidden.ts": "half(8);\n",
		}, "\nfunction half() { return 2 }\n"},
		{"rust-analyzer", "src/lib.rs", "src/user.rs", "", map[string]string{
			"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "mod user; mod hidden;\npub fn half(n: u8) -> u8 { n }\n",
			"src/user.rs": "\r\npub fn f() { let _ = (\"😀😀😀😀\", crate::half(4)); }\r\n", "src/hidden.rs": "pub fn f() { crate::half(8); }\n",
		}, "mod user; mod hidden;\npub fn half() -> u8 { 2 }\n"},
	} {
		t.Run(tc.server, func(t *testing.T) {
			// Rustup has a stand-in for a server that it has not installed.
			if _, err := exec.LookPath(tc.server); err != nil || tc.server == "rust-analyzer" && exec.Command(tc.server, "--version").Run() != nil {
				t.Skip(tc.server + " is not installed")
			}
			t.Parallel()
			p := newProject(t, tc.files)
			p.want("references", tc.lib, 2, "half", "2 references", tc.lib+":2: ", tc.user+":2: ", "[1 more outside")
			p.want("definition", tc.user, 2, "half", "1 definition", tc.lib+":2: ")
			p.want("diagnostics", tc.user, 0, "", "0 problems")
			if tc.newUser != "" {
				p.write(tc.newUser, tc.files[tc.user])
				p.want("references", tc.lib, 2, "half", tc.newUser+":2: ")
			}
			p.write(tc.lib, tc.brokenLib)
			p.want("diagnostics", tc.user, 0, "", "1 problem", tc.user+":2:", "error: ")
			if p.servers.Close(); len(p.started) != 1 {
				t.Errorf("started %d times", len(p.started))
			}
			if _, err := os.Stat(filepath.Join(p.host.Dir(), "target")); err == nil {
				t.Error("the server built the project")
			}
		})
	}
}

func TestMistakesStartNothing(t *testing.T) {
	t.Setenv("PATH", "")
	p := newProject(t, map[string]string{"a.py": "halfway = 1\n", "a.c": ""})
	p.want("diagnostics", "a.c", 0, "", "no language server is known")
	p.want("definition", "a.py", 0, "", "give line and symbol")
	p.want("definition", "a.py", 9, "half", "no line 9")
	p.want("definition", "a.py", 1, "half", "half is not on line 1, which reads: halfway = 1")
	p.want("diagnostics", "a.py", 0, "", "pyright-langserver is not installed (npm install --global pyright)")
	if len(p.started) > 0 {
		t.Error("a server was started")
	}
}

func TestAServerThatDiesIsExplainedAndStartedAgain(t *testing.T) {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip("no /bin/sh")
	}
	p := newProject(t, map[string]string{"a.py": "", ".venv/bin/pyright-langserver": "#!/bin/sh\necho no Node.js here >&2\n"})
	for range 2 {
		p.want("diagnostics", "a.py", 0, "", "pyright-langserver stopped", "no Node.js here")
	}
	if len(p.started) != 2 {
		t.Errorf("started %d times", len(p.started))
	}
}
