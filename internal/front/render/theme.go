// Package render turns Markdown and diffs into lines for a terminal. A line is
// never wider than asked, and its only escape codes are this package's styles.
package render

import (
	"strconv"

	"charm.land/lipgloss/v2"
)

// Options describes the terminal.
type Options struct {
	Dark bool
	// NoColor leaves only weight, slant and lines.
	NoColor bool
}

// Theme holds the styles of one palette. It is safe for concurrent use.
type Theme struct {
	Dim, Bold, Accent, Good, Warn, Bad lipgloss.Style

	palette
	noColor bool
}

// color is one of the 256 that every colour terminal has. Zero is the terminal's own.
type color uint8

type palette struct {
	dim, accent, good, warn, bad   color
	keyword, literal, number, name color
	// The backgrounds of a diff's lines, and of the words that changed in them.
	added, addedWord, removed, removedWord color
}

// New returns the theme for a terminal.
func New(opts Options) *Theme {
	t := &Theme{noColor: opts.NoColor}
	switch {
	case opts.NoColor:
	case opts.Dark:
		t.palette = palette{
			dim: 245, accent: 110, good: 114, warn: 179, bad: 210,
			keyword: 176, literal: 150, number: 216, name: 111,
			added: 235, addedWord: 22, removed: 235, removedWord: 52,
		}
	default:
		t.palette = palette{
			dim: 242, accent: 25, good: 28, warn: 130, bad: 160,
			keyword: 90, literal: 22, number: 130, name: 25,
			added: 194, addedWord: 157, removed: 224, removedWord: 217,
		}
	}
	t.Bold = lipgloss.NewStyle().Bold(true)
	t.Dim = t.dim.named().Faint(opts.NoColor)
	t.Accent, t.Good, t.Warn, t.Bad = t.accent.named(), t.good.named(), t.warn.named(), t.bad.named()
	return t
}

func (c color) named() lipgloss.Style {
	if c == 0 {
		return lipgloss.NewStyle()
	}
	return lipgloss.NewStyle().Foreground(lipgloss.ANSIColor(c))
}

// style is the look of a cell. Unlike a lipgloss.Style it is small and comparable.
type style struct {
	fg, bg color
	attrs  attrs
}

// attrs has bit N set for the terminal's attribute N.
type attrs uint16

const (
	bold      attrs = 1 << 1
	italic    attrs = 1 << 3
	underline attrs = 1 << 4
	reverse   attrs = 1 << 7
	struck    attrs = 1 << 9
)

// appendCode appends the escape code that replaces any style with s.
func (s style) appendCode(b []byte) []byte {
	b = append(b, "\x1b[0"...)
	for n := range 10 {
		if s.attrs&(1<<n) != 0 {
			b = append(b, ';', '0'+byte(n))
		}
	}
	if s.fg != 0 {
		b = strconv.AppendInt(append(b, ";38;5;"...), int64(s.fg), 10)
	}
	if s.bg != 0 {
		b = strconv.AppendInt(append(b, ";48;5;"...), int64(s.bg), 10)
	}
	return append(b, 'm')
}
