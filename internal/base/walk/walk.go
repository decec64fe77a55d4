// Package walk lists a project's files under git's ignore rules, without
// running git and whether or not there is a repository.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"godspeed/internal/base/files"
)

// Dependency reports whether a folder of this name holds installed or built
// things. Names that can be a project's own source, such as build, dist,
// target, vendor and venv, are left to its ignore rules.
func Dependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store",
		".next", ".nuxt", ".svelte-kit", ".parcel-cache", ".turbo",
		".venv", "site-packages", "__pycache__", "__pypackages__", ".eggs", ".tox", ".nox",
		".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints",
		".gradle", ".terraform", ".dart_tool", ".stack-work", ".zig-cache":
		return true
	}
	return false
}

// Files calls visit, from several goroutines and in no order, for everything
// below root that is neither a folder nor ignored. It follows no links, and
// passes over .git, Dependency folders and folders that it cannot read. A root
// that is itself ignored is still walked, and a root that is a file is visited.
// An error from visit ends the walk; fs.SkipAll ends it without an error.
func Files(ctx context.Context, root string, visit func(path string, d fs.DirEntry) error) error {
	return Options{}.Files(ctx, root, visit)
}

// Options adjusts a walk.
type Options struct {
	// Project is the absolute folder whose rules reach down to a root within it
	// where no repository marks the top.
	Project string
	// Skip names more files and folders to leave out.
	Skip func(path string, isDir bool) bool
}

// Files is the function Files with these options.
func (o Options) Files(ctx context.Context, root string, visit func(path string, d fs.DirEntry) error) error {
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = o.walk(ctx, root, visit)
	} else {
		err = visit(root, fs.FileInfoToDirEntry(info))
	}
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

func (o Options) walk(ctx context.Context, root string, visit func(string, fs.DirEntry) error) error {
	entries, err := list(root)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	w := walker{group, o.Skip, visit}
	group.Go(func() error { return w.folder(ctx, root, entries, o.startingRules(root)) })
	return group.Wait()
}

// startingRules is Ignores, less the rules that would hide a root that the
// caller asked for by name.
func (o Options) startingRules(root string) *Ignore {
	top := files.Workspace(root)
	if o.Project != "" && files.Within(o.Project, top) && findRepository(top).gitDir == "" {
		top = o.Project
	}
	ig := atTop(top)
	for _, dir := range descent(top, root) {
		switch {
		case Dependency(filepath.Base(dir)): // these often hold a .gitignore of "*"
			return &Ignore{dir: root}
		case ig.Match(dir, true):
			ig = &Ignore{fold: ig.fold}
		}
		ig = ig.Enter(dir)
	}
	return ig
}

type walker struct {
	group *errgroup.Group
	skip  func(path string, isDir bool) bool
	visit func(path string, d fs.DirEntry) error
}

func (w walker) folder(ctx context.Context, dir string, entries []fs.DirEntry, ig *Ignore) error {
	prefix := withSeparator(dir)
	for _, d := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name, isDir := d.Name(), d.IsDir()
		path := prefix + name
		if name == ".git" || isDir && Dependency(name) || ig.Match(path, isDir) || w.skip != nil && w.skip(path, isDir) {
			continue
		}
		var err error
		if !isDir {
			err = w.visit(path, d)
		} else if enter := func() error { return w.enter(ctx, path, ig) }; !w.group.TryGo(enter) {
			err = enter()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w walker) enter(ctx context.Context, dir string, parent *Ignore) error {
	entries, _ := list(dir) // a folder that vanished or is closed to us is empty
	ig := parent.EnterListed(dir, func(name string) bool {
		return slices.ContainsFunc(entries, func(d fs.DirEntry) bool { return d.Name() == name })
	})
	return w.folder(ctx, dir, entries, ig)
}

// list is os.ReadDir without the sorting.
func list(dir string) ([]fs.DirEntry, error) {
	f, err := os.OpenFile(dir, folderFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadDir(-1)
}
