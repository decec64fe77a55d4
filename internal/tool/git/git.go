// Package git holds the git and github tools. Each command that they run is
// judged and confined as if the model had given it to the shell.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/repo"
	"godspeed/internal/base/text"
	"godspeed/internal/tool"
)

// maxShown is how many bytes of a program's output the model gets.
const maxShown = 30_000

type gitArgs struct {
	Action  string `json:"action"`
	Message string `json:"message"`
}

// Tool returns the git tool.
func Tool() tool.Tool {
	spec := tool.Spec{
		Name:    "git",
		Aliases: []string{"git_status"},
		Tier:    tool.Low,
		Description: "Show git's status, diff or log, or commit, undo a commit, stash or pop a stash. " +
			"commit takes all changes to tracked files; add new files first with git add in shell. undo leaves the commit's changes staged.",
		Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["status","diff","commit","log","undo","stash","stash_pop"]},` +
			`"message":{"type":"string","description":"For commit and stash"}},"required":["action"]}`),
		Examples: []string{`{"action":"status"}`, `{"action":"commit","message":"Fix the rounding of totals"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args gitArgs) (*tool.Action, error) {
		if args.Action == "commit" && strings.TrimSpace(args.Message) == "" {
			return nil, errors.New("commit needs a message")
		}
		effects := tool.Effects{Programs: true}
		if args.Action == "diff" {
			effects.Reads = []string{files.Workspace(paths.Dir())}
		}
		return &tool.Action{Subject: args.Action, Effects: effects, Run: func(ctx context.Context, host tool.Host) (tool.Result, error) {
			// A commit's hooks may run a project's tests.
			return runner{ctx, host, "git", 10 * time.Minute}.result(args.do)
		}}, nil
	})
}

// runner runs one program for one call.
type runner struct {
	ctx     context.Context
	host    tool.Host
	program string
	timeout time.Duration
}

// run returns the program's output, and any failure as an error.
func (r runner) run(args ...string) (string, error) {
	out, err := r.host.Exec(r.ctx, tool.Program{Argv: append([]string{r.program}, args...), Timeout: r.timeout})
	switch {
	case err != nil:
		return "", err
	case out.TimedOut:
		return "", fmt.Errorf("%s %s was ended after %s", r.program, args[0], r.timeout)
	case out.Exit != 0:
		return "", fmt.Errorf("%s %s failed: %s", r.program, args[0], r.shown(string(out.Stderr)+string(out.Stdout)+out.Note))
	}
	return string(out.Stdout), nil
}

func (r runner) shown(output string) string {
	return text.Cut(r.host.Redact(text.Printable(strings.TrimRight(output, "\n"))), maxShown)
}

func (r runner) result(work func(runner) (string, error)) (tool.Result, error) {
	output, err := work(r)
	if output = r.shown(output); err != nil {
		return tool.Result{}, err
	}
	summary := output
	if lines := strings.Count(output, "\n"); lines > 0 {
		summary = text.Count(lines+1, "line")
	}
	return tool.Result{Text: output, Summary: summary}, nil
}

func (a gitArgs) do(git runner) (string, error) {
	switch a.Action {
	case "status":
		return git.run("status", "--short", "--branch")
	case "diff":
		return diff(git)
	case "log":
		return git.run("log", "-10", "--no-show-signature", "--format=%h %as %an: %s")
	case "commit":
		return commit(git, a.Message)
	case "undo":
		return undo(git)
	case "stash_pop":
		return git.run("stash", "pop")
	}
	return git.run("stash", "push", "--message="+cmp.Or(a.Message, "godspeed"))
}

// diff compares the tracked files with the last commit, apart from those that may not be read.
func diff(git runner) (string, error) {
	base, err := git.run("rev-list", "-1", "--ignore-missing", "HEAD", "--")
	if err != nil {
		return "", err
	}
	args := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", cmp.Or(strings.TrimSpace(base), "--cached")}
	names, err := git.run(append(slices.Clip(args), "--name-only", "--no-renames", "-z", "--")...)
	if err != nil || names == "" {
		return "No tracked file has changed since the last commit.", err
	}
	args = append(args, "--", ":/")
	var hidden string
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		if !git.host.MayRead(filepath.Join(files.Workspace(git.host.Dir()), name)) {
			args, hidden = append(args, ":(top,literal,exclude)"+name), hidden+"[Not shown, as it may not be read: "+name+"]\n"
		}
	}
	changes, err := git.run(args...)
	return hidden + changes, err
}

func commit(git runner, message string) (string, error) {
	// With --all, git would take a file's conflict markers for its resolution.
	conflicts, err := git.run("diff", "--name-only", "--no-relative", "--diff-filter=U")
	if err != nil {
		return "", err
	}
	if conflicts != "" {
		return "", fmt.Errorf("these files are in conflict; resolve each, and mark it with git add in shell:\n%s", git.shown(conflicts))
	}
	made, err := git.run("commit", "--all", "--message="+message)
	if err != nil {
		return "", err
	}
	// The commit is made, whatever becomes of this.
	if left, _ := git.run("status", "--short"); left != "" {
		made += "Not in the commit:\n" + left
	}
	return made, nil
}

func undo(git runner) (string, error) {
	u, err := repo.PlanUndo(git.run)
	if err != nil {
		return "", err
	}
	_, err = git.run(u.Args...)
	return fmt.Sprintf("Undid commit %s: %s\nIts changes are staged. `git reset --soft %[1]s` brings it back.", u.ID, u.Subject), err
}
