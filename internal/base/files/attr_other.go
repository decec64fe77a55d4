//go:build !linux && !darwin

package files

import (
	"io/fs"
	"os"
)

func keepAttributes(*os.File, string, fs.FileInfo) {}
