package agent

import (
	"encoding/json"
	"strings"

	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool/tasks"
)

// Tasks returns the model's to-do list, which is not redacted. It may be read at any time.
func (s *Session) Tasks() *tasks.List { return &s.tasks }

// recallTasks rebuilds the list from the calls that made it, so that it follows a resume or a rewind.
func (s *Session) recallTasks(history []transcript.Entry) {
	var made []json.RawMessage
	var calls []model.Call
	for _, e := range history {
		if e.Role != model.Tool {
			calls = e.Calls
		} else if e.IsError || !strings.HasPrefix(e.Text, tasks.Heading) {
			continue
		}
		for _, c := range calls {
			if c.ID != e.CallID {
				continue
			}
			if call, err := s.tools.Parse(c.Name, c.Args); err == nil && call.Tool.Spec().Name == tasks.Name {
				made = append(made, call.Args)
			}
		}
	}
	s.tasks.Replay(made)
}
