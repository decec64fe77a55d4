package search

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"godspeed/internal/tool"
)

var errProtected = errors.New("protected file")

// hit is a matching line with its context, redacted and cut for display.
type hit struct {
	line  int
	first int // the number of lines[0]
	lines []string
}

type fileResult struct {
	hits []hit // at most one more than maxHits
	err  error // why the file was not searched to its end
}

// scanner searches one file after another.
type scanner struct {
	view          tool.View
	around        int
	wide          *matcher
	plain, masked *dfa
	windows       *windows
}

var windowPool = sync.Pool{New: func() any { return &windows{make([]byte, windowSize)} }}

func newScanner(q query, view tool.View) *scanner {
	return &scanner{
		view: view, around: q.around, windows: windowPool.Get().(*windows),
		wide: newMatcher(q.pattern.wide), plain: newDFA(q.pattern.plain.prog), masked: newDFA(q.pattern.masked.prog),
	}
}

func (s *scanner) release() { windowPool.Put(s.windows) }

func (s *scanner) scan(ctx context.Context, path string) (result fileResult) {
	if !s.view.MayRead(path) {
		return fileResult{err: errProtected}
	}
	f, err := openFound(path)
	if err != nil {
		return fileResult{err: err}
	}
	defer f.Close()
	result.err = s.windows.each(f, func(w window) bool {
		result.hits = s.search(w, result.hits)
		return len(result.hits) <= maxHits && ctx.Err() == nil
	})
	return result
}

// search appends the hits in a window. The raw text only says where to look.
func (s *scanner) search(w window, hits []hit) []hit {
	var redacted []string
	index, counted := 0, 0 // of the line that starts at counted
	for start, end := range s.wide.lines(w.text[w.start:w.end]) {
		if redacted == nil {
			redacted = slices.Collect(strings.Lines(s.view.Redact(string(w.text))))
		}
		start, end = w.start+start, w.start+end
		index, counted = index+bytes.Count(w.text[counted:start], []byte("\n")), start
		at := s.match(w.text[start:end], strings.TrimSuffix(redacted[index], "\n"))
		if at < 0 {
			continue
		}
		first, last := max(index-s.around, 0), min(index+s.around, len(redacted)-1)
		h := hit{line: w.line + index, first: w.line + first}
		for _, line := range redacted[first : last+1] {
			h.lines = append(h.lines, excerpt(line, 0))
		}
		h.lines[index-first] = excerpt(redacted[index], at)
		if hits = append(hits, h); len(hits) > maxHits {
			break
		}
	}
	return hits
}

// match returns where in the redacted line a match ends, or -1.
func (s *scanner) match(raw []byte, redacted string) int {
	if string(raw) == redacted {
		return s.plain.find(raw)
	}
	at := s.masked.find([]byte(placeholder().ReplaceAllLiteralString(redacted, string(mask))))
	for _, span := range placeholder().FindAllStringIndex(redacted, -1) {
		if at > span[0] {
			at += span[1] - span[0] - len(string(mask))
		}
	}
	return at
}
