package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"godspeed/internal/base/proc"
	"godspeed/internal/proof"
)

// grace is how long a check that is told to end has to tidy up.
const grace = 5 * time.Second

// runCheck runs command in root. If a signal ends it, the error is the status to exit with.
func (c *call) runCheck(root, command string, timeout time.Duration) (proof.Run, error) {
	run := proof.Run{Command: command}
	r, w, err := os.Pipe()
	if err != nil {
		return run, err
	}
	defer r.Close()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	argv := []string{"/bin/sh", "-c", command}
	if runtime.GOOS == "windows" {
		argv = proc.Shell(command)
	}
	started := time.Now()
	process, err := proc.Start(proc.Spec{Argv: argv, Dir: root, Env: append(os.Environ(), "GODPOWERS_VERIFY=1"), Stdout: w, Stderr: w})
	w.Close()
	if err != nil {
		return run, fmt.Errorf("the check cannot start: %w", err)
	}
	output := &capture{}
	drained, exited := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.MultiWriter(output, c.progress()), r) // ends when r is closed
	}()
	go func() {
		var err error
		run.Exit, err = process.Wait()
		exited <- err
	}()
	select {
	case err = <-exited:
	case <-time.After(timeout):
		process.Stop(grace)
		err, run.TimedOut = <-exited, true
	case received := <-signals:
		process.Stop(grace)
		if err := <-exited; err != nil {
			return run, err
		}
		if received == os.Interrupt {
			return run, exitStatus(130)
		}
		return run, exitStatus(143)
	}
	run.Duration = time.Since(started)
	if process.Signaled() {
		run.Exit = -1
	}
	select {
	case <-drained:
	case <-time.After(500 * time.Millisecond): // a daemon holds the pipe
	}
	run.Output = output.String()
	return run, err
}

// progress is where a check's output goes as it comes: to a person, never to an agent.
func (c *call) progress() io.Writer {
	if f, ok := c.stderr.(*os.File); ok && !c.has("json") && term.IsTerminal(int(f.Fd())) {
		return f
	}
	return io.Discard
}

// capture keeps both ends of a stream.
type capture struct {
	mu         sync.Mutex
	head, tail []byte
	cut        bool
}

func (c *capture) Write(p []byte) (int, error) {
	const headSize, tailSize = 4 << 20, 64 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	room := min(len(p), headSize-len(c.head))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if len(c.tail) > 2*tailSize {
		c.tail, c.cut = append(c.tail[:0], c.tail[len(c.tail)-tailSize:]...), true
	}
	return len(p), nil
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut {
		return string(c.head) + "\n[...]\n" + string(c.tail)
	}
	return string(c.head) + string(c.tail)
}
