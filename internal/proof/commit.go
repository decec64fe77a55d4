package proof

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"godspeed/internal/base/files"
	"godspeed/internal/base/shell"
	"godspeed/internal/proof/git"
)

// CommitGate says whether a line of shell, run in cwd, must be refused because
// it commits: with errors in the project's files, with a changed `verify:` or
// `gate:`, or with other content staged than the check passed on.
func (p *Project) CommitGate(ctx context.Context, shellLine, cwd string) (reason string, blocked bool) {
	for _, c := range findCommits(ctx, shellLine, cwd) {
		if reason := p.refuse(ctx, c); reason != "" {
			return reason, true
		}
	}
	return "", false
}

// commit is a command that makes a commit.
type commit struct {
	dir string // empty if unknown
	// restaged holds the paths that the line stages anew before it. An empty
	// one stands for all.
	restaged []string
}

func findCommits(ctx context.Context, shellLine, cwd string) (commits []commit) {
	if SwitchedOff() || !strings.Contains(strings.ToLower(shellLine), "git") {
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		cwd = resolved
	}
	var restaged []string
	for _, c := range shell.Analyze(shellLine, shell.Env{Dir: cwd}) {
		if len(c.Git) == 0 {
			if c.Unknown != "" && slices.Contains(strings.Fields(c.Source), "commit") {
				commits = append(commits, commit{"", restaged})
			}
			continue
		}
		args := expandAlias(ctx, c)
		switch args[0] {
		case "add", "stage", "reset", "restore", "rm", "stash":
			restaged = append(restaged, stagedBy(c.Dir, args[1:])...)
		case "commit":
			if slices.ContainsFunc(args[1:], commitsAll) {
				restaged = append(restaged, "")
			}
			fallthrough
		case "merge", "cherry-pick", "revert", "rebase", "am", "commit-tree":
			if !slices.Contains(args, "--abort") && !slices.Contains(args, "--quit") {
				commits = append(commits, commit{c.Dir, restaged})
			}
		}
	}
	return commits
}

// expandAlias returns git's arguments from the subcommand on.
func expandAlias(ctx context.Context, c *shell.Command) []string {
	if c.ReadOnly || c.Git[0] == "commit" || c.Git[0] == "add" {
		return c.Git
	}
	alias, _ := git.Run(ctx, c.Dir, "", "config", "--get", "alias."+c.Git[0]) // fails if there is none
	words := strings.Fields(alias)
	if strings.HasPrefix(alias, "!") && slices.Contains(words, "commit") {
		return []string{"commit", "--all"} // what else it stages cannot be told
	}
	if len(words) == 0 {
		return c.Git
	}
	return append(words, c.Git[1:]...)
}

// commitsAll recognises -a, also among other letters.
func commitsAll(arg string) bool {
	return arg == "--all" || strings.HasPrefix(arg, "-") && strings.HasPrefix(strings.TrimLeft(arg[1:], "qvsnez"), "a")
}

// stagedBy returns the paths that a command such as git add names.
func stagedBy(dir string, args []string) (paths []string) {
	for _, arg := range args {
		switch {
		case strings.HasPrefix(arg, "-"):
		case dir == "" || !shell.Known(arg) || strings.ContainsAny(arg, "*?[:") || strings.HasPrefix(arg, "HEAD"):
			return []string{""}
		default:
			path, _ := files.Resolve(dir, arg) // empty, and so everything, if it cannot be told
			paths = append(paths, path)
		}
	}
	if paths == nil {
		return []string{""}
	}
	return paths
}

// refuse returns why c may not run, or "".
func (p *Project) refuse(ctx context.Context, c commit) string {
	const refused = "Godpowers refused this commit. "
	root, err := filepath.EvalSymlinks(p.Root)
	if err != nil || c.dir != "" && files.Workspace(c.dir) != files.Workspace(root) {
		return ""
	}
	s, err := p.survey(ctx)
	if err != nil {
		return refused + oneLine(err.Error())
	}
	if change := s.loosened(); change != "" {
		return refused + change
	}
	if change := s.stagedLoosening(ctx); change != "" && !c.restages(filepath.Join(root, StateFile)) {
		return refused + "In what is staged, " + change
	}
	if s.state.GateOff {
		return ""
	}
	if errs := only(Error, s.lint()); errs != nil {
		lines := []string{refused + "Fix these first:"}
		for _, d := range errs[:min(10, len(errs))] {
			lines = append(lines, d.String())
		}
		return strings.Join(lines, "\n")
	}
	if s.evidence.Check != Pass {
		return ""
	}
	paths, err := s.tree.files.HalfStaged(ctx)
	if err != nil {
		return refused + oneLine(err.Error())
	}
	if paths = slices.DeleteFunc(paths, func(path string) bool { return c.restages(filepath.Join(root, path)) }); len(paths) > 0 {
		return refused + halfStaged(paths)
	}
	return ""
}

func (c commit) restages(path string) bool {
	return slices.ContainsFunc(c.restaged, func(dir string) bool { return dir == "" || files.Within(dir, path) })
}

// stagedLoosening is loosened for the STATE.md in the index.
func (v *view) stagedLoosening(ctx context.Context) string {
	was := v.committed().state
	blobs, err := git.Blobs(ctx, v.Root, ":./"+StateFile)
	if was == nil || err != nil {
		return ""
	}
	if blobs[0] == nil {
		return StateFile + " is deleted. If that is meant, ask the user to commit it."
	}
	return was.rules().loosenedBy(ParseState(blobs[0]).rules())
}
