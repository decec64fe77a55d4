// Package proc describes processes and runs them so that none is left behind.
package proc

import (
	"os"
	"time"
)

// Spec describes a process. It never has a terminal.
type Spec struct {
	Argv []string
	Dir  string
	Env  []string
	// Stdin, Stdout and Stderr are the null device when nil. The caller keeps
	// ownership of them and may close them as soon as Start returns.
	Stdin, Stdout, Stderr *os.File
}

// Process is a started process together with all that it starts.
type Process interface {
	// Wait blocks until the process exits, ends whatever it left running, and
	// returns its exit status: 128+N after signal N. It is called once.
	Wait() (int, error)
	// Kill ends the whole tree. It may be called at any time, more than once.
	Kill()
}

// Child is a Process that this program started itself.
type Child interface {
	Process
	// Stop asks the whole tree to end, and kills what is left of it after grace.
	// Windows has no way to ask, so there it kills at once.
	Stop(grace time.Duration)
	// Signaled reports, after Wait, whether a signal ended the process.
	Signaled() bool
}
