package tamper

import (
	"slices"
	"strings"
)

// indexState remembers which masked files a repository tracks.
type indexState struct {
	stamp           stamp
	masked, tracked []string
	// users counts the running commands for which tracked are skipped.
	users int
}

// Skip makes git leave the tracked ones among masked, which are paths relative
// to the work tree, as the index has them, until done is called. Otherwise git
// would take each mask for a change, and stash and rebase would fail on it.
func (t *Tracker) Skip(repo Repo, masked []string) (done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ix := &repo.state.index
	if now := stampOf(repo.Dir + "/index"); ix.users == 0 && (now != ix.stamp || !slices.Equal(masked, ix.masked)) {
		ix.stamp, ix.masked, ix.tracked = now, masked, t.tracked(repo, masked, "H ")
	}
	if ix.users++; ix.users == 1 {
		t.flag(repo, "--skip-worktree", ix.tracked)
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		// A file that has left the index would fail the whole list.
		if ix.users--; ix.users == 0 && !t.flag(repo, "--no-skip-worktree", ix.tracked) {
			t.flag(repo, "--no-skip-worktree", t.tracked(repo, ix.tracked, "S "))
		}
	}
}

// tracked lists the files at or below paths that git ls-files marks with tag.
func (t *Tracker) tracked(repo Repo, paths []string, tag string) []string {
	out, _ := t.gitIn(repo, nil, append([]string{"ls-files", "-v", "-z", "--"}, paths...)...)
	var names []string
	for line := range strings.SplitSeq(string(out), "\x00") {
		if name, ok := strings.CutPrefix(line, tag); ok {
			names = append(names, name)
		}
	}
	return names
}

func (t *Tracker) flag(repo Repo, flag string, names []string) bool {
	if len(names) == 0 {
		return true
	}
	_, err := t.gitIn(repo, []byte(strings.Join(names, "\x00")+"\x00"), "update-index", flag, "-z", "--stdin")
	return err == nil
}
