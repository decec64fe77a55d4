//go:build unix

package fingerprint

import (
	"path"

	"golang.org/x/sys/unix"
)

// statter looks at files in the index's order. It keeps the folder of the last
// one open, which saves the system from walking each whole path.
type statter struct {
	root string
	dir  string
	fd   int
	open bool
}

// stat returns a file's stamp and its mode as git would store it, or 0 if it
// cannot tell.
func (s *statter) stat(name string) (stamp, uint32) {
	dir, base := path.Split(name)
	if !s.open || dir != s.dir {
		s.close()
		fd, err := unix.Open(s.root+"/"+dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return stamp{}, 0
		}
		s.dir, s.fd, s.open = dir, fd, true
	}
	var st unix.Stat_t
	if unix.Fstatat(s.fd, base, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return stamp{}, 0
	}
	mode := uint32(st.Mode) & modeType //nolint:unconvert // 16 bits on macOS
	if mode == unix.S_IFREG {
		mode = fileMode(st.Mode&0o100 != 0)
	}
	return stamp{instant(st.Ctim.Unix()), instant(st.Mtim.Unix()), uint32(st.Ino), uint32(st.Size)}, mode
}

func (s *statter) close() {
	if s.open {
		unix.Close(s.fd)
		s.open = false
	}
}
