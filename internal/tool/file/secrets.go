package file

import (
	"sort"
	"strings"

	"godspeed/internal/tool"
)

const placeholderStart = "[REDACTED:"

// secrets knows where the redactor hides something in a file's text.
type secrets struct {
	text, redacted string
	spans          []secretSpan // in order
}

type secretSpan struct {
	start, end         int
	value, placeholder string
}

// findSecrets lines text up with its redacted form, which has the same lines.
func findSecrets(view tool.View, text string) secrets {
	s := secrets{text: text, redacted: view.Redact(text)}
	if s.redacted == text {
		return s
	}
	at, rest := 0, s.redacted
	for line := range strings.Lines(text) {
		var hidden string
		hidden, rest, _ = strings.Cut(rest, "\n")
		body, _ := cutEOL(line)
		s.align(view, at, strings.TrimSuffix(body, "\r"), strings.TrimRight(hidden, "\r"))
		at += len(line)
	}
	return s
}

// align adds the secrets of the line at text[at:], given its redacted form.
func (s *secrets) align(view tool.View, at int, line, hidden string) {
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
			value, _ = view.Reveal(placeholder, []byte(s.text))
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
	had, has := countPlaceholders(s.redacted), countPlaceholders(changed)
	var exposed, placeholders []string // exposed holds pairs of a value and its placeholder
	for _, span := range s.spans {
		lost := has[span.placeholder] < had[span.placeholder]
		if lost && strings.Contains(changed, span.value) && !strings.Contains(s.redacted, span.value) {
			exposed = append(exposed, span.value, span.placeholder)
			placeholders = append(placeholders, span.placeholder)
		}
	}
	if exposed == nil {
		return changed
	}
	// The redactor remembers what it reveals, so later reads hide these too.
	_, _ = view.Reveal(strings.Join(placeholders, "\n"), []byte(s.text))
	return strings.NewReplacer(exposed...).Replace(changed)
}

func countPlaceholders(text string) map[string]int {
	counts := map[string]int{}
	for _, rest := range strings.Split(text, placeholderStart)[1:] {
		id, _, _ := strings.Cut(rest, "]")
		counts[placeholderStart+id+"]"]++
	}
	return counts
}
