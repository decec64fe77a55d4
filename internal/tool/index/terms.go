package index

import (
	"iter"
	"strconv"
	"strings"
	"unicode"

	"godspeed/internal/tool/symbols"
)

// A term is the short hash of a word. The index holds terms, and no text.
type term uint32

// facet says how a word was used. Each gives the word a different term.
type facet uint32

const (
	mentioned facet = iota
	inName          // part of a name that is defined
	wholeName       // a name that is defined
	spelled         // the same, outside any type and letter for letter
)

// termOf ignores letter case and underscores, so that readFile is read_file, in all facets but spelled.
func termOf(word string, f facet) term {
	h := 2166136261 + uint32(f)*0x9e3779b9 // FNV-1a
	for _, r := range word {
		if f != spelled {
			if r == '_' {
				continue
			}
			r = unicode.ToLower(r)
		}
		h = (h ^ uint32(r)) * 16777619
	}
	return term(h)
}

// appendTo writes t as one token of FTS5, and a space.
func (t term) appendTo(b []byte) []byte { return append(strconv.AppendUint(b, uint64(t), 36), ' ') }

// identifiers yields the words of s. Each character of a script without spaces is a word.
func identifiers(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, r := range s {
			if r < 0x80 && symbols.IsWordByte(byte(r)) {
				continue
			}
			alone := r >= 0x80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
			if r >= 0x80 && !alone && unicode.IsLetter(r) {
				continue
			}
			if start < i && !yield(s[start:i]) || alone && !yield(string(r)) {
				return
			}
			start = i + len(string(r))
		}
		if start < len(s) {
			yield(s[start:])
		}
	}
}

// appendParts adds the stems of the words in an identifier: parseHTTPHeaders gives pars, HTTP and Header.
func appendParts(parts []string, id string) []string {
	upper := func(i int) bool { return id[i]-'A' < 26 }
	lower := func(i int) bool { return i < len(id) && id[i]-'a' < 26 }
	start := 0
	for i := 0; i <= len(id); i++ {
		gap := i == len(id) || id[i] == '_' || id[i] == '$'
		plural := !gap && lower(i+1) && id[i+1] == 's' && !lower(i+2) // as in URLs
		if !gap && (i == start || !upper(i) || upper(i-1) && (!lower(i+1) || plural)) {
			continue
		}
		if start < i {
			parts = append(parts, stem(id[start:i]))
		}
		if start = i; gap {
			start++
		}
	}
	return parts
}

// stem drops common English endings, so that parse, parsed and parsing are alike.
func stem(word string) string {
	const shortest = 3
	drop := func(endings ...string) bool {
		for _, ending := range endings {
			if n := len(word) - len(ending); n >= shortest && word[n]|0x20 == ending[0] && strings.EqualFold(word[n:], ending) {
				word = word[:n]
				return true
			}
		}
		return false
	}
	if !drop("ies", "ied") {
		drop("s")
		drop("ing", "ed", "e", "y")
	}
	if n := len(word); n > shortest && word[n-1] == word[n-2] && word[n-1] >= 'A' && word[n-1] < 0x80 {
		word = word[:n-1]
	}
	return word
}

// mentions yields the terms of a text: those of each identifier's parts and, if it has several, of the whole.
func mentions(s string) iter.Seq[term] {
	return func(yield func(term) bool) {
		var parts []string
		for id := range identifiers(s) {
			if parts = appendParts(parts[:0], id); len(parts) > 1 {
				parts = append(parts, stem(id))
			}
			for _, part := range parts {
				if !yield(termOf(part, mentioned)) {
					return
				}
			}
		}
	}
}
