//go:build unix

package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestSameSizeEditWithRestoredTime(t *testing.T) {
	w := newWorld(t)
	old := time.Now().Add(-time.Hour)
	write := func(content string) {
		w.write("d/a", content)
		w.must(os.Chtimes(w.path("d/a"), old, old))
	}
	write("first")
	for i := range 100 {
		if i%25 == 0 {
			settle()
		}
		before := w.take()
		if i%10 == 0 {
			w.restart()
		}
		write(fmt.Sprintf("%05d", i))
		w.wantChanged(w.store.Diff(before, w.take()), "d/a")
	}
}

func TestStampsFromTheCurrentTickAreNotTrusted(t *testing.T) {
	const second = int64(time.Second)
	sc := scan{start: 100*second + second/2}
	for ctime, want := range map[int64]bool{sc.start - 1e6: true, sc.start + second: true, sc.start - second: false, 99 * second: true, 98 * second: false} {
		if sc.isRacy(stamp{ctime: ctime}) != want {
			t.Errorf("ctime %d: want racy %v", ctime, want)
		}
	}
}

func TestIDAndTreeAndCheckout(t *testing.T) {
	w := newWorld(t)
	w.write("d/a", "one")
	w.must(os.Chmod(w.path("d/a"), 0o700))
	w.must(os.Mkdir(w.path("empty"), 0o750))
	w.must(os.Symlink("d/a", w.path("link")))
	picture, id := w.picture(w.root), w.take().ID()
	if w.write("d/a", "two"); w.take().ID() == id {
		t.Error("other content has the same ID")
	}
	if w.write("d/a", "one"); w.take().ID() != id {
		t.Error("the same content has another ID")
	}
	w.remove("d")
	w.restart()
	tree, err := w.store.Tree(id)
	w.must(err)
	w.wantChanged(w.store.Diff(tree, w.take()), "d", "d/a")
	w.must(w.store.Checkout(t.Context(), tree, w.outside, func(string) bool { return true }))
	w.wantPicture(w.outside, picture)
	for _, bad := range []string{"", "../x", strings.Repeat("0", 64)} {
		if _, err := w.store.Tree(bad); err == nil {
			t.Errorf("Tree(%q) succeeded", bad)
		}
	}
}

func TestTrackedFilesAreSavedThoughIgnored(t *testing.T) {
	for name, setup := range map[string][2][]string{
		"version 2": {{"init"}, {"update-index", "--index-version", "2"}},
		"version 3": {{"init"}, {"update-index", "--skip-worktree", "a.bin"}},
		"version 4": {{"init"}, {"update-index", "--index-version", "4"}},
		"split":     {{"init"}, {"update-index", "--split-index"}},
		"sha256":    {{"init", "--object-format=sha256"}, {"status"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.git(setup[0]...)
			w.write(".gitignore", "*.bin\ndata\n.env\n")
			for _, name := range []string{"a.bin", "b.bin"} {
				w.write(name, strings.Repeat("x", maxIgnoredSize+1))
			}
			w.write(".env", "x")
			w.write("data/settings", "x")
			w.fill("data/raw")
			settle()
			w.wantSaved(".env", ".gitignore", "data/settings")
			w.git("add", "-f", "a.bin", "data/raw/7", "data/raw/70")
			w.git(setup[1]...)
			w.wantSaved(".env", ".gitignore", "a.bin", "data/raw/7", "data/raw/70", "data/settings")
			if tree := w.take(); tree.State(w.path("a.bin")).Ignored || !tree.State(w.path(".env")).Ignored {
				t.Error("Ignored is not as git has it")
			}
		})
	}
}

func TestLinkedWorktreeAndNestedRepository(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("x", maxIgnoredSize+1)
	w.git("init")
	w.write(".gitignore", "*.bin\n")
	w.write("tracked.bin", large)
	w.git("add", "-f", ".")
	w.git("commit", "-m", "first")
	w.git("worktree", "add", "linked")
	w.git("init", "nested")
	w.write("nested/own-rules.bin", large)
	w.wantSaved(".gitignore", "linked/.gitignore", "linked/tracked.bin", "nested/own-rules.bin", "tracked.bin")
}

func TestChangedRulesApplyToUnchangedFiles(t *testing.T) {
	for _, rules := range []string{".gitignore", ".git/info/exclude"} {
		w := newWorld(t)
		w.git("init")
		w.write("d/e/a", "x")
		for _, rule := range []string{"", "a\n", "b\n", "d\n", ""} {
			w.write(rules, rule)
			settle()
			if got := w.take().State(w.path("d/e/a")).Ignored; got != (rule == "a\n" || rule == "d\n") {
				t.Errorf("with %q in %s, Ignored is %v", rule, rules, got)
			}
		}
	}
}

func TestFolderIgnoredLaterIsDroppedByTheNextProcess(t *testing.T) {
	w := newWorld(t)
	w.fill("out/a")
	w.fill("out/b")
	before := w.take()
	w.write(".gitignore", "out\n")
	w.wantChanged(w.store.Diff(before, w.take()), ".gitignore")
	w.restart()
	w.wantSaved(".gitignore")
}

func TestRootsAndOwnFolder(t *testing.T) {
	w := newWorld(t)
	w.data = w.path(".godspeed/snapshots")
	w.write(".godspeed/audit/log", "x")
	w.write("inner/a", "x")
	w.write("../outside/b", "x")
	w.restart(w.outside, w.path("inner"), w.root)
	w.wantSaved("../outside/b", "inner/a")
	w.restart()
	w.wantSaved("inner/a")
	for name, what := range w.picture(w.data) {
		if what[4:10] != "------" {
			t.Errorf("%s is not private: %.10s", name, what)
		}
	}
}

func TestUnsaved(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("x", maxIgnoredSize+1)
	w.git("init")
	w.write(".gitignore", "*.db\n*.o\ntarget\n.env\nlogs\n")
	for _, name := range []string{"app.db", "main.o", "build/source.db", "unignored"} {
		w.write(name, large)
	}
	w.write(".env", "x")
	w.write("../outside/a", "x")
	w.write("huge", "")
	w.must(os.Truncate(w.path("huge"), maxFileSize+1))
	w.must(os.Symlink(w.outside, w.path("link")))
	w.fill("node_modules/x")
	w.fill("target")
	unsaved := func(paths ...string) []string { return w.store.Unsaved(t.Context(), paths) }
	w.wantPaths(unsaved(w.root), ".git", "app.db", "build/source.db", "huge")
	w.wantPaths(unsaved(w.path("link"), w.path("missing"), w.path("node_modules/x/1"), w.path(".env")))
	w.wantPaths(unsaved(w.path("link")+"/", w.outside, w.path(".git/HEAD")), "../outside/a", ".git/HEAD")
	w.fill("logs")
	if got := len(unsaved(w.path("logs"))); got != bulkEntries+1 {
		t.Errorf("%d files of a bulk folder are named", got)
	}
}

func TestBudgetLeavesOutTheLargest(t *testing.T) {
	var todo []unreadFile
	for _, size := range []int64{5, 50, 20, 10} {
		todo = append(todo, unreadFile{fmt.Sprint(size), &entry{State: State{Size: size}}})
	}
	if got := withinLimits(todo, 20); len(got) != 2 || got[0].Size+got[1].Size != 15 {
		t.Errorf("got %v", got)
	}
}

func TestFailedSnapshotIsAnErrorAndCanBeRetried(t *testing.T) {
	w := newWorld(t)
	w.take()
	w.write("a", "x")
	w.must(w.store.objects.pack.Close()) // the next write fails
	if _, err := w.journal.Begin(t.Context(), "1"); err == nil {
		t.Fatal("no error")
	}
	w.command("1", func() { w.remove("a") })
	w.rewind("r", "1")
	w.wantFile("a", "x")
}

func TestCacheIsNotBelievedWithoutItsObjects(t *testing.T) {
	for _, pattern := range []string{"packs/*", cachePrefix + "*"} {
		w := newWorld(t)
		w.write("a", "x")
		settle()
		w.take()
		w.restart()
		paths, _ := filepath.Glob(filepath.Join(w.store.home, pattern))
		w.must(os.Truncate(paths[0], 20))
		w.command("1", func() { w.remove("a") })
		w.rewind("r", "1")
		w.wantFile("a", "x")
	}
}

func TestLock(t *testing.T) {
	w := newWorld(t)
	other := Open(w.data, []string{w.outside, w.root})
	unlock, err := w.store.Lock(t.Context())
	w.must(err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := other.Lock(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	unlock()
	unlock, err = other.Lock(t.Context())
	w.must(err)
	unlock()
}

func TestSessionsSideBySide(t *testing.T) {
	w := newWorld(t)
	var sessions sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		sessions.Go(func() {
			s := Open(w.data, []string{w.root})
			defer s.Close()
			errs[i] = func() error {
				unlock, err := s.Lock(t.Context())
				if err != nil {
					return err
				}
				defer unlock()
				step, err := s.Journal(fmt.Sprint(i)).Begin(t.Context(), "1")
				if err != nil {
					return err
				}
				werr := os.WriteFile(w.path(fmt.Sprint(i)), nil, 0o644)
				_, err = step.End(t.Context())
				return errors.Join(werr, err)
			}()
			_, err := s.Take(t.Context()) // needs no lock
			errs[i] = errors.Join(errs[i], err)
		})
	}
	sessions.Wait()
	w.must(errors.Join(errs...))
	w.journal = w.store.Journal("3")
	w.wantChanged(w.rewind("r", "1").Restore, "3")
}

func TestPrune(t *testing.T) {
	w := newWorld(t)
	const size = 100_000
	ages := map[string]int{"expired": 40, "live": 50, "older": 3, "newer": 2}
	for id, age := range ages {
		w.restart()
		w.journal = w.store.Journal(id)
		w.take()
		w.write(id, strings.Repeat(id[:1], size))
		w.command("1", func() { w.remove(id) })
		then := time.Now().AddDate(0, 0, -age)
		w.must(os.Chtimes(w.journal.path, then, then))
	}
	prune := func(maxBytes int64, want ...string) {
		t.Helper()
		w.must(w.store.Prune(30, maxBytes, func(id string) bool { return id == "live" }))
		var got []string
		for name := range w.picture(filepath.Join(w.store.home, "journals")) {
			got = append(got, strings.TrimSuffix(name, journalSuffix))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("journals %q, want %q", got, want)
		}
	}
	nextDay := func() { w.must(os.Remove(filepath.Join(w.data, formatVersion, "pruned"))) }

	busy := w.store
	w.store = Open(w.data, []string{w.root})
	prune(1, "expired", "live", "newer", "older") // in use
	w.must(busy.Close())
	prune(1, "expired", "live", "newer", "older") // done today
	nextDay()
	prune(0, "live", "newer", "older")
	nextDay()
	w.write("held", "by a caller")
	held := w.take()
	w.remove("held")
	prune(2.5*size, "live", "newer")

	sizes, err := w.store.objects.packSizes()
	w.must(err)
	for _, got := range sizes {
		if len(sizes) != 1 || got > 2.5*size {
			t.Errorf("packs: %v", sizes)
		}
	}
	if loadCache(w.store.cachePath(), &w.store.objects) == nil {
		t.Error("the stat cache is lost")
	}
	w.must(w.store.Checkout(t.Context(), held, w.outside, func(string) bool { return true }))
	w.wantFile("../outside/held", "by a caller")
	for _, id := range []string{"live", "newer"} {
		w.journal = w.store.Journal(id)
		w.rewind("r", "1")
		w.wantFile(id, strings.Repeat(id[:1], size))
	}

	w.restart()
	nextDay()
	w.must(w.store.Prune(30, 1, func(string) bool { return false }))
	w.wantPicture(filepath.Dir(w.store.home), nil)
}

func FuzzIndexPaths(f *testing.F) {
	for _, version := range []string{"2", "4"} {
		w := newWorld(f)
		w.git("init")
		w.write("dir/a", "")
		w.write("dir/b", "")
		w.git("add", ".")
		w.git("update-index", "--index-version", version)
		f.Add(readGitFile(w.path(".git/index")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range indexPaths(data, 20) {
			if strings.Contains(path, "\x00") {
				t.Errorf("path %q", path)
			}
		}
	})
}
