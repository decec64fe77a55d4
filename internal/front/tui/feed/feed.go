// Package feed turns the events of a session into lines for a terminal:
// finished ones, which are printed once, and a live tail, which is repainted.
// Whatever text it is given stays text.
package feed

import (
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"godspeed/internal/agent"
	"godspeed/internal/agent/done"
	"godspeed/internal/base/text"
	"godspeed/internal/front/render"
	"godspeed/internal/guard"
)

const (
	maxProseWidth   = 120
	sideBySideWidth = 140
	maxPromptLines  = 20
)

// shape decides the spacing: a blank line parts any two entries but two rows.
type shape int

const (
	nothing shape = iota
	row
	block
)

// Feed is the transcript of a conversation. It keeps no line once it is taken.
type Feed struct {
	Theme *render.Theme
	// Verbose shows thinking, arguments and results unfolded.
	Verbose bool
	// WholeOutput shows all of a command's output when it ends, and not only the tail.
	WholeOutput bool
	// UnfoldKey names the key that calls Unfold, if there is one.
	UnfoldKey string

	width    int
	finished []string
	last     shape

	reply        *render.Stream // nil between replies
	thought      strings.Builder
	thoughtSince time.Time
	calls        []*call
	folds        []fold
	printed      []guard.Diff // diffs that a review has put in the transcript
}

// New returns an empty feed.
func New(theme *render.Theme, width int) *Feed {
	f := &Feed{Theme: theme}
	f.SetWidth(width)
	return f
}

// SetWidth changes the width of the lines that are not yet finished.
func (f *Feed) SetWidth(width int) {
	f.width = max(width, 10)
	if f.reply != nil {
		f.reply.SetWidth(f.proseWidth())
	}
}

func (f *Feed) proseWidth() int { return min(f.width, maxProseWidth) }

// Waiting returns how many finished lines have not been taken.
func (f *Feed) Waiting() int { return len(f.finished) }

// Take removes and returns the first n finished lines, or all if there are fewer.
func (f *Feed) Take(n int) []string {
	n = min(n, len(f.finished))
	lines := f.finished[:n:n]
	if f.finished = f.finished[n:]; len(f.finished) == 0 {
		f.finished = nil
	}
	return lines
}

// Live returns the lines that may still change.
func (f *Feed) Live() []string {
	var lines []string
	last := f.last
	if f.reply != nil {
		lines = slices.Clone(f.reply.Pending())
	}
	if f.thought.Len() > 0 {
		lines, last = spaced(lines, last, row), row
		lines = append(lines, f.liveThought())
	}
	for _, c := range f.calls {
		lines, last = spaced(lines, last, row), row
		lines = append(lines, f.liveCall(c)...)
	}
	return lines
}

func spaced(lines []string, last, next shape) []string {
	if last == nothing || last == row && next == row {
		return lines
	}
	return append(lines, "")
}

func (f *Feed) add(s shape, lines ...string) {
	f.finished, f.last = append(spaced(f.finished, f.last, s), lines...), s
}

// Event shows what happened in the session.
func (f *Feed) Event(e agent.Event) {
	switch e.Type {
	case agent.EventText:
		f.write(e.Text)
	case agent.EventThinking:
		f.think(e.Text)
	case agent.EventReply:
		f.endReply()
	case agent.EventRetry:
		note := "Trying again: "
		if f.reply != nil {
			note = "The reply above broke off, and starts again: "
		}
		f.endReply()
		f.Warn(note + e.Text)
	case agent.EventToolStart:
		f.startCall(e)
	case agent.EventToolOutput:
		f.callOutput(e)
	case agent.EventToolEnd:
		f.endCall(e)
	case agent.EventRefused:
		f.Warn("Not done; the model is sent back. " + e.Text)
	case agent.EventSteered:
		f.User(e.Text)
	case agent.EventPaused:
		f.Note("Paused. /resume goes on.")
	case agent.EventNotice:
		f.Note(e.Text)
	}
}

// Outcome shows how a turn ended.
func (f *Feed) Outcome(out agent.Outcome) {
	f.End()
	switch {
	case out.Reason == agent.Interrupted:
		f.Warn("Interrupted.")
	case out.Err != nil:
		f.Error(out.Err)
	}
	switch v := out.Verdict; {
	case v.Status == done.Passed:
		f.add(block, f.Prose(f.Theme.Good, v.String())...)
	case v.Refuses():
		f.add(block, f.Prose(f.Theme.Bad, v.String())...)
	case v.Status == done.Unverified:
		f.Note(v.String())
	}
}

// End finishes whatever is live.
func (f *Feed) End() {
	f.endReply()
	f.calls = nil
}

func (f *Feed) write(markdown string) {
	if f.reply == nil {
		if strings.TrimSpace(markdown) == "" {
			return
		}
		f.endThought()
		f.reply = f.Theme.Markdown(f.proseWidth())
		f.add(block)
	}
	f.finished = append(f.finished, f.reply.Write(markdown)...)
}

func (f *Feed) endReply() {
	if f.reply != nil {
		f.finished, f.reply = append(f.finished, f.reply.Flush()...), nil
	}
	f.endThought()
}

// Block adds lines that are already fit for the terminal.
func (f *Feed) Block(lines ...string) { f.add(block, lines...) }

// User shows what the user said.
func (f *Feed) User(words string) {
	lines := Wrap(words, f.proseWidth()-2)
	hidden := len(lines) - maxPromptLines
	lines = paint(f.Theme.Bold, "  ", lines[:min(len(lines), maxPromptLines)])
	lines[0] = f.Theme.Accent.Render("›") + lines[0][1:]
	if hidden > 0 {
		f.keep(fold{title: "The whole prompt", text: words})
		lines = append(lines, "  "+f.hidden(hidden))
	}
	f.add(block, lines...)
}

// Print shows plain text.
func (f *Feed) Print(s string) { f.add(block, Wrap(s, f.width)...) }

// Note shows a remark by the program.
func (f *Feed) Note(s string) { f.add(block, f.Prose(f.Theme.Dim, s)...) }

// Warn shows a remark that should not be missed.
func (f *Feed) Warn(s string) { f.add(block, f.Prose(f.Theme.Warn, s)...) }

// Error shows a failure.
func (f *Feed) Error(err error) { f.add(block, f.Prose(f.Theme.Bad, "Error: "+err.Error())...) }

// Markdown shows a whole document.
func (f *Feed) Markdown(document string) {
	stream := f.Theme.Markdown(f.proseWidth())
	f.add(block, slices.Concat(stream.Write(document), stream.Flush())...)
}

// Diffs shows changes to files, in full.
func (f *Feed) Diffs(diffs []guard.Diff) {
	for _, d := range diffs {
		f.add(block, append(f.Prose(f.Theme.Bold, d.Path), f.diff(d)...)...)
	}
}

func (f *Feed) diff(d guard.Diff) []string {
	lines := indent("  ", f.Theme.Diff(d.Path, d.Unified, f.width-2, f.width >= sideBySideWidth))
	if d.Note != "" {
		return append(paint(f.Theme.Warn, "  ", hardwrap(text.Visible(d.Note), f.width-2)), lines...)
	}
	return lines
}

// Prose returns s wrapped and in a style, without adding it.
func (f *Feed) Prose(style lipgloss.Style, s string) []string {
	return paint(style, "", Wrap(s, f.proseWidth()))
}

// Wrap returns s as printable lines, broken between words. A line that is
// indented, or is a row of a table, goes on under its last column.
func Wrap(s string, width int) []string {
	var lines []string
	for line := range strings.SplitSeq(untab(strings.TrimRight(text.Printable(s), "\n")), "\n") {
		var head string
		if gap := strings.LastIndex(ansi.Truncate(line, width/2, ""), "  "); gap >= 0 {
			head = line[:gap+2]
		}
		hang := ansi.StringWidth(head)
		room := max(1, width-hang)
		for _, row := range hardwrap(ansi.Wordwrap(line[len(head):], room, ""), room) {
			lines, head = append(lines, head+row), strings.Repeat(" ", hang)
		}
	}
	return lines
}

// hardwrap breaks printable text at the margin, and keeps every space.
func hardwrap(s string, width int) []string {
	return strings.Split(ansi.Hardwrap(untab(s), width, true), "\n")
}

func untab(s string) string { return strings.ReplaceAll(s, "\t", "    ") }

func paint(style lipgloss.Style, prefix string, lines []string) []string {
	for i, line := range lines {
		lines[i] = prefix + style.Render(line)
	}
	return lines
}

func indent(prefix string, lines []string) []string {
	for i, line := range lines {
		lines[i] = prefix + line
	}
	return lines
}
