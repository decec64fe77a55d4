package agent

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"godspeed/internal/base/repo"
	"godspeed/internal/guard/snapshot"
)

// Why a file that the agent changed is left out of a commit.
const (
	whyMixed     = "holds changes that are not the agent's"
	whyStaged    = "has staged changes"
	whyProtected = "protected"
	whyIgnored   = "ignored by git"
)

func leftOut() []string { return []string{whyMixed, whyStaged, whyProtected, whyIgnored} }

const (
	// lookBack is how many turns back a commit of a file is looked for.
	lookBack = 32
	// maxCompared is the size of the largest committed file that is compared with a snapshot.
	maxCompared = 64 << 20
)

// work is what the agent has changed and not committed.
type work struct {
	own   []repo.File         // every change to these is the agent's
	left  map[string][]string // the other files that it edited since the last auto-commit, by reason
	edits int
}

// sortOut finds which of the uncommitted files hold the agent's changes alone.
func (s *Session) sortOut(ctx context.Context, git *repo.Repo) (work, error) {
	w := work{left: map[string][]string{}}
	var labels []string
	for _, turn := range s.log.Turns {
		labels = append(labels, turn.ID)
	}
	changes, err := s.guard.Journal.Changes(labels...)
	if err != nil {
		return w, err
	}
	touched := map[string]bool{}
	for _, c := range changes {
		touched[c.Path] = true
		if name := s.guard.Show(c.Path); c.Ignored() && c.After.Kind != snapshot.Folder && s.edits.count[name] > 0 {
			w.left[whyIgnored] = append(w.left[whyIgnored], name)
		}
	}
	leave := func(f repo.File, why string) {
		if name := s.guard.Show(f.Path); s.edits.count[name] > 0 {
			w.left[why], w.edits = append(w.left[why], name), w.edits+s.edits.count[name]
		}
	}
	dirty, err := git.Status(ctx)
	if err != nil {
		return w, err
	}
	var candidates []repo.File
	for _, f := range dirty {
		switch {
		case !touched[f.Path] && s.edits.count[s.guard.Show(f.Path)] == 0:
		case !s.guard.MayRead(f.Path):
			leave(f, whyProtected)
		case f.Staged:
			leave(f, whyStaged)
		default:
			candidates = append(candidates, f)
		}
	}
	own, err := s.authored(ctx, git, candidates, labels)
	moved := movedFromOthers(changes, own)
	for _, f := range candidates {
		if own[f.Path] && !moved[f.Path] {
			// One from before the session was resumed has no count.
			w.own, w.edits = append(w.own, f), w.edits+max(1, s.edits.count[s.guard.Show(f.Path)])
		} else {
			leave(f, whyMixed)
		}
	}
	return w, err
}

// authored returns the paths of the files that undoing the agent's last turns,
// and nothing else, would bring back to the last commit. A rewind's plan stops
// at anyone else's edit, so such a file holds no change but the agent's.
func (s *Session) authored(ctx context.Context, git *repo.Repo, candidates []repo.File, labels []string) (map[string]bool, error) {
	committed, err := git.Committed(ctx, candidates, maxCompared)
	if err != nil {
		return nil, err
	}
	own := map[string]bool{}
	for back := 1; back <= len(labels) && len(own) < len(candidates); back++ {
		if back > lookBack {
			back = len(labels)
		}
		plan, err := s.guard.Journal.Plan(ctx, labels[len(labels)-back:]...)
		if err != nil {
			return nil, err
		}
		for _, f := range candidates {
			i, found := slices.BinarySearchFunc(plan.Restore, f.Path, func(c snapshot.Change, path string) int { return strings.Compare(c.Path, path) })
			if found && !own[f.Path] && s.isCommitted(ctx, git, f, plan.Restore[i].After, committed) {
				own[f.Path] = true
			}
		}
	}
	return own, nil
}

// movedFromOthers returns the paths that hold what a removed file held, where
// that was not the committed content: the agent only moved someone's work.
func movedFromOthers(changes []snapshot.Change, own map[string]bool) map[string]bool {
	theirs, moved := map[snapshot.Hash]bool{}, map[string]bool{}
	for _, c := range changes {
		if c.After.Kind == snapshot.Absent && c.Before.Size > 0 && !own[c.Path] {
			theirs[c.Before.Hash] = true
		}
	}
	for _, c := range changes {
		moved[c.Path] = theirs[c.After.Hash]
	}
	return moved
}

// isCommitted reports whether an earlier state of f is the one in the last commit.
func (s *Session) isCommitted(ctx context.Context, git *repo.Repo, f repo.File, state snapshot.State, committed map[string][]byte) bool {
	if f.HeadMode == repo.ModeAbsent {
		return state.Kind == snapshot.Absent
	}
	kind := snapshot.File
	if f.HeadMode == repo.ModeLink {
		kind = snapshot.Link
	}
	// Where git disregards modes, the one on disk is always the committed one.
	sameMode := kind == snapshot.Link || f.Mode == f.HeadMode || f.Mode == repo.ModeAbsent || (state.Mode&0o100 != 0) == (f.HeadMode == repo.ModeExecutable)
	blob, held := committed[f.Head]
	if !held || state.Kind != kind || !sameMode {
		return false
	}
	content, err := s.guard.Snapshots.Content(state)
	if same := bytes.Equal(content, blob); same || err != nil || !bytes.Contains(content, []byte("\r\n")) {
		return same && err == nil
	}
	// Git may store it with other line endings.
	id, _ := git.Run(ctx, content, "hash-object", "--stdin", "--path="+f.Name)
	return strings.TrimSpace(id) == f.Head
}
