package search

import (
	"bytes"
	"iter"
)

// matcher runs an expression. It is for one goroutine.
type matcher struct {
	probes []probe
	found  []int // where each probe next occurs
	dfa    *dfa
}

func newMatcher(e *expression) *matcher {
	return &matcher{e.probes, make([]int, len(e.probes)), newDFA(e.prog)}
}

// lines yields the start and end, less the LF, of each line of text that matches.
func (m *matcher) lines(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := range m.found {
			m.found[i] = -1
		}
		for from := 0; from < len(text); {
			at := m.candidate(text, from)
			if at < 0 {
				return
			}
			start, end := startOfLine(text, at), len(text)
			if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
				end = at + n
			}
			if (m.probes == nil || m.dfa.find(text[start:end]) >= 0) && !yield(start, end) {
				return
			}
			from = end + 1
		}
	}
}

// candidate returns an offset in the next line that may match, or -1. Without
// probes, that line does match.
func (m *matcher) candidate(text []byte, from int) int {
	if m.probes == nil {
		if at := m.dfa.find(text[from:]); at >= 0 {
			return from + at
		}
		return -1
	}
	first := len(text)
	for i := range m.probes {
		if m.found[i] < from {
			m.found[i] = from + m.probes[i].index(text[from:])
		}
		first = min(first, m.found[i])
	}
	if first == len(text) {
		return -1
	}
	return first
}

// startOfLine returns the start of the line that holds the offset at.
func startOfLine(text []byte, at int) int {
	return bytes.LastIndexByte(text[:max(at, 0)], '\n') + 1
}
