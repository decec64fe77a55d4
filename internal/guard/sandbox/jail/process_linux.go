package jail

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// self names this program even after its file was replaced.
func self() string { return "/proc/self/exe" }

// Executable is a path by which the user's other processes can run this
// program, whatever has become of its file.
func Executable() string { return fmt.Sprintf("/proc/%d/exe", os.Getpid()) }

// isolated reports that this helper is the first process of its own namespaces.
func isolated() bool { return os.Getpid() == 1 }

// becomeWorker makes this process inherit orphans, and closes its memory to them.
func becomeWorker() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if isolated() {
		return mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func killChildren() {
	if isolated() {
		_ = unix.Kill(-1, unix.SIGKILL)
		return
	}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(data)) {
			if pid, err := strconv.Atoi(field); err == nil {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}
}

// listeningPorts lists the TCP ports that this worker's processes listen on.
func listeningPorts() []uint16 {
	ours := map[string]bool{}
	fds, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, fd := range fds {
		target, _ := os.Readlink(fd)
		ours[target] = true
	}
	var ports []uint16
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			const address, state, inode, listening = 1, 3, 9, "0A"
			f := strings.Fields(line)
			if len(f) > inode && f[state] == listening && ours["socket:["+f[inode]+"]"] {
				_, hex, _ := strings.Cut(f[address], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				ports = append(ports, uint16(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// HostSockets lists the paths of the Unix sockets bound on this machine.
func HostSockets() []string {
	data, _ := os.ReadFile("/proc/net/unix")
	var paths []string
	for line := range strings.Lines(string(data)) {
		if _, path, ok := strings.Cut(line, " /"); ok {
			paths = append(paths, "/"+strings.TrimSuffix(path, "\n"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
