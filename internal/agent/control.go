package agent

import (
	"context"

	"godspeed/internal/guard"
	"godspeed/internal/guard/audit"
	"godspeed/internal/guard/policy"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
	"godspeed/internal/tool/command"
)

// Steer queues input for the model, which gets it before its next reply.
func (s *Session) Steer(input Input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steering = append(s.steering, input)
}

// Unsteer takes back the input that the model has not been given.
func (s *Session) Unsteer() []Input {
	s.mu.Lock()
	defer s.mu.Unlock()
	queued := s.steering
	s.steering = nil
	return queued
}

func (s *Session) steered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.steering) > 0
}

// Pause holds the loop before its next request, or lets it go on.
func (s *Session) Pause(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case on && s.resumed == nil:
		s.resumed = make(chan struct{})
	case !on && s.resumed != nil:
		close(s.resumed)
		s.resumed = nil
	}
}

// Paused reports whether the loop is held, or would be.
func (s *Session) Paused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resumed != nil
}

// listen waits out a pause, then passes on what the user has said and set.
func (s *Session) listen(ctx context.Context) error {
	s.mu.Lock()
	resumed := s.resumed
	s.mu.Unlock()
	if resumed != nil {
		s.emit(Event{Type: EventPaused})
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, input := range s.Unsteer() {
		if err := s.hear(transcript.Steer, input); err != nil {
			return err
		}
		if err := s.guard.Record(audit.Prompt{Turn: len(s.log.Turns), Text: s.loggable(input.Text)}); err != nil {
			return err
		}
		s.emit(Event{Type: EventSteered, Text: s.guard.Secrets.Redact(input.Text)})
	}
	if err := s.announceServers(); err != nil {
		return err
	}
	return s.announcePlan()
}

// SetMode changes the permission mode, and switches plan mode.
func (s *Session) SetMode(mode policy.Mode, plan bool) error {
	note := audit.Note{Event: "mode", Text: string(mode)}
	if plan {
		note.Text += ", plan"
	}
	if err := s.guard.Record(note); err != nil {
		return err
	}
	if was := s.guard.Policy.Mode(); (was == policy.Yolo) != (mode == policy.Yolo) {
		defer s.guard.Rescan()
	}
	s.guard.Policy.SetMode(mode)
	s.guard.Policy.SetPlan(plan)
	return nil
}

// MaxIterations returns how many replies a turn may take.
func (s *Session) MaxIterations() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.maxIterations
}

// SetMaxIterations changes how many replies a turn may take.
func (s *Session) SetMaxIterations(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxIterations = n
}

// AutoCommit returns whether the agent's changes are committed, and after how many edits.
func (s *Session) AutoCommit() AutoCommit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.autoCommit
}

// SetAutoCommit changes whether and when the agent's changes are committed.
func (s *Session) SetAutoCommit(a AutoCommit) error {
	if err := s.guard.Record(audit.Note{Event: "auto_commit", Text: a.String()}); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.autoCommit = a
	return nil
}

// Guard returns the session's guard.
func (s *Session) Guard() *guard.Guard { return s.guard }

// Budget returns what the session has spent and may spend.
func (s *Session) Budget() *model.Budget { return s.budget }

// Tools describes the session's tools.
func (s *Session) Tools() []tool.Spec { return s.tools.Specs() }

// Jobs lists the background jobs that are running.
func (s *Session) Jobs() []command.Job { return s.jobs.Running() }
