package file

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// apply replaces the hits. It returns the new text, the number of
// replacements, and where the first one is in that text.
func (m *match) apply() (changed string, count int, first span) {
	var b strings.Builder
	b.Grow(len(m.text) + len(m.to))
	done, lineEnd, eol := 0, -1, ""
	for _, h := range m.hits {
		if h.start < done {
			continue
		}
		if h.end > lineEnd { // once a line, however many hits it has
			eol, lineEnd = eolAt(m.text, h.end), h.end+len(nthLine(m.text[h.end:], 1))
		}
		b.WriteString(m.text[done:h.start])
		b.WriteString(m.replacement(h, eol))
		if count++; count == 1 {
			first = span{h.start, b.Len()}
		}
		done = h.end
	}
	b.WriteString(m.text[done:])
	changed = b.String()
	if m.padded {
		changed, _ = cutEOL(changed)
	}
	return changed, count, span{min(first.start, len(changed)), min(first.end, len(changed))}
}

func (m *match) replacement(h span, eol string) string {
	raw := m.text[h.start:h.end]
	if m.step == verbatim || raw == m.from && eol == "\n" {
		return m.to
	}
	var indents *indenter
	if m.step >= indentation {
		indents = newIndenter(m, h)
	}
	return merge(raw, m.from, m.to, eol, indents)
}

// merge makes in raw the change that turns from into to. raw is the file's own
// spelling of from, line for line. What the change leaves alone keeps its bytes,
// and new lines end as their neighbours do; eol is the ending of raw's last line.
func merge(raw, from, to, eol string, indents *indenter) string {
	rawLines, fromLines, toLines := strings.SplitAfter(raw, "\n"), strings.Split(from, "\n"), strings.Split(to, "\n")
	// source returns a line of raw and its ending. Past the end, it gives the last that has one.
	source := func(i int) (body, ending string) {
		body, ending = cutEOL(rawLines[min(i, len(rawLines)-1)])
		if ending == "" && body == "" && len(rawLines) > 1 {
			_, ending = cutEOL(rawLines[len(rawLines)-2])
		} else if ending == "" {
			ending = eol
		}
		return body, ending
	}
	var b strings.Builder
	i, j := 0, 0
	emit := func(body, ending string) {
		b.WriteString(body)
		if strings.HasSuffix(toLines[j], "\r") { // spelt out by the model
			ending = "\n"
		}
		if j++; j < len(toLines) {
			b.WriteString(ending)
		}
	}
	end := lcs.Diff{Start: len(fromLines), End: len(fromLines), ReplStart: len(toLines), ReplEnd: len(toLines)}
	for _, d := range append(lcs.DiffLines(fromLines, toLines), end) {
		for ; i < d.Start; i++ {
			emit(source(i))
		}
		for ; j < d.ReplEnd; i++ {
			body, ending := source(min(i, max(d.End-1, 0)))
			line := indents.convert(j, toLines[j])
			if i < d.End {
				line = graft(body, fromLines[i], toLines[j], line)
			}
			emit(line, ending)
		}
		i = d.End
	}
	return b.String()
}

// graft returns the line to, which replaces from, with the characters that the
// two share at either end spelt as in raw. converted is to with the file's indentation.
func graft(raw, from, to, converted string) string {
	indent := leadingBlanks(converted)
	if leadingBlanks(from) == leadingBlanks(to) && strings.Trim(to, blanks) != "" && strings.Trim(from, blanks) != "" {
		indent = leadingBlanks(raw)
	}
	raw, from, to = strings.Trim(raw, blanks), strings.Trim(from, blanks), strings.TrimLeft(to, blanks)
	if raw == from || utf8.RuneCountInString(raw) != utf8.RuneCountInString(from) {
		return indent + to
	}
	head, tail := 0, len(raw)
	for from != "" {
		_, size := utf8.DecodeRuneInString(from)
		if !strings.HasPrefix(to, from[:size]) {
			break
		}
		from, to = from[size:], to[size:]
		_, size = utf8.DecodeRuneInString(raw[head:])
		head += size
	}
	for from != "" {
		_, size := utf8.DecodeLastRuneInString(from)
		if !strings.HasSuffix(to, from[len(from)-size:]) {
			break
		}
		from, to = from[:len(from)-size], to[:len(to)-size]
		_, size = utf8.DecodeLastRuneInString(raw[head:tail])
		tail -= size
	}
	return indent + raw[:head] + to + raw[tail:]
}
