package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"godspeed/internal/base/text"
)

const (
	// maxQueuedRows is how many of the prompts that wait are listed.
	maxQueuedRows = 3
	// ownCursor, when steady, is what Bubble Tea encodes as 0: the shape that the user has set up.
	ownCursor tea.CursorShape = -1
)

// View draws the live area, which is always shorter than the screen.
func (a *app) View() tea.View {
	if a.quitting || a.suspended {
		a.liveHeight = 1
		return tea.NewView(" ")
	}
	controls, cursor := a.controls()
	above := a.above()
	lines := slices.Concat(above, controls)
	excess := max(0, len(lines)-a.room())
	lines = lines[excess:]
	for i, line := range lines {
		lines[i] = a.cut(line)
	}
	a.liveHeight = len(lines)
	// A print leaves the cursor at the top of the area, and Bubble Tea moves it
	// back only for a view that has changed: hence a reset after every other one.
	view := tea.NewView(strings.Join(lines, "\n") + strings.Repeat(ansi.ResetStyle, a.printed%2))
	view.ReportFocus = true
	if cursor != nil {
		cursor.Y = max(0, cursor.Y+len(above)-excess)
		cursor.Shape, cursor.Blink = ownCursor, false
		view.Cursor = cursor
	}
	return view
}

// room is the most rows that the live area may have.
func (a *app) room() int { return max(1, a.height-1) }

// above returns what is still arriving, and what a dialog asks about.
func (a *app) above() []string {
	lines := a.feed.Live()
	if d := a.dialog(); d != nil && !d.spilled && len(d.lines) > 0 {
		lines = slices.Concat(lines, []string{""}, d.lines)
	}
	return lines
}

// controls returns the lower part of the live area, and the caret within it.
func (a *app) controls() (lines []string, cursor *tea.Cursor) {
	add := func(rows []string, caret *tea.Cursor) {
		if caret != nil && cursor == nil {
			caret.Y += len(lines)
			cursor = caret
		}
		lines = append(lines, rows...)
	}
	lines = []string{""}
	d := a.dialog()
	if d != nil {
		add(a.dialogView(d))
		lines = append(lines, "")
	} else if activity := a.activity(); len(activity) > 0 {
		lines = append(append(lines, activity...), "")
	}
	if d == nil || !a.editor.Empty() {
		add(a.editor.View())
	}
	switch {
	case d == nil && len(a.menu.items) > 0:
		add(a.list(a.menu.labels, a.menu.selected), nil)
	case a.hint != "":
		add(a.feed.Prose(a.theme.Dim, "  "+a.hint), nil)
	case d == nil && strings.HasPrefix(strings.TrimSpace(a.editor.Draft().Text), "!"):
		add(a.feed.Prose(a.theme.Warn, "  Enter runs this in your shell, outside the sandbox."), nil)
	default:
		add(a.footerView(), nil)
	}
	return lines, cursor
}

// activity says what is running, and what waits for it.
func (a *app) activity() []string {
	if a.job == nil || a.job.status == "" {
		return nil
	}
	status := a.job.status
	if elapsed := time.Since(a.job.since).Truncate(time.Second); elapsed > 0 {
		status += " " + elapsed.String()
	}
	lines := []string{a.theme.Accent.Render(text.Line(status, a.width)) + a.theme.Dim.Render(" · esc interrupts")}
	waiting := a.waiting()
	for _, draft := range waiting[max(0, len(waiting)-maxQueuedRows):] {
		lines = append(lines, a.theme.Dim.Render("  ↳ "+text.Line(a.masked(draft.Text), a.width-4)))
	}
	return lines
}

// list returns the rows around the selected one.
func (a *app) list(labels []string, selected int) []string {
	height := min(len(labels), max(1, min(8, a.height/3)))
	first := min(max(0, selected-height/2), len(labels)-height)
	var rows []string
	for i := first; i < first+height; i++ {
		label := strings.NewReplacer("\n", " ↵ ", "\t", " ").Replace(text.Printable(labels[i]))
		if i == selected {
			rows = append(rows, a.theme.Accent.Render("▸ "+label))
		} else {
			rows = append(rows, "  "+label)
		}
	}
	if more := len(labels) - height; more > 0 {
		rows = append(rows, a.theme.Dim.Render("  "+text.Count(more, "other")+"; type to narrow"))
	}
	return rows
}
