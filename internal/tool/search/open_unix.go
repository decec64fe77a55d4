//go:build unix

package search

import (
	"errors"
	"io"
	"syscall"
)

// descriptor is a bare open file. An os.File costs about as much to set up as a
// small file does to search.
type descriptor int

// openFound opens a file that the walk found. If it has since become a link or
// a pipe, the link is not followed and the pipe does not block.
func openFound(path string) (io.ReadCloser, error) {
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	})
	return descriptor(fd), err
}

func (fd descriptor) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return syscall.Read(int(fd), p) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (fd descriptor) Close() error { return syscall.Close(int(fd)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
