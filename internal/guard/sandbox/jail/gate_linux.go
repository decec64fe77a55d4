package jail

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	_     uint32
}

// serve answers the connect and listen calls of w's commands until none is
// left under the filter. It makes each call itself, on a copy of the socket and
// of the address, so that a command cannot swap either after the check.
func (g *Gate) serve(listener *os.File, w *Worker) {
	defer listener.Close()
	var answers sync.WaitGroup
	defer answers.Wait()
	for {
		poll := []unix.PollFd{{Fd: int32(listener.Fd()), Events: unix.POLLIN}}
		if _, err := unix.Poll(poll, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if poll[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != nil {
			continue
		}
		answers.Go(func() {
			r := response{id: n.id}
			if err := g.answer(&n, w); err != nil {
				errno, ok := errors.AsType[unix.Errno](err)
				if !ok {
					errno = unix.EPERM
				}
				r.errno = -int32(errno)
			}
			_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
		})
	}
}

func ioctl(f *os.File, request uintptr, arg unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, f.Fd(), request, uintptr(arg)); errno != 0 {
		return errno
	}
	return nil
}

func (g *Gate) answer(n *notification, w *Worker) error {
	socket, err := borrow(n.thread, int(int32(n.args[0])))
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if n.number == unix.SYS_LISTEN {
		return g.listen(n, socket, w)
	}
	size := int(uint32(n.args[2]))
	if size < 2 || size > unix.SizeofSockaddrAny {
		return unix.EINVAL
	}
	address := make([]byte, unix.SizeofSockaddrAny)
	local := unix.Iovec{Base: &address[0]}
	local.SetLen(size)
	if _, err := unix.ProcessVMReadv(int(n.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(n.args[1]), Len: size}}, 0); err != nil {
		return err
	}
	port := binary.BigEndian.Uint16(address[2:])
	switch binary.NativeEndian.Uint16(address) {
	case unix.AF_INET:
		ip := [4]byte(address[4:])
		return g.connectPort(socket, netip.AddrFrom4(ip), port, &unix.SockaddrInet4{Addr: ip, Port: int(port)})
	case unix.AF_INET6:
		ip := [16]byte(address[8:])
		return g.connectPort(socket, netip.AddrFrom16(ip).Unmap(), port, &unix.SockaddrInet6{Addr: ip, Port: int(port)})
	case unix.AF_UNIX:
		if address[2] == 0 {
			return g.connectSocket(socket, n.thread, "@"+string(address[3:max(size, 3)]))
		}
		name, _, _ := bytes.Cut(address[2:], []byte{0})
		return g.connectSocket(socket, n.thread, string(name))
	}
	return unix.EAFNOSUPPORT
}

// borrow copies a descriptor of the process that thread belongs to.
func borrow(thread uint32, fd int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	field, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(field)
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(pidfd)
	return unix.PidfdGetfd(pidfd, fd, 0)
}

func (g *Gate) listen(n *notification, socket int, w *Worker) error {
	if err := unix.Listen(socket, int(int32(n.args[1]))); err != nil {
		return err
	}
	address, err := unix.Getsockname(socket)
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		g.Open(w, uint16(a.Port))
	case *unix.SockaddrInet6:
		g.Open(w, uint16(a.Port))
	case *unix.SockaddrUnix:
		g.OpenSocket(w, socketPath(n.thread, a.Name))
	}
	return err
}

// socketPath returns the name of a socket as every process would find it.
func socketPath(thread uint32, name string) string {
	if strings.HasPrefix(name, "@") {
		return name
	}
	if !filepath.IsAbs(name) {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", thread))
		name = filepath.Join(dir, name)
	}
	return name
}

func (g *Gate) connectPort(socket int, ip netip.Addr, port uint16, address unix.Sockaddr) error {
	if !ip.IsLoopback() && !ip.IsUnspecified() {
		return unix.ENETUNREACH
	}
	if !admits(g, &g.ports, port) {
		return unix.ECONNREFUSED
	}
	return unix.Connect(socket, address)
}

func (g *Gate) connectSocket(socket int, thread uint32, name string) error {
	name = socketPath(thread, name)
	target := name
	if !strings.HasPrefix(name, "@") {
		// The file is held open, so that a link put in its place changes nothing.
		fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		name = fmt.Sprintf("/proc/self/fd/%d", fd)
		target, _ = os.Readlink(name)
	}
	if !admits(g, &g.sockets, target) {
		return unix.EACCES
	}
	return unix.Connect(socket, &unix.SockaddrUnix{Name: name})
}

func admits[T comparable](g *Gate, open *map[*Worker][]T, wanted T) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, list := range *open {
		if slices.Contains(list, wanted) {
			return true
		}
	}
	return false
}
