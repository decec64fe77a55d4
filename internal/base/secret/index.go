package secret

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"sync"
)

// gramSize is the number of bytes by which the filter knows an anchor.
const gramSize = 4

// A filter is a hashed set of the ways in which an anchor can begin, in any
// letter case. It has false members, and lets the scanner pass over nearly all
// ordinary text with one multiplication and one load per byte.
type filter [1 << 18 / 8]byte

// gram packs the first bytes of s, padded when s is short.
func gram(s string) uint32 {
	b := [gramSize]byte{0xff, 0xff, 0xff, 0xff}
	copy(b[:], s)
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

func slot(g uint32) uint32 { return (g | 0x20202020) * 0x9e3779b1 >> 14 }

func (f *filter) has(g uint32) bool {
	h := slot(g)
	return f[h>>3]&(1<<(h&7)) != 0
}

// add admits prefix and its beginnings, at which a stream must wait. A short
// prefix is admitted with whatever bytes of next may follow it.
func (f *filter) add(prefix string, next class) {
	for n := 1; n <= min(len(prefix), gramSize); n++ {
		h := slot(gram(prefix[:n]))
		f[h>>3] |= 1 << (h & 7)
	}
	for c := 0; c < 128 && len(prefix) < gramSize; c++ {
		if next.has(byte(c)) {
			f.add(prefix+string(rune(c)), next)
		}
	}
}

// next returns the first position from i at which an anchor may begin, or else
// the first at which less than a gram is left.
func (f *filter) next(s string, i int) int {
	for ; i+8 <= len(s); i += 4 {
		t := s[i : i+8]
		w := uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
			uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
		switch {
		case f.has(uint32(w)):
			return i
		case f.has(uint32(w >> 8)):
			return i + 1
		case f.has(uint32(w >> 16)):
			return i + 2
		case f.has(uint32(w >> 24)):
			return i + 3
		}
	}
	for i+gramSize <= len(s) && !f.has(gram(s[i:])) {
		i++
	}
	return i
}

// A detector names the code that examines the text at an anchor.
type detector uint8

const (
	tokenFormat detector = iota
	jwt
	discord
	urlFormat
	keyword
	bearer
	urlPassword
	curlUser
	keyBegin
	keyEnd
)

// An anchor is text at which a secret, or its context, begins.
type anchor struct {
	text     string
	detector detector
	format   *format
}

// An index holds all that a scanner looks for. It never changes once built.
type index struct {
	filter   filter
	anchors  *[1024][]anchor     // by pair
	literals map[uint32][]string // by gram
}

// pair hashes the first two bytes of s in any letter case.
func pair(s string) int { return int(s[0]&31)<<5 | int(s[1]&31) }

// builtin returns the index of a Redactor that has learned nothing.
var builtin = sync.OnceValue(func() *index {
	ix := &index{anchors: new([1024][]anchor), literals: map[uint32][]string{}}
	add := func(a anchor, next class) {
		ix.anchors[pair(a.text)] = append(ix.anchors[pair(a.text)], a)
		ix.filter.add(a.text, next)
	}
	for _, table := range [][]format{gitleaksFormats[:], ownFormats[:]} {
		for i := range table {
			add(anchor{table[i].prefix, tokenFormat, &table[i]}, table[i].alphabet)
		}
	}
	for i := range urlFormats {
		add(anchor{urlFormats[i].prefix, urlFormat, &urlFormats[i]}, 0)
	}
	for _, word := range []string{"key", "token", "secret", "pass", "pwd", "auth", "cred"} {
		add(anchor{text: word, detector: keyword}, visible|quote|blank|backslash)
	}
	add(anchor{text: "eyJ", detector: jwt}, base64URL)
	add(anchor{text: "bearer ", detector: bearer}, 0)
	add(anchor{text: "://", detector: urlPassword}, visible)
	add(anchor{text: "-u ", detector: curlUser}, alnum|quote)
	add(anchor{text: "--user ", detector: curlUser}, 0)
	add(anchor{text: "-----BEGIN ", detector: keyBegin}, 0)
	add(anchor{text: "-----END ", detector: keyEnd}, 0)
	for n := 100; n < 1000; n++ {
		text := base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(n)))
		if a := (anchor{text: text[:2], detector: discord}); !slices.Contains(ix.anchors[pair(text)], a) {
			add(a, 0)
		}
		ix.filter.add(text, 0)
	}
	return ix
})

func (ix *index) knows(literal string) bool {
	return slices.Contains(ix.literals[gram(literal)], literal)
}

// with returns an index that finds literals too.
func (ix *index) with(literals []string) *index {
	if !slices.ContainsFunc(literals, func(l string) bool { return !ix.knows(l) }) {
		return ix
	}
	next := &index{ix.filter, ix.anchors, maps.Clone(ix.literals)}
	for _, l := range literals {
		if g := gram(l); !next.knows(l) {
			next.literals[g] = append(slices.Clip(next.literals[g]), l)
			next.filter.add(l, 0)
		}
	}
	return next
}
