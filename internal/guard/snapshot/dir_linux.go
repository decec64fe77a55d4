//go:build amd64 || arm64

package snapshot

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// fstatat is unix.Fstatat without its copy of name on the heap.
func (d dirHandle) fstatat(name string, st *unix.Stat_t) error {
	var buf [128]byte
	if len(name) >= len(buf) {
		return unix.Fstatat(int(d), name, st, unix.AT_SYMLINK_NOFOLLOW)
	}
	copy(buf[:], name)
	_, _, errno := unix.Syscall6(unix.SYS_NEWFSTATAT, uintptr(d), uintptr(unsafe.Pointer(&buf)), uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// stampsFolders reports whether the file system at path is known to change a
// folder's times whenever its list of names changes.
func stampsFolders(path string) bool {
	const zfsMagic = 0x2fc12fc1
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil {
		return false
	}
	switch fs.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}
