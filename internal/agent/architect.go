package agent

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/guard/audit"
	"godspeed/internal/model"
	"godspeed/internal/model/route"
	"godspeed/internal/store/transcript"
)

//go:embed architect.md
var architectPrompt string

const notePlanned = "An architect has read the project, and made this plan for the user's last request. " +
	"Carry it out. Where it differs from the user's words or from the code, they come first.\n"

// Architect reports whether each prompt is planned before it is worked on.
func (s *Session) Architect() bool { return s.opts.Architect }

// SetArchitect switches architect mode.
func (s *Session) SetArchitect(on bool) error {
	s.opts.Architect = on
	return s.guard.Record(audit.Note{Event: "architect", Text: strconv.FormatBool(on)})
}

// ArchitectModel names the model that plans.
func (s *Session) ArchitectModel() string {
	if name := s.routeFor(route.Architect); name != "" {
		return name
	}
	return s.Model().Name
}

// plan has a read-only sub-agent plan the prompt that was just heard, if
// architect mode is on, and gives the plan to the user and to the model.
func (s *Session) plan(ctx context.Context, input Input) error {
	if !s.opts.Architect {
		return nil
	}
	child, err := s.newChild(ctx, brief{})
	if err != nil {
		return err
	}
	child.role, child.readOnly, child.task = architectPrompt, true, route.Architect
	started := fmt.Sprintf("%s (architect) on %s", child.name, s.ArchitectModel())
	out, err := s.supervise(ctx, child, started, Input{Text: s.background() + input.Text, Media: input.Media})
	switch err = errors.Join(err, s.payUp()); {
	case err != nil:
		return err
	case out.Err != nil:
		return stop(out.Reason, fmt.Errorf("the architect made no plan, so the work has not begun: %w", out.Err))
	case strings.TrimSpace(out.Response) == "":
		return stop(LLMError, errors.New("the architect's plan is empty, so the work has not begun"))
	}
	s.notice("The architect's plan:\n" + out.Response)
	return s.say(transcript.Program, notePlanned+"<plan>\n"+out.Response+"\n</plan>")
}

// background returns the talk before the current turn, for an agent that has not heard it.
func (s *Session) background() string {
	var talk []string
	room, heard := s.Model().Window/2, false // in bytes, an eighth of the window
	for _, e := range slices.Backward(s.log.History) {
		switch {
		case room <= 0:
		case !heard:
			heard = e.Role == model.User && e.Source == transcript.Prompt
		case e.Role == model.Assistant && len(e.Calls) == 0, e.Role == model.User && e.Source != transcript.Program:
			said := text.Cut(e.Text, room)
			talk, room = append(talk, fmt.Sprintf("[%s] %s\n", e.Role, said)), room-len(said)
		}
	}
	if talk == nil {
		return ""
	}
	slices.Reverse(talk)
	return "<conversation_so_far>\n" + strings.Join(talk, "") + "</conversation_so_far>\n\nThe task:\n"
}
