package command

import (
	"errors"
	"io"
	"os"
	"time"

	"godspeed/internal/base/proc"
	"godspeed/internal/tool"
)

const (
	killPatience = 2 * time.Second
	killedStatus = 128 + 9
	drainSteps   = 10
	drainStep    = 10 * time.Millisecond
)

// process is a started command whose output is being collected.
type process struct {
	proc proc.Process
	out  output

	exited chan struct{} // closed once exit and err are set
	done   chan struct{} // closed after exited, once out is complete
	exit   int
	err    error
}

func start(host tool.Host) (*process, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	started, err := host.Start(w)
	w.Close()
	if err != nil {
		r.Close()
		return nil, err
	}
	p := &process{proc: started, exited: make(chan struct{}), done: make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		// A failed read ends the output just as the end of the pipe does.
		_, _ = io.Copy(&p.out, r)
	}()
	go func() {
		p.exit, p.err = started.Wait()
		close(p.exited)
		awaitDrain(drained)
		close(p.done)
		r.Close()
	}()
	return p, nil
}

// awaitDrain waits for the end of the pipe, but only briefly, since a process
// that escaped the tree may hold it open. Waiting in steps gives the reader its
// turns on a machine that stalls for longer than the whole wait.
func awaitDrain(drained <-chan struct{}) {
	for range drainSteps {
		select {
		case <-drained:
			return
		case <-time.After(drainStep):
		}
	}
}

// stop ends the process if it still runs, and returns its exit status.
func (p *process) stop() (int, error) {
	if !closed(p.exited) {
		p.proc.Kill()
	}
	select {
	case <-p.done:
		return p.exit, p.err
	case <-time.After(killPatience):
		return killedStatus, errors.New("the command was killed but has not exited yet")
	}
}

// explain returns what the host has to say about a finished command, such as why it was blocked.
func (p *process) explain(output string) string {
	if e, ok := p.proc.(interface{ Explain(output string) string }); ok && closed(p.exited) {
		return e.Explain(output)
	}
	return ""
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
