package search

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// probe looks for a literal by its two rarest bytes.
type probe struct {
	literal []byte
	fold    bool // letters match in either case
	pair    pair
}

// pair is two bytes at given offsets. A byte of text is ORed with a mask before
// it is compared, which makes an ASCII letter match in either case.
type pair struct {
	offset [2]int
	value  [2]byte
	mask   [2]byte
}

// chooseProbes returns the cheapest literals of which every match holds one, or
// nil if running the DFA over all the text costs less.
func chooseProbes(re *syntax.Regexp) []probe {
	if probes := required(re); cost(probes) < 1 {
		return probes
	}
	return nil
}

func required(re *syntax.Regexp) (probes []probe) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalProbe(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := required(sub); cost(other) < cost(probes) {
				probes = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := required(sub)
			if other == nil {
				return nil
			}
			probes = append(probes, other...)
		}
	}
	return probes
}

// literalProbe uses the longest part of a literal whose bytes are certain. Like
// grep in the C locale, it does not take U+017F for s or U+212A for k.
func literalProbe(runes []rune, fold bool) []probe {
	parts := strings.FieldsFunc(string(runes), func(r rune) bool {
		return r == utf8.RuneError || fold && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
	})
	if len(parts) == 0 {
		return nil
	}
	p := probe{literal: []byte(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })), fold: fold}
	if fold {
		p.literal = bytes.ToLower(p.literal)
	}
	rarest := p.rarest(-1)
	for i, at := range [2]int{rarest, p.rarest(rarest)} {
		c := p.literal[at]
		p.pair.offset[i], p.pair.value[i] = at, c
		if fold && 'a' <= c && c <= 'z' {
			p.pair.mask[i] = 'a' - 'A'
		}
	}
	return []probe{p}
}

// rarest returns the offset of the rarest byte, other than the one at taken if
// there is a choice. Neighbours tend to occur together, so they count as commoner.
func (p *probe) rarest(taken int) int {
	best, least := 0, math.Inf(1)
	for i, c := range p.literal {
		f := frequency(c)
		if taken >= 0 && (i == taken-1 || i == taken+1) {
			f *= 4
		}
		if i != taken && f < least {
			best, least = i, f
		}
	}
	return best
}

// frequency estimates the share of a byte in source code.
func frequency(c byte) float64 {
	const commonestFirst = " et\tr0,nasiox.clu)(d1fp/mg_A2=\"hSbT:vRECIy3}{4O6MPD8NLFw5kV-B7*[]9UG;'X<>WH\\+zYK&q!j|Z%#Q`J$?@^~"
	rank := strings.IndexByte(commonestFirst, c)
	if rank < 0 {
		return 0.001
	}
	return 0.06 * math.Pow(0.945, float64(rank))
}

// cost estimates the time to search with probes, as a share of the DFA's time.
func cost(probes []probe) float64 {
	if probes == nil {
		return math.Inf(1)
	}
	const pass, lineLength = 0.03, 60
	total := 0.0
	for _, p := range probes {
		share := frequency(p.pair.value[0])
		for range len(p.literal) - 1 {
			share /= 3
		}
		total += pass + share*lineLength
	}
	return total
}

// index returns the offset of the literal in text, or len(text).
func (p *probe) index(text []byte) int {
	starts := len(text) - len(p.literal) + 1
	for at := 0; at < starts; at++ {
		if at += p.pair.index(text[at:], starts-at); at == starts {
			break
		}
		if found := text[at : at+len(p.literal)]; bytes.Equal(found, p.literal) || p.fold && bytes.EqualFold(found, p.literal) {
			return at
		}
	}
	return len(text)
}

// index returns the first of n places in text at which the pair stands, or n.
func (p *pair) index(text []byte, n int) int {
	a, b := text[p.offset[0]:][:n], text[p.offset[1]:][:n]
	i := skipBlocks(a, b, p)
	for i < n && (a[i]|p.mask[0] != p.value[0] || b[i]|p.mask[1] != p.value[1]) {
		i++
	}
	return i
}

// skipWords is skipBlocks for any processor, eight bytes at a time.
func skipWords(a, b []byte, p *pair) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	valueA, valueB := ones*uint64(p.value[0]), ones*uint64(p.value[1])
	maskA, maskB := ones*uint64(p.mask[0]), ones*uint64(p.mask[1])
	i := 0
	for ; i+8 <= len(a); i += 8 {
		differs := (binary.LittleEndian.Uint64(a[i:i+8]) | maskA ^ valueA) | (binary.LittleEndian.Uint64(b[i:i+8]) | maskB ^ valueB)
		if zeros := (differs - ones) &^ differs & highs; zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	return i
}
