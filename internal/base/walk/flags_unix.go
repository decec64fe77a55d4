//go:build unix

package walk

import "syscall"

// With O_NONBLOCK already set, package os saves four system calls on each open.
const folderFlags = syscall.O_RDONLY | syscall.O_DIRECTORY | syscall.O_NONBLOCK
