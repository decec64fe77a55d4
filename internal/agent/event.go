package agent

import (
	"encoding/json"

	"godspeed/internal/guard"
	"godspeed/internal/model"
)

// EventType says what happened.
type EventType string

// The events of a session. docs/headless.md lists the fields of each.
const (
	EventRequest    EventType = "request"     // the model is being asked
	EventText       EventType = "text"        // a piece of its reply
	EventThinking   EventType = "thinking"    // a piece of its reasoning
	EventRetry      EventType = "retry"       // the reply so far is void, and starts again
	EventReply      EventType = "reply"       // the reply is complete
	EventToolStart  EventType = "tool_start"  // a call was allowed and runs
	EventToolOutput EventType = "tool_output" // a piece of a command's output
	EventToolEnd    EventType = "tool_end"    // a call ended, was denied or was invalid
	EventRefused    EventType = "refused"     // the model said that it was done, and is sent back
	EventSteered    EventType = "steered"     // the model has been given what the user typed
	EventPaused     EventType = "paused"
	EventNotice     EventType = "notice"
)

// Event is something that a client may show. It holds no secret, but its text
// comes from models and tools, and is not safe for a terminal as it is.
type Event struct {
	Type EventType `json:"type"`
	Text string    `json:"text,omitempty"`

	Agent   string          `json:"agent,omitempty"` // the sub-agent that it is about
	CallID  string          `json:"call_id,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Subject string          `json:"subject,omitempty"`
	Args    json.RawMessage `json:"arguments,omitempty"`
	Summary string          `json:"summary,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
	Denied  bool            `json:"denied,omitempty"`
	Diffs   []guard.Diff    `json:"diffs,omitempty"`
	Changed []string        `json:"changed,omitempty"`

	Model   string      `json:"model,omitempty"` // the one that replied
	Usage   model.Usage `json:"usage,omitzero"`
	CostUSD float64     `json:"cost_usd,omitempty"`
}

// emit hands events to the client one at a time.
func (s *Session) emit(e Event) {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	s.opts.Events(e)
}

func (s *Session) emitText(kind EventType, text string) {
	if text != "" {
		s.emit(Event{Type: kind, Text: text})
	}
}

func (s *Session) notice(text string) { s.emitText(EventNotice, s.guard.Secrets.Redact(text)) }

func callEvent(kind EventType, call guard.Summary) Event {
	return Event{Type: kind, CallID: call.ID, Tool: call.Tool, Subject: call.Subject}
}

func (s *Session) emitOutcome(out guard.Outcome) {
	e := callEvent(EventToolEnd, out.Summary)
	e.Text, e.Summary, e.IsError = out.Result.Text, out.Result.Summary, out.Result.IsError
	e.Denied, e.Diffs, e.Changed = out.Denied, out.Diffs, s.guard.RedactAll(out.Changed)
	s.emit(e)
}
