package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	tabStop = 4
	// minWidth is that of the widest character.
	minWidth = 2
)

// cell is one character as a reader sees it.
type cell struct {
	text  string
	width int
	style style
}

// row is styled text without control characters.
type row []cell

// span is text in one style.
type span struct {
	text  string
	style style
}

func styled(text string, s style) row { return row(nil).add(text, s) }

func spaces(n int, s style) row { return styled(strings.Repeat(" ", max(n, 0)), s) }

// add appends text, which has no control character but the tab.
func (r row) add(text string, s style) row {
	if last := len(r) - 1; last >= 0 && text != "" && text[0] >= utf8.RuneSelf && r[last].style == s {
		r, text = r[:last], r[last].text+text // it may be part of the last character
	}
	r = slices.Grow(r, len(text))
	for text != "" {
		c := cell{text[:1], 1, s}
		switch {
		case text[0] == '\t':
			r, text = append(r, spaces(tabStop-r.width()%tabStop, s)...), text[1:]
			continue
		case text[0] >= utf8.RuneSelf || len(text) > 1 && text[1] >= utf8.RuneSelf:
			c.text, c.width = ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		}
		r, text = append(r, c), text[len(c.text):]
	}
	return r
}

func (r row) addSpans(spans []span) row {
	for _, s := range spans {
		r = r.add(s.text, s.style)
	}
	return r
}

func (r row) width() (n int) {
	for _, c := range r {
		n += c.width
	}
	return n
}

// pad fills r to width with spaces.
func (r row) pad(width int, s style) row { return slices.Concat(r, spaces(width-r.width(), s)) }

func (r row) trimEnd() row {
	for len(r) > 0 && r[len(r)-1].text == " " {
		r = r[:len(r)-1]
	}
	return r
}

// fit returns how many cells fit in width: at least one, if there is one.
func (r row) fit(width int) int {
	for i, c := range r {
		if width -= c.width; width < 0 {
			return max(i, 1)
		}
	}
	return len(r)
}

// chop breaks r wherever it reaches width. It returns at least one row.
func (r row) chop(width int) (rows []row) {
	for n := r.fit(width); n < len(r); n = r.fit(width) {
		rows, r = append(rows, r[:n]), r[n:]
	}
	return append(rows, r)
}

// wrap is chop that breaks between words, and drops the spaces there. The last
// row keeps a space at its end, as more text may follow it.
func (r row) wrap(width int) (rows []row) {
	for n := r.fit(width); n < len(r.trimEnd()); n = r.fit(width) {
		at := n
		for at > 0 && !r.breaksAt(at) {
			at--
		}
		if len(r[:at].trimEnd()) == 0 {
			at = n
		}
		rows, r = append(rows, r[:at].trimEnd()), r[at:]
		for len(r) > 0 && r[0].text == " " {
			r = r[1:]
		}
	}
	return append(rows, r[:min(len(r), len(r.trimEnd())+1)])
}

// breaksAt reports whether a row may end before cell i. Scripts of wide characters use no spaces.
func (r row) breaksAt(i int) bool {
	wide := r[i-1].width > 1 && !strings.ContainsAny(r[i].text, "、。，．！？：；）」』")
	return wide || r[i].text == " " || r[i-1].text == " "
}

// String returns the row for a terminal, which it leaves in the default style.
func (r row) String() string {
	b := make([]byte, 0, len(r)+32)
	var current style
	for _, c := range r {
		if c.style != current {
			b, current = c.style.appendCode(b), c.style
		}
		b = append(b, c.text...)
	}
	if current != (style{}) {
		b = style{}.appendCode(b)
	}
	return string(b)
}
