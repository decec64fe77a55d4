package render

import (
	"cmp"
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
	lines := dropCRLF(parseDiff(unified))
	for i := range lines {
		lines[i].text = text.Visible(lines[i].text)
	}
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

// dropCRLF says once that lines end in CRLF, if all of them do.
func dropCRLF(lines []diffLine) []diffLine {
	trimmed := slices.Clone(lines)
	crlf := false
	for i, l := range lines {
		if l.sign == 0 || i+1 < len(lines) && lines[i+1].sign == 0 && strings.HasPrefix(lines[i+1].text, `\`) {
			continue // it has no line ending
		}
		if trimmed[i].text, crlf = strings.CutSuffix(l.text, "\r"); !crlf {
			return lines
		}
	}
	if !crlf {
		return lines
	}
	return append(trimmed, diffLine{text: "Lines end in CRLF."})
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
		case !inHunk || line != "" && !strings.ContainsAny(line[:1], " -+"):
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
	pairs := v.pairLines(removed, added)
	if !v.split {
		for _, l := range removed {
			v.put(v.rows(l, l.old))
		}
		for _, l := range added {
			v.put(v.rows(l, l.new))
		}
		return
	}
	var from pair
	for _, to := range append(pairs, pair{len(removed), len(added)}) {
		v.opposite(removed[from.removed:to.removed], added[from.added:to.added])
		from = to
	}
}

// opposite shows removed and added lines side by side, from the first of each.
func (v *diffView) opposite(removed, added []diffLine) {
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
	gutter, background := style{fg: v.dim}, color(0)
	switch l.sign {
	case '-':
		gutter, background = style{bg: v.removedWord}, v.removed
	case '+':
		gutter, background = style{bg: v.addedWord}, v.added
	}
	for i := range l.code {
		l.code[i].style.bg = cmp.Or(l.code[i].style.bg, background)
	}
	label := func(number string) row {
		return styled(fmt.Sprintf("%*s %c", v.digits, number, l.sign), gutter).add(" ", style{bg: background})
	}
	first, later := label(strconv.Itoa(number)), label("")
	room := v.side() - first.width()
	if room < minWidth {
		return append(first, l.code...).chop(v.side())
	}
	rows := l.code.chop(room)
	for y, r := range rows {
		if rows[y], first = slices.Concat(first, r), later; background != 0 {
			rows[y] = rows[y].pad(v.side(), style{bg: background})
		}
	}
	return rows
}
