package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/guard"
	"godspeed/internal/guard/audit"
)

const (
	maxDiffFiles = 200
	maxDiffBytes = 1 << 20 // of one side of one file
)

// Changes is how the work tree differs from the last commit. It holds no secret.
type Changes struct {
	Diffs []guard.Diff
	// Unshown names the changed files that have no diff, each with the reason.
	Unshown []string
}

// Changes compares the work tree with the last commit: staged, unstaged and
// untracked files alike. It may be called at any time.
func (s *Session) Changes(ctx context.Context) (Changes, error) {
	repo, err := s.repository(ctx)
	if err != nil {
		return Changes{}, err
	}
	dirty, err := repo.status(ctx)
	if err != nil {
		return Changes{}, err
	}
	// A folder that nobody thought to ignore must not crowd out the tracked files.
	var tracked, untracked []dirtyFile
	for _, f := range dirty {
		if f.untracked() {
			untracked = append(untracked, f)
		} else {
			tracked = append(tracked, f)
		}
	}
	shown := append(tracked, untracked...)[:min(len(dirty), maxDiffFiles)]
	committed, err := repo.committed(ctx, shown, maxDiffBytes)
	if err != nil {
		return Changes{}, err
	}
	s.guard.Learn()
	var c Changes
	for _, f := range shown {
		if diff, err := s.diff(f, committed); err != nil {
			c.Unshown = append(c.Unshown, s.guard.Secrets.Redact(fmt.Sprintf("%s: %v", s.guard.Show(f.path), err)))
		} else {
			c.Diffs = append(c.Diffs, diff)
		}
	}
	if more := len(dirty) - len(shown); more > 0 {
		c.Unshown = append(c.Unshown, "and "+text.Count(more, "more file"))
	}
	return c, ctx.Err()
}

// diff compares a file with what was committed, or says why that cannot be shown.
func (s *Session) diff(f dirtyFile, committed map[string][]byte) (guard.Diff, error) {
	switch {
	case !s.guard.MayRead(f.path):
		return guard.Diff{}, errors.New("protected")
	case f.mode == modeSubmodule || f.headMode == modeSubmodule || strings.HasSuffix(f.name, "/"):
		return guard.Diff{}, errors.New("another repository")
	}
	before, held := committed[f.head]
	after, err := f.read()
	switch {
	case err != nil:
		return guard.Diff{}, err
	case len(after) > maxDiffBytes || !held && f.headMode != modeAbsent:
		return guard.Diff{}, errors.New("too large")
	case strings.Contains(text.Decode(before), "\x00") || strings.Contains(text.Decode(after), "\x00"):
		return guard.Diff{}, errors.New("binary")
	}
	diff := s.guard.Diff(f.path, before, after)
	switch {
	case diff.Unified != "":
		return diff, nil
	case !bytes.Equal(before, after):
		return diff, errors.New("only its line endings or encoding changed")
	case f.staged && f.headMode != modeAbsent && (f.untracked() || f.mode == f.headMode):
		return diff, errors.New("changed in the index only")
	case f.headMode == modeAbsent || f.mode == modeAbsent:
		return diff, errors.New("empty")
	}
	return diff, errors.New("only its mode changed")
}

// read returns what git would store: of a link, its target. It stops past maxDiffBytes.
func (f dirtyFile) read() ([]byte, error) {
	if f.mode == modeAbsent {
		return nil, nil
	}
	if target, err := os.Readlink(f.path); err == nil {
		return []byte(target), nil
	}
	file, err := files.OpenExact(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxDiffBytes+1))
}

// UndoCommit takes the last commit off its branch and leaves its changes
// staged. It returns the commit's short id and subject.
func (s *Session) UndoCommit(ctx context.Context) (id, subject string, err error) {
	repo, err := s.repository(ctx)
	if err != nil {
		return "", "", err
	}
	if err := repo.settled(); err != nil {
		return "", "", err
	}
	last, err := repo.git(ctx, nil, "rev-list", "-1", "--ignore-missing", "--format=%H%n%h%n%P%n%s", "HEAD", "--")
	if err != nil {
		return "", "", err
	}
	lines := strings.Split(last, "\n")
	if len(lines) < 5 {
		return "", "", errors.New("there is no commit to undo")
	}
	commit, id, parents, subject := lines[1], lines[2], strings.Fields(lines[3]), s.guard.Secrets.Redact(lines[4])
	if err := repo.undoable(ctx, id, parents); err != nil {
		return "", "", err
	}
	if err := s.guard.Record(audit.Note{Event: "undo", Text: "commit " + commit}); err != nil {
		return "", "", err
	}
	move := []string{"-d", "HEAD", commit}
	if len(parents) == 1 {
		move = []string{"HEAD", parents[0], commit}
	}
	_, err = repo.git(ctx, nil, append([]string{"update-ref", "-m", "godspeed: undo " + id}, move...)...)
	return id, subject, err
}

// undoable says why the last commit must stay, if it must.
func (r *repository) undoable(ctx context.Context, id string, parents []string) error {
	remote, err := r.git(ctx, nil, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--contains", id, "refs/remotes")
	switch {
	case err != nil:
		return err
	case remote != "":
		return fmt.Errorf("%s is already pushed (%s has it), so it stays; `git revert %[1]s` undoes it with a new commit", id, strings.TrimSpace(remote))
	case len(parents) > 1:
		return fmt.Errorf("%s is a merge, and a soft reset would stage the other branch's work as your own; `git reset --merge HEAD~1` takes the merge back", id)
	case len(parents) == 1:
		return nil
	}
	// In a shallow clone, the oldest commit only looks like the first.
	state, err := r.git(ctx, nil, "rev-parse", "--is-shallow-repository", "--symbolic-full-name", "HEAD")
	if err == nil && !strings.HasPrefix(state, "false\nrefs/") {
		err = fmt.Errorf("%s has no parent here to go back to, as the clone is shallow or no branch is checked out", id)
	}
	return err
}
