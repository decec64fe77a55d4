package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/snapshot"
	"godspeed/internal/store/transcript"
)

// Rewind is a way back that has been planned and not yet taken.
type Rewind struct {
	// Files says what would be restored, what would be left, and what is not covered.
	Files *snapshot.Plan
	// Turns are the turns that would go. There are none when a rewind is being undone.
	Turns []transcript.Turn
	keep  int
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
	for _, t := range turns[keep:] {
		labels = append(labels, t.ID)
	}
	files, err := s.guard.Journal.Plan(ctx, labels...)
	return &Rewind{Files: files, Turns: turns[keep:], keep: keep}, err
}

// PlanUndoRewind works out how to bring back what the last rewind took away.
func (s *Session) PlanUndoRewind(ctx context.Context) (*Rewind, error) {
	label, ok := s.log.LastRewind()
	if !ok {
		return nil, errors.New("there is no rewind to undo since the last prompt")
	}
	files, err := s.guard.Journal.Plan(ctx, label)
	return &Rewind{Files: files}, err
}

// Rewind restores the files and the conversation as planned.
func (s *Session) Rewind(ctx context.Context, r *Rewind) error {
	note := audit.Note{Event: "rewind", Text: fmt.Sprintf("back to turn %d", r.keep)}
	if r.Turns == nil {
		note.Text = "the last rewind undone"
	}
	for _, change := range r.Files.Restore {
		note.Changed = append(note.Changed, s.guard.Show(change.Path))
	}
	if err := s.guard.Record(note); err != nil {
		return err
	}
	label := uuid.NewString()
	if err := s.guard.Restore(ctx, r.Files, label); err != nil {
		return err
	}
	defer s.afresh()
	if r.Turns == nil {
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
