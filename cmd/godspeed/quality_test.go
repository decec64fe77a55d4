package main_test

import (
	"os"
	"strings"
	"testing"

	"godspeed/internal/model/script"
)

// ownProgram gives the project its own copy of a program: a shell script.
func (w *world) ownProgram(name, body string) {
	w.t.Helper()
	w.write(".gitignore", ".venv\n")
	w.write(".venv/bin/"+name, "#!/bin/sh\n"+body+"\n")
	if err := os.Chmod(w.path(".venv/bin/"+name), 0o755); err != nil {
		w.t.Fatal(err)
	}
}

const lintNote = "The linter finds"

// lintWorld has a file with one old fault, and settings under which ruff would rewrite it.
func lintWorld(t *testing.T, turns ...script.Turn) *world {
	t.Helper()
	need(t, "ruff")
	w := newWorld(t, turns...)
	w.write("ruff.toml", "fix = true\n[lint]\nselect = [\"F\"]\n")
	w.write("a.py", "import os\r\nx = 1\r\n")
	w.commit()
	return w
}

func TestLintTellsOnlyWhatEditsIntroduced(t *testing.T) {
	w := lintWorld(t, calling(readFile("a.py")),
		calling(editFile("a.py", "import os", "# moved\nimport os")),
		calling(editFile("a.py", "x = 1", "x = nowhere")),
		calling(editFile("a.py", "nowhere", "2")), saying("done"))
	out := w.run("--json-output")
	has(t, w.told(), "a.py:3:5: F821")
	lacks(t, w.told(), "F401")
	equal(t, "notes", strings.Count(w.told(), lintNote), 1)
	equal(t, "must_fix_injections", out.result().MustFixInjections, 1)
	equal(t, "requests", len(w.model.Requests()), 5)
	w.wantFile("a.py", "# moved\r\nimport os\r\nx = 2\r\n")
	equal(t, "changes", w.git("status", "--porcelain"), " M a.py\n")
}

func TestLintFollowsAMovedFile(t *testing.T) {
	w := lintWorld(t, calling(call("file_move", "source", "a.py", "destination", "b.py")), calling(readFile("b.py")),
		calling(editFile("b.py", "x = 1", "x = nowhere"), call("file_move", "source", "b.py", "destination", "c.py")), saying("done"))
	w.run()
	has(t, w.told(), "c.py:2:5: F821")
	lacks(t, w.told(), "F401")
}

func TestLintRoundsAreCapped(t *testing.T) {
	for settings, want := range map[string]int{"": 3, "auto_fix_retries: 2": 2, "must_fix_cap: 1": 1, "auto_fix_retries: 0": 0, "permissions: {deny: [verify]}": 0} {
		t.Run(settings, func(t *testing.T) {
			w := lintWorld(t)
			w.settings(settings)
			w.play(nil, writeFile("b.py", "a\n"), writeFile("b.py", "b\n"), writeFile("b.py", "c\n"), writeFile("b.py", "d\n"))
			equal(t, "notes", strings.Count(w.told(), lintNote), want)
		})
	}
}

func TestLintAsksNothing(t *testing.T) {
	for rules, want := range map[string]int{"": 0, "permissions: {allow: [verify]}": 1} {
		t.Run(rules, func(t *testing.T) {
			w := lintWorld(t)
			w.settings(rules)
			// Every question would get a yes.
			w.play(flags("--permission-mode", "normal", "--auto-approve", "all"), writeFile("b.py", "a\n"))
			equal(t, "notes", strings.Count(w.told(), lintNote), want)
		})
	}
}

func TestLintGivesUpOnASlowLinter(t *testing.T) {
	w := newWorld(t)
	w.ownProgram("ruff", `echo "proxy=$HTTPS_PROXY." >> .venv/runs; sleep 600`)
	w.play(nil, writeFile("b.py", "a\n"), writeFile("b.py", "b\n"), writeFile("b.py", "c\n"))
	lacks(t, w.told(), lintNote)
	w.wantFile(".venv/runs", "proxy=.\nproxy=.\n")
}

func TestQualityProgramsAreCommands(t *testing.T) {
	w := newWorld(t)
	w.write("test_a.py", "def test_a(): pass\n")
	w.write(".env", "TOKEN=kept-from-all\n")
	w.ownProgram("pytest", "touch .venv/ran; cat .env; exit 1")
	w.commit()
	for _, mode := range [][]string{{"--plan"}, {"--permission-mode", "normal"}} {
		for _, result := range w.play(mode, call("run_tests"), call("coverage")) {
			has(t, result, "denied")
		}
		w.wantNoFile(".venv/ran")
	}
	result := w.play(nil, script.Call{Name: "more_tools", Args: `{"name":"test_runner","arguments":{}}`})[0]
	has(t, result, "pytest: no tests ran, exit 1")
	lacks(t, result, "kept-from-all")
	w.wantFile(".venv/ran", "")
	has(t, w.stored("audit/*.jsonl"), ".venv/bin/pytest")
}

func TestFailingAssertionShowsNoEndOfASecret(t *testing.T) {
	need(t, "pytest")
	w, password := newWorld(t), "hunter2"+"Xq81zLmPw0abcdEFGH1234567890zyxwvuTSRQ"
	w.write(".env", "DB_PASSWORD="+password+"\n")
	w.write("test_a.py", "KEY = '"+password+"'\ndef test_a():\n    assert KEY == 'x'\n")
	result := w.play(nil, call("run_tests", "target", "test_a.py"))[0]
	has(t, result, "1 failed", "[REDACTED")
	lacks(t, result, password[:9], password[len(password)-9:])

	w.write("test_b.py", "A = ''.join(f'line {i}\\n' for i in range(900))\ndef test_b():\n    assert A == A.replace('line 444', 'lime 444')\n")
	has(t, w.play(nil, call("run_tests", "target", "test_b.py"))[0], "- lime 444", "+ line 444")
}

func TestGenerateTestsKeepsToTheWorkspaceAndIsRewound(t *testing.T) {
	w, password := newWorld(t), "hunter2"+"Xq81zLmPw0"
	w.write(".env", "DB_PASSWORD="+password+"\n")
	w.write("calc.py", "key = '"+password+"'\n")
	for _, output := range []string{w.path("~/test_out.py"), ""} {
		w.model.Append(calling(call("generate_tests", "source_path", "calc.py", "output_path", output)), saying("```\ndef test_a(): pass\n```"))
	}
	w.model.Append(saying("done"))
	w.run("--no-verify")
	has(t, w.results()[0], "Denied", "outside the workspace")
	w.wantNoFile("~/test_out.py")
	for _, request := range w.model.Requests() {
		lacks(t, string(request.Body), password)
	}
	w.wantFile("tests/test_calc.py", "def test_a(): pass\n")
	w.godspeed(0, "rewind")
	w.wantNoFile("tests")
}

func TestGenerateTests(t *testing.T) {
	const tests = "def test_one():\n    assert 1\n"
	generate := func(pairs ...string) script.Turn { return calling(call("generate_tests", pairs...)) }
	reply := saying("Here:\n```python\n" + tests + "```\n")
	w := newWorld(t,
		generate("source_path", "calc.py"), reply,
		generate("source_path", "calc.py"),
		generate("source_path", "calc.py", "output_path", "../home/test_out.py"), reply,
		generate("source_path", "../home/private.py"),
		generate("source_path", ".env", "output_path", "test_env.py"),
		generate("source_path", "calc.py", "output_path", "test_cut.py"), saying("```python\ndef test"),
		saying("done"))
	w.write("calc.py", "def one(): return 1\n")
	w.write(".env", "A=1\n")
	w.write("~/private.py", "unshared = 1\n")
	w.run("--no-verify")
	w.wantFile("tests/test_calc.py", tests)
	for i, want := range []string{"Created tests/test_calc.py", "exists", "outside the workspace", "outside the workspace", "protected", "no whole block"} {
		has(t, w.results()[i], want)
	}
	w.wantNoFile("~/test_out.py")
	w.wantNoFile("test_cut.py")
	has(t, w.model.Requests()[1].Messages[0].Text, "def one()")
	for _, request := range w.model.Requests() {
		lacks(t, request.Messages[0].Text, "unshared")
	}
}

func TestLanguageServerInTheSandbox(t *testing.T) {
	need(t, "pyright-langserver")
	w := newWorld(t)
	w.settings("permissions: {deny: ['file_read(private.py)']}")
	w.write("lib.py", "def half(n): return n / 2\n")
	w.write("user.py", "from lib import half\n")
	w.write("private.py", "from lib import half\n")
	w.commit()
	references := script.Call{Name: "lsp", Args: `{"action":"references","file_path":"lib.py","line":1,"symbol":"half"}`}
	has(t, w.play(flags("--permission-mode", "normal"), references)[0], "denied", "pyright-langserver")
	results := w.play(nil, references, sh("echo 'half()' >> user.py"), call("lsp", "action", "diagnostics", "file_path", "user.py"))
	has(t, results[0], "user.py:1: from lib import half")
	lacks(t, results[0], "private")
	has(t, results[2], "user.py:2:1: error")
}
