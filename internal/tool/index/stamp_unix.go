//go:build unix

package index

import "golang.org/x/sys/unix"

// changeOf goes by the change time, which tar and rsync cannot set back.
func changeOf(path string) (nanos, size int64, err error) {
	var st unix.Stat_t
	err = unix.Lstat(path, &st)
	return st.Ctim.Nano(), st.Size, err
}
