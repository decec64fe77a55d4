package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// Piped is a process whose three streams are pipes.
type Piped struct {
	Process
	Stdin, Stdout, Stderr *os.File
}

// Pipe has start start spec with pipes for its streams.
func Pipe(spec Spec, start func(Spec) (Process, error)) (*Piped, error) {
	p := &Piped{}
	var inErr, outErr, errErr error
	spec.Stdin, p.Stdin, inErr = os.Pipe()
	p.Stdout, spec.Stdout, outErr = os.Pipe()
	p.Stderr, spec.Stderr, errErr = os.Pipe()
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		p.Process, err = start(spec)
	}
	closeAll(spec.Stdin, spec.Stdout, spec.Stderr)
	if err != nil {
		closeAll(p.Stdin, p.Stdout, p.Stderr)
		return nil, err
	}
	return p, nil
}

// Communicate sends input, copies the output and waits for the process, which
// it kills once stop is closed. It closes the pipes.
func (p *Piped) Communicate(stop <-chan struct{}, input []byte, stdout, stderr io.Writer) (exit int, err error) {
	var streams sync.WaitGroup
	streams.Go(func() {
		_, _ = p.Stdin.Write(input) // a process need not read it
		p.Stdin.Close()
	})
	streams.Go(func() { _, _ = io.Copy(stdout, p.Stdout) })
	streams.Go(func() { _, _ = io.Copy(stderr, p.Stderr) })
	exited := make(chan struct{})
	go func() {
		select {
		case <-stop:
			p.Kill()
		case <-exited:
		}
	}()
	exit, err = p.Wait()
	close(exited)
	// A process that escaped the tree may still hold a pipe.
	patience := time.AfterFunc(2*time.Second, p.ClosePipes)
	streams.Wait()
	patience.Stop()
	p.ClosePipes()
	return exit, err
}

// ClosePipes closes this side of the pipes.
func (p *Piped) ClosePipes() { closeAll(p.Stdin, p.Stdout, p.Stderr) }

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}
