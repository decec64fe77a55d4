package secret

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// A watcher tells which folders have changed. The kernel queues an event before
// the call that caused it returns, so the answer is never late.
type watcher struct {
	fd      int
	folders map[int32][]*folder
	cleanup runtime.Cleanup
	buf     [16 << 10]byte
}

// newWatcher returns nil if the system has none to spare.
func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	w := &watcher{fd: fd, folders: map[int32][]*folder{}}
	w.cleanup = runtime.AddCleanup(w, func(fd int) { _ = unix.Close(fd) }, fd)
	return w
}

// add watches d, and reports whether every change to it will be seen. That is
// not so on a file system that another machine can write to.
func (w *watcher) add(d *folder) bool {
	var fs unix.Statfs_t
	if err := unix.Statfs(d.path, &fs); err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	const zfs = 0x2fc12fc1
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
	default:
		return false
	}
	wd, err := unix.InotifyAddWatch(w.fd, d.path, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_MOVE_SELF|unix.IN_ATTRIB|unix.IN_ONLYDIR)
	if err != nil {
		// The parent's watch sees a folder appear or become readable.
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES)
	}
	others := slices.DeleteFunc(w.folders[int32(wd)], func(o *folder) bool { return o.path == d.path })
	w.folders[int32(wd)] = append(others, d)
	return true
}

// changed returns the folders in which files came or went. It reports false if
// more has happened: folders came or went, or events were lost.
func (w *watcher) changed() (dirty []*folder, complete bool) {
	complete = true
	seen := map[int32]bool{}
	for {
		n, err := unix.Read(w.fd, w.buf[:])
		if err != nil {
			return dirty, complete && errors.Is(err, unix.EAGAIN)
		}
		for events := w.buf[:n]; len(events) > 0; {
			wd, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			events = events[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:]):]
			switch {
			case mask&unix.IN_IGNORED != 0:
				delete(w.folders, wd)
				complete = false
			case mask&(unix.IN_ISDIR|unix.IN_Q_OVERFLOW|unix.IN_MOVE_SELF) != 0:
				complete = false
			case mask&unix.IN_ATTRIB == 0 && !seen[wd]:
				seen[wd] = true
				dirty = append(dirty, w.folders[wd]...)
			}
		}
	}
}

func (w *watcher) close() {
	w.cleanup.Stop()
	_ = unix.Close(w.fd)
}
