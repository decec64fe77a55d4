//go:build unix

package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Worker runs one command at a time. Kill and Refresh may be called while
// another goroutine waits.
type Worker struct {
	ch     *Channel
	cmd    *exec.Cmd
	gate   *Gate
	ports  func([]uint16)
	broken bool
}

// NewWorker starts a worker without namespaces; with a Plan, it gives the
// reduced level, and gate decides its connections. The worker removes the
// folder scratch, if named, if this process dies.
func NewWorker(gate *Gate, scratch string) (*Worker, error) {
	cmd, socket, err := spawn(workerName, scratch, &syscall.SysProcAttr{})
	if err != nil {
		return nil, fmt.Errorf("start the sandbox's helper: %w", err)
	}
	ch, err := channelOf(socket)
	return &Worker{ch: ch, cmd: cmd, gate: gate}, err
}

// Start starts c.
func (w *Worker) Start(c Command) error {
	path, err := lookPath(c)
	if err != nil {
		return err
	}
	req := request{Op: opStart, Path: path, Dir: c.Dir, Argv: c.Argv, Env: c.Env, Plan: c.Plan, WatchPorts: c.Ports != nil}
	var files []*os.File
	for i, f := range c.Stdio {
		if req.HasStdio[i] = f != nil; f != nil {
			files = append(files, f)
		}
	}
	w.ports = c.Ports
	if err := w.ch.Send(&req, files...); err != nil {
		return w.lost(err)
	}
	var r reply
	listeners, err := w.ch.Receive(&r)
	if err != nil {
		return w.lost(err)
	}
	for _, listener := range listeners {
		go w.gate.serve(listener, w)
	}
	return r.err()
}

// Wait returns the command's exit status once nothing of it is left.
func (w *Worker) Wait() (int, error) {
	defer w.gate.Release(w)
	for {
		var r reply
		if _, err := w.ch.Receive(&r); err != nil {
			return 0, w.lost(err)
		}
		if r.Exited {
			w.broken = r.Stuck
			return r.Code, nil
		}
		w.ports(r.Ports)
	}
}

func (w *Worker) lost(err error) error {
	w.broken = true
	return fmt.Errorf("the sandbox's helper has ended: %w", err)
}

// Broken reports that the worker cannot run another command.
func (w *Worker) Broken() bool { return w.broken }

// Kill ends the running command and all that it started.
func (w *Worker) Kill() { _ = w.ch.Send(&request{Op: opKill}) }

// Refresh applies to the running command those Read and Hide rules of plan that
// are not in force, because a file is new or was replaced. Only a Hub's worker can.
func (w *Worker) Refresh(plan *Plan) { _ = w.ch.Send(&request{Op: opRefresh, Plan: plan}) }

// Close ends the worker and its command.
func (w *Worker) Close() {
	_ = w.ch.Send(&request{Op: opQuit})
	w.ch.Close()
	if w.cmd != nil {
		_ = w.cmd.Wait()
	}
}

// lookPath finds the program on the command's own PATH.
func lookPath(c Command) (string, error) {
	name := c.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	dirs := "/usr/local/bin:/usr/bin:/bin"
	if i := slices.IndexFunc(c.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") }); i >= 0 {
		dirs = c.Env[i][len("PATH="):]
	}
	for _, dir := range filepath.SplitList(dirs) {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if filepath.IsAbs(dir) && err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// forkExec starts req's program from the calling thread, in a new session.
func forkExec(req *request, files []*os.File) (int, error) {
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	defer syscall.Close(null)
	fds := []uintptr{uintptr(null), uintptr(null), uintptr(null)}
	for i, has := range req.HasStdio {
		if has && len(files) == 0 {
			return 0, errors.New("too many open files")
		}
		if has {
			fds[i], files = files[0].Fd(), files[1:]
			// Programs expect blocking streams, and Go makes its pipes otherwise.
			_ = syscall.SetNonblock(int(fds[i]), false)
		}
	}
	pid, err := syscall.ForkExec(req.Path, req.Argv, &syscall.ProcAttr{
		Dir: req.Dir, Env: req.Env, Files: fds, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err == nil {
		return pid, nil
	}
	if _, dirErr := os.Stat(req.Dir); dirErr != nil {
		return 0, dirErr
	}
	return 0, &fs.PathError{Op: "run", Path: req.Path, Err: err}
}
