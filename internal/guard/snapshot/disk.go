package snapshot

import (
	"bytes"
	"crypto/sha256"
	"path/filepath"
	"slices"
)

// disk reads the present state of single paths.
type disk struct {
	store *Store
	// names holds the sorted listings of folders. Where letter case is ignored,
	// only they tell whether Foo was renamed foo. If nil, it is not checked.
	names map[string][]string
	buf   bytes.Buffer
}

func newDisk(s *Store) *disk { return &disk{store: s, names: map[string][]string{}} }

// read returns the state of path and its content, which the next call
// overwrites. It reads files up to the usual limit, or size if that is more.
func (d *disk) read(path string, size int64) (State, []byte) {
	state, st := d.stat(path)
	if state.Kind != File && state.Kind != Link {
		return state, nil
	}
	data, err := readContent(&d.buf, path, state.Kind, st.size, max(size, maxFileSize))
	if err != nil {
		state.Hash, state.Size = st.standIn(), st.size
		return state, nil
	}
	state.Hash, state.Size, state.Saved = sha256.Sum256(data), int64(len(data)), true
	return state, data
}

// stat returns the kind and mode of path. What lies beyond a link is absent.
func (d *disk) stat(path string) (State, stamp) {
	if parent := filepath.Dir(path); parent != path {
		switch above, _ := d.stat(parent); {
		case above.Kind == Unknown:
			return above, stamp{}
		case above.Kind != Folder:
			return State{}, stamp{}
		}
	}
	kind, mode, st, err := anywhere.stat(path)
	switch {
	case gone(err) || err == nil && !d.spelled(path):
		return State{}, stamp{}
	case err != nil:
		return State{Kind: Unknown}, stamp{}
	}
	return State{Kind: kind, Mode: mode, Saved: kind == Folder}, st
}

// spelled reports whether path's folder lists it under exactly that name.
func (d *disk) spelled(path string) bool {
	dir := filepath.Dir(path)
	if d.names == nil || dir == path || d.store.rootOf(dir) == "" {
		return true
	}
	names, ok := d.names[dir]
	if !ok {
		names, _ = listFolder(dir)
		d.names[dir] = names
	}
	_, found := slices.BinarySearch(names, filepath.Base(path))
	return found || names == nil
}

func listFolder(path string) ([]string, error) {
	dir, err := anywhere.open(path)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	names, err := dir.names()
	slices.Sort(names)
	return names, err
}
