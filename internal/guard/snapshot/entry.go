package snapshot

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"godspeed/internal/base/files"
)

// Remove records that the file at path is about to be removed. Like all records
// of what is about to happen, it has no effect if that does not.
func (j *Journal) Remove(label, path string) error {
	return j.foretell(label, []string{path}, nil, func(was Change) []Change { return []Change{was} })
}

// Chmod records that the file at path is about to get other permission bits.
func (j *Journal) Chmod(label, path string, mode fs.FileMode) error {
	return j.foretell(label, []string{path}, nil, func(c Change) []Change {
		c.After = c.Before
		c.After.Mode = mode
		return []Change{c}
	})
}

// Move records that from is about to be renamed to. entries holds from and all that is below it.
func (j *Journal) Move(label, from, to string, entries []string) error {
	return j.foretell(label, entries, newFolders(to), func(was Change) []Change {
		return []Change{was, {Path: to + was.Path[len(from):], After: was.Before}}
	})
}

// foretell saves paths, and records changes with those that expect derives from each path's present state.
func (j *Journal) foretell(label string, paths []string, changes []Change, expect func(was Change) []Change) error {
	return j.store.locked(context.Background(), func() error {
		for _, path := range paths {
			state, err := j.store.holdEntry(path)
			if err != nil {
				return err
			}
			changes = append(changes, expect(Change{Path: path, Before: state})...)
		}
		return j.append(record{Op: opWrite, Label: label}, changes)
	})
}

// holdEntry stores the file, link or folder at path, and returns its state.
func (s *Store) holdEntry(path string) (State, error) {
	switch kind, mode, _, _ := anywhere.stat(path); kind {
	case Folder:
		return State{Kind: Folder, Mode: mode, Saved: true}, nil
	case Link:
		target, err := os.Readlink(path)
		return s.hold(Link, mode, []byte(target)), err
	case File:
		f, err := files.OpenExact(path)
		if err != nil {
			return State{}, err
		}
		defer f.Close()
		data, err := io.ReadAll(f)
		return s.hold(File, mode, data), err
	}
	return State{}, fmt.Errorf("%s is gone, or is not a file, folder or link", path)
}

// newFolders returns the making of the folders that path lacks, the highest first.
func newFolders(path string) (changes []Change) {
	for _, dir := range slices.Backward(files.MissingFolders(path)) {
		changes = append(changes, Change{Path: dir, After: State{Kind: Folder, Mode: 0o755, Saved: true}})
	}
	return changes
}
