package toolchain

import (
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	pytest          = "pytest"
	pythonManifests = "pyproject.toml pytest.ini setup.py tox.ini"
	pythonTests     = "test_*.py"
)

// mentions reports whether a file that matches one of the patterns holds part.
func (f folder) mentions(patterns, part string) bool {
	return slices.ContainsFunc(f.names, func(name string) bool {
		return folder{names: []string{name}}.find(patterns) != "" && strings.Contains("\n"+f.read(name), part)
	})
}

// tests returns the folder with f's Python tests: itself, or one below it.
func (f folder) tests() (tests folder, ok bool) {
	if f.find(pythonTests) != "" {
		return f, true
	}
	for _, name := range testFolders {
		if slices.Contains(f.names, name) {
			if sub := open(f.root, path.Join(f.dir, name)); sub.find(pythonTests+" __init__.py") != "" {
				return sub, true
			}
		}
	}
	return folder{}, false
}

// pytest returns the command, with the folder on the import path if nothing else puts it there.
func (f folder) pytest() string {
	tests, ok := f.tests()
	if !ok || tests.dir == f.dir || tests.find("__init__.py") != "" || f.find("conftest.py src") != "" ||
		f.mentions(pythonManifests+" setup.cfg pytest.toml .pytest.ini", "pythonpath") {
		return pytest
	}
	return pytest + " -o pythonpath=."
}

// loosePython returns the command for Python tests that have no manifest, or "".
func (f folder) loosePython() string {
	tests, ok := f.tests()
	if !ok {
		return ""
	}
	// unittest would pass over tests that are plain functions, without a word.
	if _, err := exec.LookPath(pytest); err == nil || tests.mentions(pythonTests, "\ndef test") {
		return f.pytest()
	}
	if tests.dir == f.dir || tests.find("__init__.py") != "" {
		return "python3 -m unittest"
	}
	// Discovery enters only packages, and would pass having run nothing.
	return "python3 -m unittest discover -s " + path.Base(tests.dir)
}

// InEnvironment returns a detected check's command with its program taken from
// the project's virtual environment, if there is one that has it. top is the
// folder that the check's own is relative to.
func InEnvironment(top string, check Check) string {
	program, args, _ := strings.Cut(check.Command, " ")
	switch {
	case program != pytest && program != "python3":
		return check.Command
	case runtime.GOOS == "windows":
		program = strings.TrimSuffix(program, "3")
	}
	for dir, up := check.Dir, ""; ; dir, up = path.Dir(dir), up+"../" {
		for _, name := range environments {
			if _, err := exec.LookPath(filepath.Join(top, dir, name, environmentBin(), program)); err == nil {
				return strings.TrimSpace(up + path.Join(name, environmentBin(), program) + " " + args)
			}
		}
		if dir == "." {
			return check.Command
		}
	}
}
