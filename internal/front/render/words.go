package render

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// maxAhead is how many added lines a removed line is compared with.
	maxAhead = 8
	// minLikeness is how alike two lines must be for their words to be marked.
	minLikeness = 0.4
)

// words returns the words, spaces and other characters of r, and the cell at
// which each starts, followed by the number of cells.
func (r row) words() (words []string, starts []int) {
	joins := false
	for i, c := range r {
		first, _ := utf8.DecodeRuneInString(c.text)
		letter := c.width == 1 && (unicode.IsLetter(first) || unicode.IsDigit(first) || first == '_')
		if letter && joins {
			words[len(words)-1] += c.text
		} else {
			words, starts = append(words, c.text), append(starts, i)
		}
		joins = letter
	}
	return words, append(starts, len(r))
}

// pair is the places of a removed line and of the added line that it became.
type pair struct{ removed, added int }

// pairLines finds, in order, the lines that are mostly alike, and marks what differs in them.
func (t *Theme) pairLines(removed, added []diffLine) (pairs []pair) {
	next := 0
	for i := range removed {
		spare := len(added) - next - (len(removed) - i)
		best, at := comparison{}, 0
		for j := next; j < min(len(added), next+min(max(spare+1, 2), maxAhead)); j++ {
			if c := compare(removed[i].code, added[j].code); c.likeness > best.likeness {
				best, at = c, j
			}
		}
		if best.likeness < minLikeness {
			continue
		}
		before, after := &removed[i], &added[at]
		if best.likeness == 1 && before.text != after.text { // tabs against spaces
			before.code, after.code = showTabs(before.text), showTabs(after.text)
			best = compare(before.code, after.code)
		}
		for _, e := range best.edits {
			t.mark(before.code[e.Start:e.End], t.removedWord)
			t.mark(after.code[e.ReplStart:e.ReplEnd], t.addedWord)
		}
		pairs, next = append(pairs, pair{i, at}), at+1
	}
	return pairs
}

func showTabs(line string) row { return styled(strings.ReplaceAll(line, "\t", "→\t"), style{}) }

// comparison is how two lines differ, by cell.
type comparison struct {
	edits    []lcs.Diff
	likeness float64 // the share of their cells that they have in common
}

func compare(before, after row) comparison {
	total := len(before) + len(after)
	if total == 0 || total > maxWhole {
		return comparison{}
	}
	a, aStarts := before.words()
	b, bStarts := after.words()
	edits, kept := lcs.DiffLines(a, b), len(before)
	for i, e := range edits {
		edits[i] = lcs.Diff{Start: aStarts[e.Start], End: aStarts[e.End], ReplStart: bStarts[e.ReplStart], ReplEnd: bStarts[e.ReplEnd]}
		kept -= edits[i].End - edits[i].Start
	}
	return comparison{edits, float64(2*kept) / float64(total)}
}

// mark sets changed text apart. It takes the terminal's own colour, which reads on any of the backgrounds.
func (t *Theme) mark(r row, background color) {
	marked := style{bg: background}
	if t.noColor {
		marked.attrs = reverse
	}
	for i := range r {
		r[i].style = marked
	}
}
