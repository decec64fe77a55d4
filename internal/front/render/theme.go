// Package render turns Markdown and diffs into lines for a terminal.
package render

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"godspeed/internal/base/text"
)

// Options describes the terminal.
type Options struct{ Dark, NoColor bool }

// Theme holds the styles of one palette.
type Theme struct{ Dim, Bold, Accent, Good, Warn, Bad lipgloss.Style }

// New returns the theme for a terminal.
func New(Options) *Theme { return &Theme{} }

// Stream renders Markdown as it arrives.
type Stream struct {
	width int
	tail  string
}

// Markdown starts a document whose lines are at most width cells wide.
func (t *Theme) Markdown(width int) *Stream { return &Stream{width: width} }

// SetWidth changes the width of the lines that are not yet finished.
func (s *Stream) SetWidth(width int) { s.width = width }

// Write adds chunk and returns the lines that have become final.
func (s *Stream) Write(chunk string) (finished []string) {
	s.tail += chunk
	if i := strings.LastIndexByte(s.tail, '\n'); i >= 0 {
		finished, s.tail = wrap(text.Printable(s.tail[:i]), s.width), s.tail[i+1:]
	}
	return finished
}

// Pending returns the unfinished tail.
func (s *Stream) Pending() []string {
	if s.tail == "" {
		return nil
	}
	return wrap(text.Printable(s.tail), s.width)
}

// Flush ends the document and returns its last lines. The stream may then take another.
func (s *Stream) Flush() []string {
	lines := s.Pending()
	s.tail = ""
	return lines
}

// Diff renders the hunks of a unified diff of the file at path.
func (t *Theme) Diff(path, unified string, width int, sideBySide bool) []string {
	return wrap(text.Visible(unified), width)
}

func wrap(s string, width int) []string { return strings.Split(ansi.Hardwrap(s, width, true), "\n") }
