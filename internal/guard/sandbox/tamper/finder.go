package tamper

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFolders bounds one search, so that a huge workspace still starts promptly.
const maxFolders = 30_000

// finder knows where the workspace's repositories are. A mark is a .git file or
// folder, or a folder that git would take for a bare repository.
type finder struct {
	roots    []string
	marks    map[string]bool
	notifier *notifier
}

// find returns the marks as of now. Where the system reports new files, only
// the first call reads the whole workspace.
func (f *finder) find() []string {
	created, changed, ok := f.notifier.drain()
	if !ok {
		f.notifier.close()
		f.notifier = newNotifier()
		created = f.roots
	}
	f.search(slices.Clone(created))
	for _, dir := range changed {
		f.inspect(dir)
	}
	var marks []string
	for mark := range f.marks {
		if _, err := os.Lstat(mark); os.IsNotExist(err) {
			delete(f.marks, mark)
		} else {
			marks = append(marks, mark)
		}
	}
	slices.Sort(marks)
	return marks
}

// search inspects the folders in queue and those below them, shallow ones first.
func (f *finder) search(queue []string) {
	for i := 0; i < len(queue) && i < maxFolders; i++ {
		if info, err := os.Lstat(queue[i]); err == nil && info.IsDir() {
			f.notifier.watch(queue[i])
			queue = append(queue, f.inspect(queue[i])...)
		}
	}
}

// inspect records the marks in dir and returns the folders to search next.
func (f *finder) inspect(dir string) (folders []string) {
	d, err := os.Open(dir)
	if err != nil {
		// A folder that cannot be listed can still be entered.
		f.marks[filepath.Join(dir, ".git")] = true
		return nil
	}
	defer d.Close()
	entries, _ := d.ReadDir(-1)
	var head, store bool
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.EqualFold(name, ".git"):
			f.marks[filepath.Join(dir, ".git")] = true
			continue
		case strings.EqualFold(name, "HEAD"):
			head = true
		case telling(name):
			store = true
		}
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	if head && store {
		f.marks[dir] = true
	}
	return folders
}

// telling reports whether a file of this name can make its folder a repository.
func telling(name string) bool {
	return slices.ContainsFunc([]string{".git", "HEAD", "objects", "commondir"}, func(s string) bool {
		return strings.EqualFold(s, name)
	})
}
