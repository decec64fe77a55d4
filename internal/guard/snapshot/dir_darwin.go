package snapshot

import "golang.org/x/sys/unix"

func (d dirHandle) fstatat(name string, st *unix.Stat_t) error {
	return unix.Fstatat(int(d), name, st, unix.AT_SYMLINK_NOFOLLOW)
}

// stampsFolders reports whether the file system at path is known to change a
// folder's times whenever its list of names changes.
func stampsFolders(path string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(path, &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
