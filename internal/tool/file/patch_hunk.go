package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// slack is how many lines off a hunk's number may be, and still pick one of several places.
const slack = 3

// patcher applies the hunks of one section, in order.
type patcher struct {
	*target
	now    string   // the text so far, always with a last line ending
	cursor int      // where the last hunk started in it
	done   int      // and where it ended
	shift  int      // lines between where hunks say that they are, and where they are
	loose  []string // the hunks that did not match exactly
}

// patch returns current, a text of the file, with hunks applied, and notes on inexact matches.
func (t *target) patch(current string, hunks []hunk) (changed string, loose []string, err error) {
	p := &patcher{target: t, now: current}
	open := current != "" && !strings.HasSuffix(current, "\n")
	if open {
		p.now += eolAt(current, len(current))
	}
	for i, h := range hunks {
		if err := p.apply(i+1, h); err != nil {
			return "", nil, fmt.Errorf("hunk %d of %s %w", i+1, t.name, err)
		}
		open = h.openAfter || open && !h.openBefore
	}
	if open {
		p.now, _ = cutEOL(p.now)
	}
	return p.now, p.loose, nil
}

func (p *patcher) apply(number int, h hunk) (err error) {
	from, to := p.asShown(h.before), p.asShown(h.after)
	if from, err = p.reveal(from); err == nil {
		to, err = p.reveal(to)
	}
	if err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	if from == "" {
		return p.insert(h, to)
	}
	// A hit is made of whole lines, so it cannot split a secret.
	m := find(p.now, from, to, func(at int) bool { return at > 0 && p.now[at-1] != '\n' })
	if m.hits = p.choose(h, m.hits); len(m.hits) != 1 {
		return p.miss(h, m.hits)
	}
	if how := m.how(); how != "" {
		p.loose = append(p.loose, fmt.Sprintf("hunk %d%s", number, how))
	}
	if h.numbered {
		p.shift = lineOf(p.now, m.hits[0].start) - h.line
	}
	p.shift += countLines(to) - countLines(from)
	var at span
	p.now, _, at = m.apply()
	p.cursor, p.done = at.start, at.end
	return nil
}

// asShown drops from a hunk's lines what file_read does not show, and the file keeps by itself.
func (p *patcher) asShown(lines string) string {
	if p.format.bom != "" {
		lines = strings.TrimPrefix(lines, utf8BOM)
	}
	if p.text == "" {
		return lines
	}
	return strings.ReplaceAll(lines, "\r\n", "\n")
}

// choose narrows the places where a hunk's lines occur down to the one that is meant, if it can.
func (p *patcher) choose(h hunk, hits []span) []span {
	keep := func(test func(span) bool) []span {
		return slices.DeleteFunc(slices.Clone(hits), func(s span) bool { return !test(s) })
	}
	if last := keep(func(s span) bool { return s.end == len(p.now) }); h.atEnd && len(last) > 0 {
		return last
	}
	if anchor, found := p.anchor(h.anchors); found {
		if hits = keep(func(s span) bool { return s.end > anchor.start }); len(hits) < 2 {
			return hits
		}
		if later := keep(func(s span) bool { return s.start >= p.done }); anchor.start < p.done && len(later) > 0 {
			return later[:1]
		}
		return hits[:1]
	}
	if len(hits) < 2 {
		return hits
	}
	if h.numbered {
		for _, off := range []int{0, slack} {
			first, last := p.lineStart(h.line+p.shift-off), p.lineStart(h.line+p.shift+off)
			if near := keep(func(s span) bool { return first <= s.start && s.start <= last }); len(near) == 1 {
				return near
			}
		}
	}
	if later := keep(func(s span) bool { return s.end > p.done }); len(later) == 1 {
		return later
	}
	return hits
}

func (p *patcher) lineStart(line int) int { return len(p.now) - len(skipLines(p.now, line-1)) }

// anchor returns the line that the last of anchors names. It looks from the last hunk on, and then from the top.
func (p *patcher) anchor(anchors []string) (line span, found bool) {
	for _, from := range []int{p.cursor, 0} {
		line = span{from, from}
		for _, want := range anchors {
			if line, found = findLine(p.now, line.end, want); !found {
				break
			}
		}
		if found {
			break
		}
	}
	return line, found
}

// findLine returns the first line from text[from:] on that is want, or else that starts with its words.
func findLine(text string, from int, want string) (first span, found bool) {
	for line := range strings.Lines(text[from:]) {
		rest, starts := strings.CutPrefix(strings.TrimSpace(line), want)
		if starts && rest == "" {
			return span{from, from + len(line)}, true
		}
		// Only up to a bracket or a blank, so that no anchor can try the start of a secret.
		if starts && !found && strings.ContainsAny(rest[:1], "({: ") {
			first, found = span{from, from + len(line)}, true
		}
		from += len(line)
	}
	return first, found
}

// insert adds lines that come without context.
func (p *patcher) insert(h hunk, lines string) error {
	at := len(p.now)
	anchor, found := p.anchor(h.anchors)
	switch {
	case found && !h.atEnd:
		at = anchor.end
	case h.numbered && h.line+p.shift <= countLines(p.now):
		at = p.lineStart(h.line + p.shift + 1)
	case !h.atEnd && p.now != "" && lines != "":
		return errors.New("does not say where its lines go; add the lines of the file that come before and after them, each after a space")
	}
	if p.text != "" {
		lines = strings.ReplaceAll(lines, "\n", eolAt(p.now, max(at-1, 0)))
	}
	p.now = p.now[:at] + lines + p.now[at:]
	p.cursor, p.done, p.shift = at, at+len(lines), p.shift+countLines(lines)
	return nil
}

// miss explains a hunk with no place, or several. It quotes only the redacted text.
func (p *patcher) miss(h hunk, hits []span) error {
	if len(hits) > 1 {
		var lines []string
		for _, hit := range hits[:min(len(hits), 8)] {
			lines = append(lines, fmt.Sprint(lineOf(p.now, hit.start)))
		}
		return fmt.Errorf("fits in %d places (lines %s); add more lines of context", len(hits), strings.Join(lines, ", "))
	}
	problem := "does not match the file"
	if _, found := p.anchor(h.anchors); found {
		problem += " after the line that its @@ names"
	}
	redacted, want := findSecrets(p.view, p.text).redacted, strings.Split(strings.TrimSpace(h.before), "\n")
	if first, found := nearest(redacted, want); found {
		return fmt.Errorf("%s. The nearest lines are:\n%s\n%sCopy the context and the removed lines exactly",
			problem, excerpt(redacted, first-2, first+len(want)+1), firstDifference(redacted, want, first))
	}
	return fmt.Errorf("%s. Read it with file_read, and copy the context and the removed lines exactly", problem)
}
