package snapshot

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/walk"
)

const maxUnsaved = 1000

// Unsaved returns the files at or below paths that a snapshot does not hold, up
// to 1,000 of them. A .git, or a folder that cannot be read, stands for all that
// is in it. Dependency folders and ignored build output are left out, as they
// can be made again. A link is not followed unless the path ends in a separator.
// If no snapshot can be taken, nothing counts as held.
func (s *Store) Unsaved(ctx context.Context, paths []string) []string {
	tree, _ := s.Take(ctx)
	var lost []string
	for _, path := range paths {
		dir, name := filepath.Split(path)
		if resolved, err := files.Resolve(s.roots[0], dir); err == nil {
			path = filepath.Join(resolved, name)
		}
		if s.inRemadeFolder(tree, path) {
			continue
		}
		_ = filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error {
			switch {
			case len(lost) >= maxUnsaved:
				return fs.SkipAll
			case gone(err):
			case err != nil || ctx.Err() != nil || d.IsDir() && d.Name() == ".git":
				lost = append(lost, path)
				if d != nil && d.IsDir() {
					return fs.SkipDir
				}
			case d.IsDir() && remade(tree, path):
				return fs.SkipDir
			case d.Type()&^fs.ModeSymlink == 0:
				if state := tree.State(path); !state.Saved && (!state.Ignored || !isCompiled(d.Name())) {
					lost = append(lost, path)
				}
			}
			return nil
		})
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

func (s *Store) inRemadeFolder(tree Tree, path string) bool {
	for dir := filepath.Dir(path); s.rootOf(dir) != "" && s.rootOf(dir) != dir; dir = filepath.Dir(dir) {
		if remade(tree, dir) {
			return true
		}
	}
	return false
}

// remade reports whether a tool can make this folder again.
func remade(tree Tree, dir string) bool {
	name := filepath.Base(dir)
	if !canBeRemade(name) {
		return false
	}
	state := tree.State(dir)
	return state.Ignored || state.Kind == Unknown && walk.Dependency(name)
}

// canBeRemade reports whether an ignored folder of this name holds dependencies
// or build output.
func canBeRemade(name string) bool {
	switch name {
	case "build", "_build", ".build", "dist", "target", "bin", "obj", "zig-out", "DerivedData",
		"vendor", "venv", "Pods", "coverage", "htmlcov":
		return true
	}
	return walk.Dependency(name) || strings.HasPrefix(name, "cmake-build-")
}

// isCompiled reports whether an ignored file of this name is a compiler's output.
func isCompiled(name string) bool {
	switch filepath.Ext(name) {
	case ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".rlib", ".test", ".tsbuildinfo":
		return true
	}
	return false
}

// ignores reports whether a scan would call path ignored.
func (s *Store) ignores(path string, isDir bool) bool {
	root := s.rootOf(path)
	if root == "" {
		return false
	}
	at := &scope{parent: &scope{}, path: root, repo: openRepository(files.Workspace(root), &s.indexes)}
	var e entry
	for _, name := range below(root, path) {
		next := join(at.path, name)
		if e = (entry{name: name}); next != path || isDir {
			e.Kind = Folder
		}
		at.judge(&e, true)
		at = &scope{parent: at, path: next, repo: at.repo, matched: e.matched}
		if _, _, _, err := anywhere.stat(join(next, ".git")); err == nil && !e.matched {
			at.repo = openRepository(next, &s.indexes)
		}
	}
	return e.Ignored
}
