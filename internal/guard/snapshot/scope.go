package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"godspeed/internal/base/files"
	"godspeed/internal/base/walk"
)

// bulkEntries is the number of entries, at any depth, above which an ignored
// folder is bulk, and left out.
const bulkEntries = 500

// scope is a folder that is being scanned, with the rules that hold in it.
type scope struct {
	parent  *scope
	path    string // empty above a root
	dir     dirHandle
	repo    *repository
	stamped bool // a folder with the same stamp has the same names
	matched bool // it lies under an ignore rule, and so does all in it
	rejudge bool // the rules may have changed since the last scan

	once  sync.Once
	rules *walk.Ignore // read only if something has changed
}

func (at *scope) ignore() *walk.Ignore {
	at.once.Do(func() {
		if at.parent.path == "" {
			at.rules = walk.Ignores(at.path)
		} else {
			at.rules = at.parent.ignore().Enter(at.path)
		}
	})
	return at.rules
}

// judge decides whether e is ignored. It consults the rules only if asked to.
func (at *scope) judge(e *entry, consult bool) {
	switch {
	case at.matched:
		e.matched = true
	case consult:
		path, isDir := join(at.path, e.name), e.Kind == Folder
		e.matched = at.ignore().Match(path, isDir) || isDir && walk.Dependency(e.name) && !at.repo.tracksBelow(path)
	}
	e.Ignored = false
	if !e.matched {
		return
	}
	path := join(at.path, e.name)
	switch tracked := at.repo.tracks(path); {
	case e.Kind != Folder:
		e.Ignored = !tracked
	case tracked: // a submodule, which has rules of its own
		e.matched = false
	default:
		e.Ignored = !at.repo.tracksBelow(path)
	}
}

// watchRules notes a repository that starts at this folder, and any change to
// the rules that do. It returns the stamp of the repository's info/exclude.
func (sc *scan) watchRules(at *scope, entries []entry, repo bool, old *folder) (exclude stamp) {
	if at.matched {
		return exclude
	}
	if repo {
		at.repo = openRepository(at.path, &sc.store.indexes)
	} else if at.repo == nil {
		at.repo = openRepository(files.Workspace(at.path), &sc.store.indexes)
	}
	if repo {
		_, _, exclude, _ = anywhere.stat(filepath.Join(at.repo.common, "info", "exclude"))
		if sc.isRacy(exclude) {
			exclude.inode = ^sc.start // matches nothing later
		}
	}
	var st stamp
	if (&folder{entries: entries}).find(".gitignore") != nil {
		_, _, st, _ = at.dir.stat(".gitignore")
	}
	was := old.find(".gitignore")
	if was == nil {
		was = &entry{}
	}
	if old == nil || was.racy || was.stamp != st || old.repo != repo || old.exclude != exclude {
		at.rejudge = true
	}
	return exclude
}

// bulk reports whether this ignored folder is too big to save. If so, it also
// returns the names that are still worth saving: the files at the top of what
// is ignored, such as local/.env beside local/cache.
func (at *scope) bulk() (keep []string, bulk bool) {
	top := readSome(at.path, bulkEntries+1)
	count := len(top)
	for queue := subfolders(at.path, top); len(queue) > 0 && count <= bulkEntries; queue = queue[1:] {
		entries := readSome(queue[0], bulkEntries+1-count)
		count += len(entries)
		queue = append(queue, subfolders(queue[0], entries)...)
	}
	if count <= bulkEntries {
		return nil, false
	}
	if len(top) <= bulkEntries && !at.parent.matched && !canBeRemade(filepath.Base(at.path)) {
		for _, e := range slices.DeleteFunc(top, os.DirEntry.IsDir) {
			keep = append(keep, e.Name())
		}
	}
	return keep, true
}

// readSome lists about n entries of a folder at most. Errors are left for the
// scan itself to meet.
func readSome(dir string, n int) []os.DirEntry {
	f, err := os.OpenFile(dir, readFlags, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(n)
	return entries
}

func subfolders(dir string, entries []os.DirEntry) (paths []string) {
	for _, e := range entries {
		if e.IsDir() && e.Name() != ".git" {
			paths = append(paths, join(dir, e.Name()))
		}
	}
	return paths
}
