package file

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// step is a rung of the match ladder. Each overlooks what the ones before it do, and more.
type step int

const (
	verbatim      step = iota // byte for byte; only for a text that spells out its CRs
	exact                     // as file_read shows the file
	trailingSpace             // spaces at the ends of lines
	indentation               // spaces at their starts
	punctuation               // typographic quotes, dashes and spaces
)

const blanks = " \t"

type span struct{ start, end int }

// match is where a text occurs in a file, and what is to replace it.
type match struct {
	text, from, to string
	hits           []span // in order; they may overlap
	named          []span // the one hit on the line that pasted numbers name, if any
	step           step
	numbered       bool // line numbers were taken off from and to
	padded         bool // text has a final newline that the file lacks
}

// find climbs the ladder until from occurs in text. A hit never starts or ends where splits forbids it.
func find(text, from, to string, splits func(at int) bool) match {
	m := match{text: text, from: from, to: to}
	if m.climb(splits) {
		return m
	}
	from, to, line := unnumber(from, to)
	m = match{text: text, from: from, to: to, numbered: true}
	if line == 0 || !m.climb(splits) {
		return match{}
	}
	// The numbers also say which of several places is meant.
	at := len(text) - len(skipLines(text, line-1))
	onLine := span{at, at + len(nthLine(text[at:], 1))}
	if meant := slices.DeleteFunc(slices.Clone(m.hits), func(h span) bool { return h.start < onLine.start || h.start > onLine.end }); len(meant) == 1 {
		m.named = meant
	}
	return m
}

func (m *match) climb(splits func(int) bool) bool {
	try := func(s step) bool {
		m.step = s
		m.hits = slices.DeleteFunc(search(m.text, m.from, s), func(h span) bool { return splits(h.start) || splits(h.end) })
		return len(m.hits) > 0
	}
	if strings.Contains(m.from, "\r") {
		if try(verbatim) {
			return true
		}
		m.from, m.to = strings.ReplaceAll(m.from, "\r\n", "\n"), strings.ReplaceAll(m.to, "\r\n", "\n")
	}
	if try(exact) {
		return true
	}
	if strings.TrimSpace(m.from) == "" {
		return false
	}
	// file_read does not show that the last line lacks its newline.
	if strings.HasSuffix(m.from, "\n") && !strings.HasSuffix(m.text, "\n") {
		m.text, m.padded = m.text+eolAt(m.text, len(m.text)), true
	}
	return m.padded && try(exact) || try(trailingSpace) || try(indentation) || try(punctuation)
}

// how names what the match overlooked, or is empty for an exact one.
func (m *match) how() string {
	var ignored []string
	if m.numbered {
		ignored = append(ignored, "line numbers")
	}
	if m.step > exact {
		ignored = append(ignored, [...]string{"trailing spaces", "indentation", "Unicode punctuation"}[m.step-trailingSpace])
	}
	if ignored == nil {
		return ""
	}
	return " (matched ignoring " + strings.Join(ignored, " and ") + ")"
}

// search returns each place where from occurs in text, as far as s tells them apart.
func search(text, from string, s step) []span {
	if s == verbatim || s == exact && !strings.Contains(text, "\r\n") && utf8.ValidString(text) {
		return occurrences(text, from)
	}
	f := fold(text, s)
	want := fold(from, s)
	lastLine := from[strings.LastIndexByte(from, '\n')+1:]
	// Spaces that were dropped from the ends of from must stand for the ends of lines, or " x" would match "max".
	indented := s >= indentation && leadingBlanks(from) != "" && !strings.HasPrefix(want.text, "\n")
	trailed := s >= trailingSpace && strings.TrimRight(lastLine, blanks) != lastLine
	var hits []span
	for _, h := range occurrences(f.text, want.text) {
		startsLine := h.start == 0 || f.text[h.start-1] == '\n'
		endsLine := h.end == len(f.text) || f.text[h.end] == '\n'
		onlyIndent := trailed && strings.HasSuffix(want.text, "\n")
		if indented && !startsLine || trailed && !endsLine && (!onlyIndent || s < indentation) {
			continue
		}
		raw := span{f.offset(h.start), f.offset(h.end)}
		if startsLine && want.text[0] != '\n' {
			raw.start = len(strings.TrimRight(text[:raw.start], blanks))
		}
		if trailed {
			raw.end += len(leadingBlanks(text[raw.end:]))
		} else if lastLine == "" {
			raw.end = len(strings.TrimRight(text[:raw.end], blanks))
		}
		hits = append(hits, raw)
	}
	return hits
}

func occurrences(text, want string) []span {
	var hits []span
	for at := 0; want != ""; at++ {
		i := strings.Index(text[at:], want)
		if i < 0 {
			break
		}
		at += i
		hits = append(hits, span{at, at + len(want)})
	}
	return hits
}

// folded is a text without what a step overlooks.
type folded struct {
	text    string
	anchors []anchor // in order; between two, the texts advance together
}

type anchor struct{ folded, raw int }

func fold(text string, s step) folded {
	var (
		b       strings.Builder
		anchors []anchor
	)
	b.Grow(len(text))
	at := 0
	for line := range strings.Lines(text) {
		body, eol := cutEOL(line)
		if s >= trailingSpace {
			body = strings.TrimRight(body, blanks)
		}
		start := at
		if s >= indentation {
			indent := len(leadingBlanks(body))
			body, start = body[indent:], at+indent
		}
		anchors = append(anchors, anchor{b.Len(), start})
		copied := 0
		for i := 0; i < len(body); i++ {
			if body[i] < utf8.RuneSelf {
				continue
			}
			r, size := utf8.DecodeRuneInString(body[i:])
			if plain := plainRune(r, s); plain != r || size == 1 {
				b.WriteString(body[copied:i])
				b.WriteRune(plain)
				copied = i + size
				anchors = append(anchors, anchor{b.Len(), start + copied})
			}
			i += size - 1
		}
		b.WriteString(body[copied:])
		if at += len(line); eol != "" {
			b.WriteByte('\n')
		}
	}
	if strings.HasSuffix(text, "\n") {
		anchors = append(anchors, anchor{b.Len(), at})
	}
	return folded{b.String(), anchors}
}

// offset returns the place in the raw text of a place in the folded one.
func (f folded) offset(at int) int {
	a := f.anchors[sort.Search(len(f.anchors), func(i int) bool { return f.anchors[i].folded > at })-1]
	return a.raw + at - a.folded
}

func plainRune(r rune, s step) rune {
	switch {
	case s < punctuation:
		return r
	case '‘' <= r && r <= '‛':
		return '\''
	case '“' <= r && r <= '‟':
		return '"'
	case '‐' <= r && r <= '―' || r == '−':
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

func leadingBlanks(s string) string { return s[:len(s)-len(strings.TrimLeft(s, blanks))] }

// unnumber takes the line numbers of a listing off from and to. It returns the
// first number, or 0 unless every line of from has the next one.
func unnumber(from, to string) (plainFrom, plainTo string, first int) {
	var b strings.Builder
	next := 0
	for line := range strings.Lines(from) {
		number, rest := cutNumber(line)
		if number == 0 || next != 0 && number != next {
			return "", "", 0
		}
		if next = number + 1; first == 0 {
			first = number
		}
		b.WriteString(rest)
	}
	plainFrom = b.String()
	// Added lines may have no number, but a text whose first line has none is not a listing.
	if number, _ := cutNumber(nthLine(to, 1)); number == 0 {
		return plainFrom, to, first
	}
	b.Reset()
	for line := range strings.Lines(to) {
		_, rest := cutNumber(line)
		b.WriteString(rest)
	}
	return plainFrom, b.String(), first
}

// cutNumber splits a line such as "12\ttext" or "  12: text". It returns 0 and the line if that has no number.
func cutNumber(line string) (int, string) {
	trimmed := strings.TrimLeft(line, " ")
	rest := strings.TrimLeft(trimmed, "0123456789")
	number, err := strconv.Atoi(trimmed[:len(trimmed)-len(rest)])
	if err != nil || number == 0 {
		return 0, line
	}
	if body, _ := cutEOL(rest); body == "" {
		return number, rest
	}
	for _, separator := range []string{"\t", "→", ": ", ":", "| ", "|"} {
		if body, ok := strings.CutPrefix(rest, separator); ok {
			return number, body
		}
	}
	return 0, line
}
