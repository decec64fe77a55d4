// Package weaken finds the ways in which a change made a project's check easier to pass.
package weaken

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

// String names the finding, as in "calc_test.go: TestAdd was deleted".
func (f Finding) String() string { return f.Path + ": " + f.What }

// Find compares the workspace before and after a change to the given paths.
func Find(checks []Check, changed []string, before, after Source) []Finding {
	return nil
}
