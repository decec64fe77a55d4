package wire

import (
	"os/exec"
	"path/filepath"
)

// FindProgram returns the named program in a PATH, or "". It skips relative
// folders, where a project could put one of its own.
func FindProgram(name, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program
		}
	}
	return ""
}
