package acp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"godspeed/internal/agent"
	"godspeed/internal/base/text"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
)

// The ids of the answers.
const (
	once   = "once"
	always = "always"
	reject = "reject"
)

// consent puts one of the guard's questions to the user.
func (s *session) consent(ctx context.Context, q guard.Question) guard.Answer {
	d, lasting, label := q.Decision, guard.Answer{Yes: true}, ""
	switch {
	case len(q.Diffs) > 0 && (d.Verdict == policy.Allow || d.Edits):
		lasting.AllEdits, label = true, "Allow all edits in this session"
	case len(d.Grants) > 0:
		var rules []string
		for _, grant := range d.Grants {
			rules = append(rules, strings.TrimPrefix(grant.Key+" "+grant.Value, policy.KeyAllow+" "))
		}
		lasting.Remember, label = d.Grants, "Always allow in this project: "+strings.Join(rules, ", ")
	}
	select {
	case <-s.greeted:
	case <-ctx.Done():
		return guard.Answer{}
	}
	// A title is cut short, and the user must see all that they allow.
	details := append([]string{q.Subject, "", guard.Sentence(d.Reason)}, d.Losses...)
	content, _ := s.diffs(q.Diffs)
	content = append(content, verbatim(text.Visible(s.Guard().Secrets.Redact(strings.Join(details, "\n"))))...)
	switch s.ask(ctx, agent.Event{CallID: q.CallID, Tool: q.Tool, Subject: q.Subject}, content, text.Visible(s.Guard().Secrets.Redact(label))) {
	case once:
		return guard.Answer{Yes: true}
	case always:
		return lasting
	}
	return guard.Answer{}
}

// ask returns the id of the user's answer: reject, unless they chose another that was
// offered. lasting names what "always" would do, and is empty if that is not on offer.
func (s *session) ask(ctx context.Context, about agent.Event, content []sdk.ToolCallContent, lasting string) sdk.PermissionOptionId {
	options := []sdk.PermissionOption{{OptionId: once, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"}}
	if lasting != "" {
		options = append(options, sdk.PermissionOption{OptionId: always, Kind: sdk.PermissionOptionKindAllowAlways, Name: lasting})
	}
	options = append(options, sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Reject"})

	// The protocol asks only about calls, so any other question is shown as one.
	s.mu.Lock()
	alone := about.CallID == "" || s.calls[about.CallID] != nil
	if alone {
		about.CallID = string(newCallID())
	}
	c := s.announce(about)
	s.mu.Unlock()

	response, err := s.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, Options: options, ToolCall: sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(title(about)), Kind: sdk.PatchSet(kindOf(about.Tool)), Content: sdk.PatchSet(content),
	}})
	answer := sdk.PermissionOptionId(reject)
	if chosen := response.Outcome.Selected; err == nil && chosen != nil &&
		slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == chosen.OptionId }) {
		answer = chosen.OptionId
	}
	if alone {
		about.Type, about.Text, about.IsError = agent.EventToolEnd, about.Subject, answer == reject
		s.event(about)
	}
	return answer
}
