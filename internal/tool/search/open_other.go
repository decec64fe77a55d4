//go:build !unix

package search

import (
	"io"
	"os"
)

// openFound opens a file that the walk found.
func openFound(path string) (io.ReadCloser, error) { return os.Open(path) }
