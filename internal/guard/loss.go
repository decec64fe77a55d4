package guard

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/repo"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/snapshot"
)

const (
	gitTimeout = 30 * time.Second
	// maxOwn is the longest list of losses that is searched for the turn's own work. A longer one may be cut short.
	maxOwn = 500
)

// atRisk names the files that a discarding command would really lose.
func (g *Guard) atRisk(loss policy.Loss) []string {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	var lost []string
	if loss.Kind == policy.Unsaved {
		lost = g.Snapshots.Unsaved(ctx, loss.Paths)
	} else {
		for _, path := range loss.Paths {
			lost = append(lost, g.dirty(ctx, loss.Kind, path)...)
		}
	}
	switch {
	case len(lost) == 0 || len(lost) > maxOwn || loss.Turn == "":
		return lost
	case loss.Kind == policy.Unsaved:
		return g.withoutMade(ctx, loss.Turn, lost)
	}
	return g.withoutOwnEdits(ctx, loss, lost)
}

// withoutMade leaves out the files that the turn has made, and that still are as it left them.
func (g *Guard) withoutMade(ctx context.Context, turn string, lost []string) []string {
	changes, err1 := g.Journal.Changes(turn)
	now, err2 := g.Snapshots.Take(ctx)
	if err1 != nil || err2 != nil {
		return lost
	}
	return slices.DeleteFunc(lost, func(path string) bool {
		return slices.ContainsFunc(changes, func(c snapshot.Change) bool {
			return c.Path == path && c.Before.Kind == snapshot.Absent && c.After.Kind == snapshot.File && c.After == now.State(path)
		})
	})
}

// withoutOwnEdits leaves out the files in which git would discard nothing but
// the turn's own work, and so do what a rewind would.
func (g *Guard) withoutOwnEdits(ctx context.Context, loss policy.Loss, lost []string) []string {
	plan, err := g.Journal.Plan(ctx, loss.Turn)
	if err != nil {
		return lost
	}
	return slices.DeleteFunc(lost, func(path string) bool {
		i := slices.IndexFunc(plan.Restore, func(c snapshot.Change) bool { return c.Path == path })
		if i < 0 || slices.ContainsFunc(plan.Skipped, func(s snapshot.Skip) bool { return files.Within(path, s.Path) }) {
			return false
		}
		start := plan.Restore[i].After
		if loss.Kind == policy.Uncommitted {
			return g.committed(ctx, path, start)
		}
		return start.Kind == snapshot.Absent && plan.Restore[i].Before.Saved
	})
}

// committed reports whether both HEAD and the index hold a file as it was in state.
func (g *Guard) committed(ctx context.Context, path string, state snapshot.State) bool {
	top := files.Workspace(path)
	content, err1 := g.Snapshots.Content(state)
	git, err2 := repo.Open(ctx, top, g.cfg.Settings.Environ)
	name, err3 := filepath.Rel(top, path)
	return errors.Join(err1, err2, err3) == nil && !slices.ContainsFunc([]string{"HEAD:", ":0:"}, func(where string) bool {
		blob, err := git.Run(ctx, nil, "cat-file", "blob", where+filepath.ToSlash(name))
		return err != nil || blob != string(content)
	})
}

// dirty returns the files of one kind that git lists at or below path. If git
// cannot tell, all of path is at risk.
func (g *Guard) dirty(ctx context.Context, kind policy.LossKind, path string) []string {
	top := files.Workspace(path)
	args := []string{"--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"}
	switch kind {
	case policy.Uncommitted:
		args = append(args, "--untracked-files=no")
	case policy.Ignored:
		args = append(args, "--untracked-files=normal", "--ignored")
	default:
		args = append(args, "--untracked-files=normal")
	}
	git, err := repo.Open(ctx, top, g.cfg.Settings.Environ)
	if err != nil {
		return []string{path}
	}
	status, err := git.Run(ctx, nil, append(args, "--", path)...)
	if err != nil {
		return []string{path}
	}
	var lost []string
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) < 4 {
			continue
		}
		code, name := entry[:2], entry[3:]
		if kind == policy.Uncommitted && code != " D" || kind == policy.Untracked && code == "??" || kind == policy.Ignored && code == "!!" {
			lost = append(lost, filepath.Join(top, name))
		}
	}
	return lost
}
