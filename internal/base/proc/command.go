package proc

import (
	"errors"
	"os/exec"
)

// ErrNoProgram is returned for a Spec without arguments.
var ErrNoProgram = errors.New("no program to run")

// command translates spec. A nil Env inherits this process's environment.
func command(spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, ErrNoProgram
	}
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, spec.Env
	// A nil *os.File in an interface would not mean the null device.
	if spec.Stdin != nil {
		cmd.Stdin = spec.Stdin
	}
	if spec.Stdout != nil {
		cmd.Stdout = spec.Stdout
	}
	if spec.Stderr != nil {
		cmd.Stderr = spec.Stderr
	}
	return cmd, nil
}
