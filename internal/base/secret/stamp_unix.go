//go:build unix

package secret

import "golang.org/x/sys/unix"

// stat goes by the change time, which tar and rsync cannot set back.
func stat(path string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	mode := st.Mode & unix.S_IFMT
	return stamp{changed: st.Ctim.Nano(), size: st.Size, inode: st.Ino, dir: mode == unix.S_IFDIR, regular: mode == unix.S_IFREG}, err
}
