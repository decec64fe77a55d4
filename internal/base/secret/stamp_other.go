//go:build !unix

package secret

import "os"

func stat(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{changed: info.ModTime().UnixNano(), size: info.Size(), dir: info.IsDir(), regular: info.Mode().IsRegular()}, nil
}
