package done

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"godspeed/internal/base/toolchain"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
	"godspeed/internal/proof"
	"godspeed/internal/store/settings"
)

// checks are the commands that must all pass.
type checks struct {
	list []toolchain.Check
	// lines has each as a line of shell to run in the project folder.
	lines []string
	// whole is what a partial check stands in for.
	whole             []toolchain.Check
	partial, detected bool
}

func (c checks) String() string { return strings.Join(c.lines, "; ") }

// choose returns the checks to run, or why there are none.
func (c *Checker) choose(ctx context.Context, w work, r request) (checks, string) {
	switch {
	case r.asked:
	case c.Skip:
		return checks{}, "skipped by --no-verify"
	case c.Guard.GateOff():
		return checks{}, "skipped, as the gate is off"
	case c.declined:
		return checks{}, declined
	default:
		if evidence, _ := c.evidence(ctx); evidence.Check == proof.Waived {
			return checks{}, "waived: " + c.Guard.Secrets.Redact(evidence.LastCheck.Reason)
		}
	}
	found := c.pinned(w, r.fast)
	for _, check := range found.list {
		found.lines = append(found.lines, c.line(check))
	}
	switch {
	case len(found.list) == 0:
		return checks{}, "no check is known; name one with --verify"
	case found.detected && c.Attended && !c.confirm(ctx, found):
		return checks{}, declined
	}
	return found, ""
}

const declined = "the detected check was declined; name another with --verify"

// pinned returns the check that the user named, else the one that the project
// declared, else those of its toolchains. All are as they were before the
// session changed anything, so that the model cannot choose its own judge.
func (c *Checker) pinned(w work, fast bool) (found checks) {
	dir := c.name(c.Guard.Dir())
	if c.Command != "" {
		return checks{list: []toolchain.Check{{Dir: dir, Command: c.Command}}}
	}
	switch {
	case c.declared.Check() != "":
		found.list = []toolchain.Check{{Dir: c.name(c.Guard.Project().Root), Command: c.declared.Check()}}
	case c.declared.Verify == "":
		found = checks{list: toolchain.Checks(c.Guard.Snapshots.FS(w.origin), dir, c.names(c.code(w.origin, w.now))), detected: true}
	}
	if fast && c.declared.Fast != "" {
		return checks{list: []toolchain.Check{{Dir: c.name(c.Guard.Project().Root), Command: c.declared.Fast}}, whole: found.list, partial: true}
	}
	return found
}

func (c *Checker) line(check toolchain.Check) string {
	rel, _ := filepath.Rel(c.Guard.Dir(), filepath.Join(c.Guard.Workspace()[0], check.Dir))
	if rel == "." {
		return check.Command
	}
	dir, _ := syntax.Quote("./"+filepath.ToSlash(rel), syntax.LangBash) // fails only on a NUL, which no path holds
	if strings.ContainsAny(check.Command, ";&|\n") {
		return "cd " + dir + " && (" + check.Command + "\n)"
	}
	return "cd " + dir + " && " + check.Command
}

// confirm asks, once for a project, whether the detected check is the right one.
func (c *Checker) confirm(ctx context.Context, found checks) bool {
	cfg := c.Settings
	for _, line := range found.lines {
		if slices.Contains(cfg.Verify.Confirmed, line) {
			continue
		}
		reason := "this looks like the project's check. With a yes, it runs whenever the model has changed code, in later sessions too"
		if !c.Guard.Confirm(ctx, guard.Question{Tool: guard.AboutCheck, Subject: line, Decision: policy.Decision{Verdict: policy.Ask, Reason: reason}}) {
			c.declined = ctx.Err() == nil
			return false
		}
		cfg.Verify.Confirmed = append(cfg.Verify.Confirmed, line)
		if err := settings.Append(cfg.Files.Private, "verify.confirmed", line); err != nil {
			c.Guard.Notice("Could not remember that: " + err.Error())
		}
	}
	return true
}
