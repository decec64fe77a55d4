package secret

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// keptContext is how much text a stream keeps after showing it, for detectors
// that look back.
const keptContext = 4 * maxKeyLine

// A Stream redacts text that arrives in chunks. What Write and Flush return,
// joined, is what Redact returns for the whole text. It holds back only what
// may yet prove to be a secret, which in prose is a word or two.
type Stream struct {
	r *Redactor

	mu      sync.Mutex
	buf     *strings.Builder
	shown   int // the end of what was returned
	scanned int
	floor   int
	retryAt int // the length of buf at which to scan again
}

// Stream starts a stream.
func (r *Redactor) Stream() *Stream { return &Stream{r: r, buf: new(strings.Builder)} }

// Write adds chunk to the text, and returns what is now safe to show.
func (s *Stream) Write(chunk string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buf.WriteString(chunk)
	if s.buf.Len() < s.retryAt {
		return ""
	}
	out := s.advance(moreToCome)
	if drop := s.shown - keptContext; drop > keptContext+s.buf.Len()-s.shown {
		rest := s.buf.String()[drop:]
		s.buf = new(strings.Builder)
		s.buf.WriteString(rest)
		s.shown, s.scanned, s.floor = s.shown-drop, s.scanned-drop, max(0, s.floor-drop)
	}
	// To scan a long undecided stretch again for each chunk would take
	// quadratic time.
	if held := s.buf.Len() - s.shown; held > 2*sampleSize {
		s.retryAt = s.buf.Len() + held/8
	} else {
		s.retryAt = 0
	}
	return out
}

// Flush ends the text and returns the rest of it. The stream can then take
// another.
func (s *Stream) Flush() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := s.advance(endOfText)
	s.buf, s.shown, s.scanned, s.floor, s.retryAt = new(strings.Builder), 0, 0, 0, 0
	return out
}

func (s *Stream) advance(last edge) string {
	text := s.buf.String()
	sc := scanner{ix: s.r.index(), floor: s.floor}
	s.scanned = sc.scan(text, s.scanned, last)
	s.floor = sc.floor
	safe := s.scanned
	if last == moreToCome {
		safe = sc.undecidedFrom(safe)
		for n := 1; n < utf8.UTFMax && safe-n >= s.floor; n++ {
			if c := text[safe-n]; utf8.RuneStart(c) && !utf8.FullRuneInString(text[safe-n:safe]) {
				safe -= n // Never show half a character.
				break
			}
		}
	}
	from := s.shown
	s.shown = max(from, safe)
	if len(sc.spans) == 0 {
		return text[from:s.shown]
	}
	return s.r.replace(text[:s.shown], from, sc.spans)
}
