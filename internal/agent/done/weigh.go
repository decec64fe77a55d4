package done

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/proof/weaken"
)

// weigh looks for what made a pass easier, and asks a user who is there whether it was meant.
func (c *Checker) weigh(ctx context.Context, w work, checks checks, result *run) error {
	var defined []weaken.Check
	for _, check := range slices.Concat(checks.list, checks.whole) {
		defined = append(defined, weaken.Check(check))
	}
	var changed []string // ignored files too: a runner finds its settings either way
	for _, change := range c.Guard.Snapshots.Diff(w.start, result.tree) {
		if holdsBytes(change.Before) || holdsBytes(change.After) {
			changed = append(changed, c.name(change.Path))
		}
	}
	var fresh []string
	result.Weakened = nil
	for _, finding := range weaken.Find(defined, changed, c.source(w.start), c.source(result.tree)) {
		what := c.Guard.Secrets.Redact(finding.String())
		result.Weakened = append(result.Weakened, what)
		if _, answered := c.meant[what]; !answered {
			fresh = append(fresh, what)
		}
	}
	if len(fresh) > 0 && (c.AllowTestChanges || c.Attended) {
		yes := c.AllowTestChanges || c.Guard.Confirm(ctx, guard.Question{
			Tool: guard.AboutWeakening, Subject: strings.Join(fresh, "\n"),
			Decision: policy.Decision{Verdict: policy.Ask, Reason: "the check passes, but tests or the check itself were changed. With a no, the model is asked to restore them"},
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, what := range fresh {
			c.meant[what] = yes
		}
	}
	switch {
	case slices.ContainsFunc(result.Weakened, func(what string) bool { return !c.meant[what] }):
		result.Status, result.Detail = Weakened, ""
	case result.Weakened != nil && result.Status == Passed:
		result.Detail = "with changes that you allowed"
	}
	return nil
}

func (c *Checker) source(tree snapshot.Tree) weaken.Source {
	files := c.Guard.Snapshots.FS(tree)
	return func(name string) ([]byte, bool) {
		data, err := fs.ReadFile(files, name)
		return data, err == nil
	}
}
