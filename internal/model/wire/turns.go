package wire

import (
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"godspeed/internal/model"
)

// Part is a piece of a message. Exactly one field is set.
type Part struct {
	Thinking *model.Thinking
	Text     string
	Call     *model.Call
}

// Signed returns the test for reasoning that origin wrote and can check.
func Signed(origin string) func(model.Thinking) bool {
	return func(t model.Thinking) bool { return t.Origin == origin && (t.Signature != "" || t.Opaque != "") }
}

// Parts yields the text and the calls of m, with origin's signed reasoning
// where it was written. Reasoning that led to nothing is left out, since
// providers refuse a message that ends with it.
func Parts(m *model.Message, origin string) iter.Seq[Part] {
	var parts []Part
	text, written, called := Text(m), 0, 0
	upTo := func(end, calls int) {
		// Redaction may have moved the text since the offset was taken.
		for end = min(end, len(text)); end > written && end < len(text) && !utf8.RuneStart(text[end]); {
			end--
		}
		if end > written && strings.TrimSpace(text[written:end]) != "" {
			parts, written = append(parts, Part{Text: text[written:end]}), end
		}
		for ; called < min(calls, len(m.Calls)); called++ {
			parts = append(parts, Part{Call: &m.Calls[called]})
		}
	}
	for i, t := range m.Thinking {
		if Signed(origin)(t) {
			upTo(t.TextBefore, t.CallsBefore)
			parts = append(parts, Part{Thinking: &m.Thinking[i]})
		}
	}
	upTo(len(text), len(m.Calls))
	for len(parts) > 0 && parts[len(parts)-1].Thinking != nil {
		parts = parts[:len(parts)-1]
	}
	return slices.Values(parts)
}

// Turns adds encoded messages, each a run of blocks, to an open body and closes
// it. Neighbours of one side share a turn. mark adds the blocks that end the
// last two user turns, with a cache marker: one to write the cache, and one to
// find what the previous request wrote however many blocks have come since.
func (b Body) Turns(messages []*model.Message, encoded [][]byte, mark func(Body, []byte) Body) Body {
	user, assistant := []byte(`{"role":"user","content":[`), []byte(`{"role":"assistant","content":[`)
	side := func(i int) bool { return messages[i].Role == model.Assistant }
	previous := len(messages) - 1
	for previous >= 0 && (side(previous) || previous+1 == len(messages) || !side(previous+1)) {
		previous--
	}
	for i, blocks := range encoded {
		switch {
		case i > 0 && side(i) == side(i-1):
			b = append(b, comma)
		case side(i):
			b = b.Add(assistant)
		default:
			b = b.Add(user)
		}
		last := i == len(messages)-1
		if i == previous || last {
			b = mark(b, blocks)
		} else {
			b = append(b, blocks)
		}
		if last || side(i) != side(i+1) {
			b = b.Close()
		}
	}
	return b.Close()
}

// Elements encodes a list that is not empty, without brackets around it.
func Elements[T any](list []T) []byte {
	data := JSON(list)
	return data[1 : len(data)-1]
}

// Safe returns a call's ID or name in a form that every provider's pattern
// allows. Another provider, or a model that erred, may have written it.
func Safe(s string) string {
	const longest = 64
	safe := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, s)
	if safe == s && len(s) <= longest {
		return s
	}
	return fmt.Sprintf("%.55s_%08x", safe, crc32.ChecksumIEEE([]byte(s)))
}
