//go:build darwin || (linux && (amd64 || arm64))

package snapshot

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// readFlags open a file without following a link or waiting on a FIFO.
const readFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

// dirHandle is an open folder.
type dirHandle int

// anywhere is the handle that takes absolute paths as names.
const anywhere = dirHandle(unix.AT_FDCWD)

func (d dirHandle) open(name string) (dirHandle, error) {
	for {
		fd, err := unix.Openat(int(d), name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != unix.EINTR {
			return dirHandle(fd), err
		}
	}
}

func (d dirHandle) close() { _ = unix.Close(int(d)) }

// names lists the folder, once.
func (d dirHandle) names() (names []string, err error) {
	var buf [16 << 10]byte
	for {
		n, err := unix.ReadDirent(int(d), buf[:])
		if err == unix.EINTR {
			continue
		}
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

// stat describes name without following a link.
func (d dirHandle) stat(name string) (Kind, fs.FileMode, stamp, error) {
	var st unix.Stat_t
	err := d.fstatat(name, &st)
	for errors.Is(err, unix.EINTR) {
		err = d.fstatat(name, &st)
	}
	if err != nil {
		return Absent, 0, stamp{}, err
	}
	mode := fs.FileMode(st.Mode) & fs.ModePerm
	if st.Mode&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if st.Mode&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if st.Mode&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	kind := Special
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		kind = File
	case unix.S_IFDIR:
		kind = Folder
	case unix.S_IFLNK:
		kind, mode = Link, 0
	}
	return kind, mode, stamp{st.Mtim.Nano(), st.Ctim.Nano(), int64(st.Ino), st.Size}, nil
}
