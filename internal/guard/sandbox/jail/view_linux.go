package jail

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// view is a thread that lives under a Plan. Mounts, capabilities, Landlock and
// seccomp all belong to a thread and pass to what it starts, so a command costs
// one fork for as long as the plan stays the same.
type view struct {
	plan  *Plan
	jobs  chan func()
	valid func() bool // on the thread: whether the plan is still in force
	// namespace is the thread's mount namespace, at the full level.
	namespace *os.File
}

// start starts a command. A new view at the reduced level also returns the
// listener on which its connections are decided.
func (v *view) start(req *request, files []*os.File) (pid int, listeners []*os.File, err error) {
	if req.Plan == nil {
		pid, err = forkExec(req, files)
		return pid, nil, err
	}
	stale := !v.plan.Equal(req.Plan)
	if !stale {
		v.do(func() {
			if stale = !v.valid(); !stale {
				pid, err = forkExec(req, files)
			}
		})
	}
	if stale {
		if listeners, err = v.rebuild(req.Plan); err != nil {
			return 0, nil, fmt.Errorf("set up the sandbox: %w", err)
		}
		v.do(func() { pid, err = forkExec(req, files) })
	}
	return pid, listeners, err
}

func (v *view) do(job func()) {
	done := make(chan struct{})
	v.jobs <- func() { job(); close(done) }
	<-done
}

// rebuild replaces the thread: what confines a thread cannot be taken back.
func (v *view) rebuild(plan *Plan) (listeners []*os.File, err error) {
	if v.jobs != nil {
		close(v.jobs)
		v.namespace.Close()
	}
	jobs := make(chan func())
	*v = view{jobs: jobs}
	go onThread(func() {
		for job := range jobs {
			job()
		}
	})
	v.do(func() { listeners, err = v.confine(plan) })
	if err == nil {
		v.plan = plan
	}
	return listeners, err
}

// confine puts the calling thread under plan.
func (v *view) confine(plan *Plan) (listeners []*os.File, err error) {
	if isolated() {
		if err := buildMounts(plan); err != nil {
			return nil, err
		}
		if v.namespace, err = os.Open("/proc/thread-self/ns/mnt"); err != nil {
			return nil, err
		}
		v.valid = func() bool { return len(missingMounts(plan)) == 0 }
	}
	if err := dropCapabilities(); err != nil {
		return nil, err
	}
	if isolated() {
		err = restrictWrites(plan)
	} else {
		v.valid, err = restrictAll(plan)
	}
	if err != nil {
		return nil, err
	}
	return filterSyscalls()
}

// refresh mends the mounts of a running command from a thread that still may.
func (v *view) refresh(plan *Plan) {
	if v.namespace == nil {
		return
	}
	done := make(chan struct{})
	go onThread(func() {
		defer close(done)
		if unix.Unshare(unix.CLONE_FS) == nil && unix.Setns(int(v.namespace.Fd()), unix.CLONE_NEWNS) == nil && mendMounts(plan) {
			v.plan = nil
		}
	})
	<-done
}

// onThread runs f on a thread that ends with it. That is never the first
// thread, which stands for the whole process and cannot end.
func onThread(f func()) {
	runtime.LockOSThread()
	if unix.Gettid() != unix.Getpid() {
		f()
		return
	}
	defer runtime.UnlockOSThread()
	moved := make(chan struct{})
	go onThread(func() { close(moved); f() })
	<-moved
}

// dropCapabilities leaves the thread and its programs no privilege, except that
// root keeps its rights over other users' files where it may write at all.
func dropCapabilities() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	var keep uint32
	if os.Getuid() == 0 {
		keep = 1 << unix.CAP_DAC_OVERRIDE
	}
	if os.Getuid() == 0 && isolated() {
		keep |= 1<<unix.CAP_CHOWN | 1<<unix.CAP_FOWNER
	}
	keep &= sets[0].Permitted
	sets = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}
