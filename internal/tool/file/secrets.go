package file

import (
	"slices"
	"sort"
	"strings"

	"godspeed/internal/tool"
)

const placeholderStart = "[REDACTED:"

// secrets knows where the redactor hides something in a file's text.
type secrets struct {
	redacted string
	spans    []secretSpan // in order
}

type secretSpan struct {
	start, end         int
	value, placeholder string
}

// findSecrets lines text up with its redacted form, which has the same lines.
func findSecrets(view tool.View, text string) secrets {
	s := secrets{redacted: view.Redact(text)}
	if s.redacted == text {
		return s
	}
	at, rest := 0, s.redacted
	for line := range strings.Lines(text) {
		var hidden string
		hidden, rest, _ = strings.Cut(rest, "\n")
		body, _ := cutEOL(line)
		s.align(view, text, at, strings.TrimSuffix(body, "\r"), strings.TrimRight(hidden, "\r"))
		at += len(line)
	}
	return s
}

// align adds the secrets of the line at text[at:], given its redacted form.
func (s *secrets) align(view tool.View, text string, at int, line, hidden string) {
	// Each Reveal scans the file. Past this many, the rest of a line counts as one secret.
	const maxReveals = 50
	for line != hidden {
		before, after, _ := strings.Cut(hidden, placeholderStart)
		id, after, closed := strings.Cut(after, "]")
		if !closed || !strings.HasPrefix(line, before) {
			s.spans = append(s.spans, secretSpan{at, at + len(line), line, hidden})
			return
		}
		at, line = at+len(before), line[len(before):]
		placeholder := placeholderStart + id + "]"
		if strings.HasPrefix(line, placeholder) { // the file's own text
			at, line, hidden = at+len(placeholder), line[len(placeholder):], after
			continue
		}
		value, last := strings.CutSuffix(line, after)
		if !last && len(s.spans) < maxReveals {
			value, _ = view.Reveal(placeholder, []byte(text))
		}
		if value == "" || !strings.HasPrefix(line, value) || !last && value == line {
			value, placeholder, after = line, placeholder+after, ""
		}
		s.spans = append(s.spans, secretSpan{at, at + len(value), value, placeholder})
		at, line, hidden = at+len(value), line[len(value):], after
	}
}

// splits reports whether a cut before text[at] would fall within a secret.
func (s secrets) splits(at int) bool {
	i := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].end > at })
	return i < len(s.spans) && s.spans[i].start < at
}

// hide redacts a changed form of the text. The former secrets stay hidden even
// where the change took away what marked them as secrets.
func (s secrets) hide(view tool.View, changed string) string {
	changed = view.Redact(changed)
	if len(s.spans) == 0 {
		return changed
	}
	spans := slices.SortedFunc(slices.Values(s.spans), func(a, b secretSpan) int { return len(b.value) - len(a.value) })
	pairs := make([]string, 0, 2*len(spans))
	for _, span := range spans {
		if span.value != "" {
			pairs = append(pairs, span.value, span.placeholder)
		}
	}
	return strings.NewReplacer(pairs...).Replace(changed)
}
