package render

import (
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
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

// markWords marks what differs between two lines, if they are mostly alike.
func (t *Theme) markWords(before, after diffLine) {
	if max(len(before.text), len(after.text)) > maxWhole {
		return
	}
	a, aStarts := before.code.words()
	b, bStarts := after.code.words()
	edits := lcs.DiffLines(a, b)
	kept := len(before.code)
	for _, e := range edits {
		kept -= aStarts[e.End] - aStarts[e.Start]
	}
	if shorter := min(len(before.code), len(after.code)); 2*kept < shorter || 5*kept < max(len(before.code), len(after.code)) {
		return
	}
	for _, e := range edits {
		t.mark(before.code[aStarts[e.Start]:aStarts[e.End]], t.removedWord)
		t.mark(after.code[bStarts[e.ReplStart]:bStarts[e.ReplEnd]], t.addedWord)
	}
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
