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
	undo, err := repo.PlanUndo(func(args ...string) (string, error) { return git.Run(ctx, nil, args...) })
	if err != nil {
		return "", "", err
	}
	if err := s.guard.Record(audit.Note{Event: "undo", Text: "commit " + undo.Commit}); err != nil {
		return "", "", err
	}
	_, err = git.Run(ctx, nil, undo.Args...)
	return undo.ID, s.guard.Secrets.Redact(undo.Subject), err
}
