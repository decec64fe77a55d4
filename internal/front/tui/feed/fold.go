package feed

import (
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/text"
	"godspeed/internal/guard"
)

// maxFolds is how far back Unfold reaches.
const maxFolds = 20

// fold is something of which the transcript shows only a part: a text or a diff.
type fold struct {
	title, text string
	diff        *guard.Diff
}

func (f *Feed) keep(hidden fold) {
	if len(f.folds) == maxFolds {
		f.folds = slices.Delete(f.folds, 0, 1)
	}
	f.folds = append(f.folds, hidden)
}

// Unfold shows in full what is running or else was folded last, and with each
// further call the one before. It reports false if nothing is left.
func (f *Feed) Unfold() bool {
	for _, c := range slices.Backward(f.calls) {
		if len(c.output) > 0 {
			f.show(fold{title: c.title + ", so far", text: string(c.output)})
			return true
		}
	}
	if f.thought.Len() > 0 {
		f.show(fold{title: "Thinking, so far", text: f.thought.String()})
		return true
	}
	n := len(f.folds)
	if n > 0 {
		f.show(f.folds[n-1])
		f.folds = slices.Delete(f.folds, n-1, n)
	}
	return n > 0
}

func (f *Feed) show(hidden fold) {
	if hidden.diff != nil {
		f.Diffs([]guard.Diff{*hidden.diff})
		return
	}
	f.add(block, f.Prose(f.Theme.Bold, hidden.title)...)
	f.finished = append(f.finished, f.quote(hidden.text)...)
}

// hidden says how many lines are left out, and which key shows them.
func (f *Feed) hidden(lines int) string {
	return f.Theme.Dim.Render("… " + text.Count(lines, "line") + " hidden" + f.unfoldHint())
}

func (f *Feed) unfoldHint() string {
	if f.UnfoldKey == "" {
		return ""
	}
	return " · " + f.UnfoldKey + " shows"
}

func (f *Feed) think(piece string) {
	if f.thought.Len() == 0 {
		f.thoughtSince = time.Now()
	}
	f.thought.WriteString(piece)
}

func (f *Feed) liveThought() string {
	thought := strings.TrimSpace(f.thought.String())
	thought = thought[max(0, len(thought)-4*f.width):]
	latest := thought[strings.LastIndexByte(thought, '\n')+1:]
	lines := Wrap(strings.ToValidUTF8(latest, ""), f.proseWidth()-len("- Thinking: "))
	return f.Theme.Dim.Render("∴ Thinking: " + lines[len(lines)-1])
}

func (f *Feed) endThought() {
	thought := strings.TrimSpace(f.thought.String())
	f.thought.Reset()
	if thought == "" {
		return
	}
	title := "Thought for " + max(time.Since(f.thoughtSince).Round(time.Second), time.Second).String()
	if f.Verbose {
		f.add(block, f.Prose(f.Theme.Dim, "∴ "+title+"\n"+thought)...)
		return
	}
	f.keep(fold{title: title, text: thought})
	f.add(row, f.Theme.Dim.Render("∴ "+title+f.unfoldHint()))
}
