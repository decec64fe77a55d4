package ollama

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps Ctrl+C and the closing of the terminal from the server.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
