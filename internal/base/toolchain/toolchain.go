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

// Checks returns the checks for work done in dir: its own if it has one, and
// that of the nearest package above each changed file. Paths are relative to
// root. Unlike Detect, it also finds Python tests that have no manifest.
func Checks(root fs.FS, dir string, changed []string) []Check {
	var checks []Check
	if own := open(root, clean(dir)); own.command() != "" {
		checks = append(checks, Check{own.dir, own.command()})
	}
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
func nearest(root fs.FS, dir string) (found Check) {
	loose := false
	for ; fs.ValidPath(dir); dir = path.Dir(dir) {
		switch f := open(root, dir); {
		case slices.ContainsFunc(strings.Split(dir, "/"), holdsNoPackages):
		case found.Command != "":
			if f.includes(found) || loose && f.declared() != "" {
				found, loose = Check{dir, f.command()}, false
			}
		case f.declared() != "":
			found = Check{dir, f.command()}
		case !slices.Contains(testFolders, path.Base(dir)): // that is run from its parent, where its imports start
			found = Check{dir, f.loosePython()}
			loose = found.Command != ""
		}
		if dir == "." {
			break
		}
	}
	return found
}

func holdsTestData(folder string) bool {
	return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "__snapshots__"}, folder)
}

// holdsNoPackages reports whether the manifests in a folder of this name are data, or other people's.
func holdsNoPackages(folder string) bool {
	return holdsTestData(folder) || slices.Contains([]string{"vendor", "third_party", "node_modules", "templates"}, folder)
}

func clean(name string) string { return path.Clean(filepath.ToSlash(name)) }

// Docs reports whether name is documentation, which no check is expected to
// read. MDX holds code, and test data is read by tests, so neither counts.
func Docs(name string) bool {
	dir, base := path.Split(filepath.ToSlash(name))
	if slices.ContainsFunc(strings.Split(dir, "/"), holdsTestData) {
		return false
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
