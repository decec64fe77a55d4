package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"godspeed/internal/base/files"
)

// Place is a folder from which to look upward for a project's files.
type Place struct {
	Dir string // absolute
	Top string // the last folder to look in
}

// At returns the place of the folder dir, for work on the folder project.
func At(project, dir string) Place {
	top := files.Workspace(project)
	if !files.Within(top, dir) {
		top = files.Workspace(dir)
	}
	return Place{dir, top}
}

func listed(dir string) folder { return open(os.DirFS(dir), ".") }

func (p Place) upward(yield func(string) bool) {
	for dir := p.Dir; yield(dir) && dir != p.Top && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
	}
}

// Nearest returns the closest folder with a file that matches one of the patterns, or "".
func (p Place) Nearest(patterns string) string {
	for dir := range p.upward {
		if listed(dir).find(patterns) != "" {
			return dir
		}
	}
	return ""
}

// environments are the usual names of a Python virtual environment.
var environments = []string{".venv", "venv", "env"}

func environmentBin() string {
	if runtime.GOOS == "windows" {
		return "Scripts"
	}
	return "bin"
}

// Environment returns the nearest Python virtual environment, or "".
func (p Place) Environment() string {
	for dir := range p.upward {
		for _, name := range environments {
			if _, err := os.Stat(filepath.Join(dir, name, "pyvenv.cfg")); err == nil {
				return filepath.Join(dir, name)
			}
		}
	}
	return ""
}

// Find returns how a command that runs in the folder from names a program: by
// the path of the project's own copy, or else by its name if it is on the PATH.
func (p Place) Find(program, from string) (name string, ok bool) {
	bins := []string{filepath.Join("node_modules", ".bin")}
	for _, name := range environments {
		bins = append(bins, filepath.Join(name, environmentBin()))
	}
	for dir := range p.upward {
		for _, bin := range bins {
			own := filepath.Join(dir, bin, program)
			if _, err := exec.LookPath(own); err == nil {
				rel, err := filepath.Rel(from, own)
				return filepath.ToSlash(rel), err == nil
			}
		}
	}
	_, err := exec.LookPath(program)
	return program, err == nil
}

// Python returns the interpreter of the nearest virtual environment, or "".
func (p Place) Python() string {
	if venv := p.Environment(); venv != "" {
		python, _ := exec.LookPath(filepath.Join(venv, environmentBin(), "python"))
		return python
	}
	return ""
}
