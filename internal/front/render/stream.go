package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"godspeed/internal/base/text"
)

const (
	// A line that grows past one of these, in bytes, is rendered in pieces.
	maxProse = 600
	maxWhole = 8 << 10 // of code or a table, which pieces would spoil

	maxPending = 10 // rows
)

// Stream renders Markdown as it arrives. What it returns does not depend on how
// the text is divided into chunks. The line breaks of the source are kept.
type Stream struct {
	doc  document
	tail []byte // of the source, not yet rendered; without a newline
}

// Markdown starts a document whose lines are at most width cells wide.
func (t *Theme) Markdown(width int) *Stream {
	s := &Stream{doc: document{Theme: t}}
	s.SetWidth(width)
	return s
}

// SetWidth changes the width of the lines that are not yet finished.
func (s *Stream) SetWidth(width int) { s.doc.width = max(width, minWidth) }

// Write adds chunk and returns the lines that have become final.
func (s *Stream) Write(chunk string) (finished []string) {
	for chunk != "" {
		part, rest, ended := strings.Cut(chunk, "\n")
		for part != "" {
			n := min(len(part), maxProse+1-len(s.tail)%(maxProse+1))
			s.tail, part = append(s.tail, part[:n]...), part[n:]
			s.shorten()
		}
		if chunk = rest; ended {
			s.doc.take(printable(s.tail), true)
			s.tail = s.tail[:0]
		}
	}
	return s.doc.drain()
}

// shorten renders the start of a line that has grown too long to hold. It acts
// only at the lengths at which Write stops, whatever the chunks.
func (s *Stream) shorten() {
	if len(s.tail)%(maxProse+1) != 0 || len(s.tail) < maxWhole && s.doc.wantsWhole(s.tail) {
		return
	}
	n := cutPoint(s.tail)
	s.doc.take(printable(s.tail[:n]), false)
	s.tail = append(s.tail[:0], s.tail[n:]...)
}

// cutPoint returns where to divide a line: after the last space outside any
// markup, else after the last space, else before the last character.
func cutPoint(line []byte) int {
	var outside, space, brackets int
	var code, emphasis bool
	for i, b := range line[:len(line)-1] {
		switch {
		case b == ' ':
			if space = i + 1; !code && !emphasis && brackets <= 0 {
				outside = space
			}
		case b == '`':
			code = !code
		case code:
		case b == '[':
			brackets++
		case b == ']':
			brackets--
		case b == '*' || b == '_' || b == '~':
			if i == 0 || line[i-1] == ' ' || line[i-1] == '(' {
				emphasis = line[i+1] != ' '
			} else if line[i-1] != b && !inWord(rune(line[i+1])) {
				emphasis = false
			}
		}
	}
	switch {
	case outside > len(line)/8:
		return outside
	case space > len(line)/8:
		return space
	}
	return lastRune(line)
}

// lastRune returns where the last character of b starts. It may be incomplete.
func lastRune(b []byte) int {
	i := max(len(b)-1, 0)
	for i > max(len(b)-utf8.UTFMax, 0) && !utf8.RuneStart(b[i]) {
		i--
	}
	return i
}

func printable(source []byte) string {
	return text.Printable(strings.ToValidUTF8(string(source), "\uFFFD"))
}

// Pending returns the last few lines of what is not final, as it looks so far.
func (s *Stream) Pending() []string {
	preview := Stream{doc: s.doc.clone(), tail: s.tail}
	if i := lastRune(s.tail); !utf8.FullRune(s.tail[i:]) {
		preview.tail = s.tail[:i]
	}
	lines := preview.Flush()
	return slices.Clip(lines[max(len(lines)-maxPending, 0):])
}

// Flush ends the document and returns its last lines. The stream may then take another.
func (s *Stream) Flush() []string {
	if len(s.tail) > 0 || s.doc.flow.open {
		s.doc.take(printable(s.tail), true)
	}
	s.doc.endTable()
	lines := s.doc.drain()
	*s = Stream{doc: document{Theme: s.doc.Theme, width: s.doc.width}}
	return lines
}
