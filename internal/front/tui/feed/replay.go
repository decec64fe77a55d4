package feed

import (
	"cmp"
	"encoding/json"

	"godspeed/internal/front/mention"
	"godspeed/internal/model"
	"godspeed/internal/store/transcript"
)

// Replay shows a stored conversation: what was said, and a line for each call.
func (f *Feed) Replay(history []transcript.Entry) {
	calls := map[string]model.Call{}
	for _, e := range history {
		switch {
		case e.Source == transcript.Summary:
			f.Replay(e.Covers)
			f.Note("The model has only a summary of the conversation above.")
		case e.Role == model.User && (e.Source == transcript.Prompt || e.Source == transcript.Steer):
			f.User(mention.Words(e.Text))
		case e.Role == model.Assistant:
			f.write(e.Text)
			f.endReply()
			for _, c := range e.Calls {
				calls[c.ID] = c
			}
		case e.Role == model.Tool:
			mark := f.Theme.Good.Render("●")
			if e.IsError {
				mark = f.Theme.Bad.Render("✗")
			}
			f.add(row, f.headline(mark, &call{tool: e.Name, subject: subject(calls[e.CallID])}, ""))
		}
	}
}

// subject picks from a stored call's arguments the one that says what it acted on.
func subject(c model.Call) string {
	var args struct {
		Command, Pattern string
		Path             string `json:"file_path"`
	}
	_ = json.Unmarshal([]byte(c.Args), &args) // malformed arguments are shown as they are
	return cmp.Or(args.Command, args.Pattern, args.Path, c.Args)
}
