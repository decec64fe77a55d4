//go:build !linux

package files

import "os"

func openNoLinks(path string) (*os.File, error) { return openThenCheck(path) }
