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
	"godspeed/internal/base/repo"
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

func (s *Session) repository(ctx context.Context) (*repo.Repo, error) {
	return repo.Open(ctx, s.guard.Workspace()[0], s.opts.Settings.Environ)
}

// Changes compares the work tree with the last commit: staged, unstaged and
// untracked files alike. It may be called at any time.
func (s *Session) Changes(ctx context.Context) (Changes, error) {
	git, err := s.repository(ctx)
	if err != nil {
		return Changes{}, err
	}
	dirty, err := git.Status(ctx)
	if err != nil {
		return Changes{}, err
	}
	// A folder that nobody thought to ignore must not crowd out the tracked files.
	var tracked, untracked []repo.File
	for _, f := range dirty {
		if f.Untracked() {
			untracked = append(untracked, f)
		} else {
			tracked = append(tracked, f)
		}
	}
	shown := append(tracked, untracked...)[:min(len(dirty), maxDiffFiles)]
	committed, err := git.Committed(ctx, shown, maxDiffBytes)
	if err != nil {
		return Changes{}, err
	}
	s.guard.Learn()
	var c Changes
	for _, f := range shown {
		if diff, err := s.diff(f, committed); err != nil {
			c.Unshown = append(c.Unshown, s.guard.Secrets.Redact(fmt.Sprintf("%s: %v", s.guard.Show(f.Path), err)))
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
func (s *Session) diff(f repo.File, committed map[string][]byte) (guard.Diff, error) {
	switch {
	case !s.guard.MayRead(f.Path):
		return guard.Diff{}, errors.New("protected")
	case f.Mode == repo.ModeSubmodule || f.HeadMode == repo.ModeSubmodule || strings.HasSuffix(f.Name, "/"):
		return guard.Diff{}, errors.New("another repository")
	}
	before, held := committed[f.Head]
	after, err := readStored(f)
	switch {
	case err != nil:
		return guard.Diff{}, err
	case len(after) > maxDiffBytes || !held && f.HeadMode != repo.ModeAbsent:
		return guard.Diff{}, errors.New("too large")
	case strings.Contains(text.Decode(before), "\x00") || strings.Contains(text.Decode(after), "\x00"):
		return guard.Diff{}, errors.New("binary")
	}
	diff := s.guard.Diff(f.Path, before, after)
	switch {
	case diff.Unified != "":
		return diff, nil
	case !bytes.Equal(before, after):
		return diff, errors.New("only its line endings or encoding changed")
	case f.Staged && f.HeadMode != repo.ModeAbsent && (f.Untracked() || f.Mode == f.HeadMode):
		return diff, errors.New("changed in the index only")
	case f.HeadMode == repo.ModeAbsent || f.Mode == repo.ModeAbsent:
		return diff, errors.New("empty")
	}
	return diff, errors.New("only its mode changed")
}

// readStored returns what git would store: of a link, its target. It stops past maxDiffBytes.
func readStored(f repo.File) ([]byte, error) {
	if f.Mode == repo.ModeAbsent {
		return nil, nil
	}
	if target, err := os.Readlink(f.Path); err == nil {
		return []byte(target), nil
	}
	file, err := files.OpenExact(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxDiffBytes+1))
}

// UndoCommit takes the last commit off its branch and leaves its changes
// staged. It returns the commit's short id and subject.
func (s *Session) UndoCommit(ctx context.Context) (id, subject string, err error) {
	git, err := s.repository(ctx)
	if err != nil {
		return "", "", err
	}
	if err := git.Settled(); err != nil {
		return "", "", err
	}
	last, err := git.Run(ctx, nil, "rev-list", "-1", "--ignore-missing", "--format=%H%n%h%n%P%n%s", "HEAD", "--")
	if err != nil {
		return "", "", err
	}
	lines := strings.Split(last, "\n")
	if len(lines) < 5 {
		return "", "", errors.New("there is no commit to undo")
	}
	commit, id, parents, subject := lines[1], lines[2], strings.Fields(lines[3]), s.guard.Secrets.Redact(lines[4])
	if err := undoable(ctx, git, id, parents); err != nil {
		return "", "", err
	}
	if err := s.guard.Record(audit.Note{Event: "undo", Text: "commit " + commit}); err != nil {
		return "", "", err
	}
	move := []string{"-d", "HEAD", commit}
	if len(parents) == 1 {
		move = []string{"HEAD", parents[0], commit}
	}
	_, err = git.Run(ctx, nil, append([]string{"update-ref", "-m", "godspeed: undo " + id}, move...)...)
	return id, subject, err
}

// undoable says why the last commit must stay, if it must.
func undoable(ctx context.Context, r *repo.Repo, id string, parents []string) error {
	remote, err := r.Run(ctx, nil, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--contains", id, "refs/remotes")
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
	state, err := r.Run(ctx, nil, "rev-parse", "--is-shallow-repository", "--symbolic-full-name", "HEAD")
	if err == nil && !strings.HasPrefix(state, "false\nrefs/") {
		err = fmt.Errorf("%s has no parent here to go back to, as the clone is shallow or no branch is checked out", id)
	}
	return err
}
