package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/guard/snapshot"
)

// Copy writes a snapshot of the workspace's main folder to a new temporary
// folder, which the caller removes. Files that commands may not read are left
// out, and installed dependencies, which no snapshot holds, are linked.
func (g *Guard) Copy(ctx context.Context, tree snapshot.Tree) (dir string, err error) {
	if dir, err = os.MkdirTemp("", "godspeed-start-"); err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return dir, err
	}
	top := g.workspace[0]
	hidden, opened := g.hidden(), g.Policy.Openings().Read
	readable := func(path string) bool { return within(opened, path) || !within(hidden, path) && g.MayRead(path) }
	if err := g.Snapshots.Checkout(ctx, tree, dir, readable); err != nil {
		return dir, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return dir, err
	}
	defer root.Close()
	for path, state := range tree.Paths() {
		if state.Kind != snapshot.Folder || state.Saved || !files.Within(top, path) || !installed(filepath.Base(path)) {
			continue
		}
		name := strings.TrimLeft(path[len(top):], string(filepath.Separator))
		if err := errors.Join(root.RemoveAll(name), root.Symlink(path, name)); err != nil {
			return dir, err
		}
	}
	return dir, nil
}

// installed reports whether a folder that is not saved holds dependencies, rather than what a build made.
func installed(name string) bool {
	switch name {
	case "node_modules", "bower_components", ".venv", "venv", "env", "__pypackages__", "vendor", "deps":
		return true
	}
	return false
}

// pythonPath returns the variable, if one is needed, that makes Python import the
// project from a copy, although an editable install points to the workspace.
func (g *Guard) pythonPath(copied string) []string {
	top, getenv := g.workspace[0], g.cfg.Settings.Getenv
	given := filepath.SplitList(getenv("PYTHONPATH"))
	paths := slices.Clone(given)
	for _, venv := range []string{getenv("VIRTUAL_ENV"), filepath.Join(top, "*env"), filepath.Join(top, "*", "*env"), filepath.Join(g.dir, "*env")} {
		lists, _ := filepath.Glob(filepath.Join(venv, "lib", "python*", "site-packages", "*.pth"))
		for _, list := range lists {
			if info, err := os.Lstat(list); err == nil && info.Mode().IsRegular() && info.Size() < 1<<16 {
				data, _ := os.ReadFile(list)
				paths = append(paths, strings.Split(string(data), "\n")...)
			}
		}
	}
	var moved []string
	for _, path := range paths {
		if filepath.IsAbs(path) && files.Within(top, path) {
			moved = append(moved, copied+path[len(top):])
		}
	}
	if moved == nil {
		return nil
	}
	return []string{"PYTHONPATH=" + strings.Join(append(moved, given...), string(filepath.ListSeparator))}
}

// In makes the command run in a Copy of the workspace, to which it may write.
func (t *Ticket) In(dir string) { t.copy = dir }
