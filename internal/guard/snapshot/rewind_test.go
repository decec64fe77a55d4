//go:build unix

package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestUserEditsSurvive(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"after", "before", "between", "mode", "other"} {
		w.write(name, "original")
	}
	w.edit("1", "between", "agent")
	w.write("before", "user")
	w.write("between", "user")
	w.write("other", "user")
	w.command("1", func() {
		for _, name := range []string{"after", "before", "between", "mode", "new/agent"} {
			w.write(name, "agent again")
		}
	})
	w.write("after", "user")
	w.write("new/user", "user")
	w.must(os.Chmod(w.path("mode"), 0o600))

	w.wantSkipped(w.rewind("r", "1"), "after", whyChanged, "between", whyPartly, "new", whyNotEmpty)
	user := "-rw-r--r-- user"
	w.wantPicture(w.root, map[string]string{
		"after": user, "before": user, "between": user, "other": user, "new/user": user,
		"mode": "-rw------- original", "new": "drwxr-xr-x ",
	})
}

func TestEditAfterThePlanSurvives(t *testing.T) {
	w := newWorld(t)
	w.edit("1", "a", "agent")
	w.edit("1", "b", "agent")
	plan := w.plan("1")
	w.write("a", "user!")
	w.must(w.journal.Apply(t.Context(), plan, "r"))
	w.wantChanged(plan.Restore, "b")
	w.wantSkipped(plan, "a", whyChanged)
	w.wantFile("a", "user!")
}

func TestEditThatNeverHappened(t *testing.T) {
	w := newWorld(t)
	w.write("a", "old")
	w.must(w.journal.Edit("1", w.path("a"), []byte("old"), []byte("new"), false))
	w.must(w.journal.Edit("1", w.path("x/y/b"), nil, []byte("new"), true))
	if plan := w.plan("1"); len(plan.Restore)+len(plan.Skipped)+len(plan.Notes) > 0 {
		t.Errorf("plan: %+v", plan)
	}
	changes, err := w.journal.Changes("1")
	w.must(err)
	w.wantChanged(changes)
}

func TestChangesAreNet(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", "*.log\n")
	w.write("a", "one")
	w.edit("1", "a", "two")
	w.edit("1", "temp", "x")
	w.edit("2", "b.log", "x")
	w.command("2", func() { w.write("a", "three"); w.remove("temp") })
	w.edit("3", "c", "x")
	w.restart()
	changes, err := w.journal.Changes("1", "2")
	w.must(err)
	w.wantChanged(changes, "a", "b.log")
	before, err := w.store.Content(changes[0].Before)
	w.must(err)
	after, err := w.store.Content(changes[0].After)
	w.must(err)
	if string(before) != "one" || string(after) != "three" || changes[0].Ignored() || !changes[1].Ignored() {
		t.Errorf("%q to %q in %+v", before, after, changes)
	}
}

func TestEditsOutsideSnapshots(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("x", maxIgnoredSize+1)
	w.write(".gitignore", "large\n")
	w.write("large", large)
	w.edit("1", "large", "small")
	w.edit("1", "../outside/x/y/new", "new")
	w.wantSkipped(w.rewind("r", "1"))
	w.wantFile("large", large)
	w.wantPicture(w.outside, nil)
	w.wantSkipped(w.rewind("u", "r"))
	w.wantFile("../outside/x/y/new", "new")
}

func TestRestoreFollowsNoLink(t *testing.T) {
	for _, afterPlan := range []bool{false, true} {
		w := newWorld(t)
		w.write("d/changed", "old")
		w.write("d/removed", "old")
		w.write("../outside/changed", "new")
		w.write("../outside/created", "new")
		outside := w.picture(w.outside)
		w.command("1", func() { w.write("d/changed", "new"); w.write("d/created", "new"); w.remove("d/removed") })
		plan := w.plan("1")
		w.remove("d")
		w.must(os.Symlink(w.outside, w.path("d")))
		if !afterPlan {
			plan = w.plan("1")
		}
		w.must(w.journal.Apply(t.Context(), plan, "r"))
		w.wantChanged(plan.Restore)
		w.wantPicture(w.outside, outside)
	}
}

func TestKilledDuringACommand(t *testing.T) {
	w := newWorld(t)
	w.write("src/deleted", "old")
	w.write("changed", "old")
	_, err := w.journal.Begin(t.Context(), "1")
	w.must(err)
	w.remove("src")
	w.write("changed", "whose?")
	// The kill tears the journal and the pack.
	for _, path := range []string{w.journal.path, w.store.objects.pack.Name()} {
		f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
		w.must(err)
		_, err = f.WriteString("\n{\"op\":\"end\",\"label\":\"1\",\"changes\":[{\"path\":\"/some")
		w.must(errors.Join(err, f.Close()))
	}
	w.restart()
	w.write("mine", "user")
	w.wantSkipped(w.plan("1"), "changed", whyInterrupted, "mine", whyInterrupted)

	w.command("2", func() { w.write("later", "x") })
	plan := w.rewind("r", "1", "2")
	w.wantChanged(plan.Restore, "later", "src", "src/deleted")
	w.wantSkipped(plan, "changed", whyInterrupted, "mine", whyInterrupted)
	w.wantNote(plan, "cut off")
	w.wantFile("src/deleted", "old")
	w.wantFile("changed", "whose?")
}

func TestCancelledCommandIsRecorded(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	step, err := w.journal.Begin(ctx, "1")
	w.must(err)
	w.write("a", "x")
	cancel()
	changes, err := step.End(ctx)
	w.must(err)
	w.wantChanged(changes, "a")
}

func TestHardResetIsUndoneAndGitIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.git("init", "-qb", "main")
	w.write(".gitignore", ".env\n")
	w.write("a", "committed")
	w.git("add", ".")
	w.git("commit", "-qm", "first")
	w.git("pack-refs", "--all")
	first := w.git("rev-parse", "HEAD")[:12]
	w.write("a", "a day's work")
	w.write("untracked", "notes")
	w.write(".env", "settings")
	w.command("1", func() {
		w.git("reset", "--hard")
		w.git("clean", "-fdx")
		w.git("commit", "--allow-empty", "-m", "second")
	})
	dotGit := w.picture(w.path(".git"))
	plan := w.rewind("r", "1")
	w.wantFile("a", "a day's work")
	w.wantFile("untracked", "notes")
	w.wantFile(".env", "settings")
	w.wantPicture(w.path(".git"), dotGit)
	w.wantNote(plan, "from main at "+first+" to main at "+w.git("rev-parse", "HEAD")[:12])
}

func TestWhatIsNotSavedIsNamedAndNeverRemoved(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("x", maxIgnoredSize+1)
	w.write(".gitignore", "*.bin\n/data\n")
	w.write("deleted.bin", large)
	w.write("renamed.bin", large)
	w.fill("data/raw")
	w.command("1", func() {
		w.remove("deleted.bin")
		w.write("created.bin", large+"!")
		w.must(os.Rename(w.path("renamed.bin"), w.path("only-copy")))
		w.must(os.Rename(w.path("data"), w.path("moved")))
		w.fill("node_modules")
	})
	plan := w.rewind("r", "1")
	w.wantFile("only-copy", large)
	w.wantFile("moved/raw/7", "")
	w.wantNote(plan, "folders: node_modules.")
	w.wantNote(plan, "unreadable: created.bin.")
	plan.Skipped = slices.DeleteFunc(plan.Skipped, func(s Skip) bool { return strings.Contains(s.Path, "moved/") })
	w.wantSkipped(plan, "created.bin", whyCannotSave, "data", whyNotSaved, "deleted.bin", whyNotSaved, "moved", whyNotSaved,
		"node_modules", whyNotEmpty, "only-copy", whyNotSaved, "renamed.bin", whyNotSaved)
}

func TestFolderThatGrowsIntoBulk(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", "tmp\n")
	w.write("tmp/x/notes", "mine")
	w.command("1", func() { w.fill("tmp/x"); w.write("tmp/x/notes", "lost?") })
	w.wantChanged(w.rewind("r", "1").Restore, "tmp/x/notes")
	w.wantFile("tmp/x/notes", "mine")
}

func TestOddFiles(t *testing.T) {
	w := newWorld(t)
	names := []string{"-rf", "new\nline", `back\slash"`, strings.Repeat("long", 60), "nested/file"}
	if runtime.GOOS == "linux" {
		names = append(names, "\xff\xfe")
	}
	for _, name := range names {
		w.write(name, name)
	}
	w.git("init", "-q", "nested")
	w.must(unix.Mkfifo(w.path("stays"), 0o600))
	before := w.picture(w.root)
	w.must(unix.Mkfifo(w.path("fifo"), 0o600))
	w.command("1", func() {
		for _, name := range append(names, "fifo") {
			w.remove(name)
		}
		w.must(unix.Mkfifo(w.path("-rf"), 0o600))
		w.must(unix.Mkfifo(w.path(".gitignore"), 0o600))
	})
	w.restart()
	w.wantSkipped(w.rewind("r", "1"), "fifo", whySpecial)
	w.wantPicture(w.root, before)
}

func TestUnreadableFiles(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	w := newWorld(t)
	for _, name := range []string{"secret", "closed/a", "listed/a"} {
		w.write(name, "x")
	}
	w.must(os.Chmod(w.path("secret"), 0))
	w.wantPaths(w.store.Unsaved(t.Context(), []string{w.root}), "secret")
	changes := w.command("1", func() {
		w.must(os.Chmod(w.path("closed"), 0))
		w.must(os.Chmod(w.path("listed"), 0o444))
		w.remove("secret")
	})
	w.wantChanged(changes, "closed", "listed", "secret")
	w.wantSkipped(w.rewind("r", "1"), "secret", whyNotSaved)
	w.wantSaved("closed/a", "listed/a")
}

func TestWholeWorkspaceRemoved(t *testing.T) {
	w := newWorld(t)
	w.write("d/a", "x")
	w.command("1", func() { w.remove(".") })
	w.wantSkipped(w.rewind("r", "1"))
	w.wantFile("d/a", "x")
}

func TestDamagedCopyIsNotRestored(t *testing.T) {
	w := newWorld(t)
	w.write("a", "the original")
	w.write("b", "sound")
	w.command("1", func() { w.write("a", "new"); w.write("b", "new") })
	packs, _ := filepath.Glob(filepath.Join(w.store.objects.dir, "*"))
	data, err := os.ReadFile(packs[0])
	w.must(err)
	w.must(os.WriteFile(packs[0], []byte(strings.Replace(string(data), "original", "0riginal", 1)), 0o600))
	if err := w.journal.Apply(t.Context(), w.plan("1"), "r"); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
	w.wantFile("a", "new")
	w.wantFile("b", "sound")
}
