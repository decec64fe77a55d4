package ledger

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"godspeed/internal/base/text"
)

// Lengths in UTF-16 units.
const (
	tailLimit  = 3000
	earlyLimit = 900
	lineLimit  = 300
)

// Tail returns the part of a check's output that the ledger keeps, redacted:
// its end and, after a failure, also the first errors before that.
func Tail(output string, failed bool) string {
	key := rules()[0] // a private key spans lines, so it must go before any is picked
	if strings.Contains(output, "-----BEGIN") {
		output = key.pattern().ReplaceAllString(output, key.with)
	}
	window := last(output, 2*tailLimit)
	end := Redact(text.Printable(window))
	if len(window) == len(output) && last(end, tailLimit) == end {
		return end
	}
	early := ""
	if failed {
		early = earlyErrors(output[:len(output)-len(last(output, tailLimit-earlyLimit))])
	}
	end = last(end, tailLimit-len(early))
	if _, whole, ok := strings.Cut(end, "\n"); ok && whole != "" {
		end = whole
	}
	return early + end
}

// earlyErrors returns the first lines that speak of an error, each with the
// line after it, or else simply the first lines.
func earlyErrors(output string) string {
	const gap = "[...]\n"
	pick := func(wanted func(string) bool) (picked string) {
		follows := false
		for line := range strings.Lines(output) {
			hit := wanted(line)
			if hit || follows {
				line = first(Redact(text.Printable(first(strings.TrimRight(line, "\r\n"), 4*lineLimit))), lineLimit) + "\n"
				if len(picked)+len(line) > earlyLimit-len(gap) {
					break
				}
				picked += line
			}
			follows = hit
		}
		return picked
	}
	if picked := pick(speaksOfError); picked != "" {
		return picked + gap
	}
	return pick(func(string) bool { return true }) + gap
}

// speaksOfError looks at whole words, so that a passing test with "error" in
// its name is not taken for one.
func speaksOfError(line string) bool {
	words := strings.FieldsFunc(text.Printable(first(line, lineLimit)), func(r rune) bool {
		return !unicode.IsLetter(r) && r != '_' && r != '/'
	})
	if slices.ContainsFunc(words, func(w string) bool { return w == "PASS" || w == "PASSED" || w == "RUN" }) {
		return false
	}
	return strings.HasPrefix(line, "not ok") || slices.ContainsFunc(words, func(word string) bool {
		switch strings.ToLower(word) {
		case "error", "fail", "failed", "failure", "fatal", "panic", "panicked", "exception", "traceback":
			return true
		}
		return strings.HasSuffix(word, "Error") || strings.HasSuffix(word, "Exception")
	})
}

// last returns the whole characters in the last n UTF-16 units of s.
func last(s string, n int) string {
	start := len(s)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if n -= utf16.RuneLen(r); n < 0 {
			break
		}
		start -= size
	}
	return s[start:]
}
