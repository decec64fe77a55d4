package tamper

import (
	"crypto/sha256"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
)

// judge returns what path should hold, now that was has become is.
func (w *Watch) judge(path string, r role, was, is content) content {
	switch {
	case is.links > max(was.links, 1):
		// Through its other name, a later command could write to it unseen.
		was.links = 1
		return was
	case was.links > is.links && was.data == is.data && was.mode == is.mode:
		return is
	case r == guarded && w.fromHistory(path, was, is):
		return is
	case r == guarded:
		return was
	case is.mode.IsDir() && (r == folder || r == gitFile || r == hook && (!was.exists || was.mode.IsDir())):
		return is
	case !is.exists && (r == hook || r == common || r == config && filepath.Base(path) == "config"):
		return was
	case !is.exists:
		return is
	case !is.mode.IsRegular() || is.tooLarge:
		return was
	}
	return w.judgeText(path, r, was, is)
}

// judgeText judges the new text of a file in a git folder.
func (w *Watch) judgeText(path string, r role, was, is content) content {
	text, dir := strings.TrimRight(is.data, "\r\n"), filepath.Dir(path)
	harmless := false
	switch r {
	case config:
		return w.judgeConfig(path, was, is)
	case todo:
		is.data = withoutNewExec(was.data, is.data)
		return is
	case folder:
		harmless = !was.exists
	case strategy:
		harmless = builtInStrategy(text)
	case common:
		harmless = text == "../.." && filepath.Base(filepath.Dir(dir)) == "worktrees"
	case backLink:
		target, err := files.Resolve(dir, text)
		harmless = err == nil && filepath.Base(target) == ".git"
	case gitFile:
		harmless = w.watched(pointee(dir, is.data))
	}
	if harmless {
		return is
	}
	return was
}

func builtInStrategy(name string) bool {
	return slices.Contains([]string{"ort", "recursive", "resolve", "octopus", "ours", "subtree"}, name)
}

// watched reports whether dir is one of the git folders that watches look at.
func (w *Watch) watched(dir string) bool {
	s := snapshot{map[string]entry{}, func(string) bool { return true }}
	for mark := range w.t.known {
		if isDir(mark) {
			s.addGitDir(mark)
		}
	}
	for _, repo := range w.repos {
		s.addGitDir(repo.Common)
	}
	_, found := s.entries[dir]
	return found && read(filepath.Join(dir, "HEAD")).exists
}

// withoutNewExec drops the lines of a rebase's list that run a command, unless
// the old list had them.
func withoutNewExec(old, text string) string {
	var kept strings.Builder
	known := slices.Collect(strings.Lines(old))
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] != "exec" && words[0] != "x" || slices.Contains(known, line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// approval names one content of one guarded file.
type approval struct {
	path string
	kind fs.FileMode
	hash [sha256.Size]byte
}

func approvalOf(path string, c content) approval {
	return approval{path, c.mode.Type(), sha256.Sum256([]byte(c.data))}
}

// tips returns the commits that repo had when it was first asked, one a line.
func (t *Tracker) tips(repo Repo) []byte {
	if repo.state.tips == nil {
		out, _ := t.gitIn(repo, nil, "rev-parse", "--revs-only", "--all", "HEAD")
		repo.state.tips = append([]byte{}, out...)
	}
	return repo.state.tips
}

// fromHistory reports whether a guarded file changed as git switch would change
// it: to a state that the user's own commits or disk have held.
func (w *Watch) fromHistory(path string, was, is content) bool {
	repo, ok := Innermost(w.repos, path)
	if !ok || is.tooLarge {
		return false
	}
	if is.mode.IsDir() || !is.exists && was.mode.IsDir() {
		// A folder is judged by its files.
		return was.mode.IsDir() || was.exists == is.exists || len(list(path)) > 0 && !was.exists
	}
	name, _ := filepath.Rel(repo.Top, path)
	tips := w.t.tips(repo)
	found := func(revisions []byte, args ...string) bool {
		out, _ := w.t.gitIn(repo, revisions, slices.Concat([]string{"log", "-1", "--format=%H", "--stdin"}, args, []string{"--", name})...)
		return len(out) > 0
	}
	if !is.exists {
		inHead, _ := w.t.gitIn(repo, nil, "ls-tree", "HEAD", "--", name)
		old := []byte{}
		for tip := range strings.Lines(string(tips)) {
			old = append(old, "^"+tip...)
		}
		return len(inHead) == 0 && found([]byte{}, "--all") && !found(old, "--diff-filter=D", "--no-renames", "HEAD")
	}
	if w.t.approved[approvalOf(path, is)] {
		return true
	}
	id, err := w.t.gitIn(repo, []byte(is.data), "hash-object", "--stdin", "--path="+name)
	return err == nil && len(tips) > 0 && found(tips, "-m", "--full-history", "--find-object="+strings.TrimSpace(string(id)))
}
