package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"
)

const (
	maxFileSize    = 64 << 20
	maxIgnoredSize = 1 << 20
	maxNewBytes    = 4 << 30 // in one snapshot
	// manyObjects is the number of files from which it pays to learn what other
	// processes have stored, rather than risk storing some again.
	manyObjects = 200
	// openCost is what opening a file costs, in bytes that could be read instead.
	openCost = 8 << 10
)

// unreadFile is a file or link whose content a scan has left to save.
type unreadFile struct {
	path string
	*entry
}

// save stores what a scan found changed, and returns the cost of reading it.
func save(ctx context.Context, o *objects, top *folder) (cost int64, err error) {
	todo := withinLimits(unread(nil, "", top), maxNewBytes)
	var size int64
	for _, f := range todo {
		size += f.Size
	}
	if len(todo) >= manyObjects || size > maxFileSize/8 {
		if err := o.refresh(); err != nil {
			return 0, err
		}
	}
	if err = saveFiles(ctx, o, todo); err == nil {
		err = saveFolder(o, top, new(encoder))
	}
	return size + openCost*int64(len(todo)), cmp.Or(o.flush(), err)
}

func unread(todo []unreadFile, dir string, f *folder) []unreadFile {
	if f == nil || !f.unsaved {
		return todo
	}
	for i := range f.entries {
		if e := &f.entries[i]; e.unread {
			e.unread = false
			todo = append(todo, unreadFile{join(dir, e.name), e})
		} else if e.dir != nil && e.dir.unsaved {
			todo = unread(todo, join(dir, e.name), e.dir)
		}
	}
	return todo
}

// withinLimits returns the files to save, and marks the others as not saved.
// If there is more than budget, the largest are left out.
func withinLimits(todo []unreadFile, budget int64) []unreadFile {
	var total int64
	todo = slices.DeleteFunc(todo, func(f unreadFile) bool {
		if f.Size > maxFileSize || f.Ignored && f.Size > maxIgnoredSize {
			f.leaveOut()
			return true
		}
		total += f.Size
		return false
	})
	if total > budget {
		slices.SortStableFunc(todo, func(a, b unreadFile) int { return cmp.Compare(b.Size, a.Size) })
	}
	for ; total > budget; todo = todo[1:] {
		total -= todo[0].Size
		todo[0].leaveOut()
	}
	return todo
}

func (e *entry) leaveOut() { e.Saved, e.Hash = false, e.stamp.standIn() }

// standIn returns the hash of a file that is not read.
func (s stamp) standIn() Hash {
	var w encoder
	w.stamp(stamp{mtime: s.mtime, inode: s.inode, size: s.size})
	return sha256.Sum256(w)
}

func saveFiles(ctx context.Context, o *objects, todo []unreadFile) error {
	var next atomic.Int64
	work := func() error {
		var buf bytes.Buffer
		for i := next.Add(1) - 1; i < int64(len(todo)); i = next.Add(1) - 1 {
			if err := cmp.Or(ctx.Err(), todo[i].save(o, &buf)); err != nil {
				next.Store(int64(len(todo)))
				return err
			}
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(len(todo)/32, runtime.GOMAXPROCS(0), 8) {
		helpers.Go(work)
	}
	return cmp.Or(work(), helpers.Wait())
}

func (f unreadFile) save(o *objects, buf *bytes.Buffer) error {
	data, err := readContent(buf, f.path, f.Kind, f.Size, maxFileSize)
	switch {
	case errors.Is(err, errUnreadable):
		f.leaveOut()
		return nil
	case err != nil:
		return err
	}
	f.Hash, err = o.add(data, f.Hash)
	f.Size, f.Saved = int64(len(data)), true
	return err
}

var errUnreadable = errors.New("unreadable")

// readContent returns a link's target, or a file's bytes in buf. The error is
// errUnreadable if the file is forbidden, too large, or no longer of that kind.
func readContent(buf *bytes.Buffer, path string, kind Kind, size, limit int64) (data []byte, err error) {
	if kind == Link {
		var target string
		target, err = os.Readlink(path)
		data = []byte(target)
	} else {
		data, err = readFile(buf, path, size, limit)
	}
	if gone(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL) {
		return nil, errUnreadable
	}
	return data, err
}

func readFile(buf *bytes.Buffer, path string, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, errUnreadable
	}
	f, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, errUnreadable)
	}
	buf.Reset()
	buf.Grow(int(size) + bytes.MinRead)
	if n, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil || n > limit {
		return nil, cmp.Or(err, errUnreadable)
	}
	return buf.Bytes(), nil
}

func saveFolder(o *objects, f *folder, w *encoder) (err error) {
	if f == nil || !f.unsaved {
		return nil
	}
	for i := range f.entries {
		if err := saveFolder(o, f.entries[i].dir, w); err != nil {
			return err
		}
	}
	*w = (*w)[:0]
	for i := range f.entries {
		w.entry(&f.entries[i])
	}
	f.hash, err = o.add(*w, f.hash)
	f.unsaved = false
	f.recount()
	return err
}
