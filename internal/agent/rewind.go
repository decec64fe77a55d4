package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/store/transcript"
)

// Rewind is a way back that has been planned and not yet taken.
type Rewind struct {
	// Preview says what would be restored, what would be left, and what is not covered.
	Preview string
	files   *snapshot.Plan
	keep    int
	undo    bool
}

// PlanRewind works out how to go back to the end of turn keep; 0 is the start.
func (s *Session) PlanRewind(ctx context.Context, keep int) (*Rewind, error) {
	turns := s.log.Turns
	switch {
	case len(turns) == 0:
		return nil, errors.New("there is no turn to rewind")
	case keep < 0 || keep >= len(turns):
		return nil, fmt.Errorf("cannot go back to turn %d: the session has %s, so give 0 to %d", keep, text.Count(len(turns), "turn"), len(turns)-1)
	}
	var labels []string
	r := &Rewind{keep: keep}
	for i, t := range turns[keep:] {
		labels = append(labels, t.ID)
		r.Preview += fmt.Sprintf("Undo turn %d: %s\n", keep+i+1, text.Line(t.Prompt, 60))
	}
	return r, s.planFiles(ctx, r, labels...)
}

// PlanUndoRewind works out how to bring back what the last rewind took away.
func (s *Session) PlanUndoRewind(ctx context.Context) (*Rewind, error) {
	label, ok := s.log.LastRewind()
	if !ok {
		return nil, errors.New("there is no rewind to undo since the last prompt")
	}
	r := &Rewind{undo: true, Preview: "Undo the last rewind\n"}
	return r, s.planFiles(ctx, r, label)
}

func (s *Session) planFiles(ctx context.Context, r *Rewind, labels ...string) (err error) {
	const maxListed = 40
	if r.files, err = s.guard.Journal.Plan(ctx, labels...); err != nil {
		return err
	}
	var lines []string
	for _, change := range r.files.Restore[:min(len(r.files.Restore), maxListed)] {
		verb := "restore"
		if change.After.Kind == snapshot.Absent {
			verb = "remove "
		}
		lines = append(lines, fmt.Sprintf("  %s %s", verb, s.guard.Show(change.Path)))
	}
	if more := len(r.files.Restore) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	for _, skip := range r.files.Skipped {
		lines = append(lines, fmt.Sprintf("  leave   %s: %s", s.guard.Show(skip.Path), skip.Why))
	}
	if lines == nil {
		lines = []string{"  no file to restore"}
	}
	r.Preview += strings.Join(append(lines, r.files.Notes...), "\n")
	return nil
}

// Rewind restores the files and the conversation as planned.
func (s *Session) Rewind(ctx context.Context, r *Rewind) error {
	note := audit.Note{Event: "rewind", Text: fmt.Sprintf("back to turn %d", r.keep)}
	if r.undo {
		note.Text = "the last rewind undone"
	}
	for _, change := range r.files.Restore {
		note.Changed = append(note.Changed, s.guard.Show(change.Path))
	}
	if err := s.guard.Record(note); err != nil {
		return err
	}
	label := uuid.NewString()
	if err := s.guard.Restore(ctx, r.files, label); err != nil {
		return err
	}
	defer s.afresh()
	if r.undo {
		return s.log.UndoRewind()
	}
	return s.log.Rewind(r.keep, label)
}

// Changed returns the files that a turn changed, as the user would name them.
func (s *Session) Changed(turn transcript.Turn) ([]string, error) {
	changes, err := s.guard.Journal.Changes(turn.ID)
	var names []string
	for _, change := range changes {
		names = append(names, s.guard.Show(change.Path))
	}
	return names, err
}
