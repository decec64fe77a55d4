package sandbox

import (
	"context"
	"strings"

	"godspeed/internal/base/proc"
)

// Main returns at once unless this process is one of the sandbox's helpers.
func Main() {}

// Sandbox starts the commands of one session.
type Sandbox struct{ cfg Config }

// New returns a sandbox. It does no work.
func New(cfg Config) *Sandbox {
	if cfg.SecretVar == nil {
		cfg.SecretVar = func(string, string) bool { return false }
	}
	return &Sandbox{cfg}
}

// Status reports the level in force.
func (s *Sandbox) Status() Status {
	if s.cfg.Mode == "external" {
		return Status{Level: External}
	}
	return Status{Level: Off, Why: "this build confines nothing"}
}

// Process is a started command.
type Process struct {
	proc.Process
	withheld []string
}

// Start starts a command.
func (s *Sandbox) Start(_ context.Context, spec proc.Spec, opts Options) (*Process, error) {
	env := newEnvironment(classify(s.cfg), opts)
	env.add(spec.Env)
	spec.Env = env.list()
	p, err := proc.Start(spec)
	if err != nil {
		return nil, err
	}
	return &Process{p, env.withheld}, nil
}

// Explain says what the sandbox blocked.
func (p *Process) Explain(output string) string {
	for _, name := range p.withheld {
		if strings.Contains(output, name) {
			return "The variable " + name + " is withheld."
		}
	}
	return ""
}

// Permit announces a change that the user approved; call done after it.
func (s *Sandbox) Permit() (done func()) { return func() {} }

// Close ends the sandbox.
func (s *Sandbox) Close() error { return nil }
