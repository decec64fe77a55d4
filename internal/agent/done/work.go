package done

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/proof"
	"godspeed/internal/store/transcript"
)

// work is the workspace at three moments.
type work struct {
	origin  snapshot.Tree // before the session first changed it
	start   snapshot.Tree // before the changes that have no verdict to stand on
	now     snapshot.Tree
	changed []snapshot.Change // the code that differs between start and now
	// brought holds the files that came with other commits since start, as by git pull.
	brought map[string]snapshot.State
}

// survey finds what has changed. If no turn wrote, it takes no snapshot unless forced.
func (c *Checker) survey(ctx context.Context, force bool) (w work, err error) {
	turns := c.Log.Turns
	open := len(turns)
	for open > 0 && !turns[open-1].Settled {
		open--
	}
	start, wrote, err := c.Guard.Journal.Start(labels(turns[open:])...)
	if err != nil || !wrote && !force {
		return w, err
	}
	if c.edited, err = c.Guard.Journal.Edited(labels(turns)...); err != nil {
		return w, err
	}
	if w.now, err = c.Guard.Snapshots.Take(ctx); err != nil {
		return w, err
	}
	if w.start = w.now; wrote {
		w.start, w.changed = start, c.code(start, w.now)
		if w.brought, err = c.Guard.Journal.Brought(labels(turns[open:])...); err != nil {
			return w, err
		}
	}
	if w.origin, wrote, err = c.Guard.Journal.Start(labels(turns)...); !wrote {
		w.origin = w.now
	}
	return w, err
}

func labels(turns []transcript.Turn) []string {
	var ids []string
	for _, turn := range turns {
		ids = append(ids, turn.ID)
	}
	return ids
}

// code returns the differences between two snapshots that a check could notice.
func (c *Checker) code(a, b snapshot.Tree) []snapshot.Change {
	return slices.DeleteFunc(c.Guard.Snapshots.Diff(a, b), func(change snapshot.Change) bool {
		name := c.name(change.Path)
		return !holdsBytes(change.Before) && !holdsBytes(change.After) ||
			change.Ignored() && !c.edited[change.Path] || toolchain.Docs(name) || strings.Contains(name, proof.LedgerFile)
	})
}

func holdsBytes(s snapshot.State) bool { return s.Kind == snapshot.File || s.Kind == snapshot.Link }

// name returns a path relative to the workspace's main folder.
func (c *Checker) name(path string) string {
	rel, err := filepath.Rel(c.Guard.Workspace()[0], path)
	if err != nil {
		return path
	}
	return filepath.ToSlash(rel)
}

func (c *Checker) names(changes []snapshot.Change) []string {
	var names []string
	for _, change := range changes {
		names = append(names, c.name(change.Path))
	}
	return names
}

// below returns the changed paths that lie in root, relative to it.
func below(root string, changes []snapshot.Change) (names []string) {
	for _, change := range changes {
		if rel, err := filepath.Rel(root, change.Path); err == nil && filepath.IsLocal(rel) {
			names = append(names, filepath.ToSlash(rel))
		}
	}
	return names
}

// holdsCode reports whether a snapshot has a folder with more in it than caches.
func holdsCode(tree snapshot.Tree, dir string) bool {
	for path, state := range tree.Paths() {
		if holdsBytes(state) && !state.Ignored && files.Within(dir, path) {
			return true
		}
	}
	return false
}
