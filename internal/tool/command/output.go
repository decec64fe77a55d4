package command

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"godspeed/internal/tool"
)

const (
	// margin is how much text on either side of a cut the redactor gets to see.
	// It exceeds the longest secret, a private key.
	margin  = 32 << 10
	maxHead = 4 << 20
	maxTail = 4 * margin
	maxNews = 8 << 10 // live output per update
)

// output collects both ends of what a command prints. Nothing goes to disk
// before it has been redacted.
type output struct {
	mu sync.Mutex
	span
	total, reported int64 // bytes written, and how many of them news has covered
}

// span is a stretch of raw output with, possibly, a gap in it.
type span struct {
	before  []byte // the end of what was taken earlier, as context for the redactor
	head    []byte
	dropped int64
	tail    []byte // empty unless there is a gap
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	if o.dropped == 0 {
		if o.head = append(o.head, p...); len(o.head) > maxHead+2*maxTail {
			o.split(maxHead)
		}
		return len(p), nil
	}
	if o.tail = append(o.tail, p...); len(o.tail) > 2*maxTail {
		o.dropped += int64(len(o.tail) - maxTail)
		o.tail = append(o.tail[:0], last(o.tail, maxTail)...)
	}
	return len(p), nil
}

// split keeps size bytes of the head, and opens or widens the gap after them.
func (s *span) split(size int) {
	if s.dropped == 0 {
		s.tail = bytes.Clone(last(s.head, maxTail))
		s.head = s.head[:len(s.head)-maxTail]
	}
	s.dropped += int64(len(s.head) - size)
	s.head = s.head[:size]
}

// shrink drops most of a long output, so that take is quick.
func (o *output) shrink() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.head) > 2*maxTail {
		o.split(maxTail)
	}
}

// end returns the part of the span that holds its last bytes.
func (s *span) end() *[]byte {
	if s.dropped > 0 {
		return &s.tail
	}
	return &s.head
}

// take removes the collected output and returns it clean and redacted. Unless
// the output is final, what may be the first half of a secret stays behind.
func (o *output) take(view tool.View, final bool) string {
	o.mu.Lock()
	taken := o.span
	end := taken.end()
	n := len(*end)
	if !final {
		if n = settled(*end); taken.dropped > 0 && n < margin {
			o.mu.Unlock()
			return "" // no line has ended since the gap, so there is no safe place to cut
		}
	}
	o.span = span{head: bytes.Clone((*end)[n:])}
	*end = (*end)[:n]
	o.before = last(slices.Concat(taken.before, last(*end, margin)), margin)
	o.mu.Unlock()
	return taken.render(view)
}

func (s *span) render(view tool.View) string {
	head := redactAfter(view, s.before, s.head)
	if s.dropped == 0 {
		return head
	}
	// Either side of the gap may hold part of a secret that nothing can recognise.
	lines := bytes.Count(s.head[:max(0, len(s.head)-margin)], []byte{'\n'})
	safe := max(len(head)-len(skipLines(head, lines)), len(head)-margin)
	from := lineStart(s.tail, margin)
	gap := fmt.Sprintf("[... about %d bytes were not kept ...]", s.dropped+int64(len(head)-safe+from))
	return joinLines(firstLines(head, safe), gap, redactAfter(view, s.tail[:from], s.tail[from:]))
}

// news returns the latest whole lines that it has not returned before, clean and redacted.
func (o *output) news(view tool.View) string {
	o.mu.Lock()
	recent := last(*o.end(), margin+maxNews)
	base := o.total - int64(len(recent))
	from, to := int(max(0, o.reported-base)), settled(recent)
	if oldest := len(recent) - maxNews; from < oldest {
		from = lineStart(recent, oldest)
	}
	if from >= to {
		o.mu.Unlock()
		return ""
	}
	o.reported = base + int64(to)
	recent = bytes.Clone(recent[:to])
	o.mu.Unlock()
	return strings.TrimSuffix(redactAfter(view, recent[:from], recent[from:]), "\n") + "\n"
}

// settled returns how much of raw no later output can turn into a secret: its
// whole lines, up to a key whose end has not come yet.
func settled(raw []byte) int {
	end := bytes.LastIndexAny(raw, "\r\n") + 1
	recent := last(raw[:end], margin)
	if i := bytes.LastIndex(recent, []byte("-----BEGIN ")); i >= 0 && !bytes.Contains(recent[i:], []byte("-----END ")) {
		return bytes.LastIndexAny(raw[:end-len(recent)+i], "\r\n") + 1
	}
	return end
}

// lineStart returns where the first line after raw[at] starts, or len(raw).
func lineStart(raw []byte, at int) int {
	if i := bytes.IndexAny(raw[min(at, len(raw)):], "\r\n"); i >= 0 {
		return at + i + 1
	}
	return len(raw)
}

// redactAfter cleans and redacts raw, which follows the lines in before.
func redactAfter(view tool.View, before, raw []byte) string {
	if len(raw) == 0 {
		return ""
	}
	if bytes.HasSuffix(before, []byte{'\r'}) {
		raw = bytes.TrimPrefix(raw, []byte{'\n'})
	}
	context := clean(before)
	if context != "" && !strings.HasSuffix(context, "\n") {
		context += "\n"
	}
	return skipLines(view.Redact(context+clean(raw)), strings.Count(context, "\n"))
}

func skipLines(s string, n int) string {
	for range n {
		_, s, _ = strings.Cut(s, "\n")
	}
	return s
}

func last(b []byte, n int) []byte { return b[max(0, len(b)-n):] }
