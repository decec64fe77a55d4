package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"godspeed/internal/base/text"
)

const (
	// maxColored is how many lines of a diff get highlighted, as the user waits for it.
	maxColored = 1000
	// minSide is the narrowest half of a diff side by side.
	minSide = 30
)

// diffLine is a line of a hunk or, without a sign, a remark between such lines.
type diffLine struct {
	sign     byte // ' ', '-', '+' or 0
	old, new int  // its numbers before and after
	text     string
	code     row
}

// Diff renders a unified diff of the file at path, without the lines that name
// the file. It hides nothing else: long lines wrap, and control characters are
// spelled out. A diff that is too narrow for two sides, or only adds or only
// removes a whole file, gets one.
func (t *Theme) Diff(path, unified string, width int, sideBySide bool) []string {
	lines := parseDiff(text.Visible(unified))
	t.colorDiff(path, lines)
	v := diffView{Theme: t, width: max(width, minWidth)}
	var hasOld, hasNew bool
	for _, l := range lines {
		v.digits = max(v.digits, len(strconv.Itoa(max(l.old, l.new))))
		hasOld, hasNew = hasOld || l.sign == ' ' || l.sign == '-', hasNew || l.sign == ' ' || l.sign == '+'
	}
	v.split = sideBySide && hasOld && hasNew && v.width > 2*minSide
	for len(lines) > 0 {
		removed := leading(lines, '-')
		added := leading(lines[len(removed):], '+')
		if len(removed)+len(added) == 0 {
			v.unchanged(lines[0])
			lines = lines[1:]
			continue
		}
		v.change(removed, added)
		lines = lines[len(removed)+len(added):]
	}
	return v.out
}

func leading(lines []diffLine, sign byte) []diffLine {
	n := 0
	for n < len(lines) && lines[n].sign == sign {
		n++
	}
	return lines[:n]
}

func parseDiff(unified string) (lines []diffLine) {
	var before, after int
	inHunk := false
	for line := range strings.Lines(unified) {
		line = strings.TrimSuffix(line, "\n")
		from, to, isHunk := parseHunk(line)
		switch {
		case isHunk:
			if inHunk {
				lines = append(lines, diffLine{})
			}
			before, after, inHunk = from, to, true
		case !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
		case !inHunk || line != "" && !strings.Contains(" -+", line[:1]):
			lines = append(lines, diffLine{text: line})
			inHunk = inHunk && !strings.HasPrefix(line, "diff ")
		default:
			l := diffLine{sign: (line + " ")[0], old: before, new: after, text: line[min(len(line), 1):]}
			if lines = append(lines, l); l.sign != '+' {
				before++
			}
			if l.sign != '-' {
				after++
			}
		}
	}
	return lines
}

// parseHunk returns the first line numbers in a line such as @@ -3,4 +3,5 @@.
func parseHunk(line string) (before, after int, ok bool) {
	if !strings.HasPrefix(line, "@@ -") {
		return 0, 0, false
	}
	from, to, _ := strings.Cut(line[len("@@ -"):], " +")
	_, err1 := fmt.Sscanf(from, "%d", &before)
	_, err2 := fmt.Sscanf(to, "%d", &after)
	return before, after, err1 == nil && err2 == nil
}

// colorDiff highlights the old and the new text of each hunk as code of its own.
func (t *Theme) colorDiff(path string, lines []diffLine) {
	fresh := t.forFile(path)
	before, after := fresh, fresh
	for i := range lines {
		if i == maxColored {
			fresh, before, after = highlighter{}, highlighter{}, highlighter{}
		}
		l := &lines[i]
		switch l.sign {
		case 0:
			before, after = fresh, fresh
		case '-':
			l.code = l.code.addSpans(before.line(l.text))
		case '+':
			l.code = l.code.addSpans(after.line(l.text))
		default:
			same := slices.Equal(before.open, after.open)
			if l.code = l.code.addSpans(after.line(l.text)); same {
				before = after
			} else {
				before.line(l.text)
			}
		}
	}
}

type diffView struct {
	*Theme
	width, digits int
	split         bool
	out           []string
}

func (v *diffView) put(rows []row) {
	for _, r := range rows {
		v.out = append(v.out, r.String())
	}
}

func (v *diffView) unchanged(l diffLine) {
	switch {
	case l.sign == 0 && l.text == "":
		v.put(styled(fmt.Sprintf("%*s", min(v.digits, v.width), "⋮"), style{fg: v.dim}).chop(v.width))
	case l.sign == 0:
		v.put(styled(l.text, style{fg: v.dim}).chop(v.width))
	case v.split:
		v.beside(v.rows(l, l.old), v.rows(l, l.new))
	default:
		v.put(v.rows(l, l.new))
	}
}

// change shows removed lines and the lines that replace them.
func (v *diffView) change(removed, added []diffLine) {
	for i := range min(len(removed), len(added)) {
		v.markWords(removed[i], added[i])
	}
	if !v.split {
		for _, l := range removed {
			v.put(v.rows(l, l.old))
		}
		for _, l := range added {
			v.put(v.rows(l, l.new))
		}
		return
	}
	for i := range max(len(removed), len(added)) {
		var before, after []row
		if i < len(removed) {
			before = v.rows(removed[i], removed[i].old)
		}
		if i < len(added) {
			after = v.rows(added[i], added[i].new)
		}
		v.beside(before, after)
	}
}

// side returns the width of one side.
func (v *diffView) side() int {
	if v.split {
		return (v.width - 1) / 2
	}
	return v.width
}

func (v *diffView) beside(before, after []row) {
	height := max(len(before), len(after))
	before, after = append(before, make([]row, height-len(before))...), append(after, make([]row, height-len(after))...)
	for y := range height {
		v.out = append(v.out, slices.Concat(before[y].pad(v.side(), style{}), styled("│", style{fg: v.dim}), after[y]).String())
	}
}

// rows lays out one line. Each row repeats the sign; only the first has the number.
func (v *diffView) rows(l diffLine, number int) []row {
	gutter := style{fg: v.dim}
	switch l.sign {
	case '-':
		gutter = style{fg: v.bad, bg: v.removed}
	case '+':
		gutter = style{fg: v.good, bg: v.added}
	}
	for i := range l.code {
		if l.code[i].style.bg == 0 {
			l.code[i].style.bg = gutter.bg
		}
	}
	label := func(number string) row { return styled(fmt.Sprintf("%*s %c ", v.digits, number, l.sign), gutter) }
	first, later := label(strconv.Itoa(number)), label("")
	room := v.side() - first.width()
	if room < minWidth {
		return append(first, l.code...).chop(v.side())
	}
	rows := l.code.chop(room)
	for y, r := range rows {
		if rows[y], first = slices.Concat(first, r), later; gutter.bg != 0 {
			rows[y] = rows[y].pad(v.side(), style{bg: gutter.bg})
		}
	}
	return rows
}
