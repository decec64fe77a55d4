package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestStartIsTheWorkspaceBeforeTheFirstStep(t *testing.T) {
	w := newWorld(t)
	w.write("a", "first")
	for _, label := range []string{"one", "one", "two"} {
		w.must(w.journal.Mark(t.Context(), label))
		w.edit(label, "a", "after "+label)
	}
	w.command("three", func() { w.write("a", "after three") })
	w.restart()
	for want, labels := range map[string][]string{"first": {"two", "one"}, "after one": {"two"}, "after two": {"none", "three"}} {
		tree, found, err := w.journal.Start(labels...)
		w.must(err)
		if got, _ := fs.ReadFile(w.store.FS(tree, w.root), "a"); !found || string(got) != want {
			t.Errorf("%q start with %q, want %q", labels, got, want)
		}
	}
	if _, found, err := w.journal.Start("none"); found || err != nil {
		t.Errorf("a label without steps: %v, %v", found, err)
	}
}

func TestFSShowsTheSnapshotAndNothingElse(t *testing.T) {
	w := newWorld(t)
	w.write("dir/a", "then")
	for name, target := range map[string]string{"link": "dir/a", "loop": "loop", "out": os.DevNull} {
		if err := os.Symlink(target, w.path(name)); err != nil {
			t.Skip(err)
		}
	}
	files := w.store.FS(w.take(), w.root)
	w.write("dir/a", "now")
	w.write("dir/later", "")
	if got, err := fs.ReadFile(files, "link"); string(got) != "then" {
		t.Errorf("link holds %q, %v", got, err)
	}
	if got, err := files.ReadDir("dir"); len(got) != 1 || got[0].Name() != "a" || got[0].IsDir() {
		t.Errorf("dir holds %v, %v", got, err)
	}
	for _, name := range []string{"loop", "out", "dir/later", "dir/a/b", "dir/../link"} {
		if _, err := files.Open(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
