package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aymanbagabas/go-udiff"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/tool"
)

// Diff is a change to one file, for people to read. It holds no secret.
type Diff struct {
	Path    string `json:"path"`
	Unified string `json:"diff"`
}

// Diff compares two contents of the file at a resolved path.
func (g *Guard) Diff(path string, before, after []byte) Diff {
	name := g.Secrets.Redact(g.Show(path))
	old, now := g.Secrets.Redact(text.Decode(before)), g.Secrets.Redact(text.Decode(after))
	return Diff{Path: name, Unified: udiff.Unified("a/"+name, "b/"+name, old, now)}
}

func (g *Guard) diffs(edits []tool.Edit) []Diff {
	var diffs []Diff
	for _, e := range edits {
		diffs = append(diffs, g.Diff(e.Path, e.Before, e.After))
	}
	return diffs
}

// write makes edits, provided that every file is as it was when they were
// planned, and returns the names of those it changed.
func (g *Guard) write(ctx context.Context, turn string, edits []tool.Edit) (changed []string, err error) {
	if len(edits) == 0 {
		return nil, nil
	}
	if err := g.Journal.Mark(ctx, turn); err != nil {
		return nil, fmt.Errorf("nothing was written, because the workspace could not be saved first: %w", err)
	}
	for _, e := range edits {
		if err := g.unchanged(e); err != nil {
			return nil, err
		}
	}
	defer g.Sandbox.Permit()()
	for _, e := range edits {
		if err := g.Journal.Edit(turn, e.Path, e.Before, e.After, e.Creates); err != nil {
			return changed, fmt.Errorf("%s was not written, because its content could not be saved first: %w", g.Show(e.Path), err)
		}
		if err := files.ReplaceExact(e.Path, e.After, 0o666); err != nil {
			return changed, fmt.Errorf("%s was not written: %w", g.Show(e.Path), err)
		}
		changed = append(changed, g.Show(e.Path))
		g.rememberMoved(e)
		g.show(e.Path)
	}
	return changed, nil
}

func (g *Guard) unchanged(e tool.Edit) error {
	f, err := files.OpenExact(e.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if e.Creates {
			return nil
		}
	case err != nil:
		return err
	default:
		defer f.Close()
		now, err := io.ReadAll(io.LimitReader(f, int64(len(e.Before))+1))
		if err != nil || !e.Creates && bytes.Equal(now, e.Before) {
			return err
		}
	}
	return fmt.Errorf("%s changed while the edit waited, so nothing was written. Read it again", g.Show(e.Path))
}

// Restore carries out a rewind's plan for files. Its own changes get label.
func (g *Guard) Restore(ctx context.Context, plan *snapshot.Plan, label string) error {
	unlock, err := g.Snapshots.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	defer g.Sandbox.Permit()()
	return g.Journal.Apply(ctx, plan, label)
}
