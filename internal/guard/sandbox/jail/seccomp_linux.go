package jail

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets into the kernel's description of a call, on a little-endian machine.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	ask    = unix.SECCOMP_RET_USER_NOTIF
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

// test holds when the word at offset, under mask, equals value.
type test struct{ offset, mask, value uint32 }

func call(number uint32) test { return test{offsetNumber, ^uint32(0), number} }

func arg(n, value uint32) test { return argBits(n, ^uint32(0), value) }

func argBits(n, mask, value uint32) test { return test{offsetArgs + 8*n, mask, value} }

// filter is a seccomp program. Its first rule that matches decides.
type filter []unix.SockFilter

// rule answers action when all tests hold.
func (f *filter) rule(action uint32, tests ...test) {
	for i, t := range tests {
		*f = append(*f,
			unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: t.offset},
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: t.mask},
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: t.value, Jf: uint8(3*(len(tests)-1-i) + 1)})
	}
	*f = append(*f, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action})
}

// filterSyscalls closes, for the calling thread, the ways out that namespaces
// and Landlock leave. At the reduced level it returns the listener for a Gate.
func filterSyscalls() ([]*os.File, error) {
	arch, ok := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("no system call filter for %s", runtime.GOARCH)
	}
	// Calls of another architecture have other numbers.
	f := filter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offsetArch},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: arch, Jt: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_KILL_PROCESS},
	}
	const x32 = 0x40000000
	f.rule(absent, test{offsetNumber, x32, x32})
	// Keyrings hold secrets, and io_uring makes calls that no filter sees.
	for _, n := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		f.rule(absent, call(n))
	}
	f.rule(refuse, call(unix.SYS_IOCTL), arg(1, unix.TIOCSTI))
	var flags uintptr
	if isolated() {
		for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
			f.rule(allow, call(unix.SYS_SOCKET), arg(0, family))
		}
	} else {
		f.withoutNamespaces()
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	f.rule(refuse, call(unix.SYS_SOCKET))
	f.rule(allow)
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, os.NewSyscallError("seccomp", errno)
	}
	if isolated() {
		return nil, nil
	}
	return []*os.File{os.NewFile(fd, "seccomp")}, nil
}

// withoutNamespaces allows only sockets that must connect before they send,
// sends each connection to the Gate, and shields the worker and the agent.
func (f *filter) withoutNamespaces() {
	const kind = 0xf // the socket's type without its flags
	socket := call(unix.SYS_SOCKET)
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		for _, protocol := range []uint32{0, unix.IPPROTO_TCP} {
			f.rule(allow, socket, arg(0, family), argBits(1, kind, unix.SOCK_STREAM), arg(2, protocol))
		}
	}
	for _, connected := range []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET} {
		f.rule(allow, socket, arg(0, unix.AF_UNIX), argBits(1, kind, connected))
		f.rule(allow, call(unix.SYS_SOCKETPAIR), argBits(1, kind, connected))
	}
	f.rule(refuse, call(unix.SYS_SOCKETPAIR))
	f.rule(allow, socket, arg(0, unix.AF_NETLINK), arg(2, unix.NETLINK_ROUTE))
	f.rule(refuse, call(unix.SYS_SENDTO), argBits(3, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN))
	f.rule(refuse, call(unix.SYS_SENDMMSG), argBits(3, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN))
	f.rule(refuse, call(unix.SYS_SENDMSG), argBits(2, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN))
	f.rule(ask, call(unix.SYS_CONNECT))
	f.rule(ask, call(unix.SYS_LISTEN))

	agent := os.Getppid()
	group, _ := unix.Getpgid(agent)
	for _, id := range []int{unix.Gettid(), os.Getpid(), -os.Getpid(), agent, -group, -1} {
		for _, n := range []uint32{
			unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
			unix.SYS_PIDFD_OPEN, unix.SYS_PRLIMIT64,
		} {
			f.rule(refuse, call(n), arg(0, uint32(id)))
		}
	}
}
