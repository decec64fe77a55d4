package render

import (
	"slices"
	"strings"
)

const (
	// maxMeasured is how many rows set the widths of a table's columns. Later
	// ones are put out as they come.
	maxMeasured = 40
	// minColumn is the narrowest that a column is squeezed.
	minColumn = 8
	columnGap = 2
)

type align int

const (
	left align = iota
	center
	right
)

// table is a line that may prove to be the header of a table, or the table that it began.
type table struct {
	header string
	aligns []align // nil until the line under the header has come
	titles []row
	rows   [][]row // not yet put out
	widths []int   // what each column would like; nil until the header is put out
}

// extendTable takes line if it is part of the table.
func (d *document) extendTable(line string) bool {
	t := &d.table
	body := strings.TrimSpace(line)
	switch {
	case t.header == "" || !strings.Contains(line, "|"):
		return false
	case t.aligns == nil:
		aligns := parseAligns(body)
		if len(aligns) != len(splitCells(t.header)) {
			return false
		}
		t.aligns = aligns
		t.titles = d.cells(t.header, style{attrs: bold})
		return true
	case itemMarker(body) != "" && strings.HasPrefix(strings.TrimSpace(t.header), "|"), fenceMarker(body) != "":
		return false
	}
	if t.rows = append(t.rows, d.cells(line, style{})); t.widths != nil || len(t.rows) >= maxMeasured {
		d.putRows()
	}
	return true
}

// endTable puts out all that is held back.
func (d *document) endTable() {
	if d.table.aligns != nil {
		d.putRows()
	} else if d.table.header != "" {
		d.prose(d.table.header, true)
	}
	d.table = table{}
}

func parseAligns(line string) (aligns []align) {
	for _, c := range splitCells(line) {
		dashes := strings.Trim(c, ":")
		switch {
		case dashes == "" || strings.Trim(dashes, "-") != "":
			return nil
		case !strings.HasSuffix(c, ":"):
			aligns = append(aligns, left)
		case strings.HasPrefix(c, ":"):
			aligns = append(aligns, center)
		default:
			aligns = append(aligns, right)
		}
	}
	return aligns
}

// splitCells parts a line at each bar that is neither escaped nor in code.
func splitCells(line string) (cells []string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	add := func(cell string) { cells = append(cells, strings.ReplaceAll(strings.TrimSpace(cell), `\|`, "|")) }
	start := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '`':
			i += strings.IndexByte(line[i+1:], '`') + 1
		case '|':
			add(line[start:i])
			start = i + 1
		}
	}
	if start < len(line) || cells == nil {
		add(line[start:])
	}
	return cells
}

// cells renders a line of the table. Cells beyond the last column join it.
func (d *document) cells(line string, s style) []row {
	cells := make([]row, len(d.table.aligns))
	last := len(cells) - 1
	for i, source := range splitCells(line) {
		if i > last {
			source = " | " + source
		}
		cells[min(i, last)] = d.inline(cells[min(i, last)], source, s)
	}
	return cells
}

func (d *document) putRows() {
	t := &d.table
	first := t.widths == nil
	if first {
		t.widths = make([]int, len(t.aligns))
		for _, cells := range append(slices.Clip(t.rows), t.titles) {
			for i, c := range cells {
				t.widths[i] = max(t.widths[i], c.width(), minWidth)
			}
		}
	}
	widths := squeeze(t.widths, d.room())
	if first && widths != nil {
		d.putCells(t.titles, widths)
		rules := make([]row, len(widths))
		for i, w := range widths {
			rules[i] = styled(strings.Repeat("─", w), style{fg: d.dim})
		}
		d.putCells(rules, widths)
	} else if first && len(t.rows) == 0 {
		d.putRecord(make([]row, len(t.titles)))
	}
	for _, cells := range t.rows {
		if widths != nil {
			d.putCells(cells, widths)
		} else {
			d.putRecord(cells)
		}
	}
	t.rows = nil
}

// squeeze narrows the widest columns until all fit in room. It returns nil if they cannot.
func squeeze(wanted []int, room int) []int {
	widths := slices.Clone(wanted)
	excess := columnGap*(len(widths)-1) - room
	for i := range widths {
		widths[i] = min(widths[i], room)
		excess += widths[i]
	}
	for ; excess > 0; excess-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < minColumn {
			return nil
		}
	}
	return widths
}

func (d *document) putCells(cells []row, widths []int) {
	wrapped, height := make([][]row, len(cells)), 0
	for i, c := range cells {
		wrapped[i] = c.wrap(widths[i])
		height = max(height, len(wrapped[i]))
	}
	for y := range height {
		var r row
		x := 0
		for i, rows := range wrapped {
			if y < len(rows) {
				part := rows[y].trimEnd()
				r = append(r.pad(x+(widths[i]-part.width())*int(d.table.aligns[i])/2, style{}), part...)
			}
			x += widths[i] + columnGap
		}
		d.put(r)
	}
}

// putRecord shows a row of a table that is too wide for columns, one cell under the other.
func (d *document) putRecord(cells []row) {
	for i, c := range cells {
		for _, r := range slices.Concat(d.table.titles[i], styled(": ", style{}), c).wrap(d.room()) {
			d.put(r)
		}
	}
	d.space()
}
