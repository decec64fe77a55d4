package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
	"godspeed/internal/front/mention"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
	"godspeed/internal/tool"
)

const (
	// maxShown is how many bytes of a call's output the editor gets.
	maxShown = 16_000
	// outputPause spaces out the updates of a running command, each of which repeats its output.
	outputPause = 100 * time.Millisecond
)

// call is a call that the editor knows.
type call struct {
	id      sdk.ToolCallId
	output  string
	pending *time.Timer // not nil while some of the output waits to be sent
}

// send needs s.mu. An update cannot be cancelled, and an error means that the editor has left.
func (s *session) send(update sdk.SessionUpdate) {
	s.speaking = update.AgentMessageChunk != nil
	_ = s.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update})
}

// paragraph sends the program's own words, set apart from the model's. It needs s.mu.
func (s *session) paragraph(words string) {
	if s.speaking {
		words = "\n\n" + words
	}
	s.send(sdk.UpdateAgentMessageText(words + "\n\n"))
	s.speaking = false
}

func (s *session) markdown(words string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paragraph(words)
}

// notice tells the user something in plain text.
func (s *session) notice(words string) {
	s.event(agent.Event{Type: agent.EventNotice, Text: s.Guard().Secrets.Redact(words)})
}

// event passes on what happens in the session.
func (s *session) event(e agent.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.greeted:
	default:
		s.early = append(s.early, e.Text)
		return
	}
	switch e.Type {
	case agent.EventText:
		s.send(sdk.UpdateAgentMessageText(e.Text))
	case agent.EventThinking:
		s.send(sdk.UpdateAgentThoughtText(e.Text))
	case agent.EventNotice:
		s.paragraph(plain(e.Text))
	case agent.EventRetry:
		s.paragraph(plain("The reply starts again: " + e.Text))
	case agent.EventRefused:
		s.paragraph(plain("Not done: " + e.Text))
	case agent.EventToolStart:
		s.send(sdk.UpdateToolCall(s.announce(e).id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateRawInput(e.Args)))
	case agent.EventToolOutput:
		s.progress(e)
	case agent.EventToolEnd:
		s.finish(e)
	}
}

// announce returns the call that an event is about, which it tells the editor of if it is new.
func (s *session) announce(e agent.Event) *call {
	if c := s.calls[e.CallID]; c != nil {
		return c
	}
	c := &call{id: newCallID()}
	s.calls[e.CallID] = c
	kind := kindOf(e.Tool)
	s.send(sdk.StartToolCall(c.id, title(e), sdk.WithStartKind(kind), sdk.WithStartStatus(sdk.ToolCallStatusPending),
		sdk.WithStartLocations(s.locations(kind, e.Subject))))
	return c
}

func (s *session) progress(e agent.Event) {
	c := s.calls[e.CallID]
	if c == nil {
		return
	}
	c.output += e.Text
	if c.output = c.output[max(0, len(c.output)-maxShown):]; c.pending != nil {
		return
	}
	c.pending = time.AfterFunc(outputPause, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.pending = nil; s.calls[e.CallID] == c {
			s.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent(verbatim(c.output))))
		}
	})
}

func (s *session) finish(e agent.Event) {
	c, status := s.announce(e), sdk.ToolCallStatusCompleted
	delete(s.calls, e.CallID)
	if e.IsError {
		status = sdk.ToolCallStatusFailed
	}
	opts := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status), sdk.WithUpdateContent(verbatim(text.Cut(e.Text, maxShown)))}
	if content, places := s.diffs(e.Diffs); len(content) > 0 {
		opts = append(opts, sdk.WithUpdateContent(content), sdk.WithUpdateLocations(places))
	}
	s.send(sdk.UpdateToolCall(c.id, opts...))
}

// replay sends the stored conversation.
func (s *session) replay() {
	s.busy.Lock()
	defer s.busy.Unlock()
	entries := s.Redacted(s.Conversation())
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		switch {
		case e.Role == model.Assistant:
			s.replayReply(e.Message)
		case e.Role == model.Tool:
			s.finish(agent.Event{CallID: e.CallID, Tool: e.Name, Text: e.Text, IsError: e.IsError})
		case e.Source == transcript.Prompt || e.Source == transcript.Steer:
			s.send(sdk.UpdateUserMessageText(mention.Words(e.Text)))
		}
	}
	for id := range s.calls {
		s.finish(agent.Event{CallID: id, Text: transcript.Interrupted, IsError: true})
	}
}

func (s *session) replayReply(m *model.Message) {
	for _, thinking := range m.Thinking {
		if thinking.Text != "" { // a signed one is stored as it came
			s.send(sdk.UpdateAgentThoughtText(s.Guard().Secrets.Redact(thinking.Text)))
		}
	}
	if m.Text != "" {
		s.send(sdk.UpdateAgentMessageText(m.Text))
	}
	for _, c := range m.Calls {
		var args struct {
			Command, Pattern, URL string
			Path                  string `json:"file_path"`
		}
		_ = json.Unmarshal([]byte(c.Args), &args) // without them, the title is the tool's name
		subject := strings.TrimSpace(args.Command + args.Pattern + args.URL + args.Path)
		s.announce(agent.Event{CallID: c.ID, Tool: cmp.Or(tool.Wanted(c.Name, c.Args), c.Name), Subject: subject})
	}
}
