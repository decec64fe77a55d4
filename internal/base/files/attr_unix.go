//go:build linux || darwin

package files

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepAttributes gives f the owner and extended attributes (access lists among
// them) of the file at path, as far as this user may set them.
func keepAttributes(f *os.File, path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
	buf := make([]byte, 64<<10)
	n, err := unix.Llistxattr(path, buf)
	if err != nil || n == 0 {
		return
	}
	for name := range strings.SplitSeq(string(buf[:n-1]), "\x00") {
		if n, err := unix.Lgetxattr(path, name, buf); err == nil {
			_ = unix.Fsetxattr(int(f.Fd()), name, buf[:n], 0)
		}
	}
}
