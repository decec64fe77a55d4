package fingerprint

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// statter looks at files as Git for Windows does: the time of creation stands
// in for that of the last change, and there are no inodes.
type statter struct{ root string }

// stat returns a file's stamp and its mode as git would store it, or 0 if it
// cannot tell.
func (s *statter) stat(name string) (stamp, uint32) {
	info, err := os.Lstat(filepath.Join(s.root, name))
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}, 0
	}
	at := func(t syscall.Filetime) uint64 {
		moment := time.Unix(0, t.Nanoseconds())
		return instant(moment.Unix(), int64(moment.Nanosecond()))
	}
	data := info.Sys().(*syscall.Win32FileAttributeData)
	return stamp{at(data.CreationTime), at(data.LastWriteTime), 0, uint32(info.Size())}, modeFile
}

func (s *statter) close() {}
