package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", home)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	defer os.RemoveAll(home)
	m.Run()
}

// tester is what *testing.T, *testing.B and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

// world is a workspace, a folder beside it, and a session.
type world struct {
	t                   tester
	root, outside, data string
	store               *Store
	journal             *Journal
}

func newWorld(t tester) *world {
	base, err := os.MkdirTemp("", "snapshot")
	if err == nil {
		base, err = filepath.EvalSymlinks(base)
	}
	w := &world{t: t, root: filepath.Join(base, "work"), outside: filepath.Join(base, "outside"), data: filepath.Join(base, "data")}
	w.must(err)
	w.must(os.Mkdir(w.root, 0o755))
	w.must(os.Mkdir(w.outside, 0o755))
	w.restart()
	t.Cleanup(func() {
		w.must(w.store.Close())
		w.must(removeAll(base))
	})
	return w
}

func removeAll(path string) error {
	_ = filepath.WalkDir(path, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o755)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// restart goes on as a new process would.
func (w *world) restart(moreRoots ...string) {
	if w.store != nil {
		w.must(w.store.Close())
	}
	w.store = Open(w.data, append([]string{w.root}, moreRoots...))
	w.journal = w.store.Journal("session")
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, content string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) remove(name string) { w.must(os.RemoveAll(w.path(name))) }

// fill makes a folder too big to be saved if it is ignored.
func (w *world) fill(dir string) {
	for i := range bulkEntries + 1 {
		w.write(fmt.Sprintf("%s/%d", dir, i), "")
	}
}

// settle waits until the stat cache trusts what has been written.
func settle() { time.Sleep(40 * time.Millisecond) }

func (w *world) git(args ...string) string {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = w.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// edit writes a file as the guard does.
func (w *world) edit(label, name, content string) {
	w.t.Helper()
	before, err := os.ReadFile(w.path(name))
	w.must(w.journal.Edit(label, w.path(name), before, []byte(content), err != nil))
	w.write(name, content)
}

func (w *world) command(label string, run func()) []Change {
	w.t.Helper()
	step, err := w.journal.Begin(w.t.Context(), label)
	w.must(err)
	run()
	changes, err := step.End(w.t.Context())
	w.must(err)
	return changes
}

func (w *world) take() Tree {
	w.t.Helper()
	tree, err := w.store.Take(w.t.Context())
	w.must(err)
	return tree
}

func (w *world) plan(labels ...string) *Plan {
	w.t.Helper()
	plan, err := w.journal.Plan(w.t.Context(), labels...)
	w.must(err)
	return plan
}

// rewind undoes labels, and records that under as.
func (w *world) rewind(as string, labels ...string) *Plan {
	w.t.Helper()
	plan := w.plan(labels...)
	w.must(w.journal.Apply(w.t.Context(), plan, as))
	return plan
}

// picture describes everything below dir, without the code under test.
func (w *world) picture(dir string) map[string]string {
	w.t.Helper()
	all := map[string]string{}
	w.must(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[path[len(dir)+1:]] = info.Mode().String() + " " + content
		return nil
	}))
	return all
}

func (w *world) wantPicture(dir string, want map[string]string) {
	w.t.Helper()
	if got := w.picture(dir); !maps.Equal(got, want) {
		w.t.Fatalf("got  %.40q\nwant %.40q", got, want)
	}
}

func (w *world) wantFile(name, want string) {
	w.t.Helper()
	if got, err := os.ReadFile(w.path(name)); err != nil || string(got) != want {
		w.t.Fatalf("%s holds %.40q (%v), want %.40q", name, got, err, want)
	}
}

func (w *world) wantPaths(got []string, want ...string) {
	w.t.Helper()
	var names []string
	for _, path := range got {
		name, _ := filepath.Rel(w.root, path)
		names = append(names, filepath.ToSlash(name))
	}
	if !slices.Equal(names, want) {
		w.t.Fatalf("got paths %q, want %q", names, want)
	}
}

func (w *world) wantChanged(changes []Change, want ...string) {
	w.t.Helper()
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	w.wantPaths(paths, want...)
}

// wantSkipped takes pairs of a name and a reason.
func (w *world) wantSkipped(plan *Plan, pairs ...string) {
	w.t.Helper()
	var want []Skip
	for pair := range slices.Chunk(pairs, 2) {
		want = append(want, Skip{w.path(pair[0]), pair[1]})
	}
	if !slices.Equal(plan.Skipped, want) {
		w.t.Fatalf("skipped %q, want %q", plan.Skipped, want)
	}
}

func (w *world) wantNote(plan *Plan, text string) {
	w.t.Helper()
	if !strings.Contains(strings.Join(plan.Notes, "\n"), text) {
		w.t.Fatalf("notes %q lack %q", plan.Notes, text)
	}
}

// wantSaved checks the files that a new snapshot holds.
func (w *world) wantSaved(want ...string) {
	w.t.Helper()
	var paths []string
	for path, state := range w.take().Paths() {
		if state.Kind == File && state.Saved {
			paths = append(paths, path)
		}
	}
	w.wantPaths(paths, want...)
}
