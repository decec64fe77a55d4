//go:build unix

package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameAt(source *os.File, from string, target *os.File, to string) error {
	return unix.Renameat(int(source.Fd()), from, int(target.Fd()), to)
}
