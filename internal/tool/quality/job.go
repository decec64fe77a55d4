package quality

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/toolchain"
	"godspeed/internal/tool"
)

// job is one linter's work in one folder.
type job struct {
	target
	linter
	choice
	files []string
	// unasked says that nobody asked for it, so it leaves no file changed and heeds every exclusion.
	unasked  bool
	deadline time.Time
	// stashed are its temporary files, and copies maps their base names to the files they stand for.
	stashed []string
	copies  map[string]string
}

// invocation is one run of a job's program.
type invocation struct {
	args  []string
	stdin []byte
}

// choice is a linter and the folder that it runs in.
type choice struct{ program, dir string }

// chooseLinter returns the first linter for a file that has what it needs.
func chooseLinter(place toolchain.Place, project, path string) (choice, error) {
	language := toolchain.LanguageOf(path)
	if language == nil {
		return choice{}, errors.New("no linter is known for that: give a file of Python, JavaScript, TypeScript, Go, Rust, C or C++")
	}
	for _, l := range language.Linters {
		dir := project
		if l.Needs != "" {
			if dir = place.Nearest(l.Needs); dir == "" {
				continue
			}
		}
		if _, found := place.Find(l.Program, dir); !found {
			return choice{}, missing(l.Program) // another would not apply the project's rules
		}
		return choice{l.Program, dir}, nil
	}
	first := language.Linters[0]
	return choice{}, fmt.Errorf("%s needs a %s in the file's folder or one above it", linterFor(first.Program).title, first.Needs)
}

func (c choice) job(t target) *job {
	return &job{target: t, choice: c, linter: linterFor(c.program), files: []string{t.path}, copies: map[string]string{}}
}

// lint runs the program once. A failure without a finding is an error.
func (j *job) lint(ctx context.Context, in invocation) ([]Finding, error) {
	left := time.Until(j.deadline)
	if left <= 0 {
		return nil, errTimedOut
	}
	out, err := j.exec(ctx, tool.Program{Argv: append([]string{j.program}, in.args...), Dir: j.dir, Stdin: in.stdin, Timeout: left})
	if err != nil {
		return nil, err
	}
	found := j.parse(out)
	if len(found) == 0 && out.Exit != 0 {
		return nil, j.failed(j.title, out)
	}
	for i, f := range found {
		found[i].Path = cmp.Or(j.copies[filepath.Base(f.Path)], f.Path)
	}
	return settle(j, j.base(), found), nil
}

// base returns the folder that printed paths start from. For Cargo that is the workspace's.
func (j *job) base() string {
	if j.program == "cargo" {
		return cmp.Or(j.place.Nearest("Cargo.lock"), j.dir)
	}
	return j.dir
}

// stash saves content, which stands for path, in a private file that programs can read.
func (j *job) stash(path string, content []byte) (string, error) {
	f, err := j.Spill()
	if err != nil {
		return "", err
	}
	name := strings.TrimSuffix(f.Name(), filepath.Ext(f.Name())) + "-" + filepath.Base(path)
	j.stashed = append(j.stashed, name)
	j.copies[filepath.Base(name)] = path
	_, err = f.Write(content)
	return name, errors.Join(err, f.Close(), os.Rename(f.Name(), name))
}

func (j *job) stashJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return j.stash("overlay.json", data)
}

func (j *job) removeStashed() {
	for _, name := range j.stashed {
		_ = os.Remove(name) // the session removes what is left
	}
}

func (j *job) arguments() []string {
	var names []string
	for _, path := range j.files {
		names = append(names, argument(j.dir, path))
	}
	return names
}

func withFiles(base []string, ifUnasked ...string) func(*job) []string {
	return func(j *job) []string {
		if j.unasked {
			return slices.Concat(base, ifUnasked, j.arguments())
		}
		return slices.Concat(base, j.arguments())
	}
}

// onStdin lints each file's earlier content under the file's name.
func onStdin(base ...string) func(*job, map[string][]byte) ([]invocation, error) {
	return func(j *job, before map[string][]byte) (runs []invocation, _ error) {
		for _, path := range j.files {
			if len(before[path]) > 0 {
				runs = append(runs, invocation{slices.Concat(base, []string{"--stdin-filename", argument(j.dir, path)}), before[path]})
			}
		}
		return runs, nil
	}
}

// onCopies lints copies of the earlier content.
func onCopies(base []string) func(*job, map[string][]byte) ([]invocation, error) {
	return func(j *job, before map[string][]byte) ([]invocation, error) {
		args := slices.Clone(base)
		for _, path := range j.files {
			name, err := j.stash(path, before[path])
			if err != nil {
				return nil, err
			}
			args = append(args, name)
		}
		return []invocation{{args: args}}, nil
	}
}

// packages returns the Go packages of those of the job's files that pass a test.
func (j *job) packages(keep func(path string) bool) (names []string) {
	for _, path := range j.files {
		if name := dotted(j.dir, filepath.Dir(path)); keep(path) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func vetArgs(j *job) []string {
	return append([]string{"vet"}, j.packages(func(string) bool { return true })...)
}

func vetOverlay(j *job, before map[string][]byte) ([]invocation, error) {
	replace := map[string]string{}
	for path, content := range before {
		if replace[path] = ""; content != nil {
			name, err := j.stash(path, content)
			if err != nil {
				return nil, err
			}
			replace[path] = name
		}
	}
	existed := j.packages(func(path string) bool {
		neighbours, _ := os.ReadDir(filepath.Dir(path))
		return slices.ContainsFunc(neighbours, func(e os.DirEntry) bool {
			content, edited := before[filepath.Join(filepath.Dir(path), e.Name())]
			return filepath.Ext(e.Name()) == ".go" && (!edited || content != nil)
		})
	})
	if existed == nil {
		return nil, nil
	}
	overlay, err := j.stashJSON(struct{ Replace map[string]string }{replace})
	return []invocation{{args: append([]string{"vet", "-overlay=" + overlay}, existed...)}}, err
}

func cargoArgs(j *job) []string {
	args := []string{"check", "--all-targets", "--quiet", "--message-format=json"}
	if j.unasked {
		return append(args, "--frozen")
	}
	return args
}

// compileCommands returns the folder that says how a place's C is compiled, or "".
func compileCommands(p toolchain.Place) string {
	if dir := p.Nearest(toolchain.CompileCommands); dir != "" {
		return dir
	}
	if dir := p.Nearest("build"); dir != "" {
		build := filepath.Join(dir, "build")
		return toolchain.Place{Dir: build, Top: build}.Nearest(toolchain.CompileCommands)
	}
	return ""
}

func tidyArgs(j *job) []string {
	args := append([]string{"--quiet"}, j.arguments()...)
	if j.place.Nearest(".clang-tidy") == "" {
		args = append(args, "--checks=clang-analyzer-*") // from version 22 it has none by default
	}
	if dir := compileCommands(j.place); dir != "" {
		return append(args, "-p", argument(j.dir, dir))
	}
	return append(args, "--")
}

func tidyOverlay(j *job, before map[string][]byte) ([]invocation, error) {
	type root struct {
		Type     string `json:"type"`
		Name     string `json:"name"`
		Contents string `json:"external-contents"`
	}
	var overlay struct {
		Version       int    `json:"version"`
		ExternalNames bool   `json:"use-external-names"`
		Roots         []root `json:"roots"`
	}
	for path, content := range before {
		name, err := j.stash(path, content)
		if err != nil {
			return nil, err
		}
		overlay.Roots = append(overlay.Roots, root{"file", path, name})
	}
	name, err := j.stashJSON(overlay)
	return []invocation{{args: append([]string{"--vfsoverlay=" + name}, tidyArgs(j)...)}}, err
}
