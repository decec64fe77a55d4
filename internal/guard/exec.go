package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"godspeed/internal/base/proc"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/sandbox"
	"godspeed/internal/tool"
)

// Exec takes a tool's program down the one path, as a call of the shell tool.
func (h *host) Exec(ctx context.Context, p tool.Program) (tool.Output, error) {
	parent := h.ticket
	if !parent.action.Effects.Programs {
		return tool.Output{}, errors.New("the action declared no programs")
	}
	line, err := p.Line(h)
	if err != nil {
		return tool.Output{}, err
	}
	var output tool.Output
	run := func(ctx context.Context, inner tool.Host) (result tool.Result, err error) {
		output, err = inner.(*host).capture(ctx, p, h)
		return tool.Result{Exit: &output.Exit, IsError: output.Exit != 0}, err
	}
	scope := *parent.scope
	scope.Started = func(Summary) {}
	t := parent.guard.JudgeTool(&scope, fmt.Sprintf("%s#%d", parent.ID, h.programs.Add(1)),
		tool.Func(tool.Spec{Name: "shell", Tier: tool.High}, func(tool.Paths, struct{}) (*tool.Action, error) {
			return &tool.Action{Subject: line, Effects: tool.Effects{Command: line}, Run: run}, nil
		}))
	if d := &t.Decision; d.Verdict == policy.Ask && d.Ordinary && parent.Decision.Named {
		d.Verdict, d.Reason, d.Grants = policy.Allow, "a rule allows "+parent.Tool, nil
	}
	out := t.Run(ctx)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.changed = append(h.changed, out.Changed...)
	const notFound = 127
	switch {
	case out.Fatal != nil || ctx.Err() != nil:
		return output, cmp.Or(out.Fatal, context.Cause(ctx))
	case out.Denied:
		return output, fmt.Errorf("%w: %s", tool.ErrDenied, strings.TrimPrefix(out.Result.Text, "Denied: "))
	case out.Result.Exit == nil:
		return output, errors.New(strings.TrimPrefix(out.Result.Text, "Error: "))
	case output.Exit == notFound && bytes.Contains(output.Stderr, []byte(p.Argv[0]+": ")):
		return output, fmt.Errorf("%s is %w, or not on the PATH", p.Argv[0], tool.ErrMissing)
	}
	return output, nil
}

// capture runs the approved command. Live output is shown as the parent's.
func (h *host) capture(ctx context.Context, p tool.Program, parent *host) (tool.Output, error) {
	piped, err := proc.Pipe(proc.Spec{}, h.start)
	if err != nil {
		return tool.Output{}, err
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(p.Timeout, 2*time.Minute))
	defer cancel()
	var stdout, stderr capped
	if p.Live {
		stdout.show, stderr.show = parent.Progress, parent.Progress
	}
	exit, err := piped.Communicate(limited.Done(), p.Stdin, &stdout, &stderr)
	out := tool.Output{Stdout: stdout.data, Stderr: stderr.data, Exit: exit, TimedOut: exit != 0 && limited.Err() != nil}
	out.Note = piped.Process.(*sandbox.Process).Explain(string(stderr.data) + string(stdout.data))
	return out, err
}

// capped keeps the start of a stream.
type capped struct {
	data []byte
	show func(string)
}

func (c *capped) Write(p []byte) (int, error) {
	kept := p[:min(len(p), tool.MaxOutput-len(c.data))]
	if c.data = append(c.data, kept...); c.show != nil && len(kept) > 0 {
		c.show(string(kept))
	}
	return len(p), nil
}
