//go:build !unix

package index

import "os"

func changeOf(path string) (nanos, size int64, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, 0, err
	}
	return info.ModTime().UnixNano(), info.Size(), nil
}
