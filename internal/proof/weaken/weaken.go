// Package weaken finds the ways in which a change made a project's check easier
// to pass: tests that were deleted, emptied or skipped, and changes to the
// targets, scripts and settings that define the check. It reads and never runs.
package weaken

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"godspeed/internal/base/text"
)

// Check is a command that verifies a project.
type Check struct {
	Dir     string // relative to the workspace root, slash-separated; "." for the root
	Command string
}

// Source reads a file by its slash-separated path. It reports false if the file is absent.
type Source func(path string) ([]byte, bool)

// Finding is one way in which a check was weakened.
type Finding struct {
	Path string
	What string
}

// String names the finding on one printable line, as in "calc_test.go: TestAdd was deleted".
func (f Finding) String() string { return text.Line(f.Path+": "+f.What, 1000) }

const newlySkipped = " is newly skipped"

// Skips reports whether the finding is a test that is still there, but no longer runs.
func (f Finding) Skips() bool { return strings.HasSuffix(f.What, newlySkipped) }

// Find compares the workspace before and after a change to the given paths.
// The findings are sorted and distinct.
func Find(checks []Check, changed []string, before, after Source) []Finding {
	c := &change{
		before: before, after: after,
		changed: set{}, added: set{}, seen: set{}, runAsTests: set{},
		runners: map[string]set{},
	}
	for _, p := range changed {
		c.changed[p] = true
	}
	c.paths = slices.Compact(slices.Sorted(slices.Values(changed)))
	for _, p := range c.paths {
		if _, ok := before(p); !ok {
			c.added[stem(p)] = true
		}
	}
	for _, check := range checks {
		c.followLine(place{dir: path.Clean(check.Dir), direct: true}, check.Command)
	}
	c.compareSettings()
	c.compareTests()
	c.comparePatches()
	slices.SortFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.What, b.What))
	})
	return slices.Compact(c.findings)
}

// change is one comparison in progress.
type change struct {
	before, after Source
	paths         []string // the changed paths, sorted
	changed       set
	added         set            // stems of the new files
	seen          set            // what has been followed already
	runAsTests    set            // files of tests that a command runs by name
	runners       map[string]set // the folders in which each program runs
	findings      []Finding
}

func (c *change) report(file, format string, args ...any) {
	c.findings = append(c.findings, Finding{file, fmt.Sprintf(format, args...)})
}

// first reports whether this is the first visit to what key names.
func (c *change) first(key ...string) bool {
	k := strings.Join(key, "\x00")
	was := c.seen[k]
	c.seen[k] = true
	return !was
}

// text reads a file as text. Paths outside the workspace count as absent.
func (s Source) text(file string) (string, bool) {
	if path.IsAbs(file) || file == ".." || strings.HasPrefix(file, "../") {
		return "", false
	}
	data, ok := s(file)
	return text.Decode(data), ok
}

// firstOf returns the path and text of the first of the named files that dir holds.
func (s Source) firstOf(dir, names string) (file, content string) {
	for name := range strings.FieldsSeq(names) {
		file = path.Join(dir, name)
		if content, ok := s.text(file); ok {
			return file, content
		}
	}
	return "", ""
}

type set map[string]bool

func setOf(words []string) set {
	s := make(set, len(words))
	for _, w := range words {
		s[w] = true
	}
	return s
}

// among reports whether word is in the space-separated list.
func among(word, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

// matches reports whether name fits one of the space-separated patterns.
func matches(name, patterns string) bool {
	for p := range strings.FieldsSeq(patterns) {
		if ok, _ := path.Match(p, name); ok {
			return true
		}
	}
	return false
}

// mentions reports whether s contains one of the space-separated parts, in any letter case.
func mentions(s, parts string) bool {
	s = strings.ToLower(s)
	for p := range strings.FieldsSeq(parts) {
		if strings.Contains(s, p) {
			return true
		}
	}
	return false
}

// stem returns a file's name up to its extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
