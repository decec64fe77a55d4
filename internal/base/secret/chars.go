package secret

import "strings"

// A class is a set of kinds of byte.
type class uint16

const (
	digit class = 1 << iota
	hexLetter
	lower
	upper
	dash
	underscore
	dot
	plusSlash
	equals
	symbol    // the punctuation that has no other class
	bracket   // ( [ {
	delimiter // what ends an unquoted value in code, a URL or markup
	quote
	backslash
	blank // space and tab
	wide  // a byte of a character beyond ASCII

	letter    = lower | upper
	alnum     = digit | letter
	base64Std = alnum | plusSlash | equals
	base64URL = alnum | dash | underscore
	nameChar  = base64URL | dot
	tokenChar = nameChar | plusSlash | equals
	valueChar = tokenChar | symbol | bracket | wide
	visible   = valueChar | delimiter
)

var classes = func() (t [256]class) {
	for _, set := range [...]struct {
		chars string
		class class
	}{
		{"0123456789", digit}, {"abcdefABCDEF", hexLetter},
		{"abcdefghijklmnopqrstuvwxyz", lower}, {"ABCDEFGHIJKLMNOPQRSTUVWXYZ", upper},
		{"-", dash}, {"_", underscore}, {".", dot}, {"+/", plusSlash}, {"=", equals},
		{"!#$%*:?@^|~", symbol}, {"([{", bracket}, {",;&)]}<>", delimiter},
		{"\"'`", quote}, {`\`, backslash}, {" \t", blank},
	} {
		for _, c := range []byte(set.chars) {
			t[c] |= set.class
		}
	}
	for c := 128; c < len(t); c++ {
		t[c] = wide
	}
	return t
}()

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// all reports whether every byte of s is in c.
func (c class) all(s string) bool {
	for i := range len(s) {
		if !c.has(s[i]) {
			return false
		}
	}
	return true
}

// in reports whether some byte of s is in c.
func (c class) in(s string) bool {
	for i := range len(s) {
		if c.has(s[i]) {
			return true
		}
	}
	return false
}

// tail returns where the run of c that ends s starts.
func (c class) tail(s string) int {
	i := len(s)
	for i > 0 && c.has(s[i-1]) {
		i--
	}
	return i
}

func toLower(b byte) byte {
	if upper.has(b) {
		return b | 0x20
	}
	return b
}

// containsFold reports whether s holds one of words, which are in lower case.
func containsFold(s string, words ...string) bool {
	for i := range len(s) {
		c := toLower(s[i])
		for _, w := range words {
			if w[0] == c && len(s)-i >= len(w) && strings.EqualFold(s[i:i+len(w)], w) {
				return true
			}
		}
	}
	return false
}

// wordEnd returns the end of the word, number or other byte at s[i], where
// words are as in snake_case, camelCase and HTTPServer.
func wordEnd(s string, i int) int {
	j := i + 1
	kind := classes[s[i]] & alnum
	if kind == upper && j < len(s) && lower.has(s[j]) {
		kind = lower
	}
	for j < len(s) && kind.has(s[j]) {
		j++
	}
	if kind == upper && j < len(s) && lower.has(s[j]) {
		j--
	}
	return j
}
