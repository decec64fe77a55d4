package weaken

import "strings"

type tokenKind uint8

const (
	punct tokenKind = iota
	word
	quoted
)

// token is a word, a string without its quotes, or one byte of punctuation.
type token struct {
	text   string
	kind   tokenKind
	first  bool // it starts a line
	indent int  // of its line
	offset int
	depth  int // brackets open around it
	pair   int // index of the matching bracket; its own index if there is none
}

// code is source text without its comments and layout.
type code []token

// at returns the token at i, or an empty one that starts a line.
func (c code) at(i int) token {
	if i < 0 || i >= len(c) {
		return token{first: true, pair: i}
	}
	return c[i]
}

// is reports whether the space-separated pattern starts at i. In it, "_" stands
// for any word and "$" for any string; "a|b" offers a choice.
func (c code) is(i int, pattern string) bool {
	// Most calls fail on the first token, and this is the quick way to find that out.
	if i >= 0 && i < len(c) && c[i].kind != quoted && pattern[0] != '_' && !strings.Contains(pattern, c[i].text) {
		return false
	}
	for more := true; more; i++ {
		if i < 0 || i >= len(c) {
			return false
		}
		var part string
		part, pattern, more = strings.Cut(pattern, " ")
		if !c[i].fits(part) {
			return false
		}
	}
	return true
}

func (t *token) fits(choices string) bool {
	if t.kind == quoted {
		return choices == "$"
	}
	if choices == "_" {
		return t.kind == word
	}
	if strings.Contains(choices, t.text) {
		for choice := range strings.SplitSeq(choices, "|") {
			if choice == t.text {
				return true
			}
		}
	}
	return false
}

func (c code) isAny(i int, patterns []string) bool {
	for _, p := range patterns {
		if c.is(i, p) {
			return true
		}
	}
	return false
}

// next steps over the token at i, and over all that it encloses.
func (c code) next(i int) int { return max(i, c.at(i).pair) + 1 }

// lineEnd returns the start of the line after the one at i. Brackets join lines.
func (c code) lineEnd(i int) int {
	for i = c.next(i); !c.at(i).first; {
		i = c.next(i)
	}
	return i
}

// words returns the text of the tokens, less the punctuation that formatters move.
func (c code) words() []string {
	var out []string
	for _, t := range c {
		if t.kind != punct || !strings.ContainsAny(t.text, ",;()") {
			out = append(out, t.text)
		}
	}
	return out
}

// values returns the words and strings alone.
func (c code) values() []string {
	var out []string
	for _, t := range c {
		if t.kind != punct {
			out = append(out, t.text)
		}
	}
	return out
}

// lexicon says how a language writes comments and strings.
type lexicon struct {
	comment string   // "//" brings "/* */" with it
	quotes  []string // longest first
	raw     string   // the quote within which a backslash is plain
	// special returns the length of a literal or comment of the language's own at
	// s[i:], or 0, and whether it is a comment.
	special func(s string, i int, before code) (n int, comment bool)
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// through returns the length of s up to the end of the first closer after from, or all of it.
func through(s string, from int, closer string) int {
	if n := strings.Index(s[from:], closer); n >= 0 {
		return from + n + len(closer)
	}
	return len(s)
}

func (l lexicon) lex(s string) code {
	c := make(code, 0, len(s)/5)
	first, lineStart, indent := true, 0, 0
	for i := 0; i < len(s); {
		if s[i] == '\n' {
			first, lineStart = true, i+1
		}
		if s[i] <= ' ' {
			i++
			continue
		}
		if strings.HasPrefix(s[i:], "\\\n") {
			i += 2
			continue
		}
		t, n, comment := l.scan(s, i, c)
		if !comment {
			if first {
				indent = i - lineStart
			}
			t.first, t.indent, t.offset, t.pair = first, indent, i, len(c)
			c, first = append(c, t), false
		}
		i += n
	}
	c.pairBrackets()
	return c
}

// scan reads the token or comment at s[i:].
func (l lexicon) scan(s string, i int, before code) (t token, n int, comment bool) {
	rest := s[i:]
	if l.special != nil {
		if n, comment = l.special(s, i, before); n > 0 {
			return token{text: rest[:n], kind: quoted}, n, comment
		}
	}
	for n < len(rest) && isWordByte(rest[n]) {
		n++
	}
	switch {
	case n > 0:
		return token{text: rest[:n], kind: word}, n, false
	case strings.HasPrefix(rest, l.comment):
		line, _, _ := strings.Cut(rest, "\n")
		return t, len(line), true
	case l.comment == "//" && strings.HasPrefix(rest, "/*"):
		return t, through(rest, 2, "*/"), true
	}
	for _, q := range l.quotes {
		if strings.HasPrefix(rest, q) {
			n = l.stringEnd(rest, q)
			return token{text: strings.TrimSuffix(rest[len(q):n], q), kind: quoted}, n, false
		}
	}
	return token{text: rest[:1]}, 1, false
}

// stringEnd returns the length of the string that s starts with. A single quote
// that does not close on its line was an apostrophe, and spoils that line only.
func (l lexicon) stringEnd(s, quote string) int {
	for i := len(quote); i < len(s); i++ {
		switch {
		case s[i] == '\\' && quote != l.raw:
			i++
		case strings.HasPrefix(s[i:], quote):
			return i + len(quote)
		case s[i] == '\n' && quote == "'" && quote != l.raw:
			return i
		}
	}
	return len(s)
}

// pairBrackets sets pair and depth. A bracket without a partner encloses nothing.
func (c code) pairBrackets() {
	var open [3][]int
	for i, t := range c {
		if t.kind != punct {
			continue
		}
		if k := strings.Index("([{", t.text); k >= 0 {
			open[k] = append(open[k], i)
		} else if k := strings.Index(")]}", t.text); k >= 0 && len(open[k]) > 0 {
			j := open[k][len(open[k])-1]
			open[k] = open[k][:len(open[k])-1]
			c[i].pair, c[j].pair = j, i
		}
	}
	depth := 0
	for i := range c {
		if c[i].pair < i {
			depth--
		}
		c[i].depth = depth
		if c[i].pair > i {
			depth++
		}
	}
}

// lookahead bounds the search for the end of something that is short in real code.
const lookahead = 400

func head(s string) string { return s[:min(len(s), lookahead)] }

// regexpLiteral reads /.../ where an operand is due.
func regexpLiteral(s string, i int, before code) (int, bool) {
	last := len(before) - 1
	if s[i] != '/' || !before.is(last, "(|,|=|:|[|!|&|?|~|>|return|match") {
		return 0, false
	}
	rest, class := head(s[i:]), false
	if strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") {
		return 0, false
	}
	for n := 1; n < len(rest) && rest[n] != '\n'; n++ {
		switch rest[n] {
		case '\\':
			n++
		case '[', ']':
			class = rest[n] == '['
		case '/':
			if !class {
				return n + 1, false
			}
		}
	}
	return 0, false
}

// scriptLiteral is regexpLiteral, and also steps over an apostrophe in JSX text.
func scriptLiteral(s string, i int, before code) (int, bool) {
	if s[i] == '\'' && i > 0 && isWordByte(s[i-1]) {
		return 1, false
	}
	return regexpLiteral(s, i, before)
}

// rustLiteral reads raw strings and characters; any other apostrophe starts a lifetime.
func rustLiteral(s string, i int, _ code) (int, bool) {
	rest := s[i:]
	switch rest[0] {
	case '\'':
		if len(rest) > 3 && rest[1] == '\\' {
			return through(head(rest), 3, "'"), false
		}
		if len(rest) > 2 && rest[2] == '\'' {
			return 3, false
		}
	case 'r', 'b':
		hashes, raw := strings.CutPrefix(strings.TrimPrefix(rest, "b"), "r")
		if body := strings.TrimLeft(hashes, "#"); raw && strings.HasPrefix(body, `"`) {
			return through(rest, len(rest)-len(body)+1, `"`+hashes[:len(hashes)-len(body)]), false
		}
	}
	return 0, false
}

// cLiteral reads raw strings, and "#if 0" as the comment that it is.
func cLiteral(s string, i int, _ code) (int, bool) {
	rest := s[i:]
	if strings.HasPrefix(rest, "#if 0") {
		return through(rest, 1, "\n#e"), true // #else or #endif
	}
	if tail, ok := strings.CutPrefix(rest, `R"`); ok {
		if tag, _, ok := strings.Cut(head(tail), "("); ok {
			return through(rest, 2, ")"+tag+`"`), false
		}
	}
	return 0, false
}

// hereDocument reads <<TAG up to the line that holds the tag alone.
func hereDocument(s string) int {
	tag, ok := strings.CutPrefix(s, "<<")
	if !ok {
		return 0
	}
	tag = strings.TrimLeft(tag, `~-'"`)
	if tag = tag[:len(tag)-len(strings.TrimLeft(tag, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))]; len(tag) < 2 {
		return 0
	}
	n := 0
	for line := range strings.Lines(s) {
		if n += len(line); strings.TrimSpace(line) == tag {
			return n - len(line) + len(strings.TrimRight(line, "\n"))
		}
	}
	return n
}

func rubyLiteral(s string, i int, before code) (int, bool) {
	if strings.HasPrefix(s[i:], "=begin") && (i == 0 || s[i-1] == '\n') {
		return through(s[i:], 1, "\n=end"), true
	}
	if n := hereDocument(s[i:]); n > 0 {
		return n, false
	}
	return regexpLiteral(s, i, before)
}

// shellLiteral reads here-documents, escapes, and a "#" that starts no comment.
func shellLiteral(s string, i int, _ code) (int, bool) {
	switch {
	case s[i] == '#' && i > 0 && s[i-1] > ' ':
		return 1, false
	case s[i] == '\\' && i+1 < len(s):
		return 2, false
	}
	return hereDocument(s[i:]), false
}
