package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/tool/symbols"
)

const (
	snippetLines = 14
	leadLines    = 3 // before the best line
	maxLine      = 200
)

// document is a file as it is now, redacted.
type document struct {
	lines  []string
	chunks []chunk
}

func newDocument(rel, source string) document {
	lines := strings.Split(source, "\n")
	return document{lines, split(lines, new(symbols.Parser).Parse(rel, source))}
}

// snippet shows the part of a hit that matches best. It reports false if the hit does not match the file as it is now.
func (d document) snippet(q query, h hit) (string, bool) {
	i := slices.IndexFunc(d.chunks, func(c chunk) bool { return h.line < c.to })
	if i < 0 {
		return "", false
	}
	c := d.chunks[i]
	focus, matches := d.focus(q, c, symbols.Module(h.rel))
	if !matches && (i > 0 || q.weigh(h.rel) == 0) { // the first chunk stands for a file that matches by its path
		return "", false
	}
	from := max(c.from, min(focus-leadLines, c.to-snippetLines))
	to := min(c.to, from+snippetLines)
	for to > from+1 && strings.TrimSpace(d.lines[to-1]) == "" {
		to--
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s:%d", symbols.Title(h.rel), focus+1)
	for _, sym := range slices.Backward(c.defines) {
		if sym.Line <= focus+1 || len(c.defines) == 1 {
			b.WriteString("  " + text.Line(strings.TrimPrefix(sym.Parent+"."+sym.Name, "."), maxLine))
			break
		}
	}
	b.WriteByte('\n')
	for n := from; n < to; n++ {
		fmt.Fprintf(&b, "%d\t%s\n", n+1, strings.ReplaceAll(text.Cut(d.lines[n], maxLine), "\n", " "))
	}
	return b.String(), true
}

// focus returns the line that defines what the query names, or else the one with most of its words.
func (d document) focus(q query, c chunk, module string) (line int, matches bool) {
	line, best := c.from, 0
	for _, sym := range c.defines {
		if slices.Contains(q.names, termOf(sym.Name, wholeName)) || slices.Contains(q.names, termOf(cmp.Or(sym.Parent, module)+sym.Name, wholeName)) {
			return sym.Line - 1, true
		}
		if weight := q.weigh(sym.Parent + " " + sym.Name); weight > best {
			line, best = sym.Line-1, weight
		}
	}
	for n := c.from; n < c.to; n++ {
		if weight := q.weigh(d.lines[n]); weight > best {
			line, best = n, weight
		}
	}
	return line, best > 0
}

// weigh counts the query's terms in s.
func (q query) weigh(s string) (weight int) {
	terms := slices.Collect(mentions(s))
	for _, t := range slices.Concat(q.words, q.wholes) {
		if slices.Contains(terms, t) {
			weight++
		}
	}
	return weight
}
