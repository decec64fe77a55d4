package feed

import (
	"slices"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
)

const maxLosses = 20

// Title returns the line with which a question is put.
func Title(q guard.Question) string {
	switch {
	case len(q.Diffs) > 0:
		return "Make this edit?"
	case q.Tool == "shell" && q.Decision.Outside:
		return "Run this outside the sandbox?"
	case q.Tool == "shell":
		return "Run this command?"
	case q.Tool == guard.AboutCheck:
		return "Is this the project's check?"
	case q.Tool == guard.AboutWeakening:
		return "Were these changes meant?"
	case q.Tool == "network":
		return "Let a command reach this host?"
	case q.Tool == "sign":
		return "Let git sign with your key?"
	}
	return "Allow this?"
}

// Question returns all that the user needs to judge a question: what would
// happen, with nothing cut or hidden, why it is asked, and what would be lost.
func (f *Feed) Question(q guard.Question, paths guard.Paths) []string {
	var lines []string
	for _, d := range q.Diffs {
		lines = slices.Concat(lines, paint(f.Theme.Bold, "", hardwrap(text.Visible(verb(q.Tool)+" "+d.Path), f.width)), f.diff(d))
	}
	if len(q.Diffs) == 0 {
		subject := hardwrap(text.Visible(q.Subject), f.width-4)
		lines = append([]string{f.Theme.Bold.Render(verb(q.Tool))}, indent(f.gutter(f.Theme.Accent), subject)...)
	}
	d := q.Decision
	if d.Verdict != policy.Allow && !d.Edits && d.Reason != "" {
		lines = append(lines, f.aside(guard.Sentence(d.Reason))...)
	}
	if len(d.Losses) > 0 {
		var names []string
		for _, path := range d.Losses[:min(len(d.Losses), maxLosses)] {
			names = append(names, paths.Show(path))
		}
		if more := len(d.Losses) - maxLosses; more > 0 {
			names = append(names, "and "+text.Count(more, "more file"))
		}
		lost := Wrap(text.Visible("Would be lost: "+strings.Join(names, ", ")), f.proseWidth()-2)
		lines = append(lines, paint(f.Theme.Bad, "  ", lost)...)
	}
	return lines
}

// Reviewed notes that diffs are in the transcript already, so that the call
// which makes them does not show them again.
func (f *Feed) Reviewed(diffs []guard.Diff) { f.printed = diffs }
