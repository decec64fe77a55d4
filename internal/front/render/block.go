package render

import (
	"bytes"
	"slices"
	"strings"
)

// minText is the least room that margins must leave for text.
const minText = 12

// document renders the lines of a source in order, and never looks back. A
// CommonMark parser cannot: a later line may change how an earlier one reads.
type document struct {
	*Theme
	width int
	out   []string

	started bool // a line has been put out
	gap     row  // not nil if a blank line is due before the next; holds its margin
	nesting []container
	fence   fence
	table   table
	flow    flow
}

// container is a quote or a list item.
type container struct {
	quote  bool
	indent int // of an item's text in the source
	least  int // the indentation that a line needs to belong to the item
	marker row // what stands in the margin
	shown  bool
}

// flow is a line of the source that is being wrapped.
type flow struct {
	open     bool // the rest of the line is still to come
	verbatim bool
	style    style
	rest     row // its last, unfinished row
}

func (d *document) clone() document {
	c := *d
	c.nesting, c.flow.rest, c.table.rows = slices.Clone(d.nesting), slices.Clone(d.flow.rest), slices.Clip(d.table.rows)
	return c
}

func (d *document) drain() []string {
	lines := d.out
	d.out = nil
	return lines
}

// wantsWhole reports whether a line that starts so is code or a row of a table.
func (d *document) wantsWhole(start []byte) bool {
	return !d.flow.open && (d.fence.marker != "" || d.table.aligns != nil || bytes.HasPrefix(bytes.TrimLeft(start, " >"), []byte("|")))
}

// take renders a line of the source or, unless it ended, a piece of one.
func (d *document) take(line string, ended bool) {
	switch {
	case d.flow.open:
		d.pour(line, ended)
	case d.fence.marker != "" && d.code(line, ended):
	default:
		d.block(line, ended)
	}
}

func (d *document) block(source string, ended bool) {
	lead := indentOf(source)
	source = strings.ReplaceAll(source[:lead], "\t", "    ") + source[lead:]
	line, kept := d.continued(source)
	if ended && kept == len(d.nesting) && d.extendTable(line) {
		return
	}
	d.endTable()
	d.nesting = d.nesting[:kept]
	if kept == 0 && isIndentedCode(line) {
		d.flow = flow{verbatim: true}
		d.pour(line, ended)
		return
	}
	line = d.enter(line)
	body := strings.TrimLeft(line, " \t")
	level := len(body) - len(strings.TrimLeft(body, "#"))
	switch {
	case ended && body == "" && !d.markerDue():
		d.space()
	case ended && fenceMarker(body) != "":
		d.openFence(source[:len(source)-len(body)], body)
	case ended && isRule(body):
		d.put(styled(strings.Repeat("─", d.room()), style{fg: d.dim}))
	case level >= 1 && level <= 6 && strings.HasPrefix(body[level:], " "):
		d.heading(level, strings.TrimLeft(body[level:], " "), ended)
	case ended && strings.Contains(body, "|"):
		d.table = table{header: line}
	default:
		d.prose(line, ended)
	}
}

// continued strips the marks of the containers that a line stays in, and counts those.
func (d *document) continued(line string) (rest string, kept int) {
	for i, c := range d.nesting {
		indent := indentOf(line)
		switch {
		case c.quote:
			inner, ok := unquote(line)
			if !ok {
				return line, i
			}
			line = inner
		case indent < c.least && indent < len(line):
			return line, i
		default:
			line = line[min(indent, c.indent):]
		}
	}
	return line, len(d.nesting)
}

func unquote(line string) (inner string, ok bool) {
	inner, ok = strings.CutPrefix(strings.TrimLeft(line, " "), ">")
	return strings.TrimPrefix(inner, " "), ok
}

// enter opens the containers that start on a line, and returns the rest of it.
func (d *document) enter(line string) string {
	for {
		body := strings.TrimLeft(line, " ")
		if inner, ok := unquote(line); ok && !strings.HasPrefix(body, ">=") && !strings.HasPrefix(body, ">>> ") {
			d.nesting, line = append(d.nesting, container{quote: true, marker: styled("│ ", style{fg: d.dim})}), inner
			continue
		}
		marker := itemMarker(body)
		if marker == "" || isRule(body) {
			return line
		}
		text, indent := strings.TrimLeft(body[len(marker):], " \t"), len(line)-len(body)
		if len(marker) == 1 && marker != "+" { // a plus may mean something, as in a list of pros and cons
			marker = "•"
		}
		item := container{indent: len(line) - len(text), least: indent + 2, marker: styled(marker+" ", style{fg: d.dim})}
		d.nesting, line = append(d.nesting, item), text
	}
}

// itemMarker returns the bullet or number with which a list item starts.
func itemMarker(body string) string {
	digits := len(body) - len(strings.TrimLeft(body, "0123456789"))
	marks := "-*+"
	if digits > 0 {
		marks = ".)"
	}
	if digits > 9 || len(body) < digits+2 || !strings.Contains(marks, body[digits:digits+1]) || indentOf(body[digits+1:]) == 0 {
		return ""
	}
	return body[:digits+1]
}

func isRule(body string) bool {
	marks := strings.ReplaceAll(body, " ", "")
	return len(marks) >= 3 && strings.ContainsAny(marks[:1], "-*_") && strings.Trim(marks, marks[:1]) == ""
}

func (d *document) heading(level int, title string, ended bool) {
	if len(d.nesting) == 0 {
		d.space()
	}
	d.flow = flow{style: style{attrs: bold}}
	if level <= 2 {
		d.flow.style.fg = d.accent
	}
	if level == 1 {
		d.flow.style.attrs |= underline
	}
	d.pour(title, ended)
}

func (d *document) prose(line string, ended bool) {
	d.flow = flow{}
	d.pour(line, ended)
}

// pour adds text to the flow, and puts out the rows that are full.
func (d *document) pour(text string, ended bool) {
	f := &d.flow
	var rows []row
	if f.verbatim {
		rows = f.rest.add(text, f.style).chop(d.width)
	} else {
		rows = d.inline(f.rest, text, f.style).wrap(d.room())
	}
	if f.open, f.rest = !ended, nil; f.open {
		rows, f.rest = rows[:len(rows)-1], rows[len(rows)-1]
	}
	for _, r := range rows {
		if f.verbatim {
			d.emit(r)
		} else {
			d.put(r)
		}
	}
}

// margin returns what stands before the next row. What would crowd out the text is left out.
func (d *document) margin() (margin row) {
	first, room := len(d.nesting), d.width-min(minText, max(d.width/2, minWidth))
	for ; first > 0 && d.nesting[first-1].marker.width() <= room; first-- {
		room -= d.nesting[first-1].marker.width()
	}
	for _, c := range d.nesting[first:] {
		if c.shown && !c.quote {
			margin = append(margin, spaces(c.marker.width(), style{})...)
		} else {
			margin = append(margin, c.marker...)
		}
	}
	return margin
}

func (d *document) room() int { return d.width - d.margin().width() }

func (d *document) markerDue() bool {
	return slices.ContainsFunc(d.nesting, func(c container) bool { return !c.quote && !c.shown })
}

// space asks for a blank line, should anything follow.
func (d *document) space() {
	if d.started {
		d.gap = append(row{}, d.margin().trimEnd()...)
	}
}

// put puts out a row within the margin.
func (d *document) put(r row) {
	d.emit(append(d.margin(), r...).trimEnd())
	for i := range d.nesting {
		d.nesting[i].shown = true
	}
}

func (d *document) emit(r row) {
	if d.gap != nil {
		d.out = append(d.out, d.gap[:d.gap.fit(d.width)].String())
	}
	d.out, d.gap, d.started = append(d.out, r.String()), nil, true
}
