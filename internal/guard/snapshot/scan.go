package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	maxEntries = 1_000_000
	// worthAGoroutine is the number of entries from which a folder is scanned
	// beside its siblings.
	worthAGoroutine = 256
)

// stamp is the part of a file's status that changes whenever the file does.
// Programs can put mtime back, but not ctime.
type stamp struct{ mtime, ctime, inode, size int64 }

// scan compares the roots with an earlier tree, by status alone. It returns a
// tree that shares what stayed the same, and marks the rest for save.
type scan struct {
	ctx    context.Context
	store  *Store
	first  bool // of this process
	start  int64
	slots  chan struct{} // for goroutines
	listed atomic.Int64
}

func newScan(ctx context.Context, s *Store, first bool) *scan {
	return &scan{ctx: ctx, store: s, first: first, start: time.Now().UnixNano(), slots: make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
}

func (sc *scan) run(old *folder) (*folder, error) {
	entries := make([]entry, len(sc.store.roots))
	for i, root := range sc.store.roots {
		above := &scope{dir: anywhere, stamped: stampsFolders(root)}
		was := old.root(root)
		e, err := sc.look(above, was)
		if err == nil && e.Kind == Folder {
			e, err = sc.descend(above, e, was)
		}
		switch {
		case err != nil:
			return nil, err
		case e.dir == nil && e.Kind != Absent: // a root that is gone can be restored
			return nil, fmt.Errorf("%s is not a folder that can be read", root)
		}
		entries[i] = e
	}
	if old != nil && slices.Equal(entries, old.entries) {
		return old, nil
	}
	return successor(old, entries), nil
}

func successor(old *folder, entries []entry) *folder {
	f := &folder{entries: entries, unsaved: true}
	if old != nil {
		f.hash = old.hash
	}
	return f
}

// isRacy reports whether a file could change again without its stamp changing,
// because the clock that stamped it may not have moved on yet.
func (sc *scan) isRacy(st stamp) bool {
	tick := 25 * time.Millisecond
	if st.ctime%int64(time.Second) == 0 {
		tick = 2*time.Second + tick // FAT, HFS+ and the like
	}
	return st.ctime > sc.start-int64(tick)
}

// gone reports whether err says that a path no longer leads to what it did.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// look returns what has become of old, leaving a folder's entries to descend.
func (sc *scan) look(at *scope, old *entry) (entry, error) {
	kind, mode, st, err := at.dir.stat(old.name)
	if err != nil {
		if gone(err) {
			return entry{name: old.name}, nil
		}
		return entry{}, &fs.PathError{Op: "stat", Path: join(at.path, old.name), Err: err}
	}
	e := *old
	changed := old.racy || st != old.stamp || kind != old.Kind || mode != old.Mode
	if changed {
		e = entry{name: old.name, State: State{Kind: kind, Mode: mode}, stamp: st, racy: sc.isRacy(st), matched: old.matched}
	}
	// The user's global rules are not watched: a new process looks again at
	// whatever they might be keeping out.
	if at.path != "" {
		at.judge(&e, changed || at.rejudge || sc.first && !old.Saved)
	}
	if (kind == File || kind == Link) && (changed || !old.Saved && old.Ignored && !e.Ignored) {
		e.Size, e.unread = st.size, true
		if old.Saved {
			e.Hash = old.Hash
		}
	}
	return e, nil
}

// descend completes e, a folder in parent, with its entries.
func (sc *scan) descend(parent *scope, e entry, old *entry) (entry, error) {
	if err := sc.ctx.Err(); err != nil {
		return e, err
	}
	at := &scope{
		parent: parent, path: join(parent.path, e.name), repo: parent.repo, stamped: parent.stamped,
		matched: e.matched, rejudge: parent.rejudge || e.matched != old.matched,
	}
	if parent.path != "" && slices.Contains(sc.store.skip, at.path) {
		return entry{name: e.name}, nil
	}
	if sc.first && e.Ignored && old.dir != nil && old.dir.count > 2*bulkEntries {
		old = &entry{} // it has grown into bulk, or been ignored since
	}
	var err error
	if at.dir, err = parent.dir.open(e.name); err == nil {
		e.dir, e.Saved, err = sc.folder(at, e.stamp, old)
		at.dir.close()
	} else {
		err = &fs.PathError{Op: "open", Path: at.path, Err: err}
	}
	if gone(err) || errors.Is(err, fs.ErrPermission) {
		e.dir, e.Saved, err = nil, false, nil
	}
	return e, err
}

// folder scans the open folder at, and reports whether all its names are listed.
func (sc *scan) folder(at *scope, st stamp, old *entry) (f *folder, whole bool, err error) {
	entries, whole, repo := old.dir.list(), old.Saved, old.dir != nil && old.dir.repo
	if old.dir == nil || old.racy || st != old.stamp || !at.stamped || at.rejudge && !whole {
		var names []string
		if names, whole, err = sc.list(at, entries); err != nil {
			return nil, false, err
		}
		repo = slices.Contains(names, ".git")
		entries = merge(entries, slices.DeleteFunc(names, func(name string) bool { return name == ".git" }))
	}
	if !whole {
		entries = withNames(entries, at.repo.children(at.path))
	}
	exclude := sc.watchRules(at, entries, repo, old.dir)
	if entries, err = sc.entries(at, entries); err != nil {
		return nil, false, err
	}
	if was := old.dir; was != nil && was.repo == repo && was.exclude == exclude && sameEntries(was.entries, entries) {
		return was, whole, nil
	}
	f = successor(old.dir, entries)
	f.repo, f.exclude = repo, exclude
	return f, whole, nil
}

func sameEntries(a, b []entry) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// list returns the names to scan in a folder, and whether those are all.
func (sc *scan) list(at *scope, old []entry) (names []string, whole bool, err error) {
	if at.matched {
		if names, bulk := at.bulk(); bulk {
			for i := range old {
				names = append(names, old[i].name)
			}
			return names, false, nil
		}
	}
	if names, err = at.dir.names(); err != nil {
		return nil, false, &fs.PathError{Op: "list", Path: at.path, Err: err}
	}
	if sc.listed.Add(int64(len(names))) > maxEntries {
		return nil, false, fmt.Errorf("the workspace holds over %d files; start in the project's own folder, or list bulk folders in .gitignore", maxEntries)
	}
	return names, true, nil
}

// merge returns an entry for each name, sorted: the one in old, or a blank one.
func merge(old []entry, names []string) []entry {
	slices.Sort(names)
	names = slices.Compact(names)
	if slices.EqualFunc(old, names, func(e entry, name string) bool { return e.name == name }) {
		return old
	}
	entries := make([]entry, len(names))
	for i, name := range names {
		for len(old) > 0 && old[0].name < name {
			old = old[1:]
		}
		if entries[i].name = name; len(old) > 0 && old[0].name == name {
			entries[i] = old[0]
		}
	}
	return entries
}

// withNames adds to entries a blank one for each name that they lack.
func withNames(entries []entry, names []string) []entry {
	if len(names) == 0 {
		return entries
	}
	for i := range entries {
		names = append(names, entries[i].name)
	}
	return merge(entries, names)
}

// subscan is a folder being scanned by another goroutine.
type subscan struct {
	index int
	entry entry
	err   error
	done  sync.WaitGroup
}

// spawn scans e in a new goroutine, if that is worthwhile and one is free.
func (sc *scan) spawn(at *scope, index int, e entry, old *entry) *subscan {
	if old.dir != nil && old.dir.count < worthAGoroutine {
		return nil
	}
	select {
	case sc.slots <- struct{}{}:
	default:
		return nil
	}
	sub := &subscan{index: index, entry: e}
	sub.done.Go(func() {
		sub.entry, sub.err = sc.descend(at, sub.entry, old)
		<-sc.slots
	})
	return sub
}

// entries returns what has become of old; if nothing has, old itself.
func (sc *scan) entries(at *scope, old []entry) (_ []entry, err error) {
	var changed []entry
	set := func(i int, e *entry) {
		if *e != old[i] || e.Kind == Absent {
			if changed == nil {
				changed = slices.Clone(old)
			}
			changed[i] = *e
		}
	}
	var subs []*subscan
	for i := 0; i < len(old) && err == nil; i++ {
		var e entry
		if e, err = sc.look(at, &old[i]); e.Kind == Folder {
			if sub := sc.spawn(at, i, e, &old[i]); sub != nil {
				subs = append(subs, sub)
				continue
			}
			e, err = sc.descend(at, e, &old[i])
		}
		set(i, &e)
	}
	for _, sub := range subs {
		sub.done.Wait()
		set(sub.index, &sub.entry)
		if err == nil {
			err = sub.err
		}
	}
	if changed == nil {
		return old, err
	}
	return slices.DeleteFunc(changed, func(e entry) bool { return e.Kind == Absent }), err
}
