package guard

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/repo"
	"godspeed/internal/guard/policy"
)

const lossTimeout = 30 * time.Second

// atRisk names the files that a discarding command would really lose.
func (g *Guard) atRisk(loss policy.Loss) []string {
	ctx, cancel := context.WithTimeout(context.Background(), lossTimeout)
	defer cancel()
	var lost []string
	if loss.Kind == policy.Unsaved {
		lost = g.Snapshots.Unsaved(ctx, loss.Paths)
	} else {
		for _, path := range loss.Paths {
			lost = append(lost, g.dirty(ctx, loss.Kind, path)...)
		}
	}
	return lost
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
