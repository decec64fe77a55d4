package main_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"godspeed/internal/agent/done"
	"godspeed/internal/model/script"
)

const goodMakefile = "test:\n\tgrep -q good code\n"

// packages returns a project with a package in each folder.
func packages(t *testing.T, folders []string, turns ...script.Turn) *world {
	t.Helper()
	w := newWorld(t, append(turns, saying("done"), saying("done"))...)
	need(t, "make")
	w.setenv("GODSPEED_SANDBOX__MODE=external")
	for _, folder := range folders {
		w.write(folder+"/Makefile", goodMakefile)
		w.write(folder+"/code", "good\n")
	}
	w.commit()
	return w
}

func TestChangedCodeGetsItsOwnCheck(t *testing.T) {
	t.Run("beside the project folder", func(t *testing.T) {
		w := packages(t, flags("a", "b"), calling(writeFile("../b/code", "bad")))
		w.dir = w.path("a")
		equal(t, "failed before", *w.verdict(7, done.Failed).FailedBefore, false)
	})
	t.Run("in an added folder", func(t *testing.T) {
		w := packages(t, flags(".", "../lib"), calling(writeFile("../lib/code", "bad")))
		has(t, w.verdict(7, done.Failed, "--add-dir", "../lib").Detail, "lib")
	})
	t.Run("weakened in an added folder", func(t *testing.T) {
		w := packages(t, flags(".", "../lib"), calling(writeFile("../lib/Makefile", "test:\n\ttrue\n")))
		has(t, w.verdict(7, done.Weakened, "--add-dir", "../lib").String(), "../lib/Makefile")
	})
	t.Run("in a new package", func(t *testing.T) {
		w := packages(t, flags("a"), calling(writeFile("a/x", "x"), writeFile("b/Makefile", goodMakefile), writeFile("b/code", "bad")))
		equal(t, "failed before", w.verdict(7, done.Failed).FailedBefore, nil)
	})
	t.Run("in a package that moved", func(t *testing.T) {
		w := packages(t, flags("a"), calling(sh("mv a b")))
		has(t, w.verdict(0, done.Passed).Command, "./b")
	})
	t.Run("in a folder that git ignores", func(t *testing.T) {
		w := packages(t, nil, setCode("bad"))
		w.write(".gitignore", "a/\n")
		w.write("a/Makefile", goodMakefile)
		w.dir = w.path("a")
		w.verdict(7, done.Failed)
	})
	t.Run("unless it is gone, with its tests", func(t *testing.T) {
		w := packages(t, flags("a"), calling(sh("rm -r a")))
		w.write("a/test_a.py", "def test_a():\n    assert f()\n")
		w.verdict(7, done.Weakened)
	})
	t.Run("or is named", func(t *testing.T) {
		w := packages(t, flags("a"), calling(writeFile("a/x", "x"), writeFile("shared/y", "y")))
		has(t, w.verdict(0, done.Passed).Detail, "outside", "shared/y")
	})
}

func TestCheckThatRunsNoTests(t *testing.T) {
	w := packages(t, flags("."), setCode("bad"))
	w.write("Makefile", "test:\n\t@echo 'Ran 0 tests in 0.000s'\n")
	has(t, w.verdict(0, done.Unverified).Detail, "no tests")
}

func TestRunnerComesFromTheVirtualEnvironment(t *testing.T) {
	w := packages(t, nil, calling(writeFile("api/a.py", "a = 1\n")))
	w.write("api/pyproject.toml", "")
	w.write(".venv/bin/pytest", "#!/bin/sh\n")
	if err := os.Chmod(w.path(".venv/bin/pytest"), 0o755); err != nil {
		t.Fatal(err)
	}
	equal(t, "command", w.verdict(0, done.Passed).Command, "cd ./api && ../.venv/bin/pytest")
}

func TestUntrackedReportDoesNotBlock(t *testing.T) {
	w := checked(t, setCode("good too"), saying("done"))
	w.write("report.txt", "from an earlier run\n")
	w.verdict(0, done.Passed, "--verify", "sh check.sh && echo line >> report.txt")
}

func TestNewTestThatFailedMayNotBeSkipped(t *testing.T) {
	const test = "def test_new():\n    assert f() == 1\n"
	w := checked(t, calling(writeFile("test_a.py", test)), saying("done"),
		calling(writeFile("test_a.py", "@pytest.mark.skip\n"+test)), saying("done"), saying("done"))
	has(t, w.verdict(7, done.Weakened, "--verify", "grep -q skip test_a.py").String(), "test_new is newly skipped")
}

func TestManyWeakeningsAreCounted(t *testing.T) {
	w := checked(t, calling(sh("rm test_a.py")), saying("done"), saying("done"))
	var tests strings.Builder
	for i := range 50 {
		fmt.Fprintf(&tests, "def test_%d():\n    assert f(%[1]d)\n", i)
	}
	w.write("test_a.py", tests.String())
	v := w.verdict(7, done.Weakened, byScript...)
	equal(t, "in JSON", len(v.Weakened), 50)
	equal(t, "in the line", strings.Count(v.String(), "was deleted"), 8)
	has(t, v.String(), "and 42 more)")
}

func TestOtherCommitsAreNotTheModelsWeakening(t *testing.T) {
	const one, two = "def test_one():\n    assert f(1)\n", "def test_two():\n    assert g('two')\n"
	for name, c := range map[string]struct {
		lines []string
		lost  string
	}{
		"a switch":                {flags("git switch other"), ""},
		"a merge":                 {flags("git merge other && git status"), ""},
		"a deletion after it":     {flags("git switch other", "rm test_a.py"), "test_one"},
		"one file from elsewhere": {flags("git checkout other test_a.py"), "test_two"},
		"the model's own branch":  {flags("git switch -c own", "git checkout other -- test_a.py && git commit -qm x", "git switch main", "git merge own"), "test_two"},
	} {
		t.Run(name, func(t *testing.T) {
			w := checked(t)
			w.write("test_a.py", one+two)
			w.commit()
			w.git("switch", "-qc", "other")
			w.write("test_a.py", one)
			w.commit()
			w.git("switch", "-q", "main")
			for _, line := range c.lines {
				w.model.Append(calling(sh(line)))
			}
			w.model.Append(saying("done"), saying("done"))
			if c.lost == "" {
				w.verdict(0, done.Passed, byScript...)
			} else {
				equal(t, "findings", strings.Join(w.verdict(7, done.Weakened, byScript...).Weakened, "|"), "test_a.py: "+c.lost+" was deleted")
			}
		})
	}
}

func TestStartingSnapshotIsNotBlamedForBeingACopy(t *testing.T) {
	t.Run("an editable install", func(t *testing.T) {
		w := packages(t, nil, calling(writeFile("src/calc.py", "assert False\n")))
		need(t, "python3")
		w.write("src/calc.py", "")
		w.write(".venv/lib/python3/site-packages/calc.pth", w.path("src")+"\n")
		v := w.verdict(7, done.Failed, "--verify", `python3 -c "import site; site.addsitedir('.venv/lib/python3/site-packages'); import calc"`)
		equal(t, "failed before", *v.FailedBefore, false)
	})
	t.Run("a check that needs git", func(t *testing.T) {
		w := packages(t, flags("."), setCode("bad"))
		equal(t, "failed before", w.verdict(7, done.Failed, "--verify", "git rev-parse HEAD && make test").FailedBefore, nil)
	})
}

func TestLaterFailureIsComparedWithTheSessionsStart(t *testing.T) {
	w := checked(t, setCode("bad"), saying("done"), calling(call("godpowers", "action", "verify")), saying("done"))
	w.verdict(0, done.Unverified, "--no-verify")
	w.command(append(flags("run", "check it", "--continue"), byScript...)...).start().wait(0)
	has(t, strings.Join(w.results(), "\n"), "failed", "succeeds on the starting snapshot")
}
