package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	if r.files, err = s.guard.Journal.Plan(ctx, labels...); err != nil {
		return err
	}
	lines := slices.Concat(listed(r.files.Restore, s.showRestore), listed(r.files.Skipped, s.showSkip))
	if lines == nil {
		lines = []string{fmt.Sprintf("  no change to files is on record (snapshots are kept for %d days)", s.opts.Settings.Snapshots.RetentionDays)}
	}
	r.Preview += s.guard.Secrets.Redact(strings.Join(append(lines, r.files.Notes...), "\n"))
	return nil
}

func (s *Session) showRestore(change snapshot.Change) string {
	if change.After.Kind == snapshot.Absent {
		return "remove  " + s.guard.Show(change.Path)
	}
	return "restore " + s.guard.Show(change.Path)
}

func (s *Session) showSkip(skip snapshot.Skip) string {
	return "leave   " + s.guard.Show(skip.Path) + ": " + skip.Why
}

// listed returns an indented line for each of the first items, and one that counts the rest.
func listed[T any](items []T, show func(T) string) []string {
	const most = 40
	var lines []string
	for _, item := range items[:min(len(items), most)] {
		lines = append(lines, "  "+text.Visible(show(item)))
	}
	if len(items) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(items)-most))
	}
	return lines
}

// Rewind restores the files and the conversation as planned. A file that has
// changed since the plan is left, with a notice.
func (s *Session) Rewind(ctx context.Context, r *Rewind) error {
	note := audit.Note{Event: "rewind", Text: fmt.Sprintf("back to turn %d", r.keep)}
	if r.undo {
		note.Text = "the last rewind undone"
	}
	for _, change := range r.files.Restore {
		note.Changed = append(note.Changed, s.guard.Secrets.Redact(s.guard.Show(change.Path)))
	}
	if err := s.guard.Record(note); err != nil {
		return err
	}
	label, known := uuid.NewString(), slices.Clone(r.files.Skipped)
	if err := s.guard.Restore(ctx, r.files, label); err != nil {
		return err
	}
	if len(r.files.Skipped) > len(known) {
		late := slices.DeleteFunc(r.files.Skipped, func(skip snapshot.Skip) bool { return slices.Contains(known, skip) })
		s.notice("Changed since the preview:\n" + strings.Join(listed(late, s.showSkip), "\n"))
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
		names = append(names, s.guard.Secrets.Redact(s.guard.Show(change.Path)))
	}
	return names, err
}
