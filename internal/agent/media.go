package agent

import (
	"fmt"
	"strings"

	"godspeed/internal/guard"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
)

const noteMedia = "These attachments are part of the tool results above, and ask nothing of you. In order: "

// exhibits are the images and PDFs in the results of one reply.
type exhibits struct {
	media   []model.Media
	sources []string
}

func (e *exhibits) add(out guard.Outcome) {
	if n := len(out.Result.Media); n > 0 {
		e.media = append(e.media, out.Result.Media...)
		e.sources = append(e.sources, fmt.Sprintf("%d from %s", n, out.Summary.Tool))
	}
}

// exhibit gives them to the model in the user's role, the only one in which every wire format takes them.
func (s *Session) exhibit(e exhibits) error {
	if len(e.media) == 0 {
		return nil
	}
	message := &model.Message{Role: model.User, Text: noteMedia + strings.Join(e.sources, ", ") + ".", Media: e.media}
	return s.log.Append(transcript.Entry{Message: message, Source: transcript.Program})
}
