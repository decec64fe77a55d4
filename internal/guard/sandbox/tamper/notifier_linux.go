package tamper

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// notifier reports the files created in watched folders. A nil one knows nothing.
type notifier struct {
	fd   int
	dirs map[int32]string
	// lossy means that a folder could not be watched.
	lossy  bool
	buffer []byte
}

func newNotifier() *notifier {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &notifier{fd: fd, dirs: map[int32]string{}, buffer: make([]byte, 16<<10)}
}

func (n *notifier) watch(dir string) {
	if n == nil || n.lossy {
		return
	}
	id, err := unix.InotifyAddWatch(n.fd, dir, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err == nil {
		n.dirs[int32(id)] = dir
	}
	n.lossy = errors.Is(err, unix.ENOSPC)
}

// drain returns the new folders, and the folders that may have become
// repositories, since the last call. It reports false if some may be missing.
func (n *notifier) drain() (created, changed []string, ok bool) {
	if n == nil || n.lossy {
		return nil, nil, false
	}
	for {
		size, err := unix.Read(n.fd, n.buffer)
		if err != nil {
			return created, changed, errors.Is(err, unix.EAGAIN)
		}
		for events := n.buffer[:size]; len(events) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			events = events[end:]
			if mask&unix.IN_Q_OVERFLOW != 0 {
				return nil, nil, false
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(n.dirs, id)
			}
			if telling(name) {
				changed = append(changed, n.dirs[id])
			}
			if mask&unix.IN_ISDIR != 0 && name != ".git" {
				created = append(created, filepath.Join(n.dirs[id], name))
			}
		}
	}
}

func (n *notifier) close() {
	if n != nil {
		// The kernel takes several milliseconds to let go of the watches.
		go unix.Close(n.fd)
	}
}
