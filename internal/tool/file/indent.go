package file

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// indenter translates the indentation that the model wrote into the file's.
type indenter struct {
	levels  []level // those seen in the match, by width
	unit    string  // a tab or a space, as the file indents
	scale   float64 // units for each character of the model's
	midLine bool    // the match starts within a line, so its first line has no indentation
}

type level struct {
	width int    // of the model's indentation
	file  string // what the file has there
}

func newIndenter(m *match, h span) *indenter {
	in := &indenter{scale: 1, midLine: h.start > 0 && m.text[h.start-1] != '\n'}
	fromLines := strings.Split(m.from, "\n")
	for i, raw := range strings.Split(m.text[h.start:h.end], "\n") {
		if strings.TrimSpace(raw) != "" && (i > 0 || !in.midLine) {
			in.levels = append(in.levels, level{len(leadingBlanks(fromLines[i])), leadingBlanks(raw)})
		}
	}
	if len(in.levels) == 0 {
		return nil
	}
	// A model that writes four spaces for a tab often leaves out the indentation of its first line.
	if first, last := in.levels[0], in.levels[len(in.levels)-1]; first.width == 0 && last.width == 4*len(last.file) {
		in.levels = append(in.levels, level{4 * len(first.file), first.file})
	}
	slices.SortStableFunc(in.levels, func(a, b level) int { return a.width - b.width })
	in.levels = slices.CompactFunc(in.levels, func(a, b level) bool { return a.width == b.width })

	deepest := in.levels[len(in.levels)-1]
	modelStep := indentStep(m.from + "\n" + m.to)
	const nearby = 2000
	fileStep := indentStep(m.text[max(0, h.start-nearby):min(len(m.text), h.end+nearby)])
	in.unit = cmp.Or(deepest.file, fileStep, modelStep, " ")[:1]
	if n := len(in.levels); n > 1 && len(deepest.file) > len(in.levels[n-2].file) {
		in.scale = float64(len(deepest.file)-len(in.levels[n-2].file)) / float64(deepest.width-in.levels[n-2].width)
	} else if modelStep != "" && fileStep != "" && modelStep[0] != fileStep[0] {
		in.scale = float64(len(fileStep)) / float64(len(modelStep))
	}
	return in
}

// indentStep returns what text most often adds to indent a line further than the one before, or "".
func indentStep(text string) string {
	counts := map[string]int{}
	best, previous := "", ""
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		indent := leadingBlanks(line)
		if added, ok := strings.CutPrefix(indent, previous); ok && added != "" {
			if counts[added]++; counts[added] > counts[best] || counts[added] == counts[best] && len(added) < len(best) {
				best = added
			}
		}
		previous = indent
	}
	return best
}

// convert returns line i of the new text with the file's indentation. A nil indenter changes nothing.
func (in *indenter) convert(i int, line string) string {
	if in == nil || i == 0 && in.midLine || line == "" {
		return line
	}
	width := len(leadingBlanks(line))
	base := in.levels[0]
	for _, l := range in.levels {
		if l.width <= width {
			base = l
		}
	}
	units := int(math.Round(float64(width-base.width) * in.scale))
	return base.file[:max(0, len(base.file)+min(units, 0))] + strings.Repeat(in.unit, max(units, 0)) + line[width:]
}
