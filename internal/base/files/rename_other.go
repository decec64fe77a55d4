//go:build !unix

package files

import (
	"os"
	"path/filepath"
)

func renameAt(source *os.File, from string, target *os.File, to string) error {
	return os.Rename(filepath.Join(source.Name(), from), filepath.Join(target.Name(), to))
}
