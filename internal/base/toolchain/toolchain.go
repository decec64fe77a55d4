// Package toolchain finds the command that checks a project.
package toolchain

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Check is a shell command and the folder to run it in.
type Check struct {
	Dir     string // slash-separated and relative to the root; "." is the root
	Command string
}

// Detect returns the check that the manifests in dir imply.
func Detect(dir string) (command string, ok bool) {
	command = open(os.DirFS(dir), ".").declared()
	return command, command != ""
}

// Checks returns the checks for work done in dir: its own if it has one, else
// that of the nearest package above each changed file. Paths are relative to
// root. Unlike Detect, it also finds Python tests that have no manifest.
func Checks(root fs.FS, dir string, changed []string) []Check {
	if own := open(root, clean(dir)); own.command() != "" {
		return []Check{{own.dir, own.command()}}
	}
	var checks []Check
	seen := map[string]bool{}
	for _, file := range changed {
		parent := path.Dir(clean(file))
		if seen[parent] {
			continue
		}
		seen[parent] = true
		if check := nearest(root, parent); check.Command != "" && !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	slices.SortFunc(checks, func(a, b Check) int { return strings.Compare(a.Dir, b.Dir) })
	return checks
}

// nearest returns the closest check at or above dir. Python tests without a
// manifest count only if no manifest is above them.
func nearest(root fs.FS, dir string) (loose Check) {
	for ; fs.ValidPath(dir); dir = path.Dir(dir) {
		f := open(root, dir)
		if command := f.declared(); command != "" {
			return Check{dir, command}
		}
		// A tests folder is run from its parent, where its imports start.
		if loose.Command == "" && !slices.Contains(testFolders, path.Base(dir)) {
			loose = Check{dir, f.loosePython()}
		}
		if dir == "." {
			break
		}
	}
	return loose
}

func clean(name string) string { return path.Clean(filepath.ToSlash(name)) }

// Docs reports whether name is documentation, which no check is expected to
// read. MDX holds code, and test data is read by tests, so neither counts.
func Docs(name string) bool {
	dir, base := path.Split(filepath.ToSlash(name))
	for part := range strings.SplitSeq(dir, "/") {
		switch part {
		case "testdata", "fixtures", "__fixtures__", "__snapshots__":
			return false
		}
	}
	switch base {
	case "LICENSE", "LICENSE.txt", "NOTICE", "NOTICE.txt", "AUTHORS", "COPYING", "CHANGELOG", "CODEOWNERS":
		return true
	}
	switch strings.ToLower(path.Ext(base)) {
	case ".md", ".markdown", ".rst", ".adoc":
		return true
	}
	return false
}
