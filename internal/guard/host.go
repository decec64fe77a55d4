package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"godspeed/internal/base/files"
	"godspeed/internal/base/proc"
	"godspeed/internal/base/secret"
	"godspeed/internal/guard/sandbox"
)

// host implements tool.Host: it holds an action to what was approved.
type host struct {
	Paths
	ticket  *Ticket
	ctx     context.Context
	started bool
	taught  sync.Once

	mu       sync.Mutex // guards the fields below
	progress *secret.Stream
	done     bool
}

func (h *host) Open(resolved string) (*os.File, error) {
	if !h.MayRead(resolved) {
		return nil, fmt.Errorf("reading %s is not allowed", h.Show(resolved))
	}
	return files.OpenExact(resolved)
}

func (h *host) MayRead(resolved string) bool {
	t := h.ticket
	effects := t.action.Effects
	if slices.Contains(effects.Reads, resolved) || slices.Contains(effects.Writes, resolved) {
		return true // judged by name
	}
	return within(effects.Reads, resolved) && t.guard.Policy.MayRead(t.Tool, resolved)
}

func (h *host) Reveal(text string, current []byte) (string, error) {
	return h.secrets().Reveal(text, current)
}

func (h *host) Redact(text string) string { return h.secrets().Redact(text) }

// secrets returns the redactor, once it knows the protected files as they are now.
func (h *host) secrets() *secret.Redactor {
	g := h.ticket.guard
	h.taught.Do(g.Learn)
	return g.Secrets
}

func (h *host) Start(out *os.File) (proc.Process, error) {
	t, g := h.ticket, h.ticket.guard
	effects, open := t.action.Effects, g.Policy.Openings()
	if effects.Command == "" {
		return nil, errors.New("the action declared no command")
	}
	options := sandbox.Options{
		Profile:    sandbox.Confined,
		Read:       slices.Concat(open.Read, effects.Reads),
		Write:      slices.Concat(open.Write, effects.Writes),
		Env:        slices.Concat(open.Env, effects.Env),
		Hosts:      slices.Concat(open.Hosts, effects.Hosts),
		Background: effects.Background,
	}
	switch {
	case t.Decision.Outside:
		options.Profile = sandbox.Outside
	case t.Decision.Git:
		options.Profile = sandbox.Git
	}
	if !t.Decision.ReadOnly {
		g.forgetAnswers()
	}
	h.secrets() // before the command can remove what it prints
	spec := proc.Spec{Argv: proc.Shell(effects.Command), Dir: h.Dir(), Stdout: out, Stderr: out}
	if t.copy != "" {
		spec.Dir = t.copy + strings.TrimPrefix(h.Dir(), g.workspace[0])
		options.Write = append(options.Write, t.copy)
	}
	// Python trusts cached bytecode by its source's size and second, so it would miss a quick edit.
	spec.Env = []string{"PYTHONDONTWRITEBYTECODE=1"}
	process, err := g.Sandbox.Start(h.ctx, spec, options)
	if err != nil {
		return nil, err
	}
	h.started = true
	return process, nil
}

func (h *host) Spill() (*os.File, error) {
	dir := h.ticket.guard.spillDir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, "output-*.txt")
}

func (h *host) Progress(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.done {
		return
	}
	if h.progress == nil {
		h.progress = h.secrets().Stream()
	}
	h.show(h.progress.Write(text))
}

// flush shows the rest of the output. A background job's later output is not shown.
func (h *host) flush() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.done = true; h.progress != nil {
		h.show(h.progress.Flush())
	}
}

func (h *host) show(text string) {
	if text != "" {
		h.ticket.scope.Progress(h.ticket.Summary, text)
	}
}
