package done

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"godspeed/internal/base/files"
	"godspeed/internal/base/toolchain"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/proof"
	"godspeed/internal/store/settings"
)

// check is a command, and the folder of the workspace that its own is relative to.
type check struct {
	toolchain.Check
	root string
	line string // of shell, to run in the project folder
}

func (k check) dir() string { return filepath.Join(k.root, k.Dir) }

// checks are the commands that must all pass.
type checks struct {
	list []check
	// whole is what a partial check stands in for.
	whole             []check
	partial, detected bool
	gone              bool // the package of a pinned check was deleted
}

func (c checks) String() string {
	var lines []string
	for _, k := range c.list {
		lines = append(lines, k.line)
	}
	return strings.Join(lines, "; ")
}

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
	switch {
	case len(found.list) == 0 && found.gone:
		return found, "the package that had the check is gone"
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
	given := func(dir, command string) []check {
		return []check{{toolchain.Check{Dir: c.name(dir), Command: command}, c.Guard.Workspace()[0], c.line(dir, command)}}
	}
	switch {
	case c.Command != "":
		return checks{list: given(c.Guard.Dir(), c.Command)}
	case c.declared.Check() != "":
		found.list = given(c.Guard.Project().Root, c.declared.Check())
	case c.declared.Verify == "":
		found = c.detect(w)
	}
	if fast && c.declared.Fast != "" {
		return checks{list: given(c.Guard.Project().Root, c.declared.Fast), whole: found.list, partial: true}
	}
	return found
}

// detect returns the checks that the toolchains imply. A package that is gone
// has none. One that is new, or has moved, adds its check to those that were
// there at the start; it could not stand in for them.
func (c *Checker) detect(w work) checks {
	all := checks{detected: true}
	changes, known := c.code(w.origin, w.now), false
	for i, root := range c.Guard.Workspace() {
		dir, changed := ".", below(root, changes)
		if i == 0 {
			dir = c.name(c.Guard.Dir())
		} else if len(changed) == 0 {
			continue
		}
		now := c.Guard.Snapshots.FS(w.now, root)
		pinned := toolchain.Checks(c.Guard.Snapshots.FS(w.origin, root), dir, changed)
		known = known || len(pinned) > 0
		for _, found := range slices.Concat(pinned, toolchain.Checks(now, dir, changed)) {
			k := check{Check: found, root: root}
			switch {
			case slices.ContainsFunc(all.list, func(other check) bool { return other.dir() == k.dir() }):
			case !holdsCode(w.now, k.dir()) && holdsCode(w.origin, k.dir()):
				all.gone = true
			default:
				k.line = c.line(k.dir(), c.command(k))
				all.list = append(all.list, k)
			}
		}
	}
	if !known {
		return checks{}
	}
	return all
}

// command returns how to run a detected check. An environment that the user has activated comes first.
func (c *Checker) command(k check) string {
	if c.Settings.Getenv("VIRTUAL_ENV") != "" {
		return k.Command
	}
	return toolchain.InEnvironment(k.root, k.Check)
}

func (c *Checker) line(dir, command string) string {
	rel, err := filepath.Rel(c.Guard.Dir(), dir)
	switch {
	case err != nil: // on another drive
	case rel == ".":
		return command
	case filepath.IsLocal(rel):
		dir = "./" + rel
	default:
		dir = rel
	}
	dir, _ = syntax.Quote(filepath.ToSlash(dir), syntax.LangBash) // fails only on a NUL, which no path holds
	if strings.ContainsAny(command, ";&|\n") {
		return "cd " + dir + " && (" + command + "\n)"
	}
	return "cd " + dir + " && " + command
}

// uncovered names the changed code that lies outside the folder of every check.
func (c *Checker) uncovered(w work, checks checks) []string {
	return c.names(slices.DeleteFunc(slices.Clone(w.changed), func(change snapshot.Change) bool {
		return !holdsBytes(change.After) || slices.ContainsFunc(checks.list, func(k check) bool { return files.Within(k.dir(), change.Path) })
	}))
}

// confirm asks, once for a project, whether the detected check is the right one.
func (c *Checker) confirm(ctx context.Context, found checks) bool {
	cfg := c.Settings
	for _, k := range found.list {
		line := k.line
		if slices.Contains(cfg.Verify.Confirmed, line) {
			continue
		}
		reason := "This looks like the project's check. With a yes, it runs whenever the model has changed code, in later sessions too"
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
