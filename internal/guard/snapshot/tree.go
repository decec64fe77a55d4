package snapshot

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
)

// Tree is a snapshot of the roots. It never changes.
type Tree struct {
	top *folder // its entries are the roots, in order, named by absolute path
}

// folder lists a folder's entries, sorted by name. Once saved it never changes,
// so successive trees share the folders that stayed the same.
type folder struct {
	entries []entry
	hash    Hash
	count   int  // entries at any depth
	unsaved bool // made by the scan in progress; hash is still its predecessor's

	// For the stat cache only:
	repo    bool  // it holds a .git
	exclude stamp // that repository's info/exclude
}

type entry struct {
	name string
	State
	dir *folder // nil for a folder that cannot be read

	// For the stat cache only:
	stamp   stamp
	racy    bool // so new that it could change again under the same stamp
	matched bool // by an ignore rule, even if git tracks it
	unread  bool // Hash is still its predecessor's
}

// list returns f's entries; f may be nil.
func (f *folder) list() []entry {
	if f == nil {
		return nil
	}
	return f.entries
}

func (f *folder) find(name string) *entry {
	entries := f.list()
	i, ok := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return nil
	}
	return &entries[i]
}

// root returns the entry of a root in f, the top of a tree, or a blank one.
func (f *folder) root(path string) *entry {
	entries := f.list()
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == path }); i >= 0 {
		return &entries[i]
	}
	return &entry{name: path}
}

// walk yields everything below f, each folder before its entries.
func (f *folder) walk(dir string, yield func(string, State) bool) bool {
	for _, e := range f.list() {
		path := join(dir, e.name)
		if !yield(path, e.State) || !e.dir.walk(path, yield) {
			return false
		}
	}
	return true
}

// join is filepath.Join for a clean folder, which may be empty, and a name.
func join(dir, name string) string {
	if dir == "" || dir[len(dir)-1] == filepath.Separator {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

// below returns the names that lead from root to path, which is within it.
func below(root, path string) []string {
	return strings.FieldsFunc(path[len(root):], func(r rune) bool { return r == filepath.Separator })
}

// ID names the tree. Snapshots of the same roots have the same ID exactly when
// their paths and states are the same.
func (t Tree) ID() string {
	if t.top == nil {
		return ""
	}
	return t.top.hash.String()
}

// Paths yields the absolute path and state of everything below the roots.
func (t Tree) Paths() iter.Seq2[string, State] {
	return func(yield func(string, State) bool) {
		for _, root := range t.top.list() {
			if !root.dir.walk(root.name, yield) {
				return
			}
		}
	}
}

// State returns the state of a clean absolute path in the snapshot.
func (t Tree) State(path string) State { return t.entry(path).State }

func (t Tree) entry(path string) *entry {
	e := &entry{}
	for i, root := range t.top.list() {
		if files.Within(root.name, path) && len(root.name) > len(e.name) {
			e = &t.top.entries[i]
		}
	}
	if e.name == "" {
		return &entry{State: State{Kind: Unknown}}
	}
	for _, name := range below(e.name, path) {
		next := e.dir.find(name)
		if next == nil {
			return &entry{State: e.missing()}
		}
		e = next
	}
	return e
}

// missing returns the state of a name that e does not list.
func (e *entry) missing() State {
	if e.Kind == Unknown || e.Kind == Folder && !e.Saved {
		return State{Kind: Unknown, Ignored: e.matched || e.Ignored}
	}
	return State{}
}

// Tree returns the snapshot with this ID. Prune keeps those that a journal
// uses, and those that this Store took.
func (s *Store) Tree(id string) (tree Tree, err error) {
	var hash Hash
	if err := hash.UnmarshalText([]byte(id)); err != nil {
		return Tree{}, fmt.Errorf("read snapshot %q: %w", id, err)
	}
	err = s.locked(context.Background(), func() error {
		tree.top, err = s.objects.folder(hash, s.loaded)
		return err
	})
	return tree, err
}

// Diff lists the paths that differ between a and b, each folder before its
// entries. A folder is listed only if it came, went or changed its mode.
func (s *Store) Diff(a, b Tree) []Change {
	var changes []Change
	for _, root := range s.roots {
		changes = diff(changes, root, a.top.root(root), b.top.root(root))
	}
	return changes
}

func diff(changes []Change, path string, a, b *entry) []Change {
	if !a.same(b.State) {
		changes = append(changes, Change{path, a.State, b.State})
	}
	unreadable := a.Kind == Folder && a.dir == nil || b.Kind == Folder && b.dir == nil
	if unreadable || a.dir == b.dir || a.dir != nil && b.dir != nil && a.dir.hash == b.dir.hash {
		return changes
	}
	// A bulk folder goes on listing the names that it had, so one that it no
	// longer lists is gone. One that it did not list before may have been there.
	unlisted, gone := entry{State: a.missing()}, entry{}
	for as, bs := a.dir.list(), b.dir.list(); len(as)+len(bs) > 0; {
		x, y := &unlisted, &gone
		switch {
		case len(bs) == 0 || len(as) > 0 && as[0].name < bs[0].name:
			x, as = &as[0], as[1:]
		case len(as) == 0 || bs[0].name < as[0].name:
			y, bs = &bs[0], bs[1:]
		default:
			x, y, as, bs = &as[0], &bs[0], as[1:], bs[1:]
		}
		if x.dir != y.dir || !x.same(y.State) {
			changes = diff(changes, join(path, max(x.name, y.name)), x, y)
		}
	}
	return changes
}
