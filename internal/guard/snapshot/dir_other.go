//go:build !darwin && !(linux && (amd64 || arm64))

package snapshot

import (
	"io/fs"
	"os"
)

const readFlags = os.O_RDONLY

// dirHandle is a folder's path.
type dirHandle string

// anywhere is the handle that takes absolute paths as names.
const anywhere = dirHandle("")

func (d dirHandle) open(name string) (dirHandle, error) {
	return dirHandle(join(string(d), name)), nil
}

func (dirHandle) close() {}

func (d dirHandle) names() ([]string, error) {
	f, err := os.Open(string(d))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

// stat describes name without following a link. Package os offers no change
// time here, so the modification time stands in for it.
func (d dirHandle) stat(name string) (Kind, fs.FileMode, stamp, error) {
	info, err := os.Lstat(join(string(d), name))
	if err != nil {
		return Absent, 0, stamp{}, err
	}
	kind, mode := Special, info.Mode()&(fs.ModePerm|fs.ModeSetuid|fs.ModeSetgid|fs.ModeSticky)
	switch info.Mode().Type() {
	case 0:
		kind = File
	case fs.ModeDir:
		kind = Folder
	case fs.ModeSymlink:
		kind, mode = Link, 0
	}
	mtime := info.ModTime().UnixNano()
	return kind, mode, stamp{mtime: mtime, ctime: mtime, size: info.Size()}, nil
}

func stampsFolders(string) bool { return false }
