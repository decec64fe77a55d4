package done

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"godspeed/internal/base/text"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/proof"
	"godspeed/internal/tool/command"
)

// The names under which the program's own runs are shown and recorded.
const (
	ToolCheck = "check"
	ToolStart = "check_start" // on the starting snapshot
)

// settle runs checks on the code in now. A check that changes the code has
// judged other code than is left, so it is run once more.
func (c *Checker) settle(ctx context.Context, now snapshot.Tree, checks checks) (run, *proof.Run, error) {
	for attempt := 1; ; attempt++ {
		v, evidence, err := c.recorded(ctx, checks)
		if err != nil {
			return run{}, nil, err
		}
		after, err := c.Guard.Snapshots.Take(ctx)
		if err != nil {
			return run{}, nil, err
		}
		moved := slices.DeleteFunc(c.code(now, after), func(change snapshot.Change) bool { return c.isOutput(change.Path, attempt == 2) })
		switch {
		case len(moved) == 0 || v.Status == Blocked || attempt == 2 && v.Status != Passed:
		case attempt == 2:
			v.Status, v.Detail = Blocked, "it changed the code again when it was rerun: "+text.Line(strings.Join(c.names(moved), ", "), 200)
		default:
			now = after
			continue
		}
		return run{Verdict: v, tree: after}, evidence, nil
	}
}

// isOutput reports whether a file that changed during a check is only a report
// or a log: it changed during a rerun, git does not track it, and no tool edited it.
func (c *Checker) isOutput(path string, rerun bool) bool {
	c.restless[path] = c.restless[path] || rerun
	return c.restless[path] && !c.edited[path] && !c.Guard.Snapshots.Tracked(path)
}

// recorded runs checks and, in a project that keeps evidence, returns the record to add.
func (c *Checker) recorded(ctx context.Context, checks checks) (Verdict, *proof.Run, error) {
	project := c.Guard.Project()
	if project == nil || checks.partial {
		v, err := c.runAll(ctx, checks, "")
		return v, nil, err
	}
	evidence, start := &proof.Run{Command: checks.String()}, time.Now()
	if len(checks.list) == 1 && checks.list[0].dir() == project.Root {
		evidence.Command = checks.list[0].Command
	}
	// Without git's answer the trees stay zero, and the record counts for no code.
	evidence.Before, _ = project.Tree(ctx)
	v, err := c.runAll(ctx, checks, "")
	evidence.After, _ = project.Tree(ctx)
	evidence.Duration, evidence.Output = time.Since(start), v.output
	if evidence.Exit, evidence.TimedOut = -1, v.Exit == nil; v.Exit != nil {
		evidence.Exit = *v.Exit
	}
	return v, evidence, err
}

// runAll runs checks up to the first that fails, in a copy of the workspace
// if one is named. Of a pass, it keeps the last output.
func (c *Checker) runAll(ctx context.Context, checks checks, in string) (v Verdict, err error) {
	limit := time.Duration(c.Settings.Verify.Timeout) * time.Second
	var passed bool
	var idle []string
	for _, k := range checks.list {
		ticket := c.Guard.JudgeTool(c.Scope(), "check_"+uuid.NewString(), command.Fixed(k.line, limit))
		if ticket.Tool = ToolCheck; in != "" {
			ticket.Tool = ToolStart
			ticket.In(in)
		}
		if d := &ticket.Decision; d.Verdict == policy.Ask && d.Ordinary && c.consented(k.line) {
			d.Verdict, d.Reason, d.Grants = policy.Allow, "the user chose this check", nil
		}
		out := ticket.Run(ctx)
		c.Ended(out)
		if err := cmp.Or(out.Fatal, context.Cause(ctx)); err != nil {
			return v, err
		}
		if v = read(out, checks.detected); len(checks.list) > 1 && v.Detail != "" {
			v.Detail = ticket.Subject + ": " + v.Detail
		}
		if v.Refuses() {
			v.failed = k
			break
		}
		if passed = passed || v.Status == Passed; v.Detail != "" {
			idle = append(idle, v.Detail)
		}
	}
	if !v.Refuses() {
		if v.Detail = strings.Join(idle, "; "); passed {
			v.Status, v.Exit = Passed, new(0)
		}
	}
	v.Command, v.Partial = c.Guard.Secrets.Redact(checks.String()), checks.partial
	return v, nil
}

// consented reports whether the person at the terminal has said yes to a check
// already, as long as it runs in the sandbox.
func (c *Checker) consented(line string) bool {
	chosen := line == c.Command || slices.Contains(c.Settings.Verify.Confirmed, line)
	return chosen && c.Attended && c.Guard.Policy.Mode() == policy.Normal && c.Guard.Confined()
}

// read tells from one command's outcome what it says about the code.
func read(out guard.Outcome, detected bool) Verdict {
	const cannotExecute, notFound, pytestFoundNothing = 126, 127, 5
	r := out.Result
	v := Verdict{Status: Failed, Detail: r.Summary, Exit: r.Exit, output: r.Text}
	switch {
	case out.Denied:
		return Verdict{Status: Blocked, Detail: "denied: " + strings.TrimPrefix(r.Text, "Denied: ")}
	case r.TimedOut:
		v.Exit, v.Detail = nil, r.Summary+"; verify.timeout sets the limit"
	case r.Exit == nil:
		v.Status = Blocked
	case detected && (*r.Exit == 0 || *r.Exit == pytestFoundNothing) && toolchain.RanNoTests(r.Text):
		v.Status, v.Detail = Unverified, "it ran no tests"
	case *r.Exit == 0 && toolchain.RanNoTests(r.Text): // what the user chose may check more than tests
		v.Status, v.Detail = Passed, "it ran no tests"
	case *r.Exit == 0:
		v.Status, v.Detail = Passed, ""
	case *r.Exit == cannotExecute || *r.Exit == notFound:
		v.Status, v.Detail = Blocked, "it could not run: "+text.Line(r.Text, 200)
		if detected {
			v.Detail += "; install what is missing, or name another check with --verify"
		}
	}
	return v
}

// failsAtStart runs a check on a copy of the starting snapshot. It returns nil if that tells nothing.
func (c *Checker) failsAtStart(ctx context.Context, w work, k check) (*bool, error) {
	if len(w.changed) == 0 { // the user asks about work that has had a verdict, such as a partial one
		w.start, w.changed = w.origin, c.code(w.origin, w.now)
	}
	roots, key := c.Guard.Workspace(), w.start.ID()+k.line
	if fails, known := c.starts[key]; known || len(w.changed) == 0 || k.root != roots[0] || w.start.State(k.dir()).Kind != snapshot.Folder {
		return fails, nil
	}
	dir, err := c.Guard.Copy(ctx, w.start)
	defer os.RemoveAll(dir)
	if err != nil {
		c.Guard.Notice("Could not try the check on the starting snapshot: " + err.Error())
		return nil, context.Cause(ctx)
	}
	v, err := c.runAll(ctx, checks{list: []check{k}}, dir)
	if err != nil {
		return nil, err
	}
	// The copy lacks .git and the workspace's other folders, which may be why it fails.
	lacking := len(roots) > 1 || strings.Contains(v.output, "not a git repository")
	if c.starts[key] = nil; v.Status == Passed || v.Status == Failed && !lacking {
		c.starts[key] = new(v.Status == Failed)
	}
	return c.starts[key], nil
}
