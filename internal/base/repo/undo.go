package repo

import (
	"errors"
	"fmt"
	"strings"
)

// Undo is the way to take the last commit off its branch, with its changes left staged.
type Undo struct {
	Commit, ID, Subject string   // ID is the short form of Commit
	Args                []string // for git
}

// PlanUndo says how to undo the last commit, or why it must stay. git runs a
// command that only reads, and returns its output.
func PlanUndo(git func(args ...string) (string, error)) (Undo, error) {
	dir, err := git("rev-parse", "--absolute-git-dir")
	if err != nil {
		return Undo{}, err
	}
	if err := settled(strings.TrimSpace(dir)); err != nil {
		return Undo{}, err
	}
	last, err := git("rev-list", "-1", "--ignore-missing", "--format=%H%n%h%n%P%n%s", "HEAD", "--")
	if err != nil {
		return Undo{}, err
	}
	lines := strings.Split(last, "\n")
	if len(lines) < 5 {
		return Undo{}, errors.New("there is no commit to undo")
	}
	u, parents := Undo{Commit: lines[1], ID: lines[2], Subject: lines[4]}, strings.Fields(lines[3])
	move := []string{"-d", "HEAD", u.Commit}
	if len(parents) == 1 {
		move = []string{"HEAD", parents[0], u.Commit}
	}
	u.Args = append([]string{"update-ref", "-m", "godspeed: undo " + u.ID}, move...)
	return u, undoable(git, u.ID, parents)
}

// undoable says why the last commit must stay, if it must.
func undoable(git func(args ...string) (string, error), id string, parents []string) error {
	remote, err := git("for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--contains", id, "refs/remotes")
	switch {
	case err != nil:
		return err
	case remote != "":
		return fmt.Errorf("%s is already pushed (%s has it), so it stays; `git revert %[1]s` undoes it with a new commit", id, strings.TrimSpace(remote))
	case len(parents) > 1:
		return fmt.Errorf("%s is a merge, and a soft reset would stage the other branch's work as your own; `git reset --merge HEAD~1` takes the merge back", id)
	case len(parents) == 1:
		return nil
	}
	// In a shallow clone, the oldest commit only looks like the first.
	state, err := git("rev-parse", "--is-shallow-repository", "--symbolic-full-name", "HEAD")
	if err == nil && !strings.HasPrefix(state, "false\nrefs/") {
		err = fmt.Errorf("%s has no parent here to go back to, as the clone is shallow or no branch is checked out", id)
	}
	return err
}
